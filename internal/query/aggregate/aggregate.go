// Package aggregate computes aggregate functions over numbered groups, a batch at a time.
package aggregate

import (
	"slices"

	"github.com/miniyt/miniyt/internal/base/recycle"
	"github.com/miniyt/miniyt/internal/base/simd"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
)

// Accumulator holds the state of one aggregate for each group. A state can be saved as ordinary
// columns and merged into another accumulator, which is how workers combine, groupings spill and
// window frames reuse work. One goroutine changes it at a time; many may read it.
type Accumulator interface {
	// Resize drops the groups from n on, or adds empty ones up to n.
	Resize(n int)
	// Update adds row i of args to group ids[i]. The rows have passed [Counted].
	Update(ids []uint32, args []row.Vector) error
	// Merge adds saved state i to group ids[i].
	Merge(ids []uint32, state []row.Vector) error
	// StateKinds returns the kinds of the columns of a saved state.
	StateKinds() []row.Kind
	// Save fills state with that of the groups from from up to to.
	Save(state []row.Vector, from, to int)
	// Result fills out with the results of the groups from from up to to.
	Result(out *row.Vector, from, to int) error
	// Size returns the bytes that the states take.
	Size() int64
	// Release drops all groups, and lets others use their memory.
	Release()
}

// New returns an accumulator with no groups. It ignores Distinct and Filter.
func New(a *plan.Aggregate) Accumulator {
	kind := a.Out.Type.Kind()
	switch a.Func {
	case plan.Count:
		return &counts{kind: kind}
	case plan.Sum, plan.Avg:
		if t := a.Args[0].Type; t.IsDecimal() || t == expr.Int64 && a.Func == plan.Avg {
			return &decimalSums{scale: t.Scale(), average: a.Func == plan.Avg}
		}
		return newSums(kind, a.Func == plan.Avg, a.Rules&expr.Checked != 0)
	case plan.Min, plan.Max, plan.First, plan.Last, plan.ArgMin, plan.ArgMax:
		return newChooser(a)
	case plan.VarSamp, plan.VarPop, plan.StddevSamp, plan.StddevPop:
		return &moments{fn: a.Func}
	case plan.BitAnd, plan.BitOr, plan.BitXor, plan.Product:
		return newFolds(a.Func, kind)
	case plan.Moments:
		return &summaries{observe: observeValue, merge: mergeMoments}
	case plan.Comoments:
		return &summaries{observe: observePair, merge: mergeComoments}
	case plan.Mode, plan.Entropy, plan.Histogram, plan.Commonest, plan.QuantileDisc, plan.Deviation, plan.Least, plan.Greatest:
		return newTallies(a)
	case plan.Median:
		return newQuantiles(a)
	default:
		return newCollector(a)
	}
}

// Emptied returns an accumulator with no groups, in the memory of old if that is set and holds only numbers.
func Emptied(old Accumulator, a *plan.Aggregate) Accumulator {
	if old == nil || !Flat(old) {
		return New(a)
	}
	old.Resize(0)
	return old
}

// Args returns the expressions whose values Update takes.
func Args(a *plan.Aggregate) []*expr.Expr {
	switch a.Func {
	case plan.Avg, plan.VarSamp, plan.VarPop, plan.StddevSamp, plan.StddevPop, plan.Median:
		if t := a.Args[0].Type; t != expr.Double && !t.IsDecimal() && (t != expr.Int64 || a.Func != plan.Avg) {
			return []*expr.Expr{expr.New(expr.OpCast, expr.Double, 0, a.Args[0])}
		}
	}
	return a.Args
}

// Ordered reports whether the result depends on the order of the rows.
func Ordered(f plan.Func) bool {
	return f == plan.First || f == plan.Last || f == plan.StringAgg || f == plan.ArrayAgg
}

// NeedsOrder reports whether an aggregate of a group must see its rows in order. One that minds only
// how ties fall does so if the query has sorted them.
func NeedsOrder(g *plan.Group, f plan.Func) bool {
	_, sorted := g.Input.(*plan.Sort)
	return Ordered(f) || sorted && f.HasTies()
}

// Counted returns the positions, in buf, of the rows among n that an aggregate takes in. If that is
// plainly all of them, it returns buf empty and true. The filter may be nil.
func Counted(buf []uint32, f plan.Func, args []row.Vector, filter *row.Vector, n int) (rows []uint32, all bool) {
	var nulls []bool
	switch {
	case f == plan.ArgMin || f == plan.ArgMax:
		nulls = args[1].Nulls
	case f != plan.ArrayAgg && len(args) > 0:
		nulls = args[0].Nulls
	}
	if filter == nil && len(nulls) == 0 {
		return buf[:0], true
	}
	if filter == nil {
		return row.Unmarked(buf, nulls, n), false
	}
	return simd.DropNulls(row.True(buf, filter), nulls), false
}

// states is the slice of an accumulator, in which the zero value is an empty group. S has no pointer in it.
type states[S any] struct{ of []S }

func (s *states[S]) Resize(n int) {
	have := len(s.of)
	s.of = recycle.Extend(s.of, n-have)
	clear(s.of[min(have, n):])
}

func (s *states[S]) Release() { recycle.Give(&s.of) }

// boxes is [states] for an S that has pointers.
type boxes[S any] struct{ of []S }

func (b *boxes[S]) Resize(n int) {
	have := len(b.of)
	b.of = row.Roomy(b.of, n-have)[:n]
	clear(b.of[min(have, n):])
}

func (b *boxes[S]) Release() { b.of = nil }

// Flat reports whether the states of an accumulator are only numbers, and so do not grow with their rows.
func Flat(a Accumulator) bool {
	return !slices.ContainsFunc(a.StateKinds(), func(k row.Kind) bool { return !k.Fixed() })
}

// OrEmpty returns result, which an outer join leaves null where a group is missing, with what the
// aggregate gives over no rows in that place.
func OrEmpty(a *plan.Aggregate, result *expr.Expr) *expr.Expr {
	accumulator := New(a)
	accumulator.Resize(1)
	var empty row.Vector
	if accumulator.Result(&empty, 0, 1) != nil || empty.IsNull(0) {
		return result
	}
	return expr.New(expr.OpCoalesce, result.Type, 0, result, expr.Const(result.Type, empty.Value(0)))
}
