package expr

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/miniyt/miniyt/internal/data/row"
)

// Program is a list of expressions prepared for batches of one layout. It is safe for concurrent use.
//
// A program computes every node for every row, a vector at a time, the branches of CASE included.
// If anything fails, it evaluates the batch again row by row, and only the errors that lazy
// evaluation meets are reported. So kernels need neither selections nor error messages. The same
// happens if functions give more than [row.BatchBytes], and then it stops at the row that passes that.
type Program struct {
	exprs     []*Expr
	steps     []step // operands come before their users
	results   []int  // the step of each expression
	used      []*Column
	positions []int // of the used columns, in the layout
	volatile  bool
	pool      sync.Pool
}

type step struct {
	e        *Expr
	operands []int
	position int // of a column, in the layout
	constant bool
	// varying is the only operand that is not constant, or -1. If it comes with a dictionary, the
	// step is computed once for each distinct string.
	varying int
}

// stepKey is equal for steps that compute the same.
type stepKey struct {
	op       Op
	typ      Type
	rules    Rules
	value    row.Value
	fn       functionIdentity
	node     *Expr // for the nodes that have no cheaper identity
	operands string
}

// Compile prepares expressions over batches whose columns are those of layout.
func Compile(layout []*Column, exprs ...*Expr) *Program {
	c := compiler{Program: &Program{exprs: exprs}, layout: layout, byNode: map[*Expr]int{}, byKey: map[stepKey]int{}}
	for _, e := range exprs {
		c.results = append(c.results, c.add(e))
	}
	return c.Program
}

type compiler struct {
	*Program
	layout []*Column
	byNode map[*Expr]int
	byKey  map[stepKey]int
}

func (c *compiler) add(e *Expr) int {
	if index, ok := c.byNode[e]; ok {
		return index
	}
	s := step{e: e, constant: e.Invariant(), varying: -1}
	key := stepKey{op: e.Op, typ: e.Type, rules: e.Rules, value: e.Value, fn: e.Func.identity()}
	switch {
	case e.Op == OpConst:
	case e.Op == OpColumn:
		s.position = slices.Index(c.layout, e)
		if s.position < 0 {
			panic(fmt.Sprintf("expr: column %q is not in the layout", e.Name))
		}
		key.node, c.used, c.positions = e, append(c.used, e), append(c.positions, s.position)
	case s.constant:
		key.node = e
	case e.Op == OpIn:
		key.node = e
		c.addOperands(&s, e.Args[:e.Index])
	default:
		c.addOperands(&s, e.Args)
		key.operands = fmt.Sprint(s.operands)
	}
	c.volatile = c.volatile || e.volatile()
	index, ok := c.byKey[key]
	if !ok {
		index, c.steps = len(c.steps), append(c.steps, s)
	}
	c.byKey[key], c.byNode[e] = index, index
	return index
}

func (c *compiler) addOperands(s *step, args []*Expr) {
	varying := 0
	for i, arg := range args {
		operand := c.add(arg)
		s.operands = append(s.operands, operand)
		if !c.steps[operand].constant {
			s.varying = i
			varying++
		}
	}
	if varying != 1 {
		s.varying = -1
	}
}

// Evaluator runs a program. One goroutine uses it at a time.
type Evaluator struct {
	p       *Program
	w       walker
	run     currentRun
	rowwise bool // this run cannot use the kernels
	// rows is how many to take at once, going by the last ones. It is at most mostRows.
	rows, mostRows int
	rest           row.Batch
	constantBytes  int64

	regs    []register
	results []*row.Vector
	byRow   []row.Vector
	args    []*row.Vector
	tuple   []row.Value
	codes   []uint32
	applies []uint64
	noNulls []bool // never set
}

// currentRun is the context of whichever run has the evaluator, so that functions which keep
// compiled patterns can serve one run after another.
type currentRun struct{ context.Context }

// register holds the result of a step.
type register struct {
	cur   *row.Vector // the result for this batch: buf, or a vector of someone else's
	buf   row.Vector
	flat  row.Vector // cur without its dictionary, on demand
	value row.Value  // of a constant
	memo  *dictMemo
}

