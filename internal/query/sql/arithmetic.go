package sql

import (
	"cmp"
	"math"

	"github.com/miniyt/miniyt/internal/data/epoch"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
	"github.com/miniyt/miniyt/internal/query/sql/sqlfn"
)

const arithmeticRules = expr.Checked | expr.ZeroDivisorIsNull

func (k *block) arithmetic(e *ast.Operation, op expr.Op) *expr.Expr {
	if len(e.Args) == 1 {
		return k.unary(e)
	}
	left, right := e.Args[0], e.Args[1]
	if _, first := left.(*ast.Interval); first && op == expr.OpAdd {
		left, right = right, left
	}
	if interval, ok := right.(*ast.Interval); ok && (op == expr.OpAdd || op == expr.OpSub) {
		return k.shift(e, op, k.expr(left), interval)
	}
	return k.calculate(e, op, k.expr(left), k.expr(right))
}

// number returns e as a number, if it is of type any or null. With exact, the last digit matters, as
// in a difference, and a value that a double would round is an error.
func (b *binder) number(pos ast.Pos, e *expr.Expr, exact bool) *expr.Expr {
	switch {
	case e.Type == expr.Null:
		return null(expr.Int64)
	case e.Type == expr.Any && exact:
		return fold(expr.Call(sqlfn.ExactDouble, expr.Double, e))
	case e.Type == expr.Any:
		return b.cast(pos, e, expr.Double)
	}
	return e
}

func (k *block) unary(e *ast.Operation) *expr.Expr {
	operand := k.number(e.Pos, k.expr(e.Args[0]), true)
	switch t := operand.Type; {
	case e.Op == "~" && (t == expr.Int64 || t == expr.Uint64):
		return expr.New(expr.OpBitNot, t, 0, operand)
	case e.Op == "~", !t.IsNumber() && t != expr.Interval:
		k.failf(e.Pos, "Operator %s does not apply to %s", e.Op, t)
	case e.Op == "+":
		return operand
	case t.IsDecimal():
		return k.negateDecimal(e.Pos, operand)
	case isConst(operand, expr.Uint64) && operand.Value.Uint64() == -math.MinInt64:
		return integer(math.MinInt64)
	case t == expr.Uint64:
		operand = k.cast(e.Pos, operand, expr.Int64)
	}
	return expr.New(expr.OpNeg, operand.Type, expr.Checked, operand)
}

func (k *block) calculate(e *ast.Operation, op expr.Op, left, right *expr.Expr) *expr.Expr {
	exact := op != expr.OpMul && op != expr.OpDiv
	args := []*expr.Expr{k.number(e.Pos, left, exact), k.number(e.Pos, right, exact)}
	if left.Type.IsTemporal() || right.Type.IsTemporal() {
		switch {
		case left.Type == expr.Null:
			return null(right.Type)
		case right.Type == expr.Null:
			return null(left.Type)
		}
		return k.temporal(e, op, args[0], args[1])
	}
	for i, arg := range args {
		// Go has no decimal, so a parameter that is one arrives as text.
		if isConst(arg, expr.String) && args[1-i].Type.IsDecimal() {
			args[i] = cmp.Or(decimalOf(arg.Value.Bytes()), arg)
		}
	}
	bitwise := op >= expr.OpShiftLeft && op <= expr.OpBitOr
	for _, arg := range args {
		if !arg.Type.IsNumber() || bitwise && !arg.Type.IsInteger() {
			k.failf(e.Pos, "Operator %s does not apply to %s and %s", e.Op, left.Type, right.Type)
		}
	}
	switch t := k.commonType(e.Pos, args...); {
	case t.IsDecimal() && op == expr.OpDiv:
		return expr.New(op, expr.Double, arithmeticRules, k.cast(e.Pos, args[0], expr.Double), k.cast(e.Pos, args[1], expr.Double))
	case t.IsDecimal():
		return k.decimalArithmetic(e.Pos, op, args[0], args[1])
	}
	return expr.New(op, k.unify(e.Pos, args), arithmeticRules, args...)
}

