package sql

import (
	"slices"

	"github.com/miniyt/miniyt/internal/data/decimal"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/aggregate"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
)

// aggregateNamed returns the aggregate or window function of a name.
func aggregateNamed(name string) (plan.Func, bool) {
	switch name {
	case "count_if", "approx_count_distinct":
		return plan.Count, true
	case "bool_and":
		return plan.Min, true
	case "bool_or":
		return plan.Max, true
	case "any_value":
		return plan.First, true
	case "arg_min", "min_by":
		return plan.ArgMin, true
	case "arg_max", "max_by":
		return plan.ArgMax, true
	case "variance":
		return plan.VarSamp, true
	case "stddev":
		return plan.StddevSamp, true
	case "quantile_cont":
		return plan.Median, true
	case "group_concat":
		return plan.StringAgg, true
	}
	return plan.FuncOf(name)
}

// describe binds the arguments of an aggregate or window function, and makes its result column.
func (k *block) describe(e *ast.Call, f plan.Func) plan.Aggregate {
	if e.Star && e.Name != "count" || f >= plan.RowNumber && (e.Distinct || e.Filter != nil) {
		k.failf(e.Pos, "Function %s cannot take *, DISTINCT or FILTER here", e.Name)
	}
	if e.IgnoreNulls {
		f = k.ignoringNulls(e, f)
	}
	a := plan.Aggregate{Func: f, Distinct: e.Distinct || e.Name == "approx_count_distinct", Rules: expr.Checked}
	for _, arg := range e.Args {
		bound := k.whole(arg)
		if bound.Type == expr.Null && len(a.Args) == 0 {
			bound = null(expr.Int64)
		}
		a.Args = append(a.Args, bound)
	}
	a.Filter = k.condition(e.Filter)
	var result expr.Type
	if f < plan.RowNumber {
		result = k.typeAggregate(e, &a)
	} else {
		result = k.typeWindowFunction(e, &a)
	}
	a.Out = expr.NewColumn(e.Name, result)
	return a
}

// ignoringNulls returns the aggregate that does the work of f with IGNORE NULLS.
func (k *block) ignoringNulls(e *ast.Call, f plan.Func) plan.Func {
	switch f {
	case plan.FirstValue, plan.First:
		return plan.First
	case plan.LastValue, plan.Last:
		return plan.Last
	}
	k.failf(e.Pos, "Only first_value and last_value take IGNORE NULLS")
	return f
}

// valueOf returns the value of a call. The mean or median of intervals is computed as a double.
func valueOf(a plan.Aggregate) *expr.Expr {
	if takesIntervals(a.Func) && a.Args[0].Type == expr.Interval {
		return roundedInterval(a.Out)
	}
	return a.Out
}

func takesIntervals(f plan.Func) bool { return f == plan.Avg || f == plan.Median }

// argument converts argument i of a call to the type that the function takes.
func (k *block) argument(e *ast.Call, a *plan.Aggregate, i int, t expr.Type) {
	if a.Args[i].Op == expr.OpConst && a.Args[i].Value.IsNull() {
		a.Args[i] = null(t)
	}
	a.Args[i] = k.coerce(e.Args[i].Start(), a.Args[i], t, "This argument of "+e.Name)
}

// typeAggregate checks and converts the arguments, and returns the type of the result.
func (k *block) typeAggregate(e *ast.Call, a *plan.Aggregate) expr.Type {
	switch {
	case e.Star:
		return expr.Int64
	case a.Func == plan.ArgMin, a.Func == plan.ArgMax:
		k.arity(e, 2, 2)
		a.Filter = expr.And(a.Filter, expr.Not(isNull(a.Args[0]))) // select_rows keeps such rows
		a.Args[1] = k.ordered(e.Pos, a.Args[1])
		return a.Args[0].Type
	case a.Func == plan.StringAgg:
		k.arity(e, 1, 2)
		a.Args = append(a.Args, expr.Const(expr.String, row.String(",")))[:2]
		a.Args[0], a.Args[1] = k.implicitCast(e.Pos, a.Args[0], expr.String), k.implicitCast(e.Pos, a.Args[1], expr.String)
		return expr.String
	case e.Name == "quantile_cont":
		k.arity(e, 2, 2)
		k.argument(e, a, 1, expr.Double)
		if fraction := a.Args[1].Value.Double(); !isConst(a.Args[1], expr.Double) || !(fraction >= 0 && fraction <= 1) {
			k.failf(e.Args[1].Start(), "The fraction of a quantile must be a constant from 0 to 1")
		}
	default:
		k.arity(e, 1, 1)
	}
	if e.Name == "count_if" || e.Name == "bool_and" || e.Name == "bool_or" {
		k.argument(e, a, 0, expr.Boolean)
	}
	switch arg := a.Args[0]; a.Func {
	case plan.Count:
		if e.Name == "count_if" {
			a.Args, a.Distinct, a.Filter = nil, false, expr.And(a.Filter, arg)
		} else if a.Distinct {
			a.Args[0] = groupedBy(arg)
		}
		return expr.Int64
	case plan.Min, plan.Max:
		if isYSON(arg.Type) {
			a.Func = map[plan.Func]plan.Func{plan.Min: plan.ArgMin, plan.Max: plan.ArgMax}[a.Func]
			a.Args, a.Distinct = append(a.Args, k.ordered(e.Pos, arg)), false
		}
		return arg.Type
	case plan.First, plan.Last:
		return arg.Type
	case plan.ArrayAgg, plan.DictSum:
		a.Args[0] = k.cast(e.Pos, arg, expr.Any)
		return expr.Any
	}
	return k.typeNumericAggregate(e, a)
}

