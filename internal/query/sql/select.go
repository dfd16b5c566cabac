package sql

import (
	"cmp"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
)

// selection is a SELECT whose clauses after WHERE are bound over the rows of FROM, and not yet planned.
type selection struct {
	relation
	keys              []*expr.Expr
	having, qualify   *expr.Expr
	order, distinctOn []plan.SortKey
}

func (b *binder) selection(s *ast.Select, orderBy []ast.Order, env environment) relation {
	from := b.source(s.From, env)
	k := &block{binder: b, environment: env, scope: from.columns, aliases: s.Items, windows: s.Windows}
	var sel selection

	k.enter("WHERE")
	k.mayCorrelate = true
	sel.node, sel.correlation = k.filter(from.node, s.Where)
	k.enter("GROUP BY")
	for _, key := range s.GroupBy {
		sel.keys = append(sel.keys, k.groupKey(key, s.Items))
	}
	k.early, k.subqueries = k.subqueries, nil

	k.clause, k.mayAggregate = "HAVING", true
	sel.having = k.condition(s.Having)
	k.clause, k.mayWindow = "SELECT", true
	sel.columns = k.items(s.Items)
	k.clause = "QUALIFY"
	sel.qualify = k.condition(s.Qualify)
	sel.order = k.orderBy(orderBy, sel.columns)
	for _, key := range s.DistinctOn {
		sel.distinctOn = append(sel.distinctOn, k.orderBy([]ast.Order{{Expr: key}}, sel.columns)...)
	}
	if s.GroupByAll {
		sel.keys = plainItems(sel.columns, from.node.Columns())
	}

	asksForGroups := s.GroupBy != nil || s.GroupByAll || s.Having != nil
	grouped := asksForGroups || k.aggregates != nil
	if sel.correlation != nil && (asksForGroups || s.Distinct || s.DistinctOn != nil || k.windowed != nil || grouped && k.subqueries != nil) {
		k.failf(s.Pos, "A subquery that uses columns of the outer query cannot have GROUP BY, HAVING, DISTINCT or windows")
	}
	if grouped {
		k.aggregate(s, &sel)
	}
	return k.finish(s, &sel)
}

