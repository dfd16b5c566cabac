package typing

import (
	"math"
	"strings"

	"github.com/miniyt/miniyt/internal/data/decimal"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/sql/sqlval"
	"github.com/miniyt/miniyt/yt/schema"
)

// This file gives the types of results over decimals. They are DuckDB's.

// DecimalOf returns the constant that a number in text spells, or nil if no decimal holds it.
func DecimalOf(text string) *expr.Expr {
	n, ok := decimal.ParseNotation(text)
	precision, scale := n.Size()
	if !ok || precision > decimal.MaxDigits {
		return nil
	}
	digits, _ := n.Int(scale) // it has that size
	if n.Whole == "0" && precision < decimal.MaxDigits {
		precision = max(precision, scale+1)
	}
	t := expr.Decimal(precision, scale)
	return expr.Const(t, expr.DecimalValue(digits, t))
}

// DecimalType returns the type that a CAST writes as DECIMAL with these sizes.
func (s Site) DecimalType(sizes []int64) expr.Type {
	const defaultPrecision, defaultScale = 18, 3
	if len(sizes) == 0 {
		return expr.Decimal(defaultPrecision, defaultScale)
	}
	precision, scale := sizes[0], append(sizes, 0)[1]
	if len(sizes) > 2 || precision < 1 || precision > decimal.MaxDigits || scale < 0 || scale > precision {
		s.Failf("DECIMAL takes a precision from 1 to %d, and a scale that is no greater", decimal.MaxDigits)
	}
	return expr.Decimal(int(precision), int(scale))
}

func isExact(t expr.Type) bool { return t.IsDecimal() || t.IsInteger() }

// asDecimal returns the decimal type that holds every value of an exact type.
func asDecimal(t expr.Type) expr.Type {
	switch t {
	case expr.Int64:
		return expr.Decimal(19, 0)
	case expr.Uint64:
		return expr.Decimal(20, 0)
	}
	return t
}

// shortInteger holds every integer of 32 bits.
var shortInteger = expr.Decimal(10, 0)

// valueAsDecimal is [asDecimal], but for a constant of 32 bits.
func valueAsDecimal(e *expr.Expr) expr.Type {
	if IsConst(e, expr.Int64) && e.Value.Int64() >= math.MinInt32 && e.Value.Int64() <= math.MaxInt32 {
		return shortInteger
	}
	return asDecimal(e.Type)
}

// operandType is [valueAsDecimal], but for a column of 32 bits.
func (s Site) operandType(e *expr.Expr) expr.Type {
	switch typecheck.ValueType(s.Logical[e]) {
	case schema.TypeInt8, schema.TypeInt16, schema.TypeInt32, schema.TypeUint8, schema.TypeUint16, schema.TypeUint32:
		return shortInteger
	}
	return valueAsDecimal(e)
}

func wholeDigits(t expr.Type) int { return t.Precision() - t.Scale() }

// commonDecimal returns the type that has every digit of two decimal types. Where that would be too
// many it has fewer before the point, so that a value fails to convert sooner than it is rounded.
func commonDecimal(a, b expr.Type) expr.Type {
	limit := decimal.MaxDigits
	if sqlval.IsOversized(a) || sqlval.IsOversized(b) {
		limit = typecheck.MaxPrecision
	}
	scale := max(a.Scale(), b.Scale())
	return expr.Decimal(min(max(wholeDigits(a), wholeDigits(b))+scale, limit), scale)
}

// widenToDecimal is [widen] where t or e is a decimal, and the other is no double.
func widenToDecimal(t expr.Type, e *expr.Expr) (_ expr.Type, ok bool) {
	if IsConst(e, expr.String) {
		e = DecimalOf(strings.TrimSpace(e.Value.Bytes()))
		if e == nil {
			return t, true // the cast will say what is wrong with it
		}
	}
	return commonDecimal(asDecimal(t), valueAsDecimal(e)), isExact(t) && isExact(e.Type)
}

// sameDigits reports whether a number is the same value in two decimal types.
func sameDigits(a, b expr.Type) bool {
	return a.IsDecimal() && b.IsDecimal() && a.Scale() == b.Scale() && a.Kind() == b.Kind() &&
		sqlval.IsOversized(a) == sqlval.IsOversized(b)
}

