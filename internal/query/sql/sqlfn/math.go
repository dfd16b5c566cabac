package sqlfn

import (
	"cmp"
	"math"
	"math/rand/v2"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/decimal"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/fn"
	"github.com/miniyt/miniyt/internal/query/sql/typing"
)

func numberSection() section {
	double := func(name, doc string, f func(float64) float64) Entry {
		return define(name, "x", doc, overloads(fn.Of1(name, f)))
	}
	test := func(name, doc string, f func(float64) bool) Entry {
		return define(name, "x", doc, numberTest(fn.Of1(name, f)))
	}
	return section{title: "Numbers", entries: []Entry{
		define("abs", "x", "the absolute value", abs()),
		define("sign", "x", "-1, 0 or 1", sign()),
		define("ceil ceiling", "x", "`x` rounded up", rounder("ceil", decimal.Up, math.Ceil)),
		define("floor", "x", "`x` rounded down", rounder("floor", decimal.Down, math.Floor)),
		define("round", "x [, digits]", "`x` rounded, a half away from zero; negative digits clear those before the point",
			rounder("round", decimal.Nearest, math.Round)),
		define("trunc", "x [, digits]", "`x` rounded toward zero", rounder("trunc", decimal.TowardZero, math.Trunc)),
		define("round_even roundbankers", "x, digits", "`x` rounded, a half to the even neighbour", roundEven),
		define("even", "x", "the next even integer away from zero", shared("even")),
		define("mod", "x, y", "`x % y`", operator(expr.OpMod)),
		define("add", "x, y", "`x + y`", operator(expr.OpAdd)),
		define("subtract", "x, y", "`x - y`", operator(expr.OpSub)),
		define("multiply", "x, y", "`x * y`", operator(expr.OpMul)),
		define("divide", "x, y", "`x / y`", operator(expr.OpDiv)),
		define("fdiv", "x, y", "the quotient of two doubles, rounded down", floorQuotient),
		define("fmod", "x, y", "what `fdiv` leaves, which has the sign of `y`", func(c *Call) *expr.Expr {
			return c.Calculate(expr.OpSub, c.Args[0], c.Calculate(expr.OpMul, c.Args[1], floorQuotient(c)))
		}),
		define("pow power", "x, y", "`x` to the power `y`, also written `x ** y` and `x ^ y`", shared("pow")),
		define("sqrt", "x", "the square root", shared("sqrt")),
		define("cbrt", "x", "the cube root", shared("cbrt")),
		define("exp", "x", "e to the power `x`", shared("exp")),
		define("ln", "x", "the natural logarithm", shared("ln")),
		define("log", "[base,] x", "the logarithm, by default to base 10", overloads(fn.Lookup("log"),
			fn.Of2("log", func(base, x float64) float64 { return math.Log2(x) / math.Log2(base) }))),
		define("log10", "x", "the logarithm to base 10", shared("log10")),
		define("log2", "x", "the logarithm to base 2", shared("log2")),
		define("pi", "", "π", func(*Call) *expr.Expr { return expr.Const(expr.Double, row.Double(math.Pi)) }),
		define("degrees", "x", "radians as degrees", shared("degrees")),
		define("radians", "x", "degrees as radians", shared("radians")),
		define("sin", "x", "the sine", shared("sin")),
		define("cos", "x", "the cosine", shared("cos")),
		define("tan", "x", "the tangent", shared("tan")),
		define("cot", "x", "the cotangent", shared("cot")),
		define("asin", "x", "the arcsine", shared("asin")),
		define("acos", "x", "the arccosine", shared("acos")),
		double("atan", "the arctangent", math.Atan),
		define("atan2", "y, x", "the angle of a point", shared("atan2")),
		double("sinh", "the hyperbolic sine", math.Sinh),
		double("cosh", "the hyperbolic cosine", math.Cosh),
		double("tanh", "the hyperbolic tangent", math.Tanh),
		double("asinh", "the inverse of `sinh`", math.Asinh),
		double("acosh", "the inverse of `cosh`", math.Acosh),
		double("atanh", "the inverse of `tanh`", math.Atanh),
		define("gamma", "x", "the gamma function", shared("gamma")),
		define("lgamma", "x", "the logarithm of the gamma function", shared("lgamma")),
		define("factorial", "n", "the product of 1 to `n`, for `n` up to 20", shared("factorial")),
		define("gcd greatest_common_divisor", "m, n", "the greatest common divisor",
			overloads(fn.Try2("gcd", gcd), fn.Lookup("gcd"))),
		define("lcm least_common_multiple", "m, n", "the least common multiple",
			overloads(fn.Try2("lcm", lcm), fn.Lookup("lcm"))),
		define("xor", "m, n", "the bits that differ",
			overloads(fn.Of2("xor", func(m, n int64) int64 { return m ^ n }), fn.Lookup("xor"))),
		define("bit_count", "n", "how many of the 64 bits are set", overloads(
			retyped(fn.Lookup("bit_count"), expr.Int64, expr.Int64), fn.Lookup("bit_count"))),
		test("isnan", "whether `x` is NaN", math.IsNaN),
		test("isinf", "whether `x` is infinite", func(x float64) bool { return math.IsInf(x, 0) }),
		test("isfinite", "whether `x` is neither", func(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }),
		define("signbit", "x", "whether `x` has a minus sign, as -0 does", shared("signbit")),
		define("nextafter", "x, y", "the next double from `x` toward `y`", overloads(fn.Of2("nextafter", math.Nextafter))),
		define("random", "", "a double from 0 up to 1, drawn anew for each row",
			volatile("random", expr.Double, func() row.Value { return row.Double(rand.Float64()) })),
	}}
}

