package exec

import (
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/spill"
)

// reuseStage reads the rows of a common query. The first to be opened computes them, and they stay
// until the run ends: in memory while the budget lasts, and then on disk.
type reuseStage struct {
	*plan.Reuse
	stage *stage
	// These are set by compileCommons, since only all the readers together tell which columns to keep.
	common    *stage
	positions []int // in common, of the columns of stage
}

func compileReuse(n *plan.Reuse, need columnSet) *stage {
	r := &reuseStage{Reuse: n}
	layout := need.among(n.Out)
	label := func() string { return "With " + n.Of.Name + " " + list(layout) }
	r.stage = &stage{layout: layout, open: r.open, label: label, reuse: r}
	return r.stage
}

// compileCommons compiles the common queries, each of which comes after those that it reads, and
// connects them to their readers.
func compileCommons(root *stage, commons []*plan.Common) {
	readers := map[*plan.Common][]*reuseStage{}
	var collect func(s *stage)
	collect = func(s *stage) {
		if s.reuse != nil {
			readers[s.reuse.Of] = append(readers[s.reuse.Of], s.reuse)
		}
		for _, in := range s.inputs {
			collect(in)
		}
	}
	collect(root)
	for _, c := range slices.Backward(commons) {
		var kept []*expr.Expr
		for _, r := range readers[c] {
			for _, at := range positionsIn(r.Out, r.stage.layout) {
				r.positions = append(r.positions, place(&kept, c.Output[at]))
			}
		}
		common := compileAs(c.Root, kept)
		collect(common)
		for _, r := range readers[c] {
			r.common = common
		}
	}
}

func (r *reuseStage) open(e env) ([]row.BatchStream, error) {
	if e.commons[r.Of] == nil {
		if err := r.compute(e.plain()); err != nil {
			return nil, err
		}
	}
	splits := e.commons[r.Of].Splits(splitsPerWorker * e.Workers)
	for i, split := range splits {
		splits[i] = &projector{BatchStream: split, run: e.run, positions: r.positions}
	}
	return splits, nil
}

func (r *reuseStage) compute(e env) error {
	in, err := e.openOrdered(r.common)
	if err != nil {
		return err
	}
	// With no keys, all rows go to one part, in order.
	rows := e.space().Account("A WITH query").Partitions(kindsOf(r.common.layout), 0, 0)
	e.own(rows)
	w := rows.Writer(false)
	if err := e.drain(single(in), func(_ int, b *row.Batch) error { return e.setAside(w, b) }); err != nil {
		return err
	}
	if e.commons == nil {
		e.commons = map[*plan.Common]*spill.Partitions{}
	}
	e.commons[r.Of] = rows
	return w.Flush()
}