// comparableExactly is [Site.comparable] for numbers whose common type is the decimal t. It leaves
// a column as it is where it can, so that key ranges and block statistics apply.
func (s Site) comparableExactly(left, right *expr.Expr, t expr.Type) [][2]*expr.Expr {
	if pairs := compareWithConstant(left, right); pairs != nil {
		return pairs
	}
	if pairs := compareWithConstant(right, left); pairs != nil {
		for i, pair := range pairs {
			pairs[i] = [2]*expr.Expr{pair[1], pair[0]}
		}
		return pairs
	}
	pair := [2]*expr.Expr{left, right}
	for i, e := range pair {
		if !sameDigits(e.Type, t) {
			pair[i] = s.Cast(e, t)
		}
	}
	return [][2]*expr.Expr{pair}
}

// compareWithConstant compares e with a constant rounded down to its type, and then with what
// that left over. It gives nil if that cannot be done.
func compareWithConstant(e, constant *expr.Expr) [][2]*expr.Expr {
	if constant.Op != expr.OpConst || constant.Value.IsNull() || !isExact(e.Type) || sqlval.IsOversized(e.Type) {
		return nil
	}
	constant = DecimalOf(strings.TrimSpace(sqlval.Text(constant.Value, constant.Type)))
	if constant == nil {
		return nil
	}
	digits, shift := expr.Digits(constant.Value), e.Type.Scale()-constant.Type.Scale()
	floor, valid := digits.Shift(shift, decimal.Down)
	v, fits := sqlval.ExactValue(floor, valid, e.Type)
	if !fits {
		return nil
	}
	pairs := [][2]*expr.Expr{{e, expr.Const(e.Type, v)}}
	if ceiling, _ := digits.Shift(shift, decimal.Up); ceiling != floor {
		pairs = append(pairs, [2]*expr.Expr{Integer(0), Integer(1)})
	}
	return pairs
}

// AsTypeOf returns a constant as a value of the exact type of e, or nil if that cannot hold it.
func AsTypeOf(e, constant *expr.Expr) *expr.Expr {
	if pairs := compareWithConstant(e, constant); len(pairs) == 1 {
		return pairs[0][1]
	}
	return nil
}

// Computable refuses the decimals that only tables have.
func (s Site) Computable(t expr.Type) {
	if sqlval.IsOversized(t) {
		s.Failf("Arithmetic takes at most %d digits: cast the %s to a shorter DECIMAL, or to DOUBLE", decimal.MaxDigits, t)
	}
}

// decimalArithmetic applies +, -, * or % to exact numbers, of which one at least is a decimal.
func (s Site) decimalArithmetic(op expr.Op, left, right *expr.Expr) *expr.Expr {
	x, y := s.operandType(left), s.operandType(right)
	s.Computable(x)
	s.Computable(y)
	scale := max(x.Scale(), y.Scale())
	precision := max(wholeDigits(x), wholeDigits(y)) + scale
	switch op {
	case expr.OpMul:
		precision, scale = x.Precision()+y.Precision(), x.Scale()+y.Scale()
	case expr.OpAdd, expr.OpSub:
		precision++
	}
	if scale > decimal.MaxDigits {
		s.Failf("The product would have %d digits after the point: cast an operand to DOUBLE, or round it", scale)
	}
	// Short operands keep a short result, which is far faster, though it may overflow.
	if op != expr.OpMod && max(x.Precision(), y.Precision()) <= decimal.NarrowDigits && scale < decimal.NarrowDigits {
		precision = min(precision, decimal.NarrowDigits)
	}
	result := expr.Decimal(min(precision, decimal.MaxDigits), scale)
	args := []*expr.Expr{left, right}
	for i, arg := range args {
		if op != expr.OpMul && arg.Type.Scale() != scale {
			args[i] = s.Cast(arg, result)
		}
	}
	return expr.Call(sqlval.DecimalOperator(op, args[0].Type, args[1].Type, result), result, args...)
}

// MapDigits applies to a decimal a function of its digits.
func (s Site) MapDigits(name string, e *expr.Expr, result expr.Type, f sqlval.DigitsFunc) *expr.Expr {
	s.Computable(e.Type)
	return expr.Call(sqlval.DecimalFunction(name, e.Type, result, f), result, e)
}

func (s Site) negateDecimal(e *expr.Expr) *expr.Expr {
	return s.MapDigits("-", e, e.Type, func(x decimal.Int) (decimal.Int, bool) { return x.Neg(), true })
}
