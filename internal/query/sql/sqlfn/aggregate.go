package sqlfn

import (
	"github.com/miniyt/miniyt/internal/data/decimal"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/query/sql/sqlval"
	"github.com/miniyt/miniyt/internal/query/sql/typing"
)

func aggregateSection() section {
	return section{
		title: "Aggregates", kind: Aggregate,
		intro: "Each takes `DISTINCT`, `FILTER` and `ORDER BY`, and is a window function too. All but `array_agg` and those of JSON\n" +
			"skip nulls, and over no rows all but the counts give null.",
		entries: []Entry{
			define("count count_star", "[x]", "the rows, with `*`, or the values that are not null", func(c *Call) *expr.Expr {
				return c.add(plan.Count, expr.Int64, c.Args...)
			}),
			define("count_if countif", "condition", "the rows for which it is true", func(c *Call) *expr.Expr {
				return c.addIf(c.Condition(c.Args[0], "This argument of count_if"), plan.Count, expr.Int64)
			}),
			define("approx_count_distinct", "x", "`count(DISTINCT x)`, which is exact", func(c *Call) *expr.Expr {
				return c.Add(plan.Aggregate{Func: plan.Count, Distinct: true, Args: c.Args, Out: expr.NewColumn(c.Name, expr.Int64)})
			}),
			define("sum", "x", "the sum of numbers or intervals", sum),
			define("avg mean", "x", "the mean of numbers, intervals or moments", average),
			define("product", "x", "the product, as a double", ofDoubles(plan.Product)),
			define("min", "x [, n]", "the least value, or a list of the `n` least", extremes(plan.Min, plan.ArgMin, plan.Least)),
			define("max", "x [, n]", "the greatest value, or a list of the `n` greatest", extremes(plan.Max, plan.ArgMax, plan.Greatest)),
			define("arg_min argmin min_by", "x, by [, n]", "`x` in the row with the least `by`, or in the `n` such rows", best(plan.ArgMin, plan.Least)),
			define("arg_max argmax max_by", "x, by [, n]", "the same for the greatest", best(plan.ArgMax, plan.Greatest)),
			define("arg_min_null", "x, by", "`arg_min`, where `x` may be null", bestOrNull(plan.ArgMin)),
			define("arg_max_null", "x, by", "`arg_max`, where `x` may be null", bestOrNull(plan.ArgMax)),
			define("first any_value arbitrary", "x", "the first value", inOwnType(plan.First)),
			define("last", "x", "the last value", inOwnType(plan.Last)),
			define("bool_and", "condition", "whether all are true", ofBooleans(plan.Min)),
			define("bool_or", "condition", "whether any is true", ofBooleans(plan.Max)),
			define("bit_and", "n", "the bits that all have", ofIntegers(plan.BitAnd)),
			define("bit_or", "n", "the bits that any has", ofIntegers(plan.BitOr)),
			define("bit_xor", "n", "the bits that an odd number have", ofIntegers(plan.BitXor)),
			define("string_agg group_concat listagg", "x [, separator]", "the texts joined, by default with commas", func(c *Call) *expr.Expr {
				separator := append(c.Args, typing.Text(","))[1]
				return c.add(plan.StringAgg, expr.String, c.ImplicitCast(c.Args[0], expr.String), c.ImplicitCast(separator, expr.String))
			}),
			define("array_agg list", "x", "a list of the values", func(c *Call) *expr.Expr {
				return c.add(plan.ArrayAgg, c.Composite(sqlval.ListOf(c.Args[0].Type)), c.held(c.Args[0]))
			}),
			define("json_group_array", "x", "a JSON array of the values", func(c *Call) *expr.Expr {
				return c.call("to_json", c.call("array_agg", c.Args...))
			}),
			define("json_group_object", "name, x", "a JSON object", groupObject),
			define("histogram", "x", "a map from each value to its count", func(c *Call) *expr.Expr {
				x := c.Args[0]
				return c.add(plan.Histogram, c.mapShape(x.Type, expr.Int64).Type, typing.Ordered(x), c.held(x))
			}),
			define("mode", "x", "the commonest value; of several, the first", func(c *Call) *expr.Expr {
				return c.add(plan.Mode, c.Args[0].Type, typing.Ordered(c.Args[0]), c.Args[0])
			}),
			define("approx_top_k", "x, n", "a list of the `n` commonest values, which is exact", func(c *Call) *expr.Expr {
				return c.topN(plan.Commonest, c.Args[0], c.Args[0])
			}),
			define("dict_sum", "map", "the sum of YSON maps of integers, key by key", func(c *Call) *expr.Expr {
				return c.add(plan.DictSum, expr.Any, c.Cast(c.Args[0], expr.Any))
			}),
		},
	}
}

