package sql

import (
	"cmp"
	"slices"

	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
	"github.com/miniyt/miniyt/internal/query/sql/typing"
)

// groupBy is the GROUP BY of a block.
type groupBy struct {
	keys []*expr.Expr // all different
	sets [][]int      // nil if there is but one, of all the keys
	set  *expr.Column // the position of a group's set
	// items has the select items that a position or an alias made keys. They are not bound again,
	// which would make a subquery or random() another value.
	items map[ast.Expr]*expr.Expr
}

func (g *groupBy) index(e *expr.Expr) int {
	return slices.IndexFunc(g.keys, func(key *expr.Expr) bool { return expr.Equal(key, e) })
}

// covers reports whether a column is in some key.
func (g *groupBy) covers(column *expr.Expr) bool {
	isColumn := func(n *expr.Expr) bool { return expr.Equal(n, column) }
	return slices.ContainsFunc(g.keys, func(key *expr.Expr) bool { return key.Contains(isColumn) })
}

func (k *block) bindGroupBy(s *ast.Select) {
	g := &k.groupBy
	positions := make([]int, len(s.GroupBy))
	for i, key := range s.GroupBy {
		bound := k.groupKey(key, s.Items)
		positions[i] = g.index(bound)
		if positions[i] < 0 {
			positions[i] = len(g.keys)
			g.keys = append(g.keys, bound)
		}
	}
	if len(s.Sets) < 2 {
		return
	}
	g.set = expr.NewColumn("set", expr.Int64)
	for _, given := range s.Sets {
		set := make([]int, len(given))
		for i, at := range given {
			set[i] = positions[at]
		}
		g.sets = append(g.sets, set)
	}
}

func (k *block) groupKey(key ast.Expr, items []ast.Item) *expr.Expr {
	k.spend(key.Start(), &k.keys, maxColumns, "keys")
	var item *output
	switch key := key.(type) {
	case *ast.Literal:
		outputs := k.expand(items)
		if i := k.position(key, len(outputs)); i >= 0 {
			item = &outputs[i]
		}
	case *ast.Column:
		if i := k.aliased(key); i >= 0 && k.find(k.scope, key.Table, key.Name) == nil {
			item = &output{source: items[i].Expr, item: i}
		}
	}
	if item == nil {
		return k.whole(key)
	}
	bound := k.value(item, items)
	if item.source != nil && item.chosen == nil {
		if k.groupBy.items == nil {
			k.groupBy.items = map[ast.Expr]*expr.Expr{}
		}
		k.groupBy.items[item.source] = bound
	}
	return bound
}

// plainItems returns the keys of GROUP BY ALL: the items that are computed from a row of input alone.
func plainItems(items []column, input []*expr.Column) (keys []*expr.Expr) {
	other := func(n *expr.Expr) bool { return n.Op == expr.OpColumn && !slices.Contains(input, n) }
	for _, item := range items {
		if uses(item.expr, input) && !item.expr.Contains(other) {
			keys = append(keys, item.expr)
		}
	}
	return keys
}

// groupingCall binds grouping(keys), which has a bit for each key: 1 if the group's set lacks it.
func (k *block) groupingCall(e *ast.Call) *expr.Expr {
	const bits = 63
	g := &k.groupBy
	if !k.mayAggregate || g.keys == nil {
		k.failf(e.Pos, "Function grouping can stand only where an aggregate can, after GROUP BY")
	}
	k.arity(e, 0, bits)
	var positions []int
	for _, arg := range e.Args {
		positions = append(positions, g.index(k.whole(arg)))
		if slices.Contains(positions, -1) {
			k.failf(arg.Start(), "An argument of grouping must be a key of GROUP BY")
		}
	}
	if g.sets == nil {
		return typing.Integer(0)
	}
	for i := 0; e.Args == nil && i < min(len(g.keys), bits); i++ {
		positions = append(positions, i)
	}
	masks := make([]uint64, len(g.sets))
	for s, set := range g.sets {
		for _, at := range positions {
			masks[s] <<= 1
			if !slices.Contains(set, at) {
				masks[s]++
			}
		}
	}
	return plan.Nth(expr.Int64, masks, g.set)
}

// grouping turns expressions over the rows of a table into expressions over its groups.
type grouping struct {
	*binder
	node   *plan.Group
	keys   []plan.Binding        // as the query has them, each with the column that gives its value
	hidden map[*expr.Column]bool // the columns below the grouping
	advice string
}

func (b *binder) group(input plan.Node, keys []*expr.Expr, advice string) *grouping {
	g := &grouping{binder: b, node: &plan.Group{Input: input}, hidden: map[*expr.Column]bool{}, advice: advice}
	for _, c := range input.Columns() {
		g.hidden[c] = true
	}
	for _, key := range keys {
		if g.key(key) == nil {
			g.addKey(key)
		}
	}
	return g
}

func (g *grouping) addKey(key *expr.Expr) {
	out := expr.NewColumn(cmp.Or(key.Name, "key"), key.Type)
	g.logical[out] = g.logical[key]
	binding := plan.Binding{Out: out, Expr: key}
	g.keys = append(g.keys, binding)
	if by := typing.GroupedBy(key); by != key {
		binding = plan.Binding{Out: expr.NewColumn(out.Name, by.Type), Expr: by}
		g.node.Aggregates = append(g.node.Aggregates, plan.Aggregate{Func: plan.First, Args: []*expr.Expr{key}, Out: out})
	}
	g.node.Keys = append(g.node.Keys, binding)
}

func (g *grouping) key(e *expr.Expr) *expr.Column {
	for _, key := range g.keys {
		if expr.Equal(e, key.Expr) {
			return key.Out
		}
	}
	return nil
}

// bySets makes the grouping one by several sets of its keys.
func (g *grouping) bySets(sets [][]int, set *expr.Column) {
	g.node.Sets, g.node.Set = sets, set
	for i, key := range g.keys {
		if by := g.node.Keys[i].Out; by != key.Out { // an aggregate gives the value, also where the set lacks it
			g.keys[i].Out = expr.New(expr.OpCase, key.Out.Type, 0, expr.Not(typing.IsNull(by)), key.Out)
		}
	}
}

// lift rewrites e, which may be nil, in terms of the keys.
func (g *grouping) lift(pos ast.Pos, e *expr.Expr) *expr.Expr {
	return e.Replace(func(n *expr.Expr) *expr.Expr {
		if n.Op == expr.OpConst {
			return n
		}
		key := g.key(n)
		if key == nil && g.hidden[n] {
			g.failf(pos, "Column %q must be %s", n.Name, g.advice)
		}
		return key
	})
}

func (g *grouping) liftColumns(columns []column) {
	for i, c := range columns {
		columns[i].expr = g.lift(c.pos, c.expr)
	}
}

func (g *grouping) liftOrder(pos ast.Pos, keys []plan.SortKey) {
	for i, key := range keys {
		keys[i].Expr = g.lift(pos, key.Expr)
	}
}

// liftNode rewrites a node that will stand above the grouping.
func (g *grouping) liftNode(pos ast.Pos, n plan.Node) {
	for _, e := range plan.Exprs(n) {
		*e = g.lift(pos, *e)
	}
}

// liftSubquery also rewrites the subquery's uses of the columns that are grouped.
func (g *grouping) liftSubquery(pos ast.Pos, join *plan.Join) {
	g.liftNode(pos, join)
	plan.Rewrite(join.Right, func(e *expr.Expr) *expr.Expr { return g.lift(pos, e) })
}