// plainItems returns the keys of GROUP BY ALL: the items that are computed from a row of input alone.
func plainItems(items []column, input []*expr.Column) (keys []*expr.Expr) {
	for _, item := range items {
		plain := uses(item.expr, input)
		item.expr.Replace(func(n *expr.Expr) *expr.Expr {
			plain = plain && (n.Op != expr.OpColumn || slices.Contains(input, n))
			return nil
		})
		if plain {
			keys = append(keys, item.expr)
		}
	}
	return keys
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

// expand returns a column for each select item, unbound, and the bound columns that "*" stands for.
func (k *block) expand(items []ast.Item) (columns []column, sources []int) {
	for i, item := range items {
		before := len(columns)
		if item.Expr != nil {
			columns = append(columns, column{name: cmp.Or(item.Alias.Name, item.Text), pos: item.Pos})
		}
		for _, name := range item.Exclude {
			if !slices.ContainsFunc(k.scope, func(c column) bool { return c.within(item.Table) && name.Matches(c.name) }) {
				k.failf(name.Pos, "There is no column %q to exclude", name.Name)
			}
		}
		for _, c := range k.scope {
			excluded := slices.ContainsFunc(item.Exclude, func(name ast.Ident) bool { return name.Matches(c.name) })
			if item.Expr == nil && !c.system && c.within(item.Table) && !excluded {
				columns = append(columns, column{name: c.name, expr: c.expr, pos: item.Pos})
			}
		}
		if len(columns) == before {
			k.failf(item.Pos, "There are no columns for * to stand for")
		}
		if len(columns) > maxColumns {
			k.failf(item.Pos, "The query is too complex: it has over %d columns", maxColumns)
		}
		sources = append(sources, slices.Repeat([]int{i}, len(columns)-before)...)
	}
	return columns, sources
}

func (k *block) items(items []ast.Item) []column {
	columns, sources := k.expand(items)
	for i, source := range sources {
		item := items[source]
		if item.Expr == nil {
			continue
		}
		k.aliases = items[:source]
		columns[i].expr = k.whole(item.Expr)
		k.refuseSubscript(item, columns[i].expr)
		if ref, ok := item.Expr.(*ast.Column); ok && item.Alias.Name == "" {
			columns[i].name = cmp.Or(k.find(k.scope, ref.Table, ref.Name), &column{name: ref.Name.Name}).name
		}
	}
	k.aliases = items
	return columns
}

// refuseSubscript fails on "l [i]", which is an alias in one dialect and a subscript in another.
func (k *block) refuseSubscript(item ast.Item, value *expr.Expr) {
	if !item.MaybeSubscript || value.Type != expr.String && value.Type != expr.Any {
		return
	}
	mayIndex := func(c column) bool {
		return strings.EqualFold(c.name, strings.TrimSpace(item.Alias.Name)) && c.expr.Type != expr.String
	}
	if slices.ContainsFunc(k.scope, mayIndex) {
		k.failf(item.Alias.Pos, "Write AS before an alias in brackets, and no space before a subscript")
	}
}

func (k *block) groupKey(key ast.Expr, items []ast.Item) *expr.Expr {
	k.spend(key.Start(), &k.keys, maxColumns, "keys")
	if _, constant := key.(*ast.Literal); constant {
		columns, sources := k.expand(items)
		if i := k.position(key, len(columns)); i >= 0 {
			key = items[sources[i]].Expr
			if key == nil {
				return columns[i].expr
			}
		}
	}
	return k.whole(key)
}

// orderBy binds sort keys. A bare name means a result column before any other.
func (k *block) orderBy(orderBy []ast.Order, result []column) []plan.SortKey {
	k.clause = "ORDER BY"
	keys := make([]plan.SortKey, len(orderBy))
	for i, order := range orderBy {
		k.spend(order.Expr.Start(), &k.keys, maxColumns, "keys")
		var named *column
		if position := k.position(order.Expr, len(result)); position >= 0 {
			named = &result[position]
		} else if ref, ok := order.Expr.(*ast.Column); ok && ref.Table.Name == "" {
			named = k.find(result, ref.Table, ref.Name)
		}
		if named != nil {
			keys[i] = k.sortKey(order, named.expr)
		} else {
			keys[i] = k.sortKey(order, k.whole(order.Expr))
		}
	}
	return keys
}

// aggregate plans the grouping, and rewrites everything that comes after it.
func (k *block) aggregate(s *ast.Select, sel *selection) {
	later := k.subqueries
	k.subqueries = k.early
	g := k.group(sorted(k.attach(sel.node), k.aggregateOrder), sel.keys, "in GROUP BY or inside an aggregate")
	g.node.Aggregates = append(g.node.Aggregates, k.aggregates...)
	k.subqueries = later
	sel.node = g.node

	g.liftColumns(sel.columns)
	g.liftOrder(s.Pos, sel.order)
	g.liftOrder(s.Pos, sel.distinctOn)
	sel.having, sel.qualify = g.lift(s.Pos, sel.having), g.lift(s.Pos, sel.qualify)
	for _, join := range later {
		g.liftAll(s.Pos, join.LeftKeys)
		join.On = g.lift(s.Pos, join.On)
	}
	for _, w := range k.windowed {
		g.liftAll(s.Pos, w.Partition)
		g.liftOrder(s.Pos, w.Order)
		for i, call := range w.Calls {
			g.liftAll(s.Pos, call.Args)
			w.Calls[i].Filter = g.lift(s.Pos, call.Filter)
		}
	}
	if sel.correlation != nil {
		k.groupByCorrelation(s.Pos, &sel.relation, g.node)
	}
}

// finish plans HAVING, the windows, DISTINCT and ORDER BY.
func (k *block) finish(s *ast.Select, sel *selection) relation {
	node := plan.Where(k.attach(sel.node), sel.having)
	for _, w := range k.windowed {
		w.Input, node = node, w
	}
	node = plan.Where(node, sel.qualify)
	if s.DistinctOn != nil {
		node = firstOfEach(node, sel.distinctOn, sel.order)
	}
	if s.Distinct {
		g := k.group(node, exprsOf(sel.columns), "selected, for a SELECT DISTINCT to be ordered by it")
		g.liftColumns(sel.columns)
		g.liftOrder(s.Pos, sel.order)
		node = g.node
	}
	sel.node = sorted(node, sel.order)
	return sel.relation
}

// firstOfEach keeps, of the rows that have the same keys, the first in an order.
func firstOfEach(node plan.Node, keys, order []plan.SortKey) plan.Node {
	number := plan.Aggregate{Func: plan.RowNumber, Out: expr.NewColumn("row_number", expr.Int64)}
	w := &plan.Window{Input: node, Order: slices.Clone(order), Calls: []plan.WindowCall{{Aggregate: number}}}
	for _, key := range keys {
		w.Partition = append(w.Partition, groupedBy(key.Expr))
	}
	return plan.Where(w, expr.New(expr.OpEq, expr.Boolean, 0, number.Out, integer(1)))
}

func sorted(node plan.Node, keys []plan.SortKey) plan.Node {
	if len(keys) == 0 {
		return node
	}
	return &plan.Sort{Input: node, Keys: keys}
}
