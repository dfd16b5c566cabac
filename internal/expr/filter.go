package expr

import (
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
	e       *Expr
	program *Program
}

// CompileFilter prepares a boolean expression, which may be nil, over batches whose columns are those of layout.
func CompileFilter(layout []*Column, condition *Expr) *Filter {
	f := &Filter{}
	for _, e := range condition.Conjuncts() {
		f.conjuncts = append(f.conjuncts, conjunct{e: e, program: Compile(layout, e)})
	}
	return f
}

// Selector runs a filter. One goroutine uses it at a time.
//
// The conjuncts that only ask whether an integer is in a set cannot fail. They go first, as sieves,
// the most selective in front. The others are evaluated in their order.
type Selector struct {
	f      *Filter
	env    Env
	sieves []sieve
	checks []check
	kept   []uint32
	subset row.Batch
	bufs   []row.Vector // of subset
	lent   []row.Vector
	values row.Vector // of a sieve's column, where that is not packed
	passed []uint32   // among values
}

// check is a conjunct that is evaluated.
type check struct {
	*conjunct
	evaluator *Evaluator // taken on first use
	codes     codeSet
}

// Selector returns a selector for a run.
func (f *Filter) Selector(env Env) *Selector {
	s, _ := f.pool.Get().(*Selector)
	if s == nil {
		s = &Selector{f: f}
	}
	s.env = env
	for i := range f.conjuncts {
		c := &f.conjuncts[i]
		if set, ok := IntSetOf(c.e, env.Params); ok {
			s.addSieve(c.program.positions[0], set)
		} else {
			s.checks = append(s.checks, check{conjunct: c})
		}
	}
	return s
}

// Vectors returns n vectors for the caller's use until [Selector.Release]. They are as the last run
// of the filter has left them, so they bring their memory.
func (s *Selector) Vectors(n int) []row.Vector {
	s.lent = row.Sized(s.lent, n)
	return s.lent
}

// Release gives the selector back for another run.
func (s *Selector) Release() {
	for _, c := range s.checks {
		if c.evaluator != nil {
			c.evaluator.Release()
		}
	}
	clear(s.checks)
	clear(s.sieves)
	clear(s.subset.Cols)
	*s = Selector{f: s.f, sieves: s.sieves[:0], checks: s.checks[:0], kept: s.kept, subset: s.subset, bufs: s.bufs, lent: s.lent}
	s.f.pool.Put(s)
}

// Select returns the ascending positions of those of n rows for which the condition is true. They
// are read-only, and valid until the next call.
func (s *Selector) Select(source row.Lazy, n int) ([]uint32, error) {
	s.kept = row.Sized(s.kept, n)
	rows, err := s.sift(source, row.All(n))
	for i := 0; i < len(s.checks) && len(rows) > 0 && err == nil; i++ {
		rows, err = s.check(&s.checks[i], source, rows)
	}
	return rows, err
}

func (s *Selector) check(c *check, source row.Lazy, rows []uint32) ([]uint32, error) {
	if c.evaluator == nil {
		c.evaluator = c.program.Evaluator(s.env)
	}
	if kept, ok, err := s.checkCodes(c, source, rows); ok || err != nil {
		return kept, err
	}
	s.resizeSubset(c.program, len(rows))
	for _, position := range c.program.positions {
		var err error
		if s.subset.Cols[position], err = source.Read(&s.bufs[position], position, rows); err != nil {
			return nil, err
		}
	}
	return keepTrue(s.kept, c.evaluator, &s.subset, rows)
}

// resizeSubset gives s.subset n rows, and room for the columns of a program.
func (s *Selector) resizeSubset(p *Program, n int) {
	width := 0
	for _, position := range p.positions {
		width = max(width, position+1)
	}
	s.subset.Len = n
	s.subset.Cols = row.Sized(s.subset.Cols, width)
	clear(s.subset.Cols)
	for len(s.bufs) < width {
		s.bufs = append(s.bufs, row.Vector{})
	}
}

// keepTrue writes to kept those of the rows, which are all of b, for which a condition is true.
func keepTrue(kept []uint32, condition *Evaluator, b *row.Batch, rows []uint32) ([]uint32, error) {
	count := 0
	for from := 0; from < b.Len; {
		results, n, err := condition.Eval(b, from)
		if err != nil {
			return nil, err
		}
		condition.codes = row.True(condition.codes, results[0])
		for _, at := range condition.codes {
			kept[count] = rows[from+int(at)]
			count++
		}
		from += n
	}
	return kept[:count], nil
}

// codeSet holds the codes of a dictionary for which a condition on one string column is true.
type codeSet struct {
	of     *row.Dictionary
	rows   int // seen with this dictionary so far
	set    row.IntSet
	failed bool // for some string, which may be in no row that gets this far
}

// checkCodes selects by the codes of a dictionary, if the conjunct reads one column and that has one.
func (s *Selector) checkCodes(c *check, source row.Lazy, rows []uint32) (_ []uint32, ok bool, _ error) {
	p := c.program
	if len(p.used) != 1 || p.used[0].Type.Kind() != row.KindString || p.volatile {
		return nil, false, nil
	}
	codes, ok, err := source.Packed(p.positions[0])
	if !ok || len(codes.Dict.Strs) > maxMemo {
		return nil, false, err
	}
	if c.codes.of != codes.Dict {
		c.codes = codeSet{of: codes.Dict}
	}
	c.codes.rows += len(rows)
	if c.codes.set.Members == nil && c.codes.rows >= len(codes.Dict.Strs)/4 {
		s.fillCodeSet(c)
	}
	if c.codes.set.Members == nil || c.codes.failed {
		return nil, false, nil
	}
	return c.codes.set.Keep(s.kept, &codes, rows), true, nil
}

func (s *Selector) fillCodeSet(c *check) {
	entries := c.codes.of.Strs
	passing := func(v row.Vector) []uint32 {
		s.resizeSubset(c.program, v.Len())
		s.subset.Cols[c.program.positions[0]] = v
		kept, err := keepTrue(make([]uint32, v.Len()), c.evaluator, &s.subset, row.All(v.Len()))
		c.codes.failed = c.codes.failed || err != nil
		return kept
	}
	c.codes.set = row.NewIntSet(0, uint64(len(entries)))
	for from := 0; from < len(entries) && !c.codes.failed; from += row.BatchRows {
		part := entries[from:min(from+row.BatchRows, len(entries))]
		for _, at := range passing(row.Vector{Kind: row.KindString, Strs: part}) {
			c.codes.set.Add(uint64(from) + uint64(at))
		}
	}
	null := row.Vector{Kind: row.KindString, Strs: []string{""}, Nulls: []bool{true}}
	c.codes.set.Null = len(passing(null)) > 0
}
