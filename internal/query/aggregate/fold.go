package aggregate

import (
	"math"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/query/plan"
)

// folds combines the bits of a group's values by one operation, so its state is its result.
type folds struct {
	states[folded]
	kind    row.Kind
	combine func(a, b uint64) uint64
}

type folded struct {
	bits uint64
	set  bool
}

func newFolds(f plan.Func, kind row.Kind) *folds {
	return &folds{kind: kind, combine: map[plan.Func]func(a, b uint64) uint64{
		plan.BitAnd: func(a, b uint64) uint64 { return a & b },
		plan.BitOr:  func(a, b uint64) uint64 { return a | b },
		plan.BitXor: func(a, b uint64) uint64 { return a ^ b },
		plan.Product: func(a, b uint64) uint64 {
			return math.Float64bits(math.Float64frombits(a) * math.Float64frombits(b))
		},
	}[f]}
}

func (f *folds) Update(ids []uint32, args []row.Vector) error {
	for i, id := range ids {
		switch state := &f.of[id]; {
		case args[0].IsNull(i):
		case state.set:
			state.bits = f.combine(state.bits, args[0].Bits[i])
		default:
			*state = folded{args[0].Bits[i], true}
		}
	}
	return nil
}

func (f *folds) Merge(ids []uint32, state []row.Vector) error { return f.Update(ids, state) }
func (f *folds) StateKinds() []row.Kind                       { return []row.Kind{f.kind} }
func (f *folds) Size() int64                                  { return 16 * int64(cap(f.of)) }

func (f *folds) Save(state []row.Vector, from, to int) { f.fill(&state[0], from, to) }

func (f *folds) Result(out *row.Vector, from, to int) error {
	f.fill(out, from, to)
	return nil
}

func (f *folds) fill(out *row.Vector, from, to int) {
	out.Resize(f.kind, to-from)
	for i, group := range f.of[from:to] {
		out.Bits[i] = group.bits
		if !group.set {
			out.Set(i, row.Value{})
		}
	}
}