// typeNumericAggregate is [block.typeAggregate] for sums, means, quantiles and variances.
func (k *block) typeNumericAggregate(e *ast.Call, a *plan.Aggregate) expr.Type {
	t := a.Args[0].Type
	if t != expr.Interval || a.Func != plan.Sum && !takesIntervals(a.Func) {
		t = k.numericArgument(e, a)
	}
	k.computable(e.Pos, t)
	switch {
	case a.Func == plan.Sum && t.IsDecimal():
		return expr.Decimal(decimal.MaxDigits, t.Scale())
	case a.Func == plan.Sum, a.Func == plan.Median && t.IsDecimal():
		return t
	case a.Func != plan.Avg && t.IsDecimal():
		a.Args[0] = k.cast(e.Pos, a.Args[0], expr.Double)
	}
	return expr.Double
}

// numericArgument makes the first argument a number, true being 1, and returns its type.
func (k *block) numericArgument(e *ast.Call, a *plan.Aggregate) expr.Type {
	arg := k.number(e.Pos, a.Args[0], a.Func == plan.Sum)
	if arg.Type == expr.Boolean {
		arg = k.cast(e.Pos, arg, expr.Int64)
	}
	if !arg.Type.IsNumber() {
		k.failf(e.Args[0].Start(), "The argument of %s must be a number, not %s", e.Name, arg.Type)
	}
	a.Args[0] = arg
	return arg.Type
}

func sameCall(a, b plan.Aggregate) bool {
	return a.Func == b.Func && a.Distinct == b.Distinct && expr.Equal(a.Filter, b.Filter) && slices.EqualFunc(a.Args, b.Args, expr.Equal)
}

func (k *block) aggregateCall(e *ast.Call, f plan.Func) *expr.Expr {
	if f >= plan.RowNumber {
		k.failf(e.Pos, "Window function %s needs OVER", e.Name)
	}
	switch owner := k.ownerOf(e); {
	case owner != k:
		return owner.aggregateCall(e, f)
	case !k.mayAggregate:
		k.failf(e.Pos, "An aggregate cannot stand in %s", k.clause)
	case len(k.aggregates) == maxColumns:
		k.failf(e.Pos, "The query is too complex: it has over %d aggregates", maxColumns)
	}
	clause, mayWindow, mayUnnest, later := k.clause, k.mayWindow, k.mayUnnest, k.subqueries
	k.enter("another aggregate")
	k.subqueries = nil
	a := k.describe(e, f)
	order := k.orderRows(e, a.Func)
	k.early = append(k.early, k.subqueries...)
	k.clause, k.subqueries = clause, later
	k.mayAggregate, k.mayWindow, k.mayUnnest = true, mayWindow, mayUnnest

	same := func(known plan.Aggregate) bool { return sameCall(a, known) && k.orderOf[known.Out] == order }
	if i := slices.IndexFunc(k.aggregates, same); i >= 0 {
		return valueOf(k.aggregates[i])
	}
	k.aggregates = append(k.aggregates, a)
	k.setOrder(a.Out, order)
	return valueOf(a)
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

// orderRows binds the ORDER BY inside an aggregate, and returns its position among those of the block.
func (k *block) orderRows(e *ast.Call, f plan.Func) int {
	keys := k.sortKeys(e.OrderBy)
	if keys == nil || !aggregate.Ordered(f) && !f.HasTies() {
		return 0
	}
	at := slices.IndexFunc(k.aggregateOrders, func(known []plan.SortKey) bool { return sameOrder(keys, known) })
	if at >= 0 {
		return at
	}
	for range keys {
		k.spend(e.Pos, &k.keys, maxColumns, "keys")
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
	isTurn := func(order int) *expr.Expr { return expr.New(expr.OpEq, expr.Boolean, 0, turn, integer(int64(order))) }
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
	return sorted(&plan.Series{Input: node, Count: integer(int64(len(k.aggregateOrders))), Out: turn}, keys)
}
