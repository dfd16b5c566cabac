package yqlfn

import (
	"math"
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/fn"
	"github.com/miniyt/miniyt/internal/query/sql/typing"
	"github.com/miniyt/miniyt/internal/query/yql/yqlval"
)

// sequences has the functions that make a list, or take a run of one.
func sequences() section {
	return section{
		"ListFromRange": takes(2, 3, fromRange),
		"ListReplicate": takes(2, 2, func(c *Call) value {
			return c.with(c.steps(c.arg(1, yqlval.Uint64))).mapped(func(value) value { return c.Args[0] })
		}),
		"ListFromTuple": takes(1, 1, func(c *Call) value {
			members, names := yqlval.Members(c.Args[0])
			if !yqlval.IsRecord(c.Args[0].Type) || names != nil {
				c.refuse(c.Args[0])
			}
			return asList(c.with(members...))
		}),
		"ListTakeWhile":          takes(2, 2, while(listTake, 0)),
		"ListTakeWhileInclusive": takes(2, 2, while(listTake, 1)),
		"ListSkipWhile":          takes(2, 2, while(listSkip, 0)),
		"ListSkipWhileInclusive": takes(2, 2, while(listSkip, 1)),
		"ListFold":               takes(3, 3, fold),

		"ListTop, ListTopAsc, ListTopSort, ListTopSortAsc": takes(2, 3, listTop(1)),
		"ListTopDesc, ListTopSortDesc":                     takes(2, 3, listTop(-1)),
	}
}

// while cuts a list so many items after the first for which the lambda is not true.
func while(cut func(*Call) value, after int) func(*Call) value {
	return func(c *Call) value {
		tests := c.mapped(func(item value) value { return c.Condition(c.lambda(item), "The lambda of "+c.Name) })
		count := c.overItems(yqlval.Uint64, tests, func(tests, _ []row.Value) (row.Value, error) {
			at := slices.IndexFunc(tests, func(test row.Value) bool { return !test.Boolean() })
			if at < 0 {
				at = len(tests)
			}
			return position(at + after), nil
		})
		return cut(c.with(c.list(), count))
	}
}

func listTop(sign int) func(*Call) value {
	return func(c *Call) value {
		sorted := listSort(sign)(c.with(append([]value{c.list()}, c.Args[2:]...)...))
		return listTake(c.with(sorted, c.Args[1]))
	}
}

// integers returns the list that SQL's range makes of some Int64s.
func (c *Call) integers(args ...value) value {
	list := typing.Retag(c.sql("range", nil, yqlval.Exprs(args...)...), expr.Any)
	return value{Expr: list, Type: yqlval.OrNullIf(yqlval.ListOf(yqlval.Int64), args...)}
}

// steps returns the integers from 0 up to a count.
func (c *Call) steps(count value) value {
	return c.integers(c.as("Steps").apply(yqlval.Int64, func(args []row.Value) (row.Value, error) {
		n := int64(countOr(args[0], 0))
		return row.Int64(n), fn.CheckLength(n)
	}, count))
}

func fromRange(c *Call) value {
	t := yqlval.Bare(c.Common(c.Args[:2]...))
	if yqlval.IsTime(t) {
		return rangeOfTimes(c, t)
	}
	if all := yqlval.Bare(c.Common(c.Args...)); yqlval.IsFloating(all) {
		return rangeOfFractions(c, all)
	}
	if !yqlval.IsInteger(t) {
		c.Unsupported("ListFromRange of " + yqlval.NameOf(t))
	}
	args := make([]value, len(c.Args))
	for i := range args {
		args[i] = c.arg(i, yqlval.Int64)
	}
	return c.Cast(c.integers(args...), yqlval.ListOf(t))
}

func rangeOfFractions(c *Call, t yqlval.Type) value {
	start, step := c.arg(0, yqlval.Double), double(1)
	if len(c.Args) == 3 {
		step = c.arg(2, yqlval.Double)
	}
	count := c.apply(yqlval.Uint64, pure(func(args []row.Value) row.Value {
		n := math.Ceil((args[1].Double() - args[0].Double()) / args[2].Double())
		if args[2].Double() == 0 || !(n > 0) {
			return position(0)
		}
		return position(int(min(n, math.MaxInt32)))
	}), start, c.arg(1, yqlval.Double), step)
	return c.with(c.steps(count)).mapped(func(i value) value {
		return c.Cast(c.Calculate(expr.OpAdd, start, c.Calculate(expr.OpMul, i, step)), t).As(t)
	})
}

// rangeOfTimes counts in the unit of the type, which is also the default step.
func rangeOfTimes(c *Call, t yqlval.Type) value {
	args := []value{c.Cast(c.arg(0, t), yqlval.Int64), c.Cast(c.arg(1, t), yqlval.Int64)}
	if len(c.Args) == 3 {
		unit := yqlval.Const(yqlval.Int64, row.Int64(yqlval.Micros(row.Int64(1), t)))
		step := c.Cast(c.arg(2, yqlval.Interval), yqlval.Int64)
		whole := c.Compare(expr.OpEq, c.Calculate(expr.OpMod, step, unit), unsigned(0))
		step = c.ensured(step, c.Coalesce(whole, truth(true)), many, "The step of ListFromRange must be whole units of "+yqlval.NameOf(t))
		args = append(args, c.Calculate(expr.OpDiv, step, unit).As(step.Type))
	}
	return c.Cast(c.integers(args...), yqlval.ListOf(t))
}
