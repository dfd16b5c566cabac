package sql

import (
	"fmt"
	"math"
	"strings"

	"github.com/miniyt/miniyt/internal/data/decimal"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
	"github.com/miniyt/miniyt/internal/query/sql/sqlfn"
	"github.com/miniyt/miniyt/yt/schema"
)

// This file gives the types of results over decimals. They are DuckDB's.

// decimalOf returns the constant that a number in text spells, or nil if no decimal holds it.
func decimalOf(text string) *expr.Expr {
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

// decimalType returns the type that a CAST writes as DECIMAL with these sizes.
func (b *binder) decimalType(pos ast.Pos, sizes []int64) expr.Type {
	const defaultPrecision, defaultScale = 18, 3
	if len(sizes) == 0 {
		return expr.Decimal(defaultPrecision, defaultScale)
	}
	precision, scale := sizes[0], append(sizes, 0)[1]
	if len(sizes) > 2 || precision < 1 || precision > decimal.MaxDigits || scale < 0 || scale > precision {
		b.failf(pos, "DECIMAL takes a precision from 1 to %d, and a scale that is no greater", decimal.MaxDigits)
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
	if isConst(e, expr.Int64) && e.Value.Int64() >= math.MinInt32 && e.Value.Int64() <= math.MaxInt32 {
		return shortInteger
	}
	return asDecimal(e.Type)
}

// operandType is [valueAsDecimal], but for a column of 32 bits.
func (b *binder) operandType(e *expr.Expr) expr.Type {
	switch typecheck.ValueType(b.logical[e]) {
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
	if sqlfn.IsOversized(a) || sqlfn.IsOversized(b) {
		limit = typecheck.MaxPrecision
	}
	scale := max(a.Scale(), b.Scale())
	return expr.Decimal(min(max(wholeDigits(a), wholeDigits(b))+scale, limit), scale)
}

// widenToDecimal is [widen] where t or e is a decimal, and the other is no double.
func widenToDecimal(t expr.Type, e *expr.Expr) (_ expr.Type, ok bool) {
	if isConst(e, expr.String) {
		e = decimalOf(strings.TrimSpace(e.Value.Bytes()))
		if e == nil {
			return t, true // the cast will say what is wrong with it
		}
	}
	return commonDecimal(asDecimal(t), valueAsDecimal(e)), isExact(t) && isExact(e.Type)
}

// sameDigits reports whether a number is the same value in two decimal types.
func sameDigits(a, b expr.Type) bool {
	return a.IsDecimal() && b.IsDecimal() && a.Scale() == b.Scale() && a.Kind() == b.Kind() && sqlfn.IsOversized(a) == sqlfn.IsOversized(b)
}

// comparableExactly is [binder.comparable] for numbers whose common type is the decimal t. It leaves
// a column as it is where it can, so that key ranges and block statistics apply.
func (b *binder) comparableExactly(pos ast.Pos, left, right *expr.Expr, t expr.Type) [][2]*expr.Expr {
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
			pair[i] = b.cast(pos, e, t)
		}
	}
	return [][2]*expr.Expr{pair}
}

// compareWithConstant compares e with a constant rounded down to its type, and then with what
// that left over. It gives nil if that cannot be done.
func compareWithConstant(e, constant *expr.Expr) [][2]*expr.Expr {
	if constant.Op != expr.OpConst || constant.Value.IsNull() || !isExact(e.Type) || sqlfn.IsOversized(e.Type) {
		return nil
	}
	constant = decimalOf(sqlfn.Text(constant.Value, constant.Type))
	if constant == nil {
		return nil
	}
	digits, shift := expr.Digits(constant.Value), e.Type.Scale()-constant.Type.Scale()
	floor, valid := digits.Shift(shift, decimal.Down)
	v, fits := sqlfn.ExactValue(floor, valid, e.Type)
	if !fits {
		return nil
	}
	pairs := [][2]*expr.Expr{{e, expr.Const(e.Type, v)}}
	if ceiling, _ := digits.Shift(shift, decimal.Up); ceiling != floor {
		pairs = append(pairs, [2]*expr.Expr{integer(0), integer(1)})
	}
	return pairs
}

// computable refuses the decimals that only tables have.
func (b *binder) computable(pos ast.Pos, t expr.Type) {
	if sqlfn.IsOversized(t) {
		b.failf(pos, "Arithmetic takes at most %d digits: cast the %s to a shorter DECIMAL, or to DOUBLE", decimal.MaxDigits, t)
	}
}

// decimalArithmetic applies +, -, * or % to exact numbers, of which one at least is a decimal.
func (b *binder) decimalArithmetic(pos ast.Pos, op expr.Op, left, right *expr.Expr) *expr.Expr {
	x, y := b.operandType(left), b.operandType(right)
	b.computable(pos, x)
	b.computable(pos, y)
	scale := max(x.Scale(), y.Scale())
	precision := max(wholeDigits(x), wholeDigits(y)) + scale
	switch op {
	case expr.OpMul:
		precision, scale = x.Precision()+y.Precision(), x.Scale()+y.Scale()
	case expr.OpAdd, expr.OpSub:
		precision++
	}
	if scale > decimal.MaxDigits {
		b.failf(pos, "The product would have %d digits after the point: cast an operand to DOUBLE, or round it", scale)
	}
	// Short operands keep a short result, which is far faster, though it may overflow.
	if op != expr.OpMod && max(x.Precision(), y.Precision()) <= decimal.NarrowDigits && scale < decimal.NarrowDigits {
		precision = min(precision, decimal.NarrowDigits)
	}
	result := expr.Decimal(min(precision, decimal.MaxDigits), scale)
	args := []*expr.Expr{left, right}
	for i, arg := range args {
		if op != expr.OpMul && arg.Type.Scale() != scale {
			args[i] = b.cast(pos, arg, result)
		}
	}
	return expr.Call(sqlfn.DecimalOperator(op, args[0].Type, args[1].Type, result), result, args...)
}

func (b *binder) mapDigits(pos ast.Pos, name string, e *expr.Expr, result expr.Type, f func(decimal.Int) (decimal.Int, bool)) *expr.Expr {
	b.computable(pos, e.Type)
	return expr.Call(sqlfn.DecimalFunction(name, e.Type, result, f), result, e)
}

func (b *binder) negateDecimal(pos ast.Pos, e *expr.Expr) *expr.Expr {
	return b.mapDigits(pos, "-", e, e.Type, func(x decimal.Int) (decimal.Int, bool) { return x.Neg(), true })
}

var roundings = map[string]decimal.Rounding{
	"round": decimal.Nearest, "trunc": decimal.TowardZero, "floor": decimal.Down, "ceil": decimal.Up, "ceiling": decimal.Up,
}

// decimalCall binds the functions that keep a decimal exact, and gives nil for other calls.
func (k *block) decimalCall(e *ast.Call, args []*expr.Expr) *expr.Expr {
	if len(args) == 0 || !args[0].Type.IsDecimal() {
		return nil
	}
	value := args[0]
	switch rounding, rounds := roundings[e.Name]; {
	case e.Name == "abs" && len(args) == 1:
		return k.mapDigits(e.Pos, e.Name, value, value.Type, func(x decimal.Int) (decimal.Int, bool) { return x.Abs(), true })
	case e.Name == "sign" && len(args) == 1:
		return k.mapDigits(e.Pos, e.Name, value, expr.Int64, func(x decimal.Int) (decimal.Int, bool) {
			return decimal.FromInt64(int64(x.Sign())), true
		})
	case rounds && len(args) == 1:
		return k.roundDecimal(e, value, 0, rounding)
	case rounds && len(args) == 2 && (rounding == decimal.Nearest || rounding == decimal.TowardZero):
		if args[1].Op != expr.OpConst {
			k.failf(e.Args[1].Start(), "The digits that %s keeps of a decimal must be a constant; or cast the number to DOUBLE", e.Name)
		}
		digits := k.coerce(e.Args[1].Start(), args[1], expr.Int64, "The number of digits")
		if digits.Value.IsNull() {
			return null(value.Type)
		}
		const beyondAny = 2 * decimal.MaxDigits
		return k.roundDecimal(e, value, int(min(max(digits.Value.Int64(), -beyondAny), beyondAny)), rounding)
	}
	return nil
}

// roundDecimal keeps so many digits after the point, or clears them before it if they are negative.
func (b *binder) roundDecimal(e *ast.Call, value *expr.Expr, digits int, rounding decimal.Rounding) *expr.Expr {
	from := value.Type
	if digits >= from.Scale() {
		return value
	}
	precision, scale := from.Precision(), max(digits, 0)
	if from.Scale() == 0 {
		precision = min(precision+1, decimal.MaxDigits) // 95 may become 100
	}
	name := fmt.Sprintf("%s[%d]", e.Name, digits)
	return b.mapDigits(e.Pos, name, value, expr.Decimal(precision, scale), func(x decimal.Int) (decimal.Int, bool) {
		x, _ = x.Shift(digits-from.Scale(), rounding) // it only shrinks
		return x.Shift(scale-digits, rounding)
	})
}
