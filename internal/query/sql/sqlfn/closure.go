package sqlfn

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/sql/sqlval"
)

// closure is expressions over parameters, and over values of the row that it has captured.
type closure struct {
	layout   []*expr.Column // the parameters, and then what stands for each captured value
	captured []*expr.Expr
	exprs    []*expr.Expr
	program  *expr.Program
}

// newClosure captures the columns that are no parameters, and whole the expressions of outer, since a
// grouping may know those and not their columns.
func newClosure(params []*expr.Column, outer []*expr.Expr, exprs ...*expr.Expr) *closure {
	cl := &closure{layout: slices.Clone(params)}
	for _, e := range exprs {
		cl.exprs = append(cl.exprs, e.Replace(func(n *expr.Expr) *expr.Expr {
			if n.Op == expr.OpConst || slices.Contains(params, n) || n.Op != expr.OpColumn && !slices.Contains(outer, n) {
				return nil
			}
			if !slices.Contains(cl.captured, n) {
				cl.captured, cl.layout = append(cl.captured, n), append(cl.layout, expr.NewColumn("", n.Type))
			}
			return cl.layout[len(params)+slices.Index(cl.captured, n)]
		}))
	}
	cl.program = expr.Compile(cl.layout, cl.exprs...)
	return cl
}

// describe appends all that an expression does, so that two closures can be told to be the same.
func (cl *closure) describe(text []byte, e *expr.Expr) []byte {
	text = fmt.Appendf(text, "(%d %v %d %d %#v %d", e.Op, e.Type.Declared(), e.Rules, e.Index, e.Value, slices.Index(cl.layout, e))
	text = append(text, e.Type.String()...)
	if e.Func != nil {
		text = fmt.Appendf(text, "%q%q", e.Func.Name, e.Func.Variant)
	}
	for _, arg := range e.Args {
		text = cl.describe(text, arg)
	}
	return append(text, ')')
}

// run is one evaluation of a closure, for one row.
type run struct {
	*closure
	evaluator *expr.Evaluator
	captured  []row.Value
	batch     *row.Batch
}

// over calls f with the items of a list, for each row. rest has the values of more.
func (c *Call) over(cl *closure, list *expr.Expr, result expr.Type, f runFunc, more ...*expr.Expr) *expr.Expr {
	shape := sqlval.ShapeOf(list.Type)
	function := &expr.Function{TakesNulls: true, Volatile: slices.ContainsFunc(cl.exprs, (*expr.Expr).Volatile)}
	digest := sha256.New()
	for _, e := range cl.exprs {
		digest.Write(cl.describe(nil, e))
	}
	function.Variant = string(digest.Sum(nil))
	function.NewSlow = func(ctx context.Context) expr.EvalFunc {
		return overItems(shape, func(items, rest []row.Value) (row.Value, error) {
			if err := ctx.Err(); err != nil {
				return row.Value{}, err
			}
			r := run{cl, cl.program.Evaluator(expr.Env{Context: ctx}), rest[len(more):], &row.Batch{}}
			defer r.evaluator.Release()
			return f(r, items, rest[:len(more)])
		})
	}
	return c.instance(function, result, slices.Concat([]*expr.Expr{list}, more, cl.captured)...)
}

// runFunc is an [itemsFunc] that evaluates a closure.
type runFunc func(r run, items, rest []row.Value) (row.Value, error)

// each evaluates the closure for n rows, of which param gives the parameters. It hands visit the results
// for some rows at a time, and where those start.
func (r run) each(n int, param func(i, p int) row.Value, visit func(from, n int, results []*row.Vector) error) error {
	params := len(r.layout) - len(r.captured)
	r.batch.Cols = row.Sized(r.batch.Cols, len(r.layout))
	for start := 0; start < n; start += r.batch.Len {
		r.batch.Len = min(n-start, row.BatchRows)
		for p, column := range r.layout {
			v := &r.batch.Cols[p]
			if p >= params {
				v.Fill(column.Type.Kind(), r.captured[p-params], r.batch.Len)
				continue
			}
			v.Resize(column.Type.Kind(), r.batch.Len)
			for i := range r.batch.Len {
				v.Set(i, param(start+i, p))
			}
		}
		for from := 0; from < r.batch.Len; {
			results, done, err := r.evaluator.Eval(r.batch, from)
			if err != nil {
				return err
			}
			if err := visit(start+from, done, results); err != nil {
				return err
			}
			from += done
		}
	}
	return nil
}

// itemAndPosition gives the parameters of a lambda over items.
func itemAndPosition(items []row.Value) func(i, p int) row.Value {
	return func(i, p int) row.Value {
		if p == 0 {
			return items[i]
		}
		return row.Int64(int64(i + 1))
	}
}
