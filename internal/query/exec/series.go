package exec

import (
	"math"
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
)

func compileSeries(n *plan.Series, need columnSet) *stage {
	passing := need.among(n.Input.Columns())
	in := compileAs(n.Input, append(slices.Clip(passing), n.Count))
	open := func(e env) (all []row.BatchStream, _ error) {
		bounds := seriesBounds(n, e.Workers)
		for i := range len(bounds) - 1 {
			splits, err := in.open(e.forLeftOfJoin(false))
			if err != nil {
				return nil, err
			}
			for _, split := range splits {
				all = append(all, &repeater{BatchStream: split, e: e, from: bounds[i], to: bounds[i+1]})
			}
		}
		return all, nil
	}
	label := func() string { return "Series of " + n.Count.String() }
	return &stage{layout: append(passing, n.Out), open: open, costly: in.costly, inputs: []*stage{in}, label: label}
}

// seriesBounds divides the numbers of a series between splits, if it has but one row to repeat.
func seriesBounds(n *plan.Series, workers int) []int64 {
	const fewest = 32 * row.BatchRows
	bounds := []int64{0}
	if n.Count.Op == expr.OpConst && plan.IsOneRow(n.Input) {
		count := n.Count.Value.Int64()
		pieces := min(count/fewest, int64(splitsPerWorker*workers))
		for i := int64(1); i < pieces; i++ {
			bounds = append(bounds, count/pieces*i)
		}
	}
	return append(bounds, math.MaxInt64)
}

// repeater replaces the count in the last column of its input with the numbers below it, of which it
// gives those from from up to to.
type repeater struct {
	row.BatchStream
	e        env
	from, to int64

	in   *row.Batch
	at   int
	next int64 // of row at

	sources []uint32
	out     row.Batch
}

func (r *repeater) Next() (_ *row.Batch, err error) {
	for r.out.Len = 0; r.out.Len == 0; r.repeat() {
		if err := r.e.interrupted(); err != nil {
			return nil, err
		}
		if r.in != nil && r.at < r.in.Len {
			continue
		}
		if r.in, err = r.BatchStream.Next(); err != nil {
			return nil, err
		}
		r.at, r.next = 0, r.from
	}
	return &r.out, nil
}

// repeat fills out from the input batch, until either ends.
func (r *repeater) repeat() {
	last := len(r.in.Cols) - 1
	r.out.Cols = row.Sized(r.out.Cols, last+1)
	numbers := &r.out.Cols[last]
	numbers.Reset(row.KindInt64)
	r.sources = r.sources[:0]
	for r.at < r.in.Len && len(r.sources) < row.BatchRows {
		end := min(r.in.Cols[last].Value(r.at).Int64(), r.to)
		for ; r.next < end && len(r.sources) < row.BatchRows; r.next++ {
			r.sources = append(r.sources, uint32(r.at))
			numbers.Bits = append(numbers.Bits, uint64(r.next))
		}
		if r.next >= end {
			r.at++
			r.next = r.from
		}
	}
	r.out.Len = len(r.sources)
	for c := range last {
		r.out.Cols[c].Gather(&r.in.Cols[c], r.sources)
	}
}
