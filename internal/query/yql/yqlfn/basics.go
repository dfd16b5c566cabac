package yqlfn

import (
	"math"
	"strconv"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/yql/syntax"
	"github.com/miniyt/miniyt/internal/query/yql/yqlval"
	"github.com/miniyt/miniyt/yt/schema"
)

func basics() section {
	s := section{
		"COALESCE, NVL": takes(1, many, coalesce),
		"IF": takes(2, 3, func(c *Call) value {
			return choice(c.with(append(c.Args, null(yqlval.Null))[:3]...))
		}),
		"NULLIF": takes(2, 2, func(c *Call) value {
			return yqlval.NullIf(c.Compare(expr.OpEq, c.Args[0], c.Args[1]), c.Args[0])
		}),
		"NANVL": takes(2, 2, func(c *Call) value {
			return choice(c.with(c.Compare(expr.OpNe, c.Args[0], c.Args[0]), c.Args[1], c.Args[0]))
		}),
		"MAX_OF, GREATEST": takes(1, many, extreme(1)),
		"MIN_OF, LEAST":    takes(1, many, extreme(-1)),
		"ABS":              takes(1, 1, abs),
		"Just":             takes(1, 1, func(c *Call) value { return yqlval.Just(c.Args[0]) }),
		"Nothing": takes(1, 1, func(c *Call) value {
			if !yqlval.MayBeNull(c.Args[0].Type) {
				c.refuse(c.Args[0])
			}
			return c.Args[0]
		}),
		"Unwrap": takes(1, 2, func(c *Call) value {
			return yqlval.Inside(c.ensured(c.Args[0], yqlval.IsSet(c.Args[0]), 1, "Failed to unwrap empty optional"))
		}),
		"Ensure": takes(2, 3, func(c *Call) value {
			return c.ensured(c.Args[0], c.Condition(c.Args[1], "The condition of Ensure"), 2, "Condition violated")
		}),
		"Likely":              takes(1, 1, func(c *Call) value { return c.Condition(c.Args[0], "The argument of Likely") }),
		"CurrentUtcDate":      current(yqlval.Date),
		"CurrentUtcDatetime":  current(yqlval.Datetime),
		"CurrentUtcTimestamp": current(yqlval.Timestamp),
		"TypeOf": takes(1, 1, func(c *Call) value {
			return yqlval.Const(yqlval.Description, row.String(yqlval.NameOf(c.Args[0].Type)))
		}),
		"FormatType": takes(1, 1, func(c *Call) value {
			if c.Args[0].Type != yqlval.Description {
				c.Unsupported("FormatType of anything but TypeOf")
			}
			return c.Args[0].As(yqlval.String)
		}),
		"Decimal": takes(3, 3, decimalLiteral),
	}
	for name, t := range syntax.Primitives {
		s[name] = takes(1, 1, func(c *Call) value { return c.literal(t) })
	}
	return s
}

// literal binds a call such as Date("2024-02-29").
func (c *Call) literal(t yqlval.Type) value {
	text := c.text(0)
	cast := c.Cast(yqlval.Const(yqlval.String, row.String(text)), t)
	v, err := expr.EvalRow(cast.Expr, nil, nil, nil)
	if err != nil || v.IsNull() {
		c.Failf("Invalid value %.100q for type %s", text, yqlval.NameOf(t))
	}
	return yqlval.Const(t, v)
}

func decimalLiteral(c *Call) value {
	size := func(i int) int {
		n, _ := strconv.Atoi(c.with(c.Cast(c.Args[i], yqlval.String)).text(0)) // 0 is refused below
		return n
	}
	t := schema.Decimal{Precision: size(1), Scale: size(2)}
	if t.Precision < 1 || t.Precision > syntax.MaxDecimalDigits || t.Scale < 0 || t.Scale > t.Precision {
		c.Failf("Decimal takes a precision from 1 to %d, and a scale no greater", syntax.MaxDecimalDigits)
	}
	return c.literal(t)
}

func current(t yqlval.Type) Entry {
	return takes(0, many, func(c *Call) value { return yqlval.Const(t, yqlval.FromMicros(c.Now.UnixMicro(), t)) })
}

// ensured returns v, which fails where a condition is not true. The argument at a position, if any, says more.
func (c *Call) ensured(v, condition value, position int, failure string) value {
	message := null(yqlval.String)
	if position < len(c.Args) {
		message = c.arg(position, yqlval.String)
	}
	return yqlval.ApplyToNulls(c.Name, v.Type, func(args []row.Value) (row.Value, error) {
		switch {
		case args[1].Boolean():
			return args[0], nil
		case args[2].IsNull():
			return row.Value{}, errs.Generic("%s", failure)
		}
		return row.Value{}, errs.Generic("%s: %.1000s", failure, args[2].Bytes())
	}, v, condition, message)
}

// extreme makes MAX_OF for a sign of 1, and MIN_OF for -1. A null argument gives null.
func extreme(sign int) func(*Call) value {
	return func(c *Call) value {
		args, t := c.Unify(c.Args...)
		c.Key(args[0], "An argument of "+c.Name)
		return c.apply(t, pure(func(args []row.Value) row.Value { return best(args, sign) }), args...)
	}
}

// best returns the greatest value for a sign of 1, and the least for -1. It passes over nulls.
func best(values []row.Value, sign int) (found row.Value) {
	for _, v := range values {
		if found.IsNull() || !v.IsNull() && row.Compare(v, found)*sign > 0 {
			found = v
		}
	}
	return found
}

func abs(c *Call) value {
	x := c.Args[0]
	if t := yqlval.Bare(x.Type); yqlval.IsFloating(t) {
		return c.apply(t, pure(func(args []row.Value) row.Value { return row.Double(math.Abs(args[0].Double())) }), x)
	}
	negated := c.Unary("-", x)
	zero := c.Calculate(expr.OpSub, x, x)
	return yqlval.Operate(expr.OpCase, x.Type, c.Compare(expr.OpLt, x, zero), negated, x)
}
