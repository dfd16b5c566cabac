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

// each binds a function of SQL whose lambda is f, and also returns the type that f gives.
func (c *Call) each(function string, f func(item value) value) (_ *expr.Expr, given yqlval.Type) {
	list := c.list()
	lambda := &sqlfn.Lambda{Params: 1, Bind: func(params []*expr.Column) (*expr.Expr, []*expr.Expr) {
		body := f(value{Expr: params[0], Type: itemOf(list)})
		if !new(expr.Meter).Add(body.Expr) {
			c.Failf("The query is too complex: a lambda repeats its operands too often")
		}
		given = body.Type
		return body.Expr, nil
	}}
	return typing.Retag(c.sql(function, lambda, asSQL(list), typing.Null(expr.Null)), expr.Any), given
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

// lambda calls the second argument.
func (c *Call) lambda(item value) value {
	if c.Args[1].Call == nil {
		c.Failf("The second argument of %s must be a lambda, such as ($x) -> ($x + 1)", c.Name)
	}
	return c.Args[1].Call(item)
}

func listMap(c *Call) value { return c.mapped(c.lambda) }

func listFilter(c *Call) value {
	return c.filtered(func(item value) value { return c.Condition(c.lambda(item), "The lambda of "+c.Name) })
}
