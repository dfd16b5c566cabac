package sql

import (
	"slices"

	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/aggregate"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
	"github.com/miniyt/miniyt/internal/query/sql/sqlfn"
	"github.com/miniyt/miniyt/internal/query/sql/typing"
)

func sameCall(a, b plan.Aggregate) bool {
	return a.Func == b.Func && a.Distinct == b.Distinct && expr.Equal(a.Filter, b.Filter) && slices.EqualFunc(a.Args, b.Args, expr.Equal)
}

func (k *block) aggregateCall(e *ast.Call, f *sqlfn.Entry) *expr.Expr {
	switch owner := k.ownerOf(e); {
	case owner != k:
		return owner.aggregateCall(e, f)
	case !k.mayAggregate:
		k.failf(e.Pos, "An aggregate cannot stand in %s", k.clause)
	}
	before, later := k.place, k.subqueries
	k.enter("another aggregate")
	k.subqueries = nil
	keys := k.sortKeys(e.OrderBy)
	value := k.bindAggregate(e, f, func(a plan.Aggregate) *expr.Expr {
		order := k.orderRows(e.Pos, keys, a.Func)
		same := func(known plan.Aggregate) bool { return sameCall(a, known) && k.orderOf[known.Out] == order }
		if i := slices.IndexFunc(k.aggregates, same); i >= 0 {
			return k.aggregates[i].Out
		}
		if len(k.aggregates) == maxColumns {
			k.failf(e.Pos, "The query is too complex: it has over %d aggregates", maxColumns)
		}
		k.aggregates = append(k.aggregates, a)
		k.setOrder(a.Out, order)
		return a.Out
	})
	k.early = append(k.early, k.subqueries...)
	k.place, k.subqueries = before, later
	return value
}

// bindAggregate returns the value of a call, which is computed from the aggregates of the plan that add is given.
func (k *block) bindAggregate(e *ast.Call, f *sqlfn.Entry, add func(plan.Aggregate) *expr.Expr) *expr.Expr {
	if e.Star && e.Name != "count" {
		k.failf(e.Pos, "Function %s cannot take *", e.Name)
	}
	if e.IgnoreNulls && e.Name != "first" && e.Name != "last" {
		k.failf(e.Pos, "Function %s cannot take IGNORE NULLS", e.Name)
	}
	c := k.newCall(e.Pos, e.Name, k.arguments(e))
	c.Descending = len(e.OrderBy) == 1 && e.OrderBy[0].Descending && e.OrderBy[0].Expr == append(e.Args, nil)[0]
	filter := k.condition(e.Filter)
	c.Add = func(a plan.Aggregate) *expr.Expr {
		a.Filter = expr.And(filter, a.Filter)
		a.Distinct = (a.Distinct || e.Distinct) && len(a.Args) > 0
		if a.Distinct && a.Func == plan.Count {
			a.Args = typing.AllGroupedBy(a.Args)
		}
		return add(a)
	}
	return f.Bind(c)
}

// arguments binds those of an aggregate or a window function.
func (k *block) arguments(e *ast.Call) []*expr.Expr {
	args := make([]*expr.Expr, len(e.Args))
	for i, arg := range e.Args {
		args[i] = k.whole(arg)
	}
	if len(args) > 0 && args[0].Type == expr.Null {
		args[0] = typing.Null(expr.Int64)
	}
	return args
}

func (b *binder) setOrder(result *expr.Column, order int) {
	if order == 0 {
		return
	}
	if b.orderOf == nil {
		b.orderOf = map[*expr.Column]int{}
	}
	b.orderOf[result] = order
}

// ownerOf returns the query whose rows an aggregate takes: the innermost whose columns it uses.
func (k *block) ownerOf(e *ast.Call) *block {
	if k.outer == nil {
		return k
	}
	var before []int
	for around := k; around != nil; around = around.outer {
		before = append(before, around.references)
	}
	trial, joins := *k, k.joins
	trial.enter("another aggregate")
	trial.subqueries = nil
	trial.exprs(e.Args)
	trial.condition(e.Filter)
	k.joins = joins
	if trial.references > k.references {
		return k
	}
	for i, around := 1, k.outer; around != nil; i, around = i+1, around.outer {
		if around.references > before[i] {
			return around
		}
	}
	return k
}

// orderRows returns the position of the ORDER BY inside an aggregate among those of the block.
func (k *block) orderRows(pos ast.Pos, keys []plan.SortKey, f plan.Func) int {
	if keys == nil || !aggregate.Ordered(f) && !f.HasTies() {
		return 0
	}
	at := slices.IndexFunc(k.aggregateOrders, func(known []plan.SortKey) bool { return sameOrder(keys, known) })
	if at >= 0 {
		return at
	}
	for range keys {
		k.spend(pos, &k.keys, maxColumns, "keys")
	}
	k.aggregateOrders = append(k.aggregateOrders, keys)
	return len(k.aggregateOrders) - 1
}

// inAggregateOrder sorts rows before they are grouped. If the aggregates have several orders, each row
// is repeated for each, and an aggregate takes only the copies that are in its own.
func (k *block) inAggregateOrder(node plan.Node) plan.Node {
	if len(k.aggregateOrders) < 2 {
		return sorted(node, slices.Concat(k.aggregateOrders...))
	}
	turn := expr.NewColumn("order", expr.Int64)
	isTurn := func(order int) *expr.Expr {
		return expr.New(expr.OpEq, expr.Boolean, 0, turn, typing.Integer(int64(order)))
	}
	var keys []plan.SortKey
	for order, own := range k.aggregateOrders {
		for _, key := range own {
			key.Expr = expr.New(expr.OpCase, key.Expr.Type, 0, isTurn(order), key.Expr)
			keys = append(keys, key)
		}
	}
	for i, a := range k.aggregates {
		k.aggregates[i].Filter = expr.And(isTurn(k.orderOf[a.Out]), a.Filter)
	}
	return sorted(&plan.Series{Input: node, Count: typing.Integer(int64(len(k.aggregateOrders))), Out: turn}, keys)
}
