package sqlfn

import (
	"math"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/aggregate"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/query/sql/typing"
)

func statisticsSection() section {
	type pairs = aggregate.Comoments
	return section{
		title: "Statistics", kind: Aggregate,
		intro: "These are aggregates too. A fraction is a constant from 0 to 1, and a list of fractions gives a list. Those of\n" +
			"`y` and `x` skip a row if either is null.",
		entries: []Entry{
			define("median", "x", "the middle value, or the mean of the two; of texts, the first of the two", median),
			define("quantile_cont", "x, fraction", "the value at a fraction of the way, interpolated; also written "+
				"`percentile_cont(fraction) WITHIN GROUP (ORDER BY x)`", quantiles((*Call).interpolated)),
			define("quantile_disc quantile approx_quantile reservoir_quantile", "x, fraction",
				"the first value with that fraction of the rows at or before it, which is exact; also `percentile_disc`",
				quantiles((*Call).discrete)),
			define("mad", "x", "the median distance from the median", func(c *Call) *expr.Expr {
				return c.add(plan.Deviation, expr.Double, c.double(0), c.double(0))
			}),
			define("var_samp variance", "x", "the variance of a sample", ofDoubles(plan.VarSamp)),
			define("var_pop", "x", "the variance of a population", ofDoubles(plan.VarPop)),
			define("stddev_samp stddev", "x", "the standard deviation of a sample", ofDoubles(plan.StddevSamp)),
			define("stddev_pop", "x", "the standard deviation of a population", ofDoubles(plan.StddevPop)),
			define("sem", "x", "the standard error of the mean", ofMoments(func(m aggregate.Moments) (float64, bool) {
				return math.Sqrt(m.M2) / m.N, true
			})),
			define("skewness", "x", "the skewness of a sample", ofMoments(skewness)),
			define("kurtosis", "x", "the excess kurtosis of a sample", ofMoments(kurtosis)),
			define("kurtosis_pop", "x", "the excess kurtosis of a population", ofMoments(func(m aggregate.Moments) (float64, bool) {
				return m.N*m.M4/(m.M2*m.M2) - 3, m.M2 > 0
			})),
			define("entropy", "x", "the entropy of the values, in bits", func(c *Call) *expr.Expr {
				bits := c.add(plan.Entropy, expr.Double, typing.Ordered(c.Args[0]), typing.Integer(0))
				return c.call("coalesce", bits, typing.Integer(0))
			}),
			define("geomean geometric_mean", "x", "the geometric mean", func(c *Call) *expr.Expr {
				return c.call("exp", c.call("avg", c.call("ln", c.double(0))))
			}),
			define("weighted_avg wavg", "x, weight", "the weighted mean", weightedAverage),
			define("corr", "y, x", "the correlation", ofPairs(func(p pairs) (float64, bool) {
				return p.XY / (math.Sqrt(p.XX) * math.Sqrt(p.YY)), true
			})),
			define("covar_samp", "y, x", "the covariance of a sample", ofPairs(func(p pairs) (float64, bool) { return p.XY / (p.N - 1), p.N > 1 })),
			define("covar_pop", "y, x", "the covariance of a population", ofPairs(func(p pairs) (float64, bool) { return p.XY / p.N, true })),
			define("regr_slope", "y, x", "the slope of the line of least squares", ofPairs(func(p pairs) (float64, bool) { return p.XY / p.XX, true })),
			define("regr_intercept", "y, x", "its `y` where `x` is 0", ofPairs(func(p pairs) (float64, bool) {
				return p.MeanY - p.XY/p.XX*p.MeanX, p.XX != 0
			})),
			define("regr_r2", "y, x", "the share of the variance of `y` that it explains", ofPairs(determination)),
			define("regr_count", "y, x", "the rows", func(c *Call) *expr.Expr {
				return c.addIf(isSet(c.double(1)), plan.Count, expr.Int64, c.double(0), c.double(1))
			}),
			define("regr_avgx", "y, x", "the mean of `x`", ofPairs(func(p pairs) (float64, bool) { return p.MeanX, true })),
			define("regr_avgy", "y, x", "the mean of `y`", ofPairs(func(p pairs) (float64, bool) { return p.MeanY, true })),
			define("regr_sxx", "y, x", "the sum of the squared distances of `x` from its mean", ofPairs(func(p pairs) (float64, bool) { return p.XX, true })),
			define("regr_syy", "y, x", "the same for `y`", ofPairs(func(p pairs) (float64, bool) { return p.YY, true })),
			define("regr_sxy", "y, x", "the sum of the products of those distances", ofPairs(func(p pairs) (float64, bool) { return p.XY, true })),
		},
	}
}

