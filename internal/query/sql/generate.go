package sql

import (
	"math"
	"strings"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
	"github.com/miniyt/miniyt/internal/query/sql/sqlfn"
	"github.com/miniyt/miniyt/internal/query/sql/sqlval"
	"github.com/miniyt/miniyt/internal/query/sql/typing"
	"github.com/miniyt/miniyt/yt/schema"
)

// generator plans a function in FROM. Its column has the name of the alias, and also of the function.
func (b *binder) generator(g *ast.Generator, env environment) relation {
	b.spend(g.Pos, &b.sources, maxSources, "tables and subqueries")
	if g.Star || g.Distinct || g.Filter != nil || g.Over != nil || g.IgnoreNulls || g.OrderBy != nil {
		b.failf(g.Pos, "%s is not an aggregate or window function", g.Name)
	}
	k := &block{binder: b, environment: env, place: place{clause: "FROM"}}
	var node plan.Node
	var value, ordinal *expr.Expr
	if g.Names != nil {
		b.failf(g.Pos, "%.40s with named arguments is not supported in FROM", strings.ToUpper(g.Name))
	}
	switch g.Name {
	case "range", "generate_series":
		node, value, ordinal = k.series(g.Call)
	case "unnest":
		k.arity(g.Call, 1, 1)
		node, value, ordinal = k.itemRows(g.Call, k.whole(g.Args[0]))
	default:
		b.failf(g.Pos, "%.40s is not supported in FROM", strings.ToUpper(g.Name))
	}
	r := relation{node: node, columns: []column{{name: g.Name, expr: value, pos: g.Pos}}}
	if g.Ordinality {
		r.columns = append(r.columns, column{name: "ordinality", expr: ordinal, pos: g.Pos})
	}
	r = b.renamed(b.computed(r), g.Alias, g.Name)
	if alias := g.Alias.Name.Name; alias != "" && g.Alias.Columns == nil {
		hidden := r.columns[0]
		hidden.system = true
		r.columns[0].name = alias
		r.columns = append(r.columns, hidden)
	}
	return r
}

// itemRows plans a row for each item of a list.
func (k *block) itemRows(e *ast.Call, list *expr.Expr) (_ plan.Node, value, ordinal *expr.Expr) {
	join := &plan.ArrayJoin{Ordinal: expr.NewColumn("ordinality", expr.Int64)}
	value = k.element(e, join, list)
	join.Input = k.attach(plan.OneRow())
	return join, value, join.Ordinal
}

// series binds range, which stops before its end, or generate_series, which takes it in.
func (k *block) series(e *ast.Call) (_ plan.Node, value, ordinal *expr.Expr) {
	k.arity(e, 1, 3)
	args := make([]*expr.Expr, len(e.Args))
	for i, arg := range e.Args {
		args[i] = k.whole(arg)
	}
	types := []expr.Type{expr.Int64, expr.Int64, expr.Int64}
	switch {
	case len(args) == 1:
		args = []*expr.Expr{typing.Integer(0), args[0], typing.Integer(1)}
	case len(args) == 2:
		args = append(args, typing.Integer(1))
	case args[2].Type == expr.MonthInterval: // its steps differ in length
		return k.itemRows(e, sqlfn.Lookup(e.Name).Bind(k.newCall(e.Pos, e.Name, args)))
	case args[0].Type == expr.TimestampTZ:
		types = []expr.Type{expr.TimestampTZ, expr.TimestampTZ, expr.Interval}
	case args[2].Type == expr.Interval || args[0].Type.IsMoment():
		types = []expr.Type{expr.Timestamp, expr.Timestamp, expr.Interval}
	}
	for i, t := range types {
		args[i] = k.at(e.Pos).Coerce(args[i], t, "This argument of "+e.Name)
	}
	length := &expr.Function{Name: "length_of_" + e.Name, Eval: func(args []row.Value) (row.Value, error) {
		return seriesLength(args[0].Int64(), args[1].Int64(), args[2].Int64(), e.Name != "range")
	}}
	node := &plan.Series{Input: k.attach(plan.OneRow()), Out: expr.NewColumn(e.Name, expr.Int64)}
	node.Count = typing.Fold(expr.Call(length, expr.Int64, args...))
	// The products may wrap, but the sums lie between the ends.
	value = node.Out
	if !expr.Equal(args[2], typing.Integer(1)) {
		value = expr.New(expr.OpMul, expr.Int64, 0, value, args[2])
	}
	if !expr.Equal(args[0], typing.Integer(0)) {
		value = expr.New(expr.OpAdd, types[0], 0, args[0], value)
	}
	return node, value, expr.New(expr.OpAdd, expr.Int64, 0, node.Out, typing.Integer(1))
}

