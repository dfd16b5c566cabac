package aggregate

import (
	"math"

	"github.com/miniyt/miniyt/internal/base/simd"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/query/plan"
)

func newChooser(a *plan.Aggregate) Accumulator {
	kind, greatest := a.Out.Type.Kind(), a.Func == plan.Max
	if a.Func == plan.Min || greatest {
		switch kind {
		case row.KindInt64:
			return &extremes[int64]{kind: kind, greatest: greatest}
		case row.KindUint64, row.KindBoolean:
			return &extremes[uint64]{kind: kind, greatest: greatest}
		case row.KindDouble:
			return &extremes[float64]{kind: kind, greatest: greatest}
		}
	}
	c := &chooser{kinds: []row.Kind{kind}, latest: a.Func == plan.Last}
	switch a.Func {
	case plan.Min, plan.ArgMin:
		c.sign = -1
	case plan.Max, plan.ArgMax:
		c.sign = 1
	}
	if len(a.Args) > 1 {
		c.kinds = append(c.kinds, a.Args[1].Type.Kind())
	}
	return c
}

// extremes computes min and max of a fixed kind.
type extremes[T row.Number] struct {
	states[extreme[T]]
	kind     row.Kind
	greatest bool
}

type extreme[T row.Number] struct {
	value T
	set   bool
}

func (e *extremes[T]) Update(ids []uint32, args []row.Vector) error {
	of, greatest, nulls, values := e.of, e.greatest, args[0].Nulls, row.As[T](args[0].Bits)
	if len(of) == 1 && len(ids) > 2 && len(nulls) == 0 && e.kind == row.KindInt64 {
		low, high := simd.Bounds(row.As[int64](args[0].Bits)[:len(ids)])
		ids, values = ids[:2], []T{T(low), T(high)}
	}
	for i, id := range ids {
		state, x := &of[id], values[i]
		if state.set && (greatest && x <= state.value || !greatest && x >= state.value) || len(nulls) > 0 && nulls[i] {
			continue
		}
		// Either x is better or one of the two is NaN, which is the greatest value.
		low, high := x, state.value
		if greatest {
			low, high = high, low
		}
		if !state.set || low < high || isNaN(high) {
			*state = extreme[T]{x, true}
		}
	}
	return nil
}

func isNaN[T row.Number](x T) bool { return math.IsNaN(float64(x)) }

func (e *extremes[T]) Merge(ids []uint32, state []row.Vector) error { return e.Update(ids, state) }
func (e *extremes[T]) StateKinds() []row.Kind                       { return []row.Kind{e.kind} }
func (e *extremes[T]) Size() int64                                  { return 16 * int64(cap(e.of)) }
func (e *extremes[T]) Save(state []row.Vector, from, to int)        { e.fill(&state[0], from, to) }

func (e *extremes[T]) Result(out *row.Vector, from, to int) error {
	e.fill(out, from, to)
	return nil
}

func (e *extremes[T]) fill(out *row.Vector, from, to int) {
	out.Resize(e.kind, to-from)
	values := row.As[T](out.Bits)
	for i, group := range e.of[from:to] {
		values[i] = group.value
		if !group.set {
			out.Set(i, row.Value{})
		}
	}
}

// chooser keeps, of the rows of a group, the first with the best value in its last argument.
type chooser struct {
	boxes[choice]
	kinds  []row.Kind // of the arguments, which are also the state
	sign   int        // 1 if greater is better, -1 if less, 0 if the first stays
	latest bool       // every value is better than those before it
	bytes  int64
}

type choice struct{ value, by row.Value }

// Update copies the values that it keeps, lest one keep a whole block of its table in memory.
func (c *chooser) Update(ids []uint32, args []row.Vector) error {
	for i, id := range ids {
		state, by := &c.of[id], args[len(c.kinds)-1].Value(i)
		if by.IsNull() || !c.latest && !state.by.IsNull() && row.Compare(by, state.by)*c.sign <= 0 {
			continue
		}
		c.bytes += by.Weight() - state.by.Weight()
		state.by = by.Clone()
		value := state.by
		if len(c.kinds) > 1 {
			value = args[0].Value(i).Clone()
			c.bytes += value.Weight() - state.value.Weight()
		}
		state.value = value
	}
	return nil
}

func (c *chooser) Merge(ids []uint32, state []row.Vector) error { return c.Update(ids, state) }
func (c *chooser) StateKinds() []row.Kind                       { return c.kinds }
func (c *chooser) Size() int64                                  { return 64*int64(cap(c.of)) + c.bytes }

func (c *chooser) Save(state []row.Vector, from, to int) {
	for column, kind := range c.kinds {
		state[column].Reset(kind)
	}
	for _, group := range c.of[from:to] {
		state[0].Append(group.value)
		if len(c.kinds) > 1 {
			state[1].Append(group.by)
		}
	}
}

func (c *chooser) Result(out *row.Vector, from, to int) error {
	out.Reset(c.kinds[0])
	for _, group := range c.of[from:to] {
		out.Append(group.value)
	}
	return nil
}
