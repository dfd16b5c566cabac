package typing

import (
	"cmp"
	"math"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/sql/sqlval"
)

const arithmeticRules = expr.Checked | expr.ZeroDivisorIsNull

// Unary applies "+", "-" or "~".
func (s Site) Unary(op string, operand *expr.Expr) *expr.Expr {
	operand = s.ExactNumber(operand)
	switch t := operand.Type; {
	case op == "~" && t.IsInteger():
		return expr.New(expr.OpBitNot, t, 0, operand)
	case op == "~", !t.IsNumber() && !t.IsInterval():
		s.Failf("Operator %s does not apply to %s", op, t)
	case op == "+":
		return operand
	case t == expr.MonthInterval:
		return s.Calculate(expr.OpSub, expr.Const(expr.Interval, row.Int64(0)), operand)
	case t.IsDecimal():
		return s.negateDecimal(operand)
	case IsConst(operand, expr.Uint64) && operand.Value.Uint64() == -math.MinInt64:
		return Integer(math.MinInt64)
	case t == expr.Uint64:
		operand = s.Cast(operand, expr.Int64)
	}
	return expr.New(expr.OpNeg, operand.Type, expr.Checked, operand)
}

func isOfTime(t expr.Type) bool { return t.IsTemporal() || t == expr.MonthInterval }

// Calculate applies an arithmetic or bitwise operator of two operands.
func (s Site) Calculate(op expr.Op, left, right *expr.Expr) *expr.Expr {
	number := s.ExactNumber
	if op == expr.OpMul || op == expr.OpDiv {
		number = s.Number
	}
	args := []*expr.Expr{number(left), number(right)}
	if isOfTime(left.Type) || isOfTime(right.Type) {
		switch {
		case left.Type == expr.Null:
			return Null(right.Type)
		case right.Type == expr.Null:
			return Null(left.Type)
		}
		return s.temporal(op, args[0], args[1])
	}
	for i, arg := range args {
		// Go has no decimal, so a parameter that is one arrives as text.
		if IsConst(arg, expr.String) && args[1-i].Type.IsDecimal() {
			args[i] = cmp.Or(DecimalOf(arg.Value.Bytes()), arg)
		}
	}
	bitwise := op >= expr.OpShiftLeft && op <= expr.OpBitOr
	for _, arg := range args {
		if !arg.Type.IsNumber() || bitwise && !arg.Type.IsInteger() {
			s.Failf("Operator %s does not apply to %s and %s", op, left.Type, right.Type)
		}
	}
	switch t := s.CommonType(args...); {
	case t.IsDecimal() && op == expr.OpDiv:
		return expr.New(op, expr.Double, arithmeticRules, s.Cast(args[0], expr.Double), s.Cast(args[1], expr.Double))
	case t.IsDecimal():
		return s.decimalArithmetic(op, args[0], args[1])
	}
	return expr.New(op, s.Unify(args), arithmeticRules, args...)
}

// Rounded returns the timestamp or interval that is nearest to a double count of microseconds.
func Rounded(micros *expr.Expr, t expr.Type) *expr.Expr {
	return Bounded(expr.Call(sqlval.Cast(expr.Double, expr.Int64, false), t, micros))
}

// InMicros returns the count of a timestamp, a time or an interval as a double.
func InMicros(e *expr.Expr) *expr.Expr { return expr.New(expr.OpCast, expr.Double, 0, e) }
