package sql

import (
	"strconv"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
	"github.com/miniyt/miniyt/internal/query/sql/typing"
	"github.com/miniyt/miniyt/yt/schema"
)

func (b *binder) query(q *ast.Query, env environment) relation {
	b.spend(q.Pos, &b.depth, maxDepth, "levels of nesting")
	defer func() { b.depth-- }()
	env = b.define(q, env)
	r := b.body(q.Body, q.OrderBy, env)
	if q.Limit != nil || q.Offset != nil {
		r.node = b.limit(q, r.node, env)
	}
	return r
}

// limit applies LIMIT and OFFSET. If they are no constants, it numbers the rows and filters them.
func (b *binder) limit(q *ast.Query, node plan.Node, env environment) plan.Node {
	k := &block{binder: b, environment: env}
	offset := k.count(q.Offset, "OFFSET", expr.Int64)
	var count *expr.Expr
	if q.Percent {
		count = k.count(q.Limit, "LIMIT", expr.Double)
		node, count = k.share(q.Limit.Start(), node, count)
	} else {
		count = k.count(q.Limit, "LIMIT", expr.Int64)
	}
	if (count == nil || count.Invariant()) && (offset == nil || offset.Invariant()) {
		return &plan.Limit{Input: node, Count: count, Offset: offset}
	}
	var order []plan.SortKey
	if sort, ok := node.(*plan.Sort); ok {
		node, order = sort.Input, sort.Keys
	}
	node, number := plan.Numbered(node, nil, order)
	node = k.restrict(node, plan.Within(number, offset, count))
	return sorted(node, []plan.SortKey{{Expr: number}})
}

func (k *block) count(e ast.Expr, clause string, t expr.Type) *expr.Expr {
	if e == nil {
		return nil
	}
	k.enter(clause)
	count := k.whole(e)
	if count.Type.IsNumber() || count.Type == expr.String {
		count = k.at(e.Start()).Cast(count, t)
	}
	count = k.at(e.Start()).Coerce(count, t, clause)
	valid := func(v row.Value) bool { return v.IsNull() || row.Compare(v, row.FromBits(t.Kind(), 0)) >= 0 }
	return k.checked(e.Start(), count, valid, clause+" cannot be negative")
}

// share returns the rows of node, and how many of them make a percentage.
func (k *block) share(pos ast.Pos, node plan.Node, percent *expr.Expr) (plan.Node, *expr.Expr) {
	all := plan.Aggregate{Func: plan.Count, Out: expr.NewColumn("rows", expr.Int64)}
	whole := plan.Frame{Start: plan.FrameBound{Unbounded: true}, End: plan.FrameBound{Unbounded: true}}
	counted := &plan.Window{Input: node, Calls: []plan.WindowCall{{Aggregate: all, Frame: whole}}}
	node = counted
	if sort, ok := counted.Input.(*plan.Sort); ok {
		counted.Input, sort.Input = sort.Input, counted
		node = sort
	}
	percent = k.checked(pos, percent, func(v row.Value) bool { return v.Double() <= 100 }, "LIMIT cannot be over 100%")
	part := func(args []row.Value) (row.Value, error) {
		return row.Int64(int64(args[1].Double() / 100 * float64(args[0].Int64()))), nil
	}
	return node, expr.Call(&expr.Function{Name: "percent", Eval: part}, expr.Int64, all.Out, percent)
}

// constant binds an expression that has no rows to draw on.
func (b *binder) constant(e ast.Expr, clause string) *expr.Expr {
	k := &block{binder: b, place: place{clause: clause}}
	bound := k.whole(e)
	if k.subqueries != nil {
		b.failf(e.Start(), "A subquery cannot stand in %s", clause)
	}
	return bound
}

// evaluate returns the value of a constant.
func (b *binder) evaluate(e ast.Expr, clause string) row.Value {
	value, err := expr.Env{Context: b.ctx}.EvalRow(b.constant(e, clause), nil, nil)
	b.check(e.Start(), err)
	return value
}

