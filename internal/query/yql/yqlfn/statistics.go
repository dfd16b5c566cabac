package yqlfn

import (
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/query/yql/yqlval"
	"github.com/miniyt/miniyt/yt/schema"
)

func statistics() section {
	return section{
		"STDDEV, STDDEV_SAMPLE, STDDEV_SAMP, SAMPLE_STDDEV":    takes(1, 1, spread(plan.StddevSamp)),
		"STDDEV_POPULATION, STDDEV_POP, POPULATION_STDDEV":     takes(1, 1, spread(plan.StddevPop)),
		"VARIANCE, VARIANCE_SAMPLE, VAR_SAMP, SAMPLE_VARIANCE": takes(1, 1, spread(plan.VarSamp)),
		"VARIANCE_POPULATION, VAR_POP, POPULATION_VARIANCE":    takes(1, 1, spread(plan.VarPop)),

		"CORRELATION, CORR": takes(2, 2, ofPairs("corr")),
		"COVARIANCE, COVAR, COVARIANCE_SAMPLE, COVAR_SAMP": takes(2, 2, ofPairs("covar_samp")),
		"COVARIANCE_POPULATION, COVAR_POP":                 takes(2, 2, ofPairs("covar_pop")),

		"MEDIAN":        takes(1, 2, percentiles),
		"PERCENTILE":    takes(2, 2, percentiles),
		"TOPFREQ, MODE": takes(1, 3, commonest),
	}.ofKind(Aggregate)
}

func double(d float64) value { return yqlval.Const(yqlval.Double, row.Double(d)) }

// orNaN gives NaN for a statistic of some values that is not defined, as the spread of a sample of one is not.
func (c *Call) orNaN(result, values value) value {
	undefined := yqlval.Junction(expr.OpAnd, yqlval.IsNull(result), c.Compare(expr.OpGt, c.add(plan.Count, yqlval.Uint64, values), unsigned(0)))
	return yqlval.Operate(expr.OpCase, result.Type, undefined, c.Calculate(expr.OpDiv, double(0), double(0)), result)
}

func spread(f plan.Func) func(*Call) value {
	return func(c *Call) value { return c.orNaN(c.add(f, c.resultOf(yqlval.Double), c.double(0)), c.Args[0]) }
}

// ofPairs counts a null as 0.
func ofPairs(function string) func(*Call) value {
	return func(c *Call) value {
		x, y := c.Coalesce(c.double(0), double(0)), c.Coalesce(c.double(1), double(0))
		return c.orNaN(value{Expr: c.sql(function, nil, x.Expr, y.Expr), Type: c.with(x, y).resultOf(yqlval.Double)}, x)
	}
}

// percentiles takes one fraction, or a tuple, a struct or a list of them, and gives a result of the same form.
func percentiles(c *Call) value {
	if len(c.Args) == 1 {
		return c.percentile(double(0.5))
	}
	given := c.Args[1]
	var fractions []value
	var names []string
	list, isList := given.Type.(schema.List)
	if isList && given.IsConst() {
		for _, item := range yqlval.Items(given.Expr.Value) {
			fractions = append(fractions, yqlval.Const(list.Item, item))
		}
	} else if yqlval.IsRecord(given.Type) {
		fractions, names = yqlval.Members(given)
	}
	if fractions == nil {
		return c.percentile(given)
	}
	parts := make([]value, len(fractions))
	for i, fraction := range fractions {
		parts[i] = yqlval.Inside(c.percentile(fraction))
	}
	whole := asTuple(c.with(parts...))
	if isList {
		whole = asList(c.with(parts...))
	} else if names != nil {
		whole = c.Struct(names, parts)
	}
	return yqlval.NullIf(yqlval.IsNull(parts[0]), whole).As(c.resultOf(whole.Type))
}

// percentile gives a Double for any number, and an interval for an interval.
func (c *Call) percentile(fraction value) value {
	fraction = c.with(fraction).arg(0, yqlval.Double)
	if d := fraction.Expr.Value.Double(); !fraction.IsConst() || !(d >= 0 && d <= 1) {
		c.Failf("The fraction of %s must be a constant from 0 to 1", c.Name)
	}
	t := yqlval.Bare(c.Args[0].Type)
	if !yqlval.IsInterval(t) {
		return c.add(plan.Median, c.resultOf(yqlval.Double), c.double(0), fraction)
	}
	micros := c.add(plan.Median, c.resultOf(yqlval.Double), c.Cast(c.Args[0], yqlval.Double), fraction)
	return c.Cast(c.Cast(micros, yqlval.Int64), t).As(c.resultOf(t))
}

// commonest needs no buffer, whose size is its third argument.
func commonest(c *Call) value {
	x, count := yqlval.Inside(c.Args[0]), unsigned(1)
	if len(c.Args) > 1 {
		count = c.Cast(c.offset(1), yqlval.Uint64)
	}
	item := schema.Struct{Members: []schema.StructMember{{Name: "Frequency", Type: yqlval.Uint64}, {Name: "Value", Type: x.Type}}}
	pairs := c.gather(plan.Histogram, item, value{Expr: c.Key(c.Args[0], "The argument of "+c.Name)}, x)
	ranked := c.with(pairs).rearrange(func(items, _ []row.Value) []row.Value {
		for i, pair := range items {
			items[i], _ = yqlval.Pack([]row.Value{row.Uint64(yqlval.Part(pair, 1).Bits()), yqlval.Part(pair, 0)}) // it was packed before
		}
		slices.SortStableFunc(items, func(a, b row.Value) int { return row.Compare(yqlval.Part(b, 0), yqlval.Part(a, 0)) })
		return items
	})
	return listTake(c.with(ranked, count))
}
