package sqlfn

import (
	"fmt"
	"math"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/decimal"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/fn"
	"github.com/miniyt/miniyt/internal/query/sql/typing"
)

// rounder makes a function that rounds each type of number in its own type.
func rounder(name string, exactly decimal.Rounding, round func(float64) float64) binder {
	inexact := overloads(
		fn.Of1(name, round), fn.Of1(name, identity[int64]), fn.Of1(name, identity[uint64]),
		fn.Of2(name, func(x float64, digits int64) float64 { return roundDouble(x, digits, round) }),
		fn.Try2(name, func(x, digits int64) (int64, error) { return roundInteger(x, digits, exactly) }))
	return func(c *Call) *expr.Expr {
		if !c.Args[0].Type.IsDecimal() {
			return inexact(c)
		}
		return c.roundDecimal(func(x decimal.Int, power int) decimal.Int {
			x, _ = x.Shift(power, exactly) // it only shrinks
			return x
		})
	}
}

func roundEven(c *Call) *expr.Expr {
	if c.Args[0].Type.IsDecimal() {
		return c.roundDecimal(shiftToEven)
	}
	round := fn.Of2("", func(x float64, digits int64) float64 { return roundDouble(x, digits, math.RoundToEven) })
	return c.instance(round, expr.Double, c.arg(0, expr.Double), c.arg(1, expr.Int64))
}

func shiftToEven(x decimal.Int, power int) decimal.Int {
	away, _ := x.Shift(power, decimal.Nearest) // these only shrink
	toward, _ := x.Shift(power, decimal.TowardZero)
	// It is a half if it lies midway between the two.
	if twice, fits := away.Add(toward).Shift(-power, decimal.Down); fits && twice == x.Add(x) && away.Low%2 == 1 {
		return toward
	}
	return away
}

// roundDecimal keeps as many digits after the point as the second argument says, or clears them before
// it if that is negative. shift multiplies by a negative power of ten, and rounds.
func (c *Call) roundDecimal(shift func(x decimal.Int, power int) decimal.Int) *expr.Expr {
	value, kept := c.Args[0], c.argOr(1, typing.Integer(0))
	from := value.Type
	switch {
	case kept.Op != expr.OpConst:
		c.Failf("The digits that %s keeps of a decimal must be a constant; or cast the number to DOUBLE", c.Name)
	case kept.Value.IsNull():
		return typing.Null(from)
	case kept.Value.Int64() >= int64(from.Scale()):
		return value
	}
	digits := int(max(kept.Value.Int64(), -2*decimal.MaxDigits))
	precision, scale := from.Precision(), max(digits, 0)
	if from.Scale() == 0 {
		precision = min(precision+1, decimal.MaxDigits) // 95 may become 100
	}
	name := fmt.Sprintf("%s[%d]", c.Name, digits)
	return c.MapDigits(name, value, expr.Decimal(precision, scale), func(x decimal.Int) (decimal.Int, bool) {
		return shift(x, digits-from.Scale()).Shift(scale-digits, decimal.Down)
	})
}

// roundInteger is roundDouble without the digits that a double would lose.
func roundInteger(x, digits int64, rounding decimal.Rounding) (int64, error) {
	const maxDigits = 18
	if digits >= 0 {
		return x, nil
	}
	if digits < -maxDigits {
		return 0, errs.Generic("An integer can be rounded by at most %d digits", maxDigits)
	}
	units, _ := decimal.FromInt64(x).Shift(int(digits), rounding) // both fit 128 bits
	rounded, _ := units.Shift(int(-digits), rounding)
	n, fits := rounded.Int64()
	if !fits {
		return 0, errs.Generic("Integer overflow in round(%d, %d)", x, digits)
	}
	return n, nil
}

// roundDouble rounds to so many digits after the point, or before it if they are negative.
func roundDouble(x float64, digits int64, round func(float64) float64) float64 {
	const maxExponent = 308
	digits = min(max(digits, -maxExponent), maxExponent)
	if digits < 0 {
		scale := math.Pow10(int(-digits))
		return round(x/scale) * scale
	}
	scale := math.Pow10(int(digits))
	if scaled := x * scale; math.Abs(scaled) < 1<<52 {
		return round(scaled) / scale
	}
	return x
}
