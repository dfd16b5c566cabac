package sqlval

import (
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/base/simd"
	"github.com/miniyt/miniyt/internal/data/decimal"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/fn"
)

// DecimalOperator returns +, -, * or % over decimals and integers of the given types. For all but
// *, both have the scale of the result.
func DecimalOperator(op expr.Op, left, right, result expr.Type) *expr.Function {
	compute := func(x, y decimal.Int) (z decimal.Int, ok bool) {
		switch op {
		case expr.OpAdd:
			z, ok = x.Add(y), true
		case expr.OpSub:
			z, ok = x.Sub(y), true
		case expr.OpMul:
			z, ok = x.Mul(y)
		default:
			ok = y.Sign() != 0
			if ok {
				z = x.Rem(y)
			}
		}
		return z, ok && z.Fits(result.Precision())
	}
	f := &expr.Function{Name: op.String(), Instance: true}
	f.Eval = func(args []row.Value) (row.Value, error) {
		z, ok := compute(expr.Digits(args[0]), expr.Digits(args[1]))
		switch {
		case ok:
			return expr.DecimalValue(z, result), nil
		case op == expr.OpMod:
			return row.Value{}, nil
		}
		return row.Value{}, errs.Generic("Decimal overflow in %s %s %s: the result is a %s; cast an operand to DOUBLE or a longer DECIMAL",
			Text(args[0], left), op, Text(args[1], right), result)
	}
	f.Vector = func(out *row.Vector, args []*row.Vector) error {
		if narrowKernel(op, out, args[0], args[1], result) {
			return nil
		}
		filler := expr.FillDecimals(out)
		for i := range out.Len() {
			z, ok := compute(expr.DigitsAt(args[0], i), expr.DigitsAt(args[1], i))
			if !ok {
				return fn.ErrByRows
			}
			filler.Set(i, z)
		}
		return nil
	}
	return f
}

// narrowKernel computes over operands of 64 bits, and reports false if that does not settle every row.
func narrowKernel(op expr.Op, out, left, right *row.Vector, result expr.Type) bool {
	if left.Kind != row.KindInt64 || right.Kind != row.KindInt64 {
		return false
	}
	a := row.As[int64](left.Bits)
	b := row.As[int64](right.Bits)[:len(a)]
	if out.Kind != row.KindInt64 {
		if op != expr.OpMul {
			return false
		}
		// The type has room for the digits of both operands.
		filler := expr.FillDecimals(out)
		for i, x := range a {
			filler.Set(i, decimal.Product(x, b[i]))
		}
		return true
	}
	if op == expr.OpMod || !expr.ExactKernel(op, out.Bits, left.Bits, right.Bits) {
		return false
	}
	least, greatest := simd.Bounds(row.As[int64](out.Bits))
	limit := int64(decimal.Pow10(result.Precision()).Low)
	return least > -limit && greatest < limit
}

// DigitsFunc computes the digits of one decimal from those of another, and reports whether they fit.
type DigitsFunc func(decimal.Int) (decimal.Int, bool)

// DecimalFunction returns a function of one decimal, whose digits f turns into those of the result.
func DecimalFunction(name string, from, result expr.Type, f DigitsFunc) *expr.Function {
	eval := func(args []row.Value) (row.Value, error) {
		digits, ok := f(expr.Digits(args[0]))
		if v, ok := ExactValue(digits, ok, result); ok {
			return v, nil
		}
		return row.Value{}, errs.Generic("Decimal overflow in %s of %s: the result is a %s", name, Text(args[0], from), result)
	}
	function := &expr.Function{Name: name, Instance: true, Eval: eval}
	if result.IsDecimal() {
		function.Vector = decimalKernel(result, f)
	}
	return function
}

func decimalKernel(result expr.Type, f DigitsFunc) func(*row.Vector, []*row.Vector) error {
	return func(out *row.Vector, args []*row.Vector) error {
		filler := expr.FillDecimals(out)
		for i := range out.Len() {
			digits, ok := f(expr.DigitsAt(args[0], i))
			if !ok || !digits.Fits(result.Precision()) {
				return fn.ErrByRows
			}
			filler.Set(i, digits)
		}
		return nil
	}
}