func volatile(name string, result expr.Type, draw func() row.Value) binder {
	f := fn.New(name, result, nil, func([]row.Value) (row.Value, error) { return draw(), nil })
	f.Volatile = true
	return overloads(f)
}

func operator(op expr.Op) binder {
	return func(c *Call) *expr.Expr { return c.Calculate(op, c.Args[0], c.Args[1]) }
}

// numberTest applies to a moment too, which is always finite.
func numberTest(f *expr.Function) binder {
	return func(c *Call) *expr.Expr {
		if c.Args[0].Type.IsMoment() {
			c.Args[0] = typing.InMicros(c.Args[0])
		}
		return overloads(f)(c)
	}
}

func floorQuotient(c *Call) *expr.Expr {
	return c.call("floor", c.Calculate(expr.OpDiv, c.arg(0, expr.Double), c.arg(1, expr.Double)))
}

func identity[T fn.Native](x T) T { return x }

func abs() binder {
	inexact := overloads(fn.Of1("abs", math.Abs), fn.Try1("abs", absolute), fn.Of1("abs", identity[uint64]))
	return func(c *Call) *expr.Expr {
		x := c.Args[0]
		if !x.Type.IsDecimal() {
			return inexact(c)
		}
		return c.MapDigits("abs", x, x.Type, func(x decimal.Int) (decimal.Int, bool) { return x.Abs(), true })
	}
}

func absolute(x int64) (int64, error) {
	if x == math.MinInt64 {
		return 0, errs.Generic("Integer overflow in abs(%d)", x)
	}
	return max(x, -x), nil
}

func sign() binder {
	inexact := overloads(fn.Lookup("sign"), fn.Of1("sign", func(x int64) int64 { return int64(cmp.Compare(x, 0)) }))
	return func(c *Call) *expr.Expr {
		if !c.Args[0].Type.IsDecimal() {
			return inexact(c)
		}
		return c.MapDigits("sign", c.Args[0], expr.Int64, func(x decimal.Int) (decimal.Int, bool) {
			return decimal.FromInt64(int64(x.Sign())), true
		})
	}
}

func gcd(m, n int64) (int64, error) {
	for n != 0 {
		m, n = n, m%n
	}
	return absolute(m)
}

func lcm(m, n int64) (int64, error) {
	divisor, err := gcd(m, n)
	if divisor == 0 || err != nil {
		return 0, err
	}
	multiple, fits := decimal.Product(m/divisor, n).Abs().Int64()
	if !fits {
		return 0, errs.Generic("Integer overflow in lcm(%d, %d)", m, n)
	}
	return multiple, nil
}
