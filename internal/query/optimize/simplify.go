package optimize

import (
	"slices"

	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
)

// simplifyGroup takes out of g the keys and aggregates that follow from its others. It returns
// their bindings, to be computed once for each group rather than for each row.
func simplifyGroup(g *plan.Group) []plan.Binding {
	return append(takeDependentKeys(g), takeShiftedSums(g)...)
}

func takeDependentKeys(g *plan.Group) (after []plan.Binding) {
	var columns, outs []*expr.Column
	for _, k := range g.Keys {
		if k.Expr.Op == expr.OpColumn && k.Expr.Type.Kind() == k.Out.Type.Kind() && !isUngroupable(k.Expr) {
			columns, outs = append(columns, k.Expr), append(outs, k.Out)
		}
	}
	if columns == nil {
		return nil
	}
	g.Keys = slices.DeleteFunc(slices.Clone(g.Keys), func(k plan.Binding) bool {
		if k.Expr.Op == expr.OpColumn || k.Expr.Volatile() || !within(k.Expr, columns) {
			return false
		}
		after = append(after, plan.Binding{Out: k.Out, Expr: renamed(k.Expr, columns, outs)})
		return true
	})
	return after
}

// renamed returns e with each column of from replaced by that of to.
func renamed(e *expr.Expr, from, to []*expr.Column) *expr.Expr {
	return e.Replace(func(n *expr.Expr) *expr.Expr {
		if i := slices.Index(from, n); i >= 0 {
			return to[i]
		}
		return nil
	})
}

// takeShiftedSums computes the sums of one integer plus several constants as sum(x) + c * count(x).
func takeShiftedSums(g *plan.Group) (after []plan.Binding) {
	shifts := map[*expr.Column]int{}
	for _, a := range g.Aggregates {
		if x, _ := shiftedSum(a); x != nil {
			shifts[x]++
		}
	}
	var kept []plan.Aggregate
	sums, counts := map[*expr.Column]*expr.Column{}, map[*expr.Column]*expr.Column{}
	for _, a := range g.Aggregates {
		x, shift := shiftedSum(a)
		if x == nil || shifts[x] < 2 {
			kept = append(kept, a)
			continue
		}
		if sums[x] == nil {
			sums[x], counts[x] = expr.NewColumn("sum", expr.Int64), expr.NewColumn("count", expr.Int64)
			kept = append(kept,
				plan.Aggregate{Out: sums[x], Func: plan.Sum, Args: []*expr.Expr{x}, Rules: a.Rules},
				plan.Aggregate{Out: counts[x], Func: plan.Count, Args: []*expr.Expr{x}})
		}
		total := expr.New(expr.OpMul, expr.Int64, a.Rules, shift, counts[x])
		after = append(after, plan.Binding{Out: a.Out, Expr: expr.New(a.Args[0].Op, expr.Int64, a.Rules, sums[x], total)})
	}
	g.Aggregates = kept
	return after
}

// shiftedSum returns x and c if a is the plain sum of the integer x + c or x - c, and else nil.
func shiftedSum(a plan.Aggregate) (x *expr.Column, c *expr.Expr) {
	if a.Func != plan.Sum || a.Distinct || a.Filter != nil || a.Saves != nil || a.Merges != nil || a.Out.Type != expr.Int64 {
		return nil, nil
	}
	e := a.Args[0]
	if e.Op != expr.OpAdd && e.Op != expr.OpSub || e.Args[0].Op != expr.OpColumn || e.Args[1].Op != expr.OpConst {
		return nil, nil
	}
	return e.Args[0], e.Args[1]
}

// markExtremes tells the scan under g if g asks only for the least and greatest values of its columns.
func markExtremes(g *plan.Group) {
	s, ok := g.Input.(*plan.Scan)
	if !ok || s.Filter != nil || len(g.Keys) > 0 {
		return
	}
	s.Extremes = !slices.ContainsFunc(g.Aggregates, func(a plan.Aggregate) bool {
		return a.Func != plan.Min && a.Func != plan.Max || a.Filter != nil || a.Merges != nil || a.Args[0].Op != expr.OpColumn
	})
}
