package yqlfn

import (
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/fn"
	"github.com/miniyt/miniyt/internal/query/sql/typing"
	"github.com/miniyt/miniyt/internal/query/yql/yqlval"
)

func operators() section {
	return section{
		"+, -, ~, *, /, %, <<, >>, &, |": takes(1, 2, func(c *Call) value {
			if len(c.Args) == 1 {
				return c.Unary(c.Name, c.Args[0])
			}
			return c.Calculate(expr.OpOf(c.Name), c.Args[0], c.Args[1])
		}),
		"^": takes(2, 2, func(c *Call) value {
			either, both := c.Calculate(expr.OpBitOr, c.Args[0], c.Args[1]), c.Calculate(expr.OpBitAnd, c.Args[0], c.Args[1])
			return c.Calculate(expr.OpSub, either, both)
		}),
		"=, !=, <, <=, >, >=":  takes(2, 2, func(c *Call) value { return c.Compare(expr.OpOf(c.Name), c.Args[0], c.Args[1]) }),
		"is null":              takes(1, 1, func(c *Call) value { return yqlval.IsNull(c.Args[0]) }),
		"is not distinct from": takes(2, 2, func(c *Call) value { return c.NotDistinct(c.Args[0], c.Args[1]) }),
		"||":                   takes(2, 2, func(c *Call) value { return c.Concat(c.Args[0], c.Args[1]) }),
		"??":                   takes(2, 2, coalesce),
		"[]":                   takes(2, 2, subscript),
		"operator and":         takes(2, many, logical(expr.OpAnd)),
		"operator or":          takes(2, many, logical(expr.OpOr)),
		"operator xor":         takes(2, 2, logical(expr.OpNe)),
		"operator not":         takes(1, 1, logical(expr.OpNot)),
		"operator like":        takes(2, 3, like(fn.Like)),
		"operator ilike":       takes(2, 3, like(fn.ILike)),
		"operator case":        takes(3, many, choice),
		"operator cast":        takes(2, 2, func(c *Call) value { return c.Cast(c.Args[0], c.Args[1].Type) }),
		"operator bitcast": takes(2, 2, func(c *Call) value {
			if !yqlval.IsInteger(yqlval.Bare(c.Args[0].Type)) || !yqlval.IsInteger(c.Args[1].Type) {
				c.Failf("BITCAST converts only between integers")
			}
			return yqlval.BitCast(c.Args[0], c.Args[1].Type)
		}),
	}
}

func logical(op expr.Op) func(*Call) value {
	return func(c *Call) value {
		for i, arg := range c.Args {
			c.Args[i] = c.Condition(arg, "An operand of AND, OR, XOR or NOT, which binds tighter than =,")
		}
		return yqlval.Junction(op, c.Args...)
	}
}

func like(f *expr.Function) func(*Call) value {
	return func(c *Call) value {
		args := []value{c.arg(0, yqlval.String), c.arg(1, yqlval.String), yqlval.Const(yqlval.String, row.String(""))}
		if len(c.Args) == 3 {
			args[2] = c.arg(2, yqlval.String)
		}
		return value{Expr: typing.Fold(expr.Call(f, expr.Boolean, yqlval.Exprs(args...)...)), Type: yqlval.OrNullIf(yqlval.Bool, args...)}
	}
}

// choice binds the arguments when, then, ..., else.
func choice(c *Call) value {
	last := len(c.Args) - 1
	var results []value
	for i := 1; i < last; i += 2 {
		results = append(results, c.Args[i])
	}
	results, t := c.Unify(append(results, c.Args[last])...)
	var args []value
	for i := 0; i < last; i += 2 {
		args = append(args, c.Condition(c.Args[i], "A condition"), results[i/2])
	}
	return yqlval.Operate(expr.OpCase, t, append(args, results[len(results)-1])...)
}

func coalesce(c *Call) value {
	result := c.Args[len(c.Args)-1]
	for i := len(c.Args) - 2; i >= 0; i-- {
		result = c.Coalesce(c.Args[i], result)
	}
	return result
}
