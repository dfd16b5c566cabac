package yqlfn

import (
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/sql/sqlfn"
	"github.com/miniyt/miniyt/internal/query/sql/sqlval"
	"github.com/miniyt/miniyt/internal/query/sql/typing"
	"github.com/miniyt/miniyt/internal/query/yql/yqlval"
)

// asSQL returns a list with the type that SQL's functions of lists need.
func asSQL(list value) *expr.Expr {
	return typing.Retag(list.Expr, sqlval.ListOf(yqlval.Carrier(itemOf(list))))
}

// sqlLambda returns f, which takes values of some types, as a lambda of SQL.
func (c *Call) sqlLambda(f func(args ...value) value, types ...yqlval.Type) *sqlfn.Lambda {
	return &sqlfn.Lambda{Params: len(types), Bind: func(params []*expr.Column) (*expr.Expr, []*expr.Expr) {
		args := make([]value, len(types))
		for i, t := range types {
			args[i] = value{Expr: params[i], Type: t}
		}
		body := f(args...)
		if !new(expr.Meter).Add(body.Expr) {
			c.Failf("The query is too complex: a lambda repeats its operands too often")
		}
		return body.Expr, nil
	}}
}

// each binds a function of SQL whose lambda is f, and also returns the type that f gives.
func (c *Call) each(function string, f func(item value) value) (_ *expr.Expr, given yqlval.Type) {
	list := c.list()
	lambda := c.sqlLambda(func(args ...value) value {
		body := f(args[0])
		given = body.Type
		return body
	}, itemOf(list))
	result := c.sql(function, lambda, asSQL(list), typing.Null(expr.Null))
	return typing.Retag(result, expr.Any), given
}

// fold takes a list, the first state, and a lambda of an item and a state.
func fold(c *Call) value {
	list, first := c.list(), c.Args[1]
	if itemOf(list) == yqlval.Void {
		return yqlval.NullIf(yqlval.IsNull(list), first).As(yqlval.OrNullIf(first.Type, list))
	}
	lambda := c.sqlLambda(func(args ...value) value {
		return c.Convert(c.callable(2)(args[1], args[0]), first.Type, "The result of the lambda")
	}, first.Type, itemOf(list))
	result := c.sql("list_reduce", lambda, asSQL(list), typing.Null(expr.Null), first.Expr)
	return value{Expr: result, Type: yqlval.OrNullIf(first.Type, list)}
}

func (c *Call) mapped(f func(item value) value) value {
	if itemOf(c.list()) == yqlval.Void {
		return c.list()
	}
	result, item := c.each("list_transform", f)
	return value{Expr: result, Type: yqlval.OrNullIf(yqlval.ListOf(item), c.list())}
}

func (c *Call) filtered(keep func(item value) value) value {
	if itemOf(c.list()) == yqlval.Void {
		return c.list()
	}
	result, _ := c.each("list_filter", keep)
	return value{Expr: result, Type: c.list().Type}
}

func (c *Call) callable(i int) func(args ...value) value {
	if c.Args[i].Call == nil {
		c.Failf("The last argument of %s must be a lambda, such as ($x) -> ($x + 1)", c.Name)
	}
	return c.Args[i].Call
}

// lambda calls the second argument.
func (c *Call) lambda(item value) value { return c.callable(1)(item) }

func listMap(c *Call) value { return c.mapped(c.lambda) }

func listFilter(c *Call) value {
	return c.filtered(func(item value) value { return c.Condition(c.lambda(item), "The lambda of "+c.Name) })
}
