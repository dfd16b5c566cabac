package table

import (
	"cmp"
	"errors"
	"slices"

	"github.com/miniyt/miniyt/internal/data/rowcodec"
	"github.com/miniyt/miniyt/tables/chunk"
	"github.com/miniyt/miniyt/tables/static"
	"github.com/miniyt/miniyt/yt/ypath"
)

// runAt returns the run that holds a row of the copy.
func (r Read) runAt(index int64) tabletRun {
	i, _ := slices.BinarySearchFunc(r.runs, index, func(run tabletRun, index int64) int {
		return cmp.Compare(run.To-1, index)
	})
	return r.runs[i]
}

// rangeOf returns the range of a path that selects a span of the rows.
func (r Read) rangeOf(cache *chunk.Cache, span static.Span) (ypath.Range, error) {
	switch {
	case !r.of.Dynamic:
		return ypath.Interval(ypath.RowIndex(span.From), ypath.RowIndex(span.To)), nil
	case r.runs != nil:
		run := r.runAt(span.From)
		limit := func(index int64) ypath.ReadLimit {
			return ypath.ReadLimit{TabletIndex: &run.tablet, RowIndex: new(run.first + index - run.From)}
		}
		return ypath.Interval(limit(span.From), limit(span.To)), nil
	}
	first, err := r.keyLimit(cache, span.From, ">=")
	last, lastErr := r.keyLimit(cache, span.To-1, "<=")
	return ypath.Interval(first, last), errors.Join(err, lastErr)
}

func (r Read) keyLimit(cache *chunk.Cache, index int64, relation string) (ypath.ReadLimit, error) {
	key, err := r.Table.KeyAt(cache, index)
	bound := &ypath.KeyBound{Relation: relation, Prefix: make([]any, len(key))}
	for i, value := range key {
		bound.Prefix[i], _ = rowcodec.ToAny(value) // a key holds only scalars
	}
	return ypath.ReadLimit{KeyBound: bound}, err
}
