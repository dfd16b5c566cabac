package optimize

import (
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/aggregate"
	"github.com/miniyt/miniyt/internal/query/plan"
)

// lowerSets turns each group that has grouping sets into a plain one. That sees each row once for
// each set, with the keys outside the set null, and has the set's position as one more key.
func lowerSets(root *plan.Node) {
	plan.WalkAll(root, func(place *plan.Node) {
		if g, ok := (*place).(*plan.Group); ok && g.Sets != nil {
			*place = withoutSets(g)
		}
	})
}

func withoutSets(g *plan.Group) plan.Node {
	plain := &plan.Group{Input: g.Input, Keys: slices.Clone(g.Keys)}
	results := aggregateTwice(plain, g.Aggregates)
	if results == nil {
		for _, a := range g.Aggregates {
			a.Out = expr.NewColumn(a.Out.Name, a.Out.Type)
			plain.Aggregates = append(plain.Aggregates, a)
			results = append(results, a.Out)
		}
	}
	node, set := withEmptySets(plain, g.Sets, groupBySet(plain, g.Sets))
	project := &plan.Project{Input: node, Add: []plan.Binding{{Out: g.Set, Expr: set}}}
	for i := range g.Aggregates {
		a := &g.Aggregates[i]
		project.Add = append(project.Add, plan.Binding{Out: a.Out, Expr: aggregate.OrEmpty(a, results[i])})
	}
	return project
}

// aggregateTwice groups the input of g by all its keys, so that groups are repeated and not rows. It
// returns the results of the aggregates over g, or nil if one of them needs the rows.
func aggregateTwice(g *plan.Group, aggregates []plan.Aggregate) []*expr.Expr {
	finest := &plan.Group{Input: g.Input}
	results := []*expr.Expr{}
	var second []plan.Aggregate
	for i := range aggregates {
		stages, ok := aggregate.InStages(&aggregates[i])
		if !ok {
			return nil
		}
		finest.Aggregates = append(finest.Aggregates, stages.First...)
		second = append(second, stages.Second...)
		results = append(results, stages.Result)
	}
	for i, key := range g.Keys {
		g.Keys[i].Expr = expr.NewColumn(key.Out.Name, key.Out.Type)
		finest.Keys = append(finest.Keys, plan.Binding{Out: g.Keys[i].Expr, Expr: key.Expr})
	}
	g.Input, g.Aggregates = finest, second
	return results
}

// groupBySet repeats the input of g for each set, and returns the new key.
func groupBySet(g *plan.Group, sets [][]int) *expr.Column {
	place := &g.Input
	if sort, ok := g.Input.(*plan.Sort); ok {
		place = &sort.Input // the aggregates look for their order just below the group
	}
	turn := expr.NewColumn("set", expr.Int64)
	*place = &plan.Series{Input: *place, Count: setNumber(len(sets)), Out: turn}
	for i, key := range g.Keys {
		member := make([]uint64, len(sets))
		for s, set := range sets {
			member[s] = row.Boolean(slices.Contains(set, i)).Bits()
		}
		if slices.Contains(member, 0) {
			g.Keys[i].Expr = expr.New(expr.OpCase, key.Expr.Type, 0, plan.Nth(expr.Boolean, member, turn), key.Expr)
		}
	}
	out := expr.NewColumn("set", expr.Int64)
	g.Keys = append(g.Keys, plan.Binding{Out: out, Expr: turn})
	return out
}

// withEmptySets adds the rows that the sets with no keys give even over no input. It returns the
// position of a row's set, which was in the column set.
func withEmptySets(n plan.Node, sets [][]int, set *expr.Column) (plan.Node, *expr.Expr) {
	empty := &plan.Values{Out: []*expr.Column{expr.NewColumn("set", expr.Int64)}}
	for s, keys := range sets {
		if len(keys) == 0 {
			empty.Rows = append(empty.Rows, []*expr.Expr{setNumber(s)})
		}
	}
	if empty.Rows == nil {
		return n, set
	}
	join := &plan.Join{Kind: plan.Full, Left: n, Right: empty, On: equation(set, empty.Out[0])}
	return join, expr.New(expr.OpCoalesce, expr.Int64, 0, set, empty.Out[0])
}

func setNumber(n int) *expr.Expr { return expr.Const(expr.Int64, row.Int64(int64(n))) }
