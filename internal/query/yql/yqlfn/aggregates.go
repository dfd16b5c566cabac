package yqlfn

import (
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/query/yql/syntax"
	"github.com/miniyt/miniyt/internal/query/yql/yqlval"
	"github.com/miniyt/miniyt/yt/schema"
)

func (s section) ofKind(kind Kind) section {
	for names, entry := range s {
		entry.Kind = kind
		s[names] = entry
	}
	return s
}

func aggregates() section {
	return section{
		"COUNT": takes(0, 1, func(c *Call) value { return c.add(plan.Count, yqlval.Uint64, c.Args...) }),
		"COUNT_IF": takes(1, 1, func(c *Call) value {
			return c.where(c.Args[0]).add(plan.Count, yqlval.Uint64)
		}),
		"CountDistinctEstimate, HyperLogLog, HLL": takes(1, 2, func(c *Call) value {
			return c.distinct().add(plan.Count, yqlval.Uint64, c.Args[0])
		}),
		"SUM":    takes(1, 1, sum),
		"SUM_IF": takes(2, 2, func(c *Call) value { return sum(c.where(c.Args[1])) }),
		"AVG":    takes(1, 1, average),
		"AVG_IF": takes(2, 2, func(c *Call) value { return average(c.where(c.Args[1])) }),
		"MIN":    takes(1, 1, ordered(plan.Min, plan.ArgMin)),
		"MAX":    takes(1, 1, ordered(plan.Max, plan.ArgMax)),
		"MIN_BY": takes(2, 2, by(plan.ArgMin)),
		"MAX_BY": takes(2, 2, by(plan.ArgMax)),
		"SOME":   takes(1, 1, func(c *Call) value { return c.add(plan.First, c.resultOf(c.Args[0].Type), c.Args[0]) }),

		"AGGREGATE_LIST, AGG_LIST":                   takes(1, 2, aggregateList),
		"AGGREGATE_LIST_DISTINCT, AGG_LIST_DISTINCT": takes(1, 2, func(c *Call) value { return aggregateList(c.distinct()) }),

		"TOP":       takes(2, 2, top(plan.Greatest)),
		"BOTTOM":    takes(2, 2, top(plan.Least)),
		"TOP_BY":    takes(3, 3, top(plan.Greatest)),
		"BOTTOM_BY": takes(3, 3, top(plan.Least)),

		"BOOL_AND": takes(1, 1, ofBooleans(plan.Min, expr.OpAnd)),
		"BOOL_OR":  takes(1, 1, ofBooleans(plan.Max, expr.OpOr)),
		"BOOL_XOR": takes(1, 1, parity),
		"BIT_AND":  takes(1, 1, ofBits(plan.BitAnd)),
		"BIT_OR":   takes(1, 1, ofBits(plan.BitOr)),
		"BIT_XOR":  takes(1, 1, ofBits(plan.BitXor)),
	}.ofKind(Aggregate)
}

func (c *Call) add(f plan.Func, result yqlval.Type, args ...value) value {
	return value{Expr: c.Add(plan.Aggregate{Func: f, Args: yqlval.Exprs(args...), Out: yqlval.Column(c.Name, result).Expr}), Type: result}
}

// changed returns the call with a change to each aggregate that it asks for.
func (c *Call) changed(change func(*plan.Aggregate)) *Call {
	other := *c
	other.Add = func(a plan.Aggregate) *expr.Expr {
		change(&a)
		return c.Add(a)
	}
	return &other
}

// where returns the call over the rows for which a condition is true.
func (c *Call) where(condition value) *Call {
	filter := c.Condition(condition, "The condition of "+c.Name).Expr
	other := c.changed(func(a *plan.Aggregate) { a.Filter = expr.And(filter, a.Filter) })
	other.HasRows = false
	return other
}

func (c *Call) distinct() *Call { return c.changed(func(a *plan.Aggregate) { a.Distinct = true }) }

// resultOf returns t, made optional if the aggregate may meet no value.
func (c *Call) resultOf(t yqlval.Type) yqlval.Type {
	if c.HasRows {
		return yqlval.OrNullIf(t, c.Args...)
	}
	return yqlval.OrNull(t)
}

func sum(c *Call) value {
	x := c.Args[0]
	t := yqlval.Bare(x.Type)
	switch {
	case t == yqlval.Null:
		c.add(plan.Count, yqlval.Uint64)
		return x
	case yqlval.IsDecimal(t):
		return sumDecimals(c, t.(schema.Decimal))
	case yqlval.IsInteger(t):
		t = yqlval.Widest(t)
	case !yqlval.IsFloating(t) && !yqlval.IsInterval(t):
		c.refuse(x)
	}
	total := c.add(plan.Sum, c.resultOf(t), x)
	if t == yqlval.Float {
		return yqlval.Narrowed(total)
	}
	return total
}

