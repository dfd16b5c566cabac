package dynamic

import (
	"io"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/tables/ordered"
	"github.com/miniyt/miniyt/tables/packed"
	"github.com/miniyt/miniyt/yt/schema"
)

// Appended is a stream of consecutive rows of each tablet of an ordered table. It holds them all.
type Appended struct {
	// Start is the index of the first row, or where it would be.
	Start int64

	runs    []run
	decoder decoder
	record  row.Record
}

type run struct {
	tablet int
	first  int64
	rows   []ordered.Row
}

// Empty reports whether no row is left in the stream.
func (a *Appended) Empty() bool { return len(a.runs) == 0 }

// Pull returns the rows of a tablet from offset, or from the first that is not trimmed, with the
// columns that queries see. It stops at either limit, but not before the first row.
func (v *View) Pull(tablet int, offset, maxRows, maxWeight int64) (*Appended, error) {
	if err := v.RequireOrdered(); err != nil {
		return nil, err
	}
	if err := v.checkIndex(int64(tablet)); err != nil {
		return nil, err
	}
	if err := v.checkState(tablet, false); err != nil {
		return nil, err
	}
	l, info := v.Format.layout(), v.ordered.Info(tablet, v.visible)
	all, err := l.selectForClient(l.query, nil)
	if err != nil {
		return nil, err
	}
	a := &Appended{Start: max(offset, info.Trimmed)}
	a.decoder.start(l, all, 0)
	a.collect(v.ordered, tablet, a.Start, a.Start+min(maxRows, info.Total-a.Start), maxWeight)
	if !a.Empty() {
		a.Start = a.runs[0].first
	}
	return a, nil
}

func (a *Appended) collect(heap *ordered.Heap, tablet int, from, to, maxWeight int64) {
	for from < to {
		first, rows := heap.Rows(tablet, from, to)
		for i := range rows {
			maxWeight -= 1 + packed.Weight(rows[i].Cells)
			if maxWeight < 0 && (i > 0 || !a.Empty()) {
				rows, to = rows[:i], 0
				break
			}
		}
		if len(rows) > 0 {
			a.runs = append(a.runs, run{tablet, first, rows})
		}
		from = first + int64(len(rows))
	}
}

// Export returns the rows that an ordered table would have as a static one: those of its chunks, even
// if trimmed.
func (v *View) Export() (*Appended, error) {
	switch {
	case v.Replicated:
		return nil, errs.Generic("Cannot switch mode from dynamic to static: table %s is replicated", v.Path)
	case v.Sorted():
		return nil, errs.Generic("Cannot switch mode from dynamic to static: table %s is sorted", v.Path)
	}
	a, l := &Appended{}, v.Format.layout()
	a.decoder.start(l, &l.whole, 0)
	for i := range v.Tablets {
		info := v.ordered.Info(i, v.visible)
		a.collect(v.ordered, i, info.Stored, info.Total, 1<<62)
	}
	return a, v.RequireUnmounted("switch mode from dynamic to static")
}

// Next implements [row.Source].
func (a *Appended) Next() (*row.Record, error) {
	if a.Empty() {
		return nil, io.EOF
	}
	r := &a.runs[0]
	a.decoder.appended(r.tablet, r.first, &r.rows[0])
	r.first, r.rows = r.first+1, r.rows[1:]
	if len(r.rows) == 0 {
		a.runs = a.runs[1:]
	}
	return a.decoder.fill(&a.record), nil
}

// Schema implements [row.Stream].
func (a *Appended) Schema() *schema.Schema { return a.decoder.schema }

// TypeOptions tells a writer that is fed from this stream how its values are spelled.
func (a *Appended) TypeOptions() typecheck.Options { return typecheck.Stored() }

// Close implements [row.Stream].
func (a *Appended) Close() error { return nil }
