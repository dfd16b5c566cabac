package yqlval

import (
	"math"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/fn"
	"github.com/miniyt/miniyt/internal/query/sql/typing"
)

func (s Site) refuseOperands(op string, left, right Value) {
	s.Failf("Operator %s does not apply to %.200s and %.200s", op, NameOf(left.Type), NameOf(right.Type))
}

// Calculate applies an arithmetic or bitwise operator. Integers wrap in the width of their type.
func (s Site) Calculate(op expr.Op, left, right Value) Value {
	a, b := Bare(left.Type), Bare(right.Type)
	switch {
	case a == Null || b == Null:
		return Const(Null, row.Value{})
	case IsDecimal(a) || IsDecimal(b):
		return s.decimalArithmetic(op, left, right)
	case timeResult(op, a, b) != nil:
		return timeArithmetic(op, timeResult(op, a, b), left, right)
	case !IsNumber(a) || !IsNumber(b), op > expr.OpMod && (IsFloating(a) || IsFloating(b)):
		s.refuseOperands(op.String(), left, right)
	case op == expr.OpShiftLeft || op == expr.OpShiftRight:
		return shift(op, left, right)
	}
	t := common(a, b)
	result := OrNullIf(t, left, right)
	left, right = BitCast(left, t), BitCast(right, t)
	if IsInteger(t) && (op == expr.OpDiv || op == expr.OpMod) {
		return divide(op, t, left, right)
	}
	return Narrowed(Operate(op, result, left, right))
}

// Narrowed returns a number that was computed in 64 bits as its own type holds it.
func Narrowed(v Value) Value {
	narrow := narrowers[rank(Bare(v.Type))]
	if narrow == nil {
		return v
	}
	return Value{Expr: typing.Fold(expr.Call(narrow, v.Expr.Type, v.Expr)), Type: v.Type}
}

// narrowers has a function for each of ranked that has under 64 bits.
var narrowers = [10]*expr.Function{
	0: fn.Of1("Uint8", func(n uint64) uint64 { return uint64(uint8(n)) }),
	1: fn.Of1("Int8", func(n int64) int64 { return int64(int8(n)) }),
	2: fn.Of1("Uint16", func(n uint64) uint64 { return uint64(uint16(n)) }),
	3: fn.Of1("Int16", func(n int64) int64 { return int64(int16(n)) }),
	4: fn.Of1("Uint32", func(n uint64) uint64 { return uint64(uint32(n)) }),
	5: fn.Of1("Int32", func(n int64) int64 { return int64(int32(n)) }),
	8: fn.Of1("Float", func(d float64) float64 { return float64(float32(d)) }),
}

// BitCast converts a number as C does.
func BitCast(v Value, to Type) Value {
	result := OrNullIf(to, v)
	switch {
	case castOf(v.Type, to).same:
		return v.As(result)
	case Carrier(v.Type) == Carrier(to):
		return Narrowed(v.As(result))
	}
	return Narrowed(Operate(expr.OpCast, result, v))
}

// divide gives null for a divisor of zero, and for the one quotient that overflows.
func divide(op expr.Op, t Type, left, right Value) Value {
	result := Value{Type: OrNull(t)}
	result.Expr = typing.Fold(expr.New(op, Carrier(t), expr.ZeroDivisorIsNull, left.Expr, right.Expr))
	minusOne := Const(t, row.Int64(-1))
	if Widest(t) == Uint64 || right.IsConst() && right.Expr.Value != minusOne.Expr.Value {
		return result
	}
	least := Const(t, row.Int64(math.MinInt64>>(64-bitsOf(t))))
	return NullIf(Operate(expr.OpAnd, Bool, Operate(expr.OpEq, Bool, left, least), Operate(expr.OpEq, Bool, right, minusOne)), result)
}

// shift keeps the type of its left operand, and gives 0 for a count past its width.
func shift(op expr.Op, left, right Value) Value {
	t := Bare(left.Type)
	return Apply(op.String(), OrNullIf(t, left, right), func(args []row.Value) (row.Value, error) {
		bits, count := args[0].Bits(), args[1].Bits()
		switch {
		case count >= uint64(bitsOf(t)):
			return wrapped(0, t), nil
		case op == expr.OpShiftLeft:
			return wrapped(bits<<count, t), nil
		case isNegative(args[0]):
			return row.Int64(int64(bits) >> count), nil
		}
		return wrapped(bits>>count, t), nil
	}, left, right)
}

// Unary applies "+", "-" or "~".
func (s Site) Unary(op string, v Value) Value {
	t := Bare(v.Type)
	signed := IsNumber(t) || IsInterval(t) || IsDecimal(t)
	switch {
	case t == Null, op == "+" && signed:
		return v
	case op == "~" && IsInteger(t):
		return Narrowed(Operate(expr.OpBitNot, v.Type, v))
	case op == "~" || !signed:
		s.Failf("Operator %s does not apply to %.200s", op, NameOf(v.Type))
	case !IsNumber(t):
		return s.Calculate(expr.OpMul, v, Const(Int32, row.Int64(-1))).As(v.Type)
	}
	return Narrowed(Operate(expr.OpNeg, v.Type, v))
}

// Concat applies "||".
func (s Site) Concat(left, right Value) Value {
	t := Bare(common(left.Type, right.Type))
	if t == Null {
		return left
	}
	if !IsText(t) {
		s.refuseOperands("||", left, right)
	}
	return Apply("||", OrNullIf(t, left, right), func(args []row.Value) (row.Value, error) {
		if err := fn.CheckLength(int64(len(args[0].Bytes()) + len(args[1].Bytes()))); err != nil {
			return row.Value{}, err
		}
		return row.String(args[0].Bytes() + args[1].Bytes()), nil
	}, left, right)
}