// temporal does arithmetic on dates, timestamps and intervals, all of which are integers.
func (k *block) temporal(e *ast.Operation, op expr.Op, left, right *expr.Expr) *expr.Expr {
	if op == expr.OpAdd && right.Type.IsMoment() || op == expr.OpMul && right.Type == expr.Interval {
		left, right = right, left
	}
	adds, result := op == expr.OpAdd || op == expr.OpSub, left.Type
	switch {
	case adds && left.Type == expr.Date && right.Type == expr.Int64,
		adds && left.Type == expr.Interval && right.Type == expr.Interval,
		(op == expr.OpMul || op == expr.OpDiv) && left.Type == expr.Interval && right.Type == expr.Int64:
	case (op == expr.OpMul || op == expr.OpDiv) && left.Type == expr.Interval && right.Type.IsNumber():
		return roundedInterval(expr.New(op, expr.Double, arithmeticRules, inMicros(left), k.cast(e.Pos, right, expr.Double)))
	case op == expr.OpDiv && left.Type == expr.Interval && right.Type == expr.Interval:
		left, right, result = inMicros(left), inMicros(right), expr.Double
	case adds && left.Type.IsMoment() && right.Type == expr.Interval:
		left, result = k.cast(e.Pos, left, expr.Timestamp), expr.Timestamp
	case op == expr.OpSub && left.Type.IsMoment() && (right.Type.IsMoment() || isConst(right, expr.String)):
		args := []*expr.Expr{left, right}
		result = expr.Interval
		if k.unify(e.Pos, args) == expr.Date {
			result = expr.Int64
		}
		left, right = args[0], args[1]
	default:
		k.failf(e.Pos, "Operator %s does not apply to %s and %s", e.Op, left.Type, right.Type)
	}
	return bounded(expr.New(op, result, arithmeticRules, left, right))
}

// bounded makes a computed date, timestamp or interval fail outside the range of its stored type,
// which is narrower than that of its integer.
func bounded(e *expr.Expr) *expr.Expr {
	if !e.Type.IsTemporal() {
		return e
	}
	return fold(expr.Call(sqlfn.Bounded(e.Type), e.Type, fold(e)))
}

func inMicros(interval *expr.Expr) *expr.Expr { return expr.New(expr.OpCast, expr.Double, 0, interval) }

func roundedInterval(micros *expr.Expr) *expr.Expr {
	return bounded(expr.Call(sqlfn.Cast(expr.Double, expr.Int64, false), expr.Interval, micros))
}

// interval returns the months of an INTERVAL, or nil if it has none, and the rest.
func (k *block) interval(e *ast.Interval) (months, micros *expr.Expr) {
	amount, text := k.expr(e.Amount), "1"
	if amount.Op == expr.OpConst && !amount.Value.IsNull() {
		amount, text = integer(1), sqlfn.Text(amount.Value, amount.Type)
	}
	amount = k.coerce(e.Pos, amount, expr.Int64, "The amount of an interval")
	span, err := sqlfn.ParseSpan(text + " " + e.Unit)
	k.check(e.Pos, err)
	times := func(t expr.Type, n int64) *expr.Expr {
		return fold(expr.New(expr.OpMul, t, expr.Checked, amount, expr.Const(t, row.Int64(n))))
	}
	if span.Months != 0 {
		months = times(expr.Int64, span.Months)
	}
	return months, bounded(times(expr.Interval, span.Micros))
}

// shift adds or subtracts an INTERVAL. Whole days and months leave a date a date.
func (k *block) shift(e *ast.Operation, op expr.Op, operand *expr.Expr, by *ast.Interval) *expr.Expr {
	months, micros := k.interval(by)
	if months == nil && operand.Type == expr.Interval {
		return k.temporal(e, op, operand, micros)
	}
	moved := k.coerce(e.Pos, operand, expr.Timestamp, "What an interval moves")
	if months != nil {
		signed := fold(expr.New(op, expr.Int64, expr.Checked, integer(0), months))
		moved = bounded(expr.Call(sqlfn.Lookup("add_months")[0], expr.Timestamp, moved, signed))
	}
	moved = k.temporal(e, op, moved, micros)
	wholeDays := by.Unit == "day" || by.Unit == "week" || months != nil
	if micros.Op == expr.OpConst {
		wholeDays = micros.Value.Int64()%epoch.Day == 0
	}
	if operand.Type == expr.Date && wholeDays {
		return k.cast(e.Pos, moved, expr.Date)
	}
	return moved
}
