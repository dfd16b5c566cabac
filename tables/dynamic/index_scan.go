package dynamic

import (
	"context"
	"io"
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/tables/index"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
)

const (
	// minIndexedRows is the fewest rows that an index may spare a scan.
	minIndexedRows = 16
	// An index is used if it finds at most one row in indexGain, and no more keys than are cheap to hold.
	indexGain      = 4
	maxIndexedKeys = 64 << 10
	// estimateSlack allows for an estimate being off by a block in each run. Reading the keys tells for sure.
	estimateSlack = 4 << 10
)

// ScanIndexes lists the indexes that can tell a scan which rows to read.
func (v *View) ScanIndexes() (list []scan.Index) {
	for x, holder := range v.IndexList(v.reader) {
		s := holder.Schema()
		vouched := x.Correspondence == index.Bijective || x.Correspondence == index.Injective
		plain := x.Kind != index.Unfolding && x.Evaluated == nil && !slices.ContainsFunc(s.Columns, v.lacks)
		if vouched && plain && (x.Predicate == "" || x.Predicate == index.NotNull(s.Columns[:s.KeyCount()])) {
			list = append(list, scan.Index{ID: holder.ID, Name: holder.Path, Schema: s, SkipsNulls: x.Predicate != ""})
		}
	}
	return list
}

// lacks reports whether c is a key of an index that the table has yet to gain.
func (v *View) lacks(c schema.Column) bool {
	return c.SortOrder != "" && c.Expression == "" && v.Schema().Index(c.Name) < 0
}

// Narrow is the method of [scan.Indexed]. tx, unless it is nil, is shown its own writes.
func (v *View) Narrow(ctx context.Context, tx *Tx, ranges []scan.Range, choices []scan.Choice) ([]scan.Range, error) {
	rows := v.EstimateRows()
	if ranges != nil {
		rows = v.estimateRanges(ranges)
	}
	if rows < minIndexedRows {
		return ranges, nil
	}
	most := min(rows/indexGain, maxIndexedKeys)
	var (
		best   *View
		chosen scan.Choice
		fewest = most + estimateSlack
	)
	for _, choice := range choices {
		if holder := v.usable(choice); holder != nil {
			if count := holder.estimateRanges(choice.Ranges); count < fewest {
				best, chosen, fewest = holder, choice, count
			}
		}
	}
	if best == nil {
		return ranges, nil
	}
	if tx != nil {
		if err := tx.ShowOwn(best); err != nil {
			return nil, err
		}
	}
	keys, err := v.keysIn(ctx, best, chosen.Ranges, most)
	if keys == nil {
		return ranges, err
	}
	return keys, nil
}

func (v *View) estimateRanges(ranges []scan.Range) (rows int64) {
	for _, r := range ranges {
		rows += v.EstimateRange(r)
	}
	return rows
}

// usable returns a view of an index, or nil if that may lack a row that v has in the ranges.
func (v *View) usable(choice scan.Choice) *View {
	t, _ := Get(v.reader, choice.ID)
	x, _ := GetIndex(v.reader, t.IndexOf)
	holder := v.sibling(t)
	switch state := t.State(); {
	case x.Since > v.At || !holder.sorted.Readable(v.At) || holder.CheckValid() != nil, state != yt.TabletMounted && state != yt.TabletFrozen:
		return nil
	case choice.SkipsNulls && slices.ContainsFunc(choice.Ranges, t.Format.layout().mayHaveNull):
		return nil
	}
	return holder
}

// mayHaveNull reports whether a key in a range may have a null.
func (l *layout) mayHaveNull(r scan.Range) bool {
	lower, upper, fixed := r.Lower.Prefix, r.Upper.Prefix, true
	for i, c := range l.columns[:l.keys] {
		above := fixed && i < len(lower) && (!lower[i].IsNull() || r.Lower.Exclusive && i == len(lower)-1)
		if !c.Required && !above {
			return true
		}
		fixed = fixed && i < min(len(lower), len(upper)) && lower[i] == upper[i]
	}
	return false
}

// keysIn returns the keys of v that some ranges of an index name, in order, or nil if they are too many.
func (v *View) keysIn(ctx context.Context, holder *View, ranges []scan.Range, most int64) ([]scan.Range, error) {
	l := v.Format.layout()
	request := &scan.Request{Ranges: ranges, Splits: 1}
	for _, c := range l.columns[:l.keys] {
		request.Columns = append(request.Columns, row.Column{Name: c.Name, Kind: typecheck.Kind(c.LogicalType())})
	}
	splits, err := holder.Scan(ctx, request)
	if err != nil {
		return nil, err
	}
	defer splits[0].Close()
	keys := []scan.Range{}
	for int64(len(keys)) <= most {
		batch, err := splits[0].Next()
		if err == io.EOF {
			slices.SortFunc(keys, comparePoints)
			return slices.CompactFunc(keys, func(a, b scan.Range) bool { return comparePoints(a, b) == 0 }), nil
		}
		if err == nil {
			keys, err = l.appendPoints(keys, batch)
		}
		if err != nil {
			return nil, err
		}
	}
	return nil, nil
}

func comparePoints(a, b scan.Range) int {
	return slices.CompareFunc(a.Lower.Prefix, b.Lower.Prefix, row.Compare)
}

// appendPoints appends the key of each row of a batch that has the key columns, and computes those that are computed.
func (l *layout) appendPoints(points []scan.Range, batch *row.Batch) (_ []scan.Range, err error) {
	values := make([]row.Value, batch.Len*l.keys)
	for at := range batch.Len {
		key := values[at*l.keys:][:l.keys]
		for i := range key {
			key[i] = batch.Cols[i].Value(at)
		}
		for i, c := range l.columns[:l.keys] {
			if c.computed != nil && err == nil {
				key[i], err = c.computed.Eval(key)
			}
		}
		points = append(points, scan.Point(key))
	}
	return points, err
}
