package optimize

import (
	"cmp"
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/aggregate"
	"github.com/miniyt/miniyt/internal/query/plan"
)

// lowerSets turns each group that has grouping sets into plain ones.
func lowerSets(root *plan.Node) {
	plan.WalkAll(root, func(place *plan.Node) {
		g, ok := (*place).(*plan.Group)
		switch {
		case !ok || g.Sets == nil:
		case cascades(g):
			*place = cascade(g)
		default:
			*place = repeatRows(g)
		}
	})
}

// cascades reports whether each set of g can be grouped from the groups of a finer one. Those are
// kept as common queries, so they cannot depend on an outer row or on a round.
func cascades(g *plan.Group) bool {
	const mostSets = 64
	needsRows := func(a plan.Aggregate) bool { return a.Distinct || aggregate.Ordered(a.Func) || a.Func.HasTies() }
	return len(g.Sets) <= mostSets && !slices.ContainsFunc(g.Aggregates, needsRows) && plan.Outer(g) == nil && !plan.VariesByRound(g)
}

// level is the groups of some keys of a group, with the states of its aggregates.
type level struct {
	keys []int // positions among those of the group
	*plan.Common
}

func cascade(g *plan.Group) plan.Node {
	finest := &plan.Group{Input: g.Input}
	var all []int
	for i, key := range g.Keys {
		all = append(all, i)
		finest.Keys = append(finest.Keys, plan.Binding{Out: expr.NewColumn(key.Out.Name, key.Out.Type), Expr: key.Expr})
	}
	for _, a := range g.Aggregates {
		finest.Aggregates = append(finest.Aggregates, saving(a))
	}
	levels := []level{levelOf(finest, all)}
	union := &plan.UnionAll{Out: g.Columns(), Parts: make([]plan.Query, len(g.Sets))}
	order := make([]int, len(g.Sets))
	for s := range order {
		order[s] = s
	}
	slices.SortStableFunc(order, func(a, b int) int { return len(g.Sets[b]) - len(g.Sets[a]) })
	for _, s := range order {
		set := slices.Compact(slices.Sorted(slices.Values(g.Sets[s])))
		from := coarsest(levels, set)
		if len(from.keys) > len(set) {
			merged := from.regroup(g, set)
			for i, a := range merged.Aggregates {
				merged.Aggregates[i] = saving(a)
			}
			from = levelOf(merged, set)
			levels = append(levels, from)
		}
		union.Parts[s] = from.results(g, s)
	}
	return union
}

func levelOf(g *plan.Group, keys []int) level {
	return level{keys, &plan.Common{Name: "groups", Query: plan.Query{Root: g, Output: g.Columns()}}}
}

// coarsest returns the last level that has all the keys of a set.
func coarsest(levels []level, set []int) level {
	for _, l := range slices.Backward(levels[1:]) {
		if !slices.ContainsFunc(set, func(key int) bool { return !slices.Contains(l.keys, key) }) {
			return l
		}
	}
	return levels[0]
}

// regroup returns the group that merges the states of a level by some of its keys.
func (l level) regroup(g *plan.Group, set []int) *plan.Group {
	rows := l.Again()
	merged := &plan.Group{Input: rows}
	for _, key := range set {
		column := rows.Out[slices.Index(l.keys, key)]
		merged.Keys = append(merged.Keys, plan.Binding{Out: expr.NewColumn(column.Name, column.Type), Expr: column})
	}
	states := rows.Out[len(l.keys):]
	for _, a := range g.Aggregates {
		width := len(aggregate.New(&a).StateKinds())
		a.Out, a.Filter = expr.NewColumn(a.Out.Name, a.Out.Type), nil
		a.Merges, states = states[:width], states[width:]
		merged.Aggregates = append(merged.Aggregates, a)
	}
	return merged
}

// results returns the rows that a level gives as set number s of g.
func (l level) results(g *plan.Group, s int) plan.Query {
	finished := l.regroup(g, l.keys)
	finished.Unique = true
	values := map[*expr.Column]*expr.Expr{g.Set: setNumber(s)}
	for i, key := range l.keys {
		values[g.Keys[key].Out] = finished.Keys[i].Out
	}
	for i, a := range g.Aggregates {
		values[a.Out] = finished.Aggregates[i].Out
	}
	var names []string
	var exprs []*expr.Expr
	for _, c := range g.Columns() {
		names = append(names, c.Name)
		exprs = append(exprs, cmp.Or(values[c], expr.Const(c.Type, row.Value{})))
	}
	return plan.Select(finished, names, exprs)
}

// repeatRows gives a group that sees each row once for each set, with the keys outside the set null,
// and has the set's position as one more key.
func repeatRows(g *plan.Group) plan.Node {
	plain := &plan.Group{Input: g.Input, Keys: slices.Clone(g.Keys)}
	for _, a := range g.Aggregates {
		a.Out = expr.NewColumn(a.Out.Name, a.Out.Type)
		plain.Aggregates = append(plain.Aggregates, a)
	}
	node, set := withEmptySets(plain, g.Sets, groupBySet(plain, g.Sets))
	project := &plan.Project{Input: node, Add: []plan.Binding{{Out: g.Set, Expr: set}}}
	for i := range g.Aggregates {
		a := &g.Aggregates[i]
		project.Add = append(project.Add, plan.Binding{Out: a.Out, Expr: aggregate.OrEmpty(a, plain.Aggregates[i].Out)})
	}
	return project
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
