// Package window computes window functions over sorted partitions held in memory.
package window

import (
	"cmp"
	"context"
	"sort"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/query/plan"
)

// Rows describes whole partitions, one after another, each sorted.
type Rows struct {
	Partitions []int        // where each starts, and the last ends
	Order      []row.Vector // the order keys
	Descending bool         // the direction of the first
	// Reserve is asked for the bytes of what aggregates build. A running string_agg is quadratic.
	Reserve func(bytes int64) error
}

// SameAsPrevious reports whether row i has the keys of the row before it.
func SameAsPrevious(keys []row.Vector, i int) bool {
	for c := range keys {
		if row.Compare(keys[c].Value(i-1), keys[c].Value(i)) != 0 {
			return false
		}
	}
	return true
}

// span is the rows from from up to to.
type span struct{ from, to int }

func (s span) len() int { return s.to - s.from }

// position is a row with its surroundings.
type position struct {
	row        int
	partition  span
	peers      span // the rows that tie with it
	peerGroups int  // in the partition so far
}

// Compute fills out with the result of a call for each row. The filter may be nil.
func (r *Rows) Compute(ctx context.Context, out *row.Vector, call plan.WindowCall, args []row.Vector, filter *row.Vector) error {
	count := r.Partitions[len(r.Partitions)-1]
	compute := func(p *position) (row.Value, error) { return r.positional(&call, args, p) }
	if call.Func < plan.RowNumber {
		f := newFolder(&call.Aggregate, args, filter, count, r.Reserve)
		compute = func(p *position) (row.Value, error) { return f.result(r.frame(call.Frame, p)) }
	}
	out.Resize(call.Out.Type.Kind(), count)
	var p position
	for i := range len(r.Partitions) - 1 {
		p = position{partition: span{r.Partitions[i], r.Partitions[i+1]}}
		for p.row = p.partition.from; p.row < p.partition.to; p.row++ {
			if p.row >= p.peers.to {
				p.peers, p.peerGroups = span{p.row, p.row + 1}, p.peerGroups+1
				for p.peers.to < p.partition.to && SameAsPrevious(r.Order, p.peers.to) {
					p.peers.to++
				}
			}
			v, err := compute(&p)
			if err == nil {
				err = ctx.Err()
			}
			if err != nil {
				return err
			}
			out.Set(p.row, v)
		}
	}
	return nil
}

// positional computes the functions that are not aggregates.
func (r *Rows) positional(call *plan.WindowCall, args []row.Vector, p *position) (row.Value, error) {
	first, size := p.partition.from, p.partition.len()
	switch call.Func {
	case plan.RowNumber:
		return row.Int64(int64(p.row - first + 1)), nil
	case plan.Rank:
		return row.Int64(int64(p.peers.from - first + 1)), nil
	case plan.DenseRank:
		return row.Int64(int64(p.peerGroups)), nil
	case plan.PercentRank:
		return row.Double(float64(p.peers.from-first) / float64(max(1, size-1))), nil
	case plan.CumeDist:
		return row.Double(float64(p.peers.to-first) / float64(size)), nil
	case plan.Ntile:
		return ntile(args[0].Value(p.row), int64(p.row-first), int64(size))
	case plan.Lag, plan.Lead:
		return neighbour(call.Func, args, p), nil
	}
	frame := r.frame(call.Frame, p)
	n := int64(1)
	switch call.Func {
	case plan.LastValue:
		n = int64(frame.len())
	case plan.NthValue:
		n = args[1].Value(p.row).Int64()
	}
	if n < 1 || n > int64(frame.len()) {
		return row.Value{}, nil
	}
	return args[0].Value(frame.from + int(n) - 1), nil
}

func ntile(buckets row.Value, index, size int64) (row.Value, error) {
	if buckets.IsNull() {
		return buckets, nil
	}
	if buckets.Int64() < 1 {
		return row.Value{}, errs.Generic("The argument of ntile must be positive, got %d", buckets.Int64())
	}
	// The first buckets take one row more than the rest.
	small, larger := size/buckets.Int64(), size%buckets.Int64()
	if index < larger*(small+1) {
		return row.Int64(index/(small+1) + 1), nil
	}
	return row.Int64((index-larger)/small + 1), nil
}

func neighbour(f plan.Func, args []row.Vector, p *position) row.Value {
	distance := row.Int64(1)
	if len(args) > 1 {
		distance = args[1].Value(p.row)
		if distance.IsNull() {
			return distance
		}
	}
	offset := p.clamp(distance.Int64())
	if f == plan.Lag {
		offset = -offset
	}
	switch at := p.row + offset; {
	case at >= p.partition.from && at < p.partition.to:
		return args[0].Value(at)
	case len(args) > 2:
		return args[2].Value(p.row)
	}
	return row.Value{}
}

// clamp cuts an offset down to one that still leaves the partition, and cannot overflow.
func (p *position) clamp(offset int64) int {
	size := int64(p.partition.len())
	return int(min(max(offset, -size), size))
}

// frame returns the rows that a function sees from p.
func (r *Rows) frame(f plan.Frame, p *position) span {
	s := p.partition
	if !f.Start.Unbounded {
		s.from = r.edge(f.Rows, f.Start.Offset, p, 0)
	}
	if !f.End.Unbounded {
		s.to = r.edge(f.Rows, f.End.Offset, p, 1)
	}
	return span{s.from, max(s.from, s.to)}
}

// edge returns the first row at an offset from p, or with past = 1 the first row beyond it.
func (r *Rows) edge(rows bool, offset int64, p *position, past int) int {
	switch {
	case rows:
		return min(max(p.row+p.clamp(offset)+past, p.partition.from), p.partition.to)
	case offset == 0 || r.Order[0].IsNull(p.row):
		return [...]int{p.peers.from, p.peers.to}[past]
	}
	key := &r.Order[0]
	return p.partition.from + sort.Search(p.partition.len(), func(i int) bool {
		i += p.partition.from
		if key.IsNull(i) {
			return i > p.row
		}
		if r.Descending {
			return compareDistance(key.Value(i), key.Value(p.row), offset) >= past
		}
		return compareDistance(key.Value(p.row), key.Value(i), offset) >= past
	})
}

// compareDistance compares to - from with an offset, without overflow.
func compareDistance(from, to row.Value, offset int64) int {
	if from.Kind() == row.KindDouble {
		return row.Compare(to, row.Double(from.Double()+float64(offset)))
	}
	switch order := row.Compare(to, from); {
	case order >= 0 && offset >= 0:
		return cmp.Compare(to.Bits()-from.Bits(), uint64(offset))
	case order < 0 && offset < 0:
		return cmp.Compare(-uint64(offset), from.Bits()-to.Bits())
	case offset < 0:
		return 1
	}
	return -1
}