func windowSection() section {
	window := func(f plan.Func, params, doc string) Entry {
		return Entry{Func: f, names: f.String(), params: params, doc: doc}
	}
	return section{title: "Window functions", kind: Window, entries: []Entry{
		window(plan.RowNumber, "", "the number of the row, from 1"),
		window(plan.Rank, "", "that of the first row with the same order keys"),
		window(plan.DenseRank, "", "the rank, without gaps"),
		window(plan.PercentRank, "", "the rank, from 0 to 1"),
		window(plan.CumeDist, "", "the share of the rows up to the last with the same order keys"),
		window(plan.Ntile, "n", "which of `n` equal parts the row is in"),
		window(plan.Lag, "x [, offset [, default]]", "`x` in an earlier row"),
		window(plan.Lead, "x [, offset [, default]]", "`x` in a later row"),
		window(plan.FirstValue, "x", "`x` in the first row of the frame"),
		window(plan.LastValue, "x", "`x` in the last row of the frame"),
		window(plan.NthValue, "x, n", "`x` in row `n` of the frame"),
	}}
}

// add asks for an aggregate of the plan, and returns its result.
func (c *Call) add(f plan.Func, result expr.Type, args ...*expr.Expr) *expr.Expr {
	return c.addIf(nil, f, result, args...)
}

// addIf is [Call.add] over the rows for which a condition is true.
func (c *Call) addIf(condition *expr.Expr, f plan.Func, result expr.Type, args ...*expr.Expr) *expr.Expr {
	return c.Add(plan.Aggregate{Func: f, Args: args, Filter: condition, Rules: expr.Checked, Out: expr.NewColumn(c.Name, result)})
}

func isSet(e *expr.Expr) *expr.Expr { return expr.Not(typing.IsNull(e)) }

// held returns e as a list holds it.
func (c *Call) held(e *expr.Expr) *expr.Expr {
	if sqlval.SpeltAsText(e.Type) {
		return c.Cast(e, expr.String)
	}
	return e
}

// number returns argument i as a number, true being 1.
func (c *Call) number(i int) *expr.Expr {
	arg := c.Number(c.Args[i])
	if arg.Type == expr.Boolean {
		arg = c.Cast(arg, expr.Int64)
	}
	if !arg.Type.IsNumber() {
		c.Failf("The argument of %s must be a number, not %s", c.Name, arg.Type)
	}
	c.Computable(arg.Type)
	return arg
}

func (c *Call) double(i int) *expr.Expr { return c.Cast(c.number(i), expr.Double) }

func inOwnType(f plan.Func) binder {
	return func(c *Call) *expr.Expr { return c.add(f, c.Args[0].Type, c.Args[0]) }
}

func ofDoubles(f plan.Func) binder {
	return func(c *Call) *expr.Expr { return c.add(f, expr.Double, c.double(0)) }
}

func ofBooleans(f plan.Func) binder {
	return func(c *Call) *expr.Expr { return c.add(f, expr.Boolean, c.arg(0, expr.Boolean)) }
}

