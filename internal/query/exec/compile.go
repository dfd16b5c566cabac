package exec

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
)

// stage is a compiled operator. It is immutable: the state of a run lives in what open returns.
type stage struct {
	layout []*expr.Column // the columns of its batches
	open   func(env) ([]row.BatchStream, error)
	// costly says that reading a split does more work than copying its rows would.
	costly bool

	inputs []*stage
	label  func() string // for EXPLAIN; nil if the stage only moves columns
	reuse  *reuseStage   // if it reads a common query
}

// columnSet is the columns that the stages above need. Compiling by it prunes all the rest.
type columnSet map[*expr.Column]bool

// with returns the set together with the columns of the expressions, which may be nil.
func (s columnSet) with(exprs ...*expr.Expr) columnSet {
	more := make(columnSet, len(s)+len(exprs))
	maps.Copy(more, s)
	for _, e := range exprs {
		e.Contains(func(n *expr.Expr) bool {
			if n.Op == expr.OpColumn {
				more[n] = true
			}
			return false
		})
	}
	return more
}

// among returns those of the columns that are in the set.
func (s columnSet) among(columns []*expr.Column) []*expr.Column {
	return slices.DeleteFunc(slices.Clone(columns), func(c *expr.Column) bool { return !s[c] })
}

// compile returns a stage whose layout has at least the columns of n that are needed.
func compile(n plan.Node, need columnSet) *stage {
	switch n := n.(type) {
	case *plan.Scan:
		return compileScan(n, need)
	case *plan.Values:
		return compileValues(n)
	case *plan.Reuse:
		return compileReuse(n, need)
	case *plan.Filter:
		return filter(compile(n.Input, need.with(n.Where)), n.Where, need)
	case *plan.Project:
		return compileProject(n, need)
	case *plan.Sort:
		return compileSort(n, need, nil)
	case *plan.Limit:
		return compileLimit(n, need)
	case *plan.UnionAll:
		return compileUnion(n, need)
	case *plan.ArrayJoin:
		return compileArrayJoin(n, need)
	case *plan.Series:
		return compileSeries(n, need)
	case *plan.Recursive:
		return compileRecursive(n)
	case *plan.Previous:
		return compilePrevious(n)
	case *plan.Join:
		return compileJoin(n, need)
	case *plan.Group:
		return compileGroup(n, need)
	case *plan.Window:
		return compileWindow(n, need)
	}
	panic(fmt.Sprintf("exec: unknown plan node %T", n))
}

// compileAs returns a stage whose columns are exactly the values of exprs over the rows of n.
func compileAs(n plan.Node, exprs []*expr.Expr) *stage {
	return project(compile(n, columnSet{}.with(exprs...)), exprs)
}

// convert returns e in the kind of type t, where it is null or t is Any.
func convert(e *expr.Expr, t expr.Type) *expr.Expr {
	if e.Type.Kind() == t.Kind() || e.Type != expr.Null && t.Kind() != row.KindAny {
		return e
	}
	return expr.New(expr.OpCast, t, 0, e)
}

func kindsOf(exprs []*expr.Expr) []row.Kind {
	kinds := make([]row.Kind, len(exprs))
	for i, e := range exprs {
		kinds[i] = e.Type.Kind()
	}
	return kinds
}

// place returns the position of e in a list of expressions to compute, adding it if need be.
func place(exprs *[]*expr.Expr, e *expr.Expr) int {
	if i := slices.IndexFunc(*exprs, func(other *expr.Expr) bool { return expr.Equal(e, other) }); i >= 0 {
		return i
	}
	*exprs = append(*exprs, e)
	return len(*exprs) - 1
}

// wrap returns a stage that puts each split of in through a stream of its own.
func wrap(in *stage, layout []*expr.Column, through func(r *run, split row.BatchStream) row.BatchStream) *stage {
	return &stage{layout: layout, costly: true, inputs: []*stage{in}, open: func(e env) ([]row.BatchStream, error) {
		splits, err := in.open(e)
		for i, split := range splits {
			splits[i] = through(e.run, split)
		}
		return splits, err
	}}
}

// serial returns in as a single split, for a reader that must see all rows, and in order.
func serial(in *stage) *stage {
	return &stage{layout: in.layout, inputs: []*stage{in}, open: func(e env) ([]row.BatchStream, error) {
		e.cutoff, e.keys = nil, nil
		rows, err := e.openOrdered(in)
		return single(rows), err
	}}
}

// Explain returns the plan as it runs: a line for each stage, with its inputs indented below it.
func (p *Prepared) Explain() string {
	var text strings.Builder
	p.root.explain(&text, "", map[*stage]bool{})
	return text.String()
}

// explain prints a common query under its first reader only.
func (s *stage) explain(text *strings.Builder, indent string, printed map[*stage]bool) {
	if s.label != nil {
		text.WriteString(indent + s.label() + "\n")
		indent += "  "
	}
	if s.reuse != nil && !printed[s.reuse.common] {
		printed[s.reuse.common] = true
		s.reuse.common.explain(text, indent, printed)
	}
	for _, in := range s.inputs {
		in.explain(text, indent, printed)
	}
}

func list(exprs []*expr.Expr) string { return "[" + expr.Join(exprs, ", ") + "]" }