func seriesLength(from, to, step int64, inclusive bool) (row.Value, error) {
	distance, stride := uint64(to-from), uint64(step)
	if step < 0 {
		distance, stride = -distance, -stride
	}
	switch {
	case step == 0:
		return row.Value{}, errs.Generic("The step of a series cannot be 0")
	case from == to && !inclusive, from != to && (to < from) != (step < 0):
		return row.Int64(0), nil
	case !inclusive:
		distance--
	}
	return row.Int64(int64(min(distance/stride, math.MaxInt64-1) + 1)), nil
}

// element adds a list to those that a join takes apart, and returns its element.
func (k *block) element(e *ast.Call, join *plan.ArrayJoin, list *expr.Expr) *expr.Expr {
	shape := sqlval.ShapeOf(list.Type)
	if shape.Form != sqlval.List && list.Type != expr.Any && list.Type != expr.Null {
		k.failf(e.Pos, "Function %s takes a list, not %s", e.Name, list.Type)
	}
	if list.Type == expr.Null {
		list = typing.Null(expr.Any)
	}
	var out *expr.Column
	for _, known := range join.Lists {
		if expr.Equal(known.Expr, list) {
			out = known.Out
		}
	}
	if out == nil {
		out = expr.NewColumn("unnest", expr.Any)
		join.Lists = append(join.Lists, plan.Binding{Out: out, Expr: list})
	}
	if shape.Form != sqlval.List {
		return out
	}
	item := shape.Parts[0]
	load := func(args []row.Value) (row.Value, error) { return item.Load(args[0]) }
	return expr.Call(&expr.Function{Name: "item", Instance: true, Eval: load}, item.Type, out)
}

// unnestCall binds unnest or generate_subscripts in a select list. Lists that stand side by side are
// taken apart together, and one that comes out of another after it.
func (k *block) unnestCall(e *ast.Call) *expr.Expr {
	if !k.mayUnnest {
		k.failf(e.Pos, "Function %s cannot stand in %s: call it in FROM, or in a subquery", e.Name, k.clause)
	}
	if e.Name == "generate_subscripts" {
		k.arity(e, 2, 2)
		if dimension := k.evaluate(e.Args[1], e.Name); dimension != row.Int64(1) {
			k.failf(e.Args[1].Start(), "The dimension of generate_subscripts must be 1")
		}
	} else {
		k.arity(e, 1, 1)
	}
	list := k.whole(e.Args[0])
	if _, isStruct := list.Type.Declared().(schema.Struct); isStruct && k.listed == ast.Expr(e) {
		k.spread = list
		return list
	}
	depth := 0
	for i, join := range k.unnests {
		for _, known := range join.Lists {
			if uses(list, []*expr.Expr{known.Out}) {
				depth = i + 1
			}
		}
	}
	if depth == len(k.unnests) {
		k.unnests = append(k.unnests, &plan.ArrayJoin{Ordinal: expr.NewColumn("ordinality", expr.Int64)})
	}
	join := k.unnests[depth]
	value := k.element(e, join, list)
	if e.Name == "unnest" {
		return value
	}
	inside := expr.New(expr.OpLe, expr.Boolean, 0, join.Ordinal, k.callOn(e.Pos, "len", list))
	return expr.New(expr.OpCase, expr.Int64, 0, inside, join.Ordinal)
}