func ofIntegers(f plan.Func) binder {
	return func(c *Call) *expr.Expr {
		n := c.Args[0]
		if n.Type != expr.Uint64 {
			n = c.arg(0, expr.Int64)
		}
		return c.add(f, n.Type, n)
	}
}

func sum(c *Call) *expr.Expr {
	switch x := c.Args[0]; x.Type {
	case expr.Interval:
		return c.add(plan.Sum, expr.Interval, x)
	case expr.MonthInterval:
		// Each sum gets the whole interval as a second argument, by which DISTINCT tells the rows apart.
		months, micros := typing.SplitInterval(x)
		return typing.JoinInterval(c.add(plan.Sum, expr.Int64, months, x), c.add(plan.Sum, expr.Interval, micros, x))
	}
	c.Args[0] = c.ExactNumber(c.Args[0])
	x := c.number(0)
	if x.Type.IsDecimal() {
		return c.add(plan.Sum, expr.Decimal(decimal.MaxDigits, x.Type.Scale()), x)
	}
	return c.add(plan.Sum, x.Type, x)
}

func average(c *Call) *expr.Expr {
	switch x := c.Args[0]; {
	case x.Type == expr.MonthInterval:
		return c.Calculate(expr.OpDiv, sum(c), c.call("count", x))
	case x.Type.IsTemporal():
		return c.inMicros(x, plan.Avg)
	}
	return c.add(plan.Avg, expr.Double, c.number(0))
}

// inMicros computes an aggregate of moments, times or intervals as one of doubles. Dates give a timestamp.
func (c *Call) inMicros(x *expr.Expr, f plan.Func, more ...*expr.Expr) *expr.Expr {
	if x.Type == expr.Date {
		x = c.Cast(x, expr.Timestamp)
	}
	return typing.Rounded(c.add(f, expr.Double, append([]*expr.Expr{typing.InMicros(x)}, more...)...), x.Type)
}

func extremes(plain, byKey, several plan.Func) binder {
	return func(c *Call) *expr.Expr {
		switch x := c.Args[0]; {
		case len(c.Args) == 2:
			return c.topN(several, x, x)
		case sqlval.IsYSON(x.Type):
			return c.add(byKey, x.Type, x, typing.Ordered(x))
		}
		return inOwnType(plain)(c)
	}
}

func best(one, several plan.Func) binder {
	return func(c *Call) *expr.Expr {
		x, by := c.Args[0], c.Args[1]
		if len(c.Args) == 3 {
			return c.topN(several, x, by)
		}
		return c.addIf(isSet(x), one, x.Type, x, typing.Ordered(by))
	}
}

func bestOrNull(f plan.Func) binder {
	return func(c *Call) *expr.Expr { return c.add(f, c.Args[0].Type, c.Args[0], typing.Ordered(c.Args[1])) }
}

// topN gives a list of as many values of x as the last argument says.
func (c *Call) topN(f plan.Func, x, by *expr.Expr) *expr.Expr {
	const most = 1_000_000
	n := c.constant(len(c.Args)-1, expr.Int64, "n").Int64()
	if n < 1 || n >= most {
		c.Failf("The n of %s must be from 1 to %d", c.Name, most-1)
	}
	return c.addIf(isSet(x), f, c.Composite(sqlval.ListOf(x.Type)), typing.Ordered(by), c.held(x), typing.Integer(n))
}

func groupObject(c *Call) *expr.Expr {
	pairs := c.call("array_agg", c.call("row", c.Cast(c.Args[0], expr.String), c.call("to_json", c.Args[1])))
	list := sqlval.ShapeOf(pairs.Type)
	return c.apply(expr.JSON, overItems(list, func(pairs, _ []row.Value) (row.Value, error) {
		var parts []row.Value
		for _, pair := range pairs {
			parts, _ = row.AppendItems(parts, pair) // it was made as a pair
		}
		return objectOf(parts)
	}), pairs)
}
