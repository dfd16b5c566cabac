package expr

import (
	"slices"
	"sync"

	"github.com/miniyt/miniyt/internal/data/row"
)

// Bound is a condition of the form "column op value", where the value is invariant.
type Bound struct {
	Column *Column
	Op     Op
	Rules  Rules
	Value  *Expr
}

// AsBound returns e as a [Bound], if it is one either way round.
func (e *Expr) AsBound() (Bound, bool) {
	if !e.Op.IsComparison() {
		return Bound{}, false
	}
	b := Bound{Column: e.Args[0], Op: e.Op, Rules: e.Rules, Value: e.Args[1]}
	if b.Column.Op != OpColumn {
		b.Column, b.Op, b.Value = b.Value, b.Op.Mirror(), b.Column
	}
	return b, b.Column.Op == OpColumn && b.Value.Invariant()
}

// Filter is a condition prepared for batches of one layout. Each of its conjuncts sees only the
// rows that passed those before it. It is safe for concurrent use.
type Filter struct {
	conjuncts []conjunct
	pool      sync.Pool
}

type conjunct struct {
	program *Program
	bound   Bound // set if the conjunct compares a column of a fixed kind with a value
}

// CompileFilter prepares a boolean expression over batches whose columns are those of layout.
func CompileFilter(layout []*Column, condition *Expr) *Filter {
	f := &Filter{}
	for _, e := range condition.Conjuncts() {
		c := conjunct{program: Compile(layout, e)}
		if b, ok := e.AsBound(); ok {
			if kind := b.Column.Type.Kind(); kind.Fixed() && (kind != row.KindDouble || b.Rules&NaNFails == 0) {
				c.bound = b
			}
		}
		f.conjuncts = append(f.conjuncts, c)
	}
	return f
}

// Selector runs a filter. One goroutine uses it at a time.
type Selector struct {
	f          *Filter
	env        Env
	evaluators []*Evaluator // taken on first use
	values     []row.Value  // of each bound; null if the conjunct must be evaluated in full
	all        []uint32     // 0, 1, 2, ...
	kept       []uint32
	subset     row.Batch
}

// Selector returns a selector for a run.
func (f *Filter) Selector(env Env) *Selector {
	s, _ := f.pool.Get().(*Selector)
	if s == nil {
		s = &Selector{f: f, evaluators: make([]*Evaluator, len(f.conjuncts)), values: make([]row.Value, len(f.conjuncts))}
	}
	s.env = env
	for i := range f.conjuncts {
		s.values[i] = row.Value{}
		if b := &f.conjuncts[i].bound; b.Column != nil {
			if v, err := EvalCheap(b.Value, env.Params); err == nil && v.Kind() == b.Column.Type.Kind() && !isNaN(v) {
				s.values[i] = v
			}
		}
	}
	return s
}

// Release gives the selector back for another run.
func (s *Selector) Release() {
	for i, ev := range s.evaluators {
		if ev != nil {
			ev.Release()
			s.evaluators[i] = nil
		}
	}
	s.env = Env{}
	s.f.pool.Put(s)
}

// Select returns the ascending positions of the rows for which the condition is true. They are
// read-only, and valid until the next call.
func (s *Selector) Select(b *row.Batch) ([]uint32, error) {
	s.all = slices.Grow(s.all, max(0, b.Len-len(s.all)))
	for len(s.all) < b.Len {
		s.all = append(s.all, uint32(len(s.all)))
	}
	s.kept = row.Sized(s.kept, b.Len)
	rows := s.all[:b.Len]
	for i := 0; i < len(s.f.conjuncts) && len(rows) > 0; i++ {
		if c := &s.f.conjuncts[i]; !s.values[i].IsNull() {
			rows = selectBound(s.kept, rows, &b.Cols[c.program.positions[0]], &c.bound, s.values[i])
			continue
		}
		var err error
		if rows, err = s.selectEvaluated(i, b, rows); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

func (s *Selector) selectEvaluated(index int, b *row.Batch, rows []uint32) ([]uint32, error) {
	program := s.f.conjuncts[index].program
	if s.evaluators[index] == nil {
		s.evaluators[index] = program.Evaluator(s.env)
	}
	if len(rows) < b.Len {
		s.subset.Len, s.subset.Cols = len(rows), row.Sized(s.subset.Cols, len(b.Cols))
		for _, position := range program.positions {
			s.subset.Cols[position].Gather(&b.Cols[position], rows)
		}
		b = &s.subset
	}
	kept, count := s.kept, uint64(0)
	for from := 0; from < b.Len; {
		results, n, err := s.evaluators[index].Eval(b, from)
		if err != nil {
			return nil, err
		}
		v, tested := results[0], rows[from:]
		for i, x := range v.Bits {
			kept[count] = tested[i]
			count += x & bit(!v.IsNull(i))
		}
		from += n
	}
	return kept[:count], nil
}

// selectBound writes to kept, which may share memory with rows, those of them that pass.
func selectBound(kept, rows []uint32, v *row.Vector, b *Bound, value row.Value) []uint32 {
	if len(v.Nulls) > 0 {
		nullPasses := b.Rules&NullLeast != 0 && b.Op.Holds(-1)
		kept = kept[:0]
		for _, at := range rows {
			if null := v.Nulls[at]; null && nullPasses || !null && b.Op.Holds(row.Compare(row.FromBits(v.Kind, v.Bits[at]), value)) {
				kept = append(kept, at)
			}
		}
		return kept
	}
	switch v.Kind {
	case row.KindInt64:
		return selectNumbers(kept, rows, row.As[int64](v.Bits), b.Op, value.Int64())
	case row.KindDouble:
		return selectNumbers(kept, rows, row.As[float64](v.Bits), b.Op, value.Double())
	default:
		return selectNumbers(kept, rows, v.Bits, b.Op, value.Bits())
	}
}

// selectNumbers has no branch that depends on the data. Testing "greater" as "not at most" puts
// NaN after every other double.
func selectNumbers[T row.Number](kept, rows []uint32, values []T, op Op, value T) []uint32 {
	negate, count := bit(op == OpNe || op == OpGt || op == OpGe), uint64(0)
	switch op {
	case OpEq, OpNe:
		for _, at := range rows {
			kept[count] = at
			count += bit(values[at] == value) ^ negate
		}
	case OpLt, OpGe:
		for _, at := range rows {
			kept[count] = at
			count += bit(values[at] < value) ^ negate
		}
	default:
		for _, at := range rows {
			kept[count] = at
			count += bit(values[at] <= value) ^ negate
		}
	}
	return kept[:count]
}
