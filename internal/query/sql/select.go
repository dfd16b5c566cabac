package sql

import (
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
	"github.com/miniyt/miniyt/internal/query/sql/typing"
)

// selection is a SELECT whose clauses after WHERE are bound over the rows of FROM, and not yet planned.
type selection struct {
	relation
	having, qualify   *expr.Expr
	order, distinctOn []plan.SortKey
}

func (b *binder) selection(s *ast.Select, orderBy []ast.Order, env environment) relation {
	from := b.source(s.From, env)
	k := &block{binder: b, environment: env, scope: from.columns, aliases: s.Items, windows: s.Windows}
	k.checkWindowNames()
	var sel selection

	k.enter("WHERE")
	sel.node = k.filter(from.node, s.Where)
	k.enter("GROUP BY")
	k.bindGroupBy(s)
	k.early, k.subqueries = k.subqueries, nil

	k.clause, k.mayAggregate = "HAVING", true
	sel.having = k.condition(s.Having)
	k.clause, k.mayWindow = "QUALIFY", true
	sel.qualify = k.condition(s.Qualify)
	k.clause, k.mayUnnest = "SELECT", true
	sel.columns = k.items(s.Items)
	sel.order = k.orderBy(orderBy, sel.columns)
	for _, key := range s.DistinctOn {
		sel.distinctOn = append(sel.distinctOn, k.orderBy([]ast.Order{{Expr: key}}, sel.columns)...)
	}
	if s.GroupByAll {
		k.groupBy.keys = plainItems(sel.columns, from.node.Columns())
	}
	if s.Sets != nil || k.groupBy.keys != nil || s.Having != nil || k.aggregates != nil {
		k.aggregate(s.Pos, &sel)
	}
	return k.finish(s, &sel)
}

// position returns the index that a key such as "2" gives, or -1 if it is no integer.
func (b *binder) position(key ast.Expr, count int) int {
	literal, ok := key.(*ast.Literal)
	if !ok || literal.Value.Kind() != row.KindInt64 {
		return -1
	}
	if n := literal.Value.Int64(); n < 1 || n > int64(count) {
		b.failf(key.Start(), "There is no column %d: the query has %d", n, count)
	}
	return int(literal.Value.Int64() - 1)
}

// orderBy binds sort keys. A bare name means a result column before any other.
func (k *block) orderBy(orderBy []ast.Order, result []column) (keys []plan.SortKey) {
	k.clause = "ORDER BY"
	for _, order := range orderBy {
		if order.Expr != nil {
			k.spend(order.Expr.Start(), &k.keys, maxColumns, "keys")
			keys = append(keys, k.sortKey(order, k.orderKey(order.Expr, result)))
			continue
		}
		for _, c := range result {
			order.Expr = c.pos
			keys = append(keys, k.sortKey(order, c.expr))
		}
	}
	return keys
}

func (k *block) orderKey(key ast.Expr, result []column) *expr.Expr {
	if position := k.position(key, len(result)); position >= 0 {
		return result[position].expr
	}
	if ref, ok := key.(*ast.Column); ok && ref.Table.Name == "" {
		if named := k.find(result, ref.Table, ref.Name); named != nil {
			return named.expr
		}
	}
	return k.whole(key)
}

// aggregate plans the grouping, and rewrites everything that comes after it.
func (k *block) aggregate(pos ast.Pos, sel *selection) {
	later := k.subqueries
	k.subqueries = k.early
	input := k.inAggregateOrder(k.attach(sel.node))
	g := k.group(input, k.groupBy.keys, "in GROUP BY or inside an aggregate")
	g.node.Aggregates = append(g.node.Aggregates, k.aggregates...)
	if k.groupBy.sets != nil {
		g.bySets(k.groupBy.sets, k.groupBy.set)
	}
	k.subqueries, sel.node = later, g.node

	g.liftColumns(sel.columns)
	g.liftOrder(pos, sel.order)
	g.liftOrder(pos, sel.distinctOn)
	sel.having, sel.qualify = g.lift(pos, sel.having), g.lift(pos, sel.qualify)
	for _, join := range later {
		g.liftSubquery(pos, join)
	}
	for _, w := range k.windowed {
		g.liftNode(pos, w)
	}
	for _, u := range k.unnests {
		g.liftNode(pos, u)
	}
}

// finish plans HAVING, the windows, unnest, DISTINCT and ORDER BY.
func (k *block) finish(s *ast.Select, sel *selection) relation {
	node := k.restrict(sel.node, sel.having)
	for _, w := range k.windowed {
		w.Input = k.attachFor(node, w)
		node = w
	}
	node = k.restrict(node, sel.qualify)
	for _, u := range k.unnests {
		u.Input = k.attachFor(node, u)
		node = u
	}
	node = k.attach(node)
	if s.DistinctOn != nil {
		var keys []*expr.Expr
		for _, key := range sel.distinctOn {
			keys = append(keys, key.Expr)
		}
		node = firstOfEach(node, keys, sel.order)
	}
	if s.Distinct {
		node = k.distinct(s.Pos, node, sel)
	}
	sel.node = sorted(node, sel.order)
	return sel.relation
}

// distinct drops repeated rows. If they are ordered by more than is selected, the first of each stays.
func (k *block) distinct(pos ast.Pos, node plan.Node, sel *selection) plan.Node {
	g := k.group(node, exprsOf(sel.columns), "selected")
	for _, key := range sel.order {
		if k.attempt(func() *expr.Expr { return g.lift(pos, key.Expr) }) == nil {
			return firstOfEach(node, exprsOf(sel.columns), sel.order)
		}
	}
	g.liftColumns(sel.columns)
	g.liftOrder(pos, sel.order)
	return g.node
}

// firstOfEach keeps, of the rows that have the same keys, the first in an order.
func firstOfEach(node plan.Node, keys []*expr.Expr, order []plan.SortKey) plan.Node {
	node, number := plan.Numbered(node, typing.AllGroupedBy(keys), order)
	return plan.Where(node, expr.New(expr.OpEq, expr.Boolean, 0, number, typing.Integer(1)))
}

func sorted(node plan.Node, keys []plan.SortKey) plan.Node {
	if len(keys) == 0 {
		return node
	}
	return &plan.Sort{Input: node, Keys: keys}
}

// queryCall binds the functions that are part of a SELECT's structure, and gives nil for the others.
func (k *block) queryCall(e *ast.Call) *expr.Expr {
	switch e.Name {
	case "grouping", "grouping_id":
		return k.groupingCall(e)
	case "unnest", "generate_subscripts":
		return k.unnestCall(e)
	case "columns":
		return k.chosenColumn()
	}
	return nil
}
