package aggregate

import (
	"math"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/base/simd"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/query/plan"
)

type counts struct {
	states[uint64]
	kind row.Kind
}

func (c *counts) Update(ids []uint32, _ []row.Vector) error {
	of := c.of
	if len(of) == 1 {
		of[0] += uint64(len(ids))
		return nil
	}
	for _, id := range ids {
		of[id]++
	}
	return nil
}

func (c *counts) Merge(ids []uint32, state []row.Vector) error {
	for i, id := range ids {
		c.of[id] += state[0].Bits[i]
	}
	return nil
}

func (c *counts) StateKinds() []row.Kind { return []row.Kind{c.kind} }
func (c *counts) Size() int64            { return 8 * int64(cap(c.of)) }

func (c *counts) Save(state []row.Vector, from, to int) {
	state[0].Resize(c.kind, to-from)
	copy(state[0].Bits, c.of[from:to])
}

func (c *counts) Result(out *row.Vector, from, to int) error {
	out.Resize(c.kind, to-from)
	copy(out.Bits, c.of[from:to])
	return nil
}

// sums computes sum and avg.
type sums[T row.Number] struct {
	states[sum[T]]
	kind    row.Kind
	average bool
	checked bool
}

type sum[T row.Number] struct {
	total T
	count uint64
}

func newSums(kind row.Kind, average, checked bool) Accumulator {
	switch kind {
	case row.KindDouble:
		return &sums[float64]{kind: kind, average: average}
	case row.KindUint64:
		return &sums[uint64]{kind: kind, checked: checked}
	default:
		return &sums[int64]{kind: row.KindInt64, checked: checked}
	}
}

func (s *sums[T]) Update(ids []uint32, args []row.Vector) error {
	of, values := s.of, row.As[T](args[0].Bits)[:len(ids)]
	if s.kind == row.KindInt64 {
		if totals, ok := fewTotals(len(of), ids, row.As[int64](args[0].Bits)); ok {
			return s.addTotals(totals[:len(of)])
		}
	}
	if len(of) == 1 {
		total := of[0].total
		for _, x := range values {
			if s.checked && wraps(total, x) {
				return errSumOverflow()
			}
			total += x
		}
		of[0] = sum[T]{total, of[0].count + uint64(len(ids))}
		return nil
	}
	checked := s.checked
	for i, id := range ids {
		state, x := &of[id], values[i]
		if checked && wraps(state.total, x) {
			return errSumOverflow()
		}
		state.total += x
		state.count++
	}
	return nil
}

// fewTotals returns the exact total of each group, if the groups are so few that in a plain loop each
// addition would wait for the one before.
func fewTotals(groups int, ids []uint32, values []int64) (totals [simd.FewGroups]simd.Total, ok bool) {
	const fewRows = 64
	if groups > simd.FewGroups || len(ids) < fewRows {
		return totals, false
	}
	low, high := simd.Bounds(values[:len(ids)])
	if limit := math.MaxInt64 / int64(len(ids)); low < -limit || high > limit {
		return totals, false
	}
	return simd.Totals(groups, ids, values), true
}

func (s *sums[T]) addTotals(totals []simd.Total) error {
	for id, total := range totals {
		state := &s.of[id]
		if s.checked && wraps(state.total, T(total.Sum)) {
			return errSumOverflow()
		}
		state.total += T(total.Sum)
		state.count += uint64(total.Count)
	}
	return nil
}

func wraps[T row.Number](total, x T) bool { return (total+x < total) != (x < 0) }

func errSumOverflow() error { return errs.Generic("Integer overflow in sum") }

func (s *sums[T]) Merge(ids []uint32, state []row.Vector) error {
	totals := row.As[T](state[0].Bits)
	for i, id := range ids {
		into := &s.of[id]
		if s.checked && wraps(into.total, totals[i]) {
			return errSumOverflow()
		}
		into.total += totals[i]
		into.count += state[1].Bits[i]
	}
	return nil
}

func (s *sums[T]) StateKinds() []row.Kind { return []row.Kind{s.kind, row.KindUint64} }
func (s *sums[T]) Size() int64            { return 16 * int64(cap(s.of)) }

func (s *sums[T]) Save(state []row.Vector, from, to int) {
	state[0].Resize(s.kind, to-from)
	state[1].Resize(row.KindUint64, to-from)
	totals := row.As[T](state[0].Bits)
	for i, group := range s.of[from:to] {
		totals[i], state[1].Bits[i] = group.total, group.count
	}
}

func (s *sums[T]) Result(out *row.Vector, from, to int) error {
	out.Resize(s.kind, to-from)
	results := row.As[T](out.Bits)
	for i, group := range s.of[from:to] {
		switch {
		case group.count == 0:
			out.Set(i, row.Value{})
		case s.average:
			results[i] = group.total / T(group.count)
		default:
			results[i] = group.total
		}
	}
	return nil
}

// moments computes variances by Welford's method, which does not cancel as a sum of squares does.
type moments struct {
	states[moment]
	fn plan.Func
}

type moment struct{ count, mean, squares float64 }

func (m *moment) add(other moment) {
	if other.count == 0 {
		return
	}
	delta, share := other.mean-m.mean, other.count/(m.count+other.count)
	m.squares += other.squares + m.count*share*delta*delta
	m.mean += delta * share
	m.count += other.count
}

func (m *moments) Update(ids []uint32, args []row.Vector) error {
	values := row.As[float64](args[0].Bits)
	for i, id := range ids {
		m.of[id].add(moment{count: 1, mean: values[i]})
	}
	return nil
}

func (m *moments) Merge(ids []uint32, state []row.Vector) error {
	for i, id := range ids {
		m.of[id].add(moment{state[0].Value(i).Double(), state[1].Value(i).Double(), state[2].Value(i).Double()})
	}
	return nil
}

func (m *moments) StateKinds() []row.Kind {
	return []row.Kind{row.KindDouble, row.KindDouble, row.KindDouble}
}

func (m *moments) Size() int64 { return 24 * int64(cap(m.of)) }

func (m *moments) Save(state []row.Vector, from, to int) {
	for c := range 3 {
		state[c].Reset(row.KindDouble)
	}
	for _, group := range m.of[from:to] {
		for c, x := range [...]float64{group.count, group.mean, group.squares} {
			state[c].Append(row.Double(x))
		}
	}
}

func (m *moments) Result(out *row.Vector, from, to int) error {
	out.Reset(row.KindDouble)
	for _, group := range m.of[from:to] {
		if m.fn == plan.VarSamp || m.fn == plan.StddevSamp {
			group.count--
		}
		switch {
		case group.count <= 0:
			out.Append(row.Value{})
		case m.fn == plan.VarSamp || m.fn == plan.VarPop:
			out.Append(row.Double(group.squares / group.count))
		default:
			out.Append(row.Double(math.Sqrt(group.squares / group.count)))
		}
	}
	return nil
}