// statistic computes a double from the result of an aggregate, or null where it is not defined.
func statistic[S any](c *Call, summary *expr.Expr, read func(row.Value) S, compute func(S) (float64, bool)) *expr.Expr {
	return c.apply(expr.Double, func(args []row.Value) (row.Value, error) {
		if x, defined := compute(read(args[0])); defined {
			return row.Double(x), nil
		}
		return row.Value{}, nil
	}, summary)
}

func ofMoments(compute func(aggregate.Moments) (float64, bool)) binder {
	return func(c *Call) *expr.Expr {
		return statistic(c, c.add(plan.Moments, expr.String, c.double(0)), aggregate.MomentsOf, compute)
	}
}

func ofPairs(compute func(aggregate.Comoments) (float64, bool)) binder {
	return func(c *Call) *expr.Expr {
		y, x := c.double(0), c.double(1)
		return statistic(c, c.addIf(isSet(x), plan.Comoments, expr.String, y, x), aggregate.ComomentsOf, compute)
	}
}

func skewness(m aggregate.Moments) (float64, bool) {
	return math.Sqrt(m.N*(m.N-1)) / (m.N - 2) * (m.M3 / m.N) / math.Pow(m.M2/m.N, 1.5), m.N > 2 && m.M2 > 0
}

func kurtosis(m aggregate.Moments) (float64, bool) {
	return (m.N - 1) * ((m.N+1)*m.N*m.M4/(m.M2*m.M2) - 3*(m.N-1)) / ((m.N - 2) * (m.N - 3)), m.N > 3 && m.M2 > 0
}

func determination(p aggregate.Comoments) (float64, bool) {
	if p.YY == 0 {
		return 1, p.XX != 0
	}
	return p.XY / p.XX * p.XY / p.YY, p.XX != 0
}

func weightedAverage(c *Call) *expr.Expr {
	x, weight := c.double(0), c.double(1)
	weights := c.addIf(isSet(x), plan.Sum, expr.Double, weight)
	return c.Calculate(expr.OpDiv, c.call("sum", c.Calculate(expr.OpMul, x, weight)), weights)
}

func median(c *Call) *expr.Expr {
	if t := c.Args[0].Type; t.IsNumber() || t.IsTemporal() || t == expr.Any {
		return c.interpolated(0.5)
	}
	return c.discrete(0.5)
}

// quantiles binds a quantile for a fraction or for each of a list. A negative one counts from the top.
func quantiles(one func(c *Call, fraction float64) *expr.Expr) binder {
	return func(c *Call) *expr.Expr {
		at := func(v row.Value) *expr.Expr {
			if v.IsNull() || !(math.Abs(v.Double()) <= 1) {
				c.Failf("The fraction of a quantile must be a constant from 0 to 1")
			}
			if c.Descending {
				return one(c, -v.Double())
			}
			return one(c, v.Double())
		}
		if !c.Args[1].Type.IsComposite() {
			return at(c.constant(1, expr.Double, "fraction"))
		}
		list := listShape(expr.Double)
		fractions, err := list.Items(c.constant(1, list.Type, "fractions"))
		c.Check(err)
		results := make([]*expr.Expr, len(fractions))
		for i, fraction := range fractions {
			results[i] = at(fraction)
		}
		return c.unlessNull(c.call("first", c.Args[0]), c.call("list_value", results...))
	}
}

func (c *Call) interpolated(fraction float64) *expr.Expr {
	if math.Signbit(fraction) {
		fraction++
	}
	at := expr.Const(expr.Double, row.Double(fraction))
	if x := c.Args[0]; x.Type.IsTemporal() {
		return c.inMicros(x, plan.Median, at)
	}
	x := c.number(0)
	if !x.Type.IsDecimal() {
		x = c.Cast(x, expr.Double)
	}
	return c.add(plan.Median, x.Type, x, at)
}

func (c *Call) discrete(fraction float64) *expr.Expr {
	x := c.Args[0]
	return c.add(plan.QuantileDisc, x.Type, typing.Ordered(x), x, expr.Const(expr.Double, row.Double(fraction)))
}
