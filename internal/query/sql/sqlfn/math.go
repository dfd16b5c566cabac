package sqlfn

import (
	"cmp"
	"math"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/fn"
)

func mathFunctions() []*expr.Function {
	functions := []*expr.Function{
		fn.Of1("abs", math.Abs), fn.Try1("abs", absolute), fn.Of1("abs", func(x uint64) uint64 { return x }),
		fn.Lookup("sign"), fn.Of1("sign", func(x int64) int64 { return int64(cmp.Compare(x, 0)) }),
		fn.Of2("round", roundTo), fn.Try2("round", roundInteger),
		fn.Lookup("log"), fn.Of2("log", func(base, x float64) float64 { return math.Log2(x) / math.Log2(base) }),
		fn.Of1("atan", math.Atan), fn.Lookup("pow"),
		fn.New("pi", expr.Double, nil, func([]row.Value) (row.Value, error) { return row.Double(math.Pi), nil }),
	}
	for name, f := range map[string]func(float64) float64{
		"ceil": math.Ceil, "floor": math.Floor, "round": math.Round, "trunc": math.Trunc,
	} {
		functions = append(functions, fn.Of1(name, f), fn.Of1(name, func(x int64) int64 { return x }), fn.Of1(name, func(x uint64) uint64 { return x }))
	}
	return functions
}

func absolute(x int64) (int64, error) {
	if x == math.MinInt64 {
		return 0, errs.Generic("Integer overflow in abs(%d)", x)
	}
	return max(x, -x), nil
}

// roundInteger is roundTo without the digits that a double would lose.
func roundInteger(x, digits int64) (int64, error) {
	const maxDigits = 18
	if digits >= 0 {
		return x, nil
	}
	if digits < -maxDigits {
		return 0, errs.Generic("An integer can be rounded by at most %d digits", maxDigits)
	}
	scale := int64(math.Pow10(int(-digits)))
	units := x/scale + 2*(x%scale)/scale
	if units*scale/scale != units {
		return 0, errs.Generic("Integer overflow in round(%d, %d)", x, digits)
	}
	return units * scale, nil
}

// roundTo rounds to so many digits after the point, or before it if they are negative.
func roundTo(x float64, digits int64) float64 {
	const maxExponent = 308
	digits = min(max(digits, -maxExponent), maxExponent)
	if digits < 0 {
		scale := math.Pow10(int(-digits))
		return math.Round(x/scale) * scale
	}
	scale := math.Pow10(int(digits))
	if scaled := x * scale; math.Abs(scaled) < 1<<52 {
		return math.Round(scaled) / scale
	}
	return x
}