func (b *binder) body(body ast.Body, orderBy []ast.Order, env environment) (r relation) {
	b.spend(body.Start(), &b.sources, maxSources, "tables and subqueries")
	switch body := body.(type) {
	case *ast.Select:
		return b.selection(body, orderBy, env)
	case *ast.Query:
		r = b.query(body, env)
	case *ast.Values:
		r = b.values(body, env, func(k *block, _ int, item ast.Expr) *expr.Expr { return k.whole(item) })
	case *ast.Compound:
		r = b.combine(body.Operator, b.parts(body.Parts, env))
	}
	k := &block{binder: b, environment: env, scope: r.columns}
	keys := k.orderBy(positional(orderBy, body), r.columns)
	r.node = sorted(k.attach(r.node), keys)
	return r
}

// alike gives each column of several lists, which must be equally long, one type, and returns a
// new column for each.
func (b *binder) alike(lists [][]*expr.Expr, positions []ast.Pos, name func(i int) string) []column {
	for i, list := range lists {
		if len(list) != len(lists[0]) || len(list) > maxColumns {
			b.failf(positions[i], "Expected %d columns, found %d", min(len(lists[0]), maxColumns), len(list))
		}
	}
	columns, values := make([]column, len(lists[0])), make([]*expr.Expr, len(lists))
	for c := range columns {
		for i, list := range lists {
			values[i] = list[c]
		}
		out := expr.NewColumn(name(c), b.at(positions[len(lists)-1]).Unify(values))
		logical := b.logical[values[0]]
		for i, list := range lists {
			list[c] = values[i]
			if logical != nil && !schema.EqualTypes(logical, b.logical[values[i]]) {
				logical = nil
			}
		}
		columns[c], b.logical[out] = column{name: out.Name, expr: out, pos: positions[0]}, logical
	}
	return columns
}

// values plans VALUES, of which bind gives the item at a position in a row.
func (b *binder) values(v *ast.Values, env environment, bind func(*block, int, ast.Expr) *expr.Expr) relation {
	k := &block{binder: b, environment: env, place: place{clause: "VALUES"}}
	rows, positions := make([][]*expr.Expr, len(v.Rows)), make([]ast.Pos, len(v.Rows))
	constant := true
	for i, tuple := range v.Rows {
		positions[i] = tuple.Pos
		for position, item := range tuple.Items {
			value := bind(k, position, item)
			rows[i] = append(rows[i], value)
			constant = constant && !value.Contains(isColumn)
		}
	}
	columns := b.alike(rows, positions, func(i int) string { return "column" + strconv.Itoa(i+1) })
	if constant {
		return relation{node: &plan.Values{Rows: rows, Out: exprsOf(columns)}, columns: columns}
	}
	node, picked := inTurn(k.attach(plan.OneRow()), rows)
	for i := range columns {
		columns[i].expr = picked[i]
	}
	return relation{node: node, columns: columns}
}

func isColumn(e *expr.Expr) bool { return e.Op == expr.OpColumn }

// inTurn repeats each row of node once for each of the lists, which are alike, and returns the values
// of the list whose turn it is.
func inTurn(node plan.Node, lists [][]*expr.Expr) (plan.Node, []*expr.Expr) {
	if len(lists) == 1 {
		return node, lists[0]
	}
	series := &plan.Series{Input: node, Count: typing.Integer(int64(len(lists))), Out: expr.NewColumn("turn", expr.Int64)}
	var pick func(column, from, to int) *expr.Expr
	pick = func(column, from, to int) *expr.Expr {
		if to-from == 1 {
			return lists[from][column]
		}
		middle := (from + to) / 2
		early := expr.New(expr.OpLt, expr.Boolean, 0, series.Out, typing.Integer(int64(middle)))
		return expr.New(expr.OpCase, lists[0][column].Type, 0, early, pick(column, from, middle), pick(column, middle, to))
	}
	picked := make([]*expr.Expr, len(lists[0]))
	for column := range picked {
		picked[column] = pick(column, 0, len(lists))
	}
	return series, picked
}