// Evaluator returns an evaluator for a run.
func (p *Program) Evaluator(env Env) *Evaluator {
	ev, _ := p.pool.Get().(*Evaluator)
	if ev == nil {
		ev = &Evaluator{p: p, regs: make([]register, len(p.steps)), results: make([]*row.Vector, len(p.exprs))}
		ev.w = walker{
			layout: p.used, values: make([]row.Value, len(p.used)),
			funcs: map[*Expr]EvalFunc{}, sets: map[*Expr]*valueSet{},
		}
	}
	env = env.complete()
	ev.run.Context, env.Context = env.Context, &ev.run
	ev.w.Env, ev.w.built, ev.w.wholeBatch = env, 0, false
	ev.rowwise, ev.constantBytes = p.volatile, 0
	clear(ev.w.sets)
	if p.volatile {
		clear(ev.w.funcs)
	}
	for i := range p.steps {
		r := &ev.regs[i]
		r.memo = nil
		if s := &p.steps[i]; s.constant {
			var err error
			r.buf.Reset(s.e.Type.Kind())
			r.value, err = ev.w.eval(s.e)
			ev.rowwise = ev.rowwise || err != nil
			ev.constantBytes = max(ev.constantBytes, int64(len(r.value.Bytes())))
		}
	}
	// A kernel cannot be interrupted, and may read a constant for each row.
	const kernelBytes = 256 << 20
	ev.mostRows = int(1 + kernelBytes/(1+ev.constantBytes))
	ev.rows = ev.mostRows
	return ev
}

// Release gives the evaluator back for another run. Its results are no longer valid.
func (ev *Evaluator) Release() {
	ev.run.Context = nil
	if ev.constantBytes+ev.w.built <= row.BatchBytes { // or the pool would keep the long strings
		ev.p.pool.Put(ev)
	}
}

// Eval computes n rows of b, starting at position from: all that are left, or fewer if the results
// are wide, but at least one. It returns a read-only vector of n values for each expression, valid
// as long as b and until the next call.
func (ev *Evaluator) Eval(b *row.Batch, from int) (_ []*row.Vector, n int, err error) {
	n = min(b.Len-from, ev.rows)
	if n < b.Len {
		ev.rest.View(b, from, from+n)
		b = &ev.rest
	}
	if ev.rowwise || ev.rows == 1 || !ev.evalVectors(b) {
		if n, err = ev.evalRows(b); err != nil {
			return nil, 0, err
		}
	} else {
		for i, index := range ev.p.results {
			ev.results[i] = ev.operand(index, n)
		}
	}
	// Aim at half of what a pass may give, so that few passes are wasted.
	fitting := int64(n) * (row.BatchBytes / 2) / max(1, ev.w.built)
	ev.rows = int(max(1, min(fitting, int64(ev.mostRows))))
	return ev.results, n, nil
}

// evalRows computes rows until their results pass [row.BatchBytes], and returns how many it did.
func (ev *Evaluator) evalRows(b *row.Batch) (n int, err error) {
	ev.byRow, ev.w.wholeBatch = row.Sized(ev.byRow, len(ev.results)), false
	for i, e := range ev.p.exprs {
		ev.byRow[i].Reset(e.Type.Kind())
		ev.results[i] = &ev.byRow[i]
	}
	var built int64
	for ; n < b.Len && built <= row.BatchBytes; n++ {
		if err := ev.w.Context.Err(); err != nil {
			return 0, err
		}
		for i, position := range ev.p.positions {
			ev.w.values[i] = b.Cols[position].Value(n)
		}
		ev.w.built = 0
		for i, e := range ev.p.exprs {
			v, err := ev.w.eval(e)
			if err != nil {
				return 0, err
			}
			ev.byRow[i].Append(v)
		}
		built += ev.w.built
	}
	ev.w.built = built
	return n, nil
}

func (ev *Evaluator) evalVectors(b *row.Batch) bool {
	ev.w.built, ev.w.wholeBatch = 0, true
	for i := range ev.p.steps {
		s, r := &ev.p.steps[i], &ev.regs[i]
		switch {
		case s.constant:
		case s.e.Op == OpColumn:
			r.cur = &b.Cols[s.position]
		case s.varying >= 0 && ev.evalDictionary(s, r):
		default:
			r.cur = &r.buf
			if ev.w.Context.Err() != nil || !ev.kernel(s.e, r.cur, ev.operands(s, b.Len, nil), b.Len) {
				return false
			}
		}
	}
	return true
}

// operand returns the result of a step for a batch of n rows.
func (ev *Evaluator) operand(index, n int) *row.Vector {
	r := &ev.regs[index]
	if !ev.p.steps[index].constant {
		return r.cur
	}
	if r.buf.Len() < n {
		r.buf.Fill(r.buf.Kind, r.value, n)
	}
	r.flat = r.buf.Slice(0, n)
	return &r.flat
}

// operands returns the operands of a step without dictionaries, the varying one replaced if given.
func (ev *Evaluator) operands(s *step, n int, varying *row.Vector) []*row.Vector {
	ev.args = ev.args[:0]
	for i, index := range s.operands {
		v := varying
		if v == nil || i != s.varying {
			v = ev.operand(index, n).Flat(&ev.regs[index].flat)
		}
		ev.args = append(ev.args, v)
	}
	return ev.args
}