// sumDecimals goes through SQL's decimals, which the engine can add.
func sumDecimals(c *Call, t schema.Decimal) value {
	x := c.SQL().Cast(c.Cast(c.Args[0], yqlval.String).Expr, expr.Decimal(t.Precision, t.Scale))
	text := value{Expr: c.SQL().Cast(c.sql("sum", nil, x), expr.String), Type: yqlval.OrNull(yqlval.String)}
	t.Precision = syntax.MaxDecimalDigits
	total := c.Cast(text, t)
	fits := yqlval.Junction(expr.OpOr, yqlval.IsNull(text), yqlval.IsSet(total))
	return c.ensured(total, fits, many, "The sum has too many digits").As(c.resultOf(t))
}

func (c *Call) double(i int) value {
	x := c.Args[i]
	if t := yqlval.Bare(x.Type); !yqlval.IsNumber(t) && t != yqlval.Bool {
		c.Unsupported(c.Name + " of " + yqlval.NameOf(t))
	}
	return c.Cast(x, yqlval.Double)
}

func average(c *Call) value {
	t := yqlval.Bare(c.Args[0].Type)
	if !yqlval.IsDecimal(t) && !yqlval.IsInterval(t) {
		return c.add(plan.Avg, c.resultOf(yqlval.Double), c.double(0))
	}
	mean := c.Calculate(expr.OpDiv, sum(c), c.add(plan.Count, yqlval.Uint64, c.Args[0]))
	return c.Cast(mean, t).As(c.resultOf(t))
}

func ordered(plain, byKey plan.Func) func(*Call) value {
	return func(c *Call) value {
		x := c.Args[0]
		if key := c.Key(x, "The argument of "+c.Name); key != x.Expr {
			return c.add(byKey, c.resultOf(x.Type), x, value{Expr: key})
		}
		return c.add(plain, c.resultOf(x.Type), x)
	}
}

func by(f plan.Func) func(*Call) value {
	return func(c *Call) value {
		return c.add(f, c.resultOf(c.Args[0].Type), c.Args[0], value{Expr: c.Key(c.Args[1], "The key of "+c.Name)})
	}
}

// gather asks for an aggregate that makes a list, which is empty over no rows.
func (c *Call) gather(f plan.Func, item yqlval.Type, args ...value) value {
	t := yqlval.ListOf(item)
	return yqlval.Operate(expr.OpCoalesce, t, c.add(f, t, args...), empty(t))
}

// top takes a value, perhaps the key to order it by, and a count.
func top(f plan.Func) func(*Call) value {
	const most = 1_000_000
	return func(c *Call) value {
		x, key, count := c.Args[0], c.Args[len(c.Args)-2], c.offset(len(c.Args)-1)
		if n := count.Expr.Value.Int64(); n < 1 || n > most {
			c.Failf("The count of %s must be from 1 to %d", c.Name, most)
		}
		if len(c.Args) == 2 {
			x = yqlval.Inside(x)
		}
		return c.gather(f, x.Type, value{Expr: c.Key(key, "The key of "+c.Name)}, x, count)
	}
}

func aggregateList(c *Call) value {
	x := c.Args[0]
	item := yqlval.Inside(x)
	list := c.where(yqlval.IsSet(x)).gather(plan.ArrayAgg, item.Type, item)
	if len(c.Args) == 1 {
		return list
	}
	if !c.Args[1].IsConst() {
		c.Failf("The limit of %s must be a constant", c.Name)
	}
	if c.Args[1].Expr.Value.Bits() == 0 {
		return list
	}
	return listTake(c.with(list, c.Args[1]))
}

// ofBooleans follows the logic of three values: a null counts, unless another value decides.
func ofBooleans(f plan.Func, op expr.Op) func(*Call) value {
	return func(c *Call) value {
		x := c.arg(0, yqlval.Bool)
		known := c.add(f, c.resultOf(yqlval.Bool), x)
		if !yqlval.MayBeNull(x.Type) {
			return known
		}
		return yqlval.Junction(op, known, yqlval.NullIf(c.anyRow(yqlval.IsNull(x)), known))
	}
}

// anyRow returns the test of whether a condition is true for some row.
func (c *Call) anyRow(condition value) value {
	return c.Compare(expr.OpGt, c.where(condition).add(plan.Count, yqlval.Uint64), unsigned(0))
}

func parity(c *Call) value {
	x := c.arg(0, yqlval.Bool)
	odd := c.Cast(c.add(plan.BitXor, c.resultOf(yqlval.Uint64), c.Cast(x, yqlval.Uint64)), yqlval.Bool)
	return yqlval.NullIf(c.anyRow(yqlval.IsNull(x)), odd).As(odd.Type)
}

func ofBits(f plan.Func) func(*Call) value {
	return func(c *Call) value {
		x := c.Args[0]
		if !yqlval.IsInteger(yqlval.Bare(x.Type)) {
			c.refuse(x)
		}
		return c.add(f, c.resultOf(x.Type), x)
	}
}

func (c *Call) offset(i int) value {
	n := c.arg(i, yqlval.Int64)
	if !n.IsConst() {
		c.Failf("This argument of %s must be a constant", c.Name)
	}
	return n
}
