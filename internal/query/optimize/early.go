package optimize

import (
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/aggregate"
	"github.com/miniyt/miniyt/internal/query/plan"
)

// groupEarly groups the rows that the aggregates of g take before they are joined, if that leaves far
// fewer. g then merges the states, each as many times as the joins repeat it.
func (o *optimizer) groupEarly(g *plan.Group) {
	const fewRows = 1 << 14
	taken, movable := takenBy(g)
	strings := 0
	for _, k := range g.Keys {
		if k.Out.Type.Kind() == row.KindString {
			strings++
		}
	}
	if !movable || strings == 0 {
		return // integers group as fast here as they would there
	}
	reduction := 1 + 3/float64(strings) // each string makes a row dearer to group there
	var best *plan.Node
	var bestKeys []*expr.Column
	fewest, needed := 0.0, keyExprs(g)
	for place := &g.Input; ; {
		join, ok := (*place).(*plan.Join)
		if !ok || join.Kind != plan.Inner || join.Lookup != nil {
			break
		}
		columns := join.Left.Columns()
		if slices.ContainsFunc(taken, func(e *expr.Expr) bool { return !within(e, columns) }) {
			break
		}
		needed = append(slices.Concat(needed, join.LeftKeys), join.On)
		place = &join.Left
		keys := slices.DeleteFunc(slices.Clone(columns), func(c *expr.Column) bool { return !anyUses(needed, c) })
		if len(keys) == 0 || slices.ContainsFunc(keys, isUngroupable) || o.rows(join.Left) < fewRows {
			continue
		}
		share := o.combinations(keys, join.Left) / o.rows(join.Left)
		if share*reduction <= 1 && (best == nil || share <= 2*fewest) { // the earlier, the more joins gain
			best, bestKeys, fewest = place, keys, share
		}
	}
	if best == nil {
		return
	}
	early := distinctRows(*best, bestKeys)
	for i, a := range g.Aggregates {
		var partial plan.Aggregate
		partial, g.Aggregates[i] = inTwoSteps(a)
		early.Aggregates = append(early.Aggregates, partial)
	}
	*best = early
}

// takenBy returns the arguments and filters of the aggregates of g, and whether they may be computed
// for rows that a join will drop.
func takenBy(g *plan.Group) (all []*expr.Expr, movable bool) {
	for _, a := range g.Aggregates {
		hasStrings := !aggregate.Flat(aggregate.New(&a))
		if hasStrings && a.Func != plan.Sum && a.Func != plan.Avg || aggregate.Ordered(a.Func) || a.Func.HasTies() ||
			a.Saves != nil || a.Merges != nil {
			return nil, false
		}
		all = append(all, a.Args...)
		if a.Filter != nil {
			all = append(all, a.Filter)
		}
	}
	return all, !slices.ContainsFunc(all, func(e *expr.Expr) bool { return e.Contains(mayRefuse) })
}

// mayRefuse reports whether an operation may fail for another reason than an overflow.
func mayRefuse(e *expr.Expr) bool {
	switch e.Op {
	case expr.OpCall:
		converts := e.Type.IsDecimal() || e.Func.Name == expr.Double.String()
		return !converts || slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return !arg.Type.IsNumber() || arg.Type == expr.Double })
	case expr.OpCast:
		return !e.Args[0].Type.IsNumber() || e.Type.IsInteger()
	case expr.OpDiv, expr.OpMod:
		return e.Rules&expr.ZeroDivisorIsNull == 0
	}
	return e.Rules&expr.NaNFails != 0
}

func anyUses(exprs []*expr.Expr, column *expr.Column) bool {
	return slices.ContainsFunc(exprs, func(e *expr.Expr) bool {
		return e.Contains(func(n *expr.Expr) bool { return n == column })
	})
}

// isUngroupable reports whether equal values of a column can differ, as 0 and -0 do.
func isUngroupable(c *expr.Column) bool {
	return c.Type.Kind() == row.KindDouble || c.Type.Kind() == row.KindAny
}
