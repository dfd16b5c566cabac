package typing

import (
	"github.com/miniyt/miniyt/internal/data/epoch"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/fn"
	"github.com/miniyt/miniyt/internal/query/sql/sqltime"
)

// temporal does arithmetic on moments, times and intervals.
func (s Site) temporal(op expr.Op, left, right *expr.Expr) *expr.Expr {
	if op == expr.OpAdd && addsAs(right.Type) > addsAs(left.Type) || op == expr.OpMul && right.Type.IsInterval() {
		left, right = right, left
	}
	adds, scales := op == expr.OpAdd || op == expr.OpSub, op == expr.OpMul || op == expr.OpDiv
	if adds && IsConst(right, expr.String) && (op == expr.OpAdd || !left.Type.IsMoment()) {
		right = s.Cast(right, IntervalType(expr.Interval, right.Value.Bytes()))
	}
	switch {
	case adds && left.Type.IsInterval() && right.Type.IsInterval():
		return addIntervals(op, left, right)
	case scales && left.Type.IsInterval() && right.Type.IsNumber():
		return s.scale(op, left, right)
	case op == expr.OpDiv && left.Type.IsInterval() && right.Type.IsInterval():
		return expr.New(op, expr.Double, arithmeticRules, InMicros(Length(left)), InMicros(Length(right)))
	case adds && left.Type == expr.Date && right.Type == expr.Int64:
		return Bounded(expr.New(op, expr.Date, arithmeticRules, left, right))
	case op == expr.OpAdd && left.Type == expr.Date && right.Type == expr.Time:
		return s.move(op, left, Retag(right, expr.Interval))
	case adds && left.Type.IsMoment() && right.Type.IsInterval():
		return s.move(op, left, right)
	case adds && left.Type == expr.Time && right.Type.IsInterval():
		moved := expr.New(op, expr.Int64, arithmeticRules, left, Length(right))
		return expr.Call(clock, expr.Time, Fold(moved))
	case op == expr.OpSub && left.Type == expr.Time && right.Type == expr.Time:
		return expr.New(op, expr.Interval, arithmeticRules, left, right)
	case op == expr.OpSub && left.Type.IsMoment() && (right.Type.IsMoment() || IsConst(right, expr.String)):
		args, result := []*expr.Expr{left, right}, expr.Interval
		if s.Unify(args) == expr.Date {
			result = expr.Int64
		}
		return Bounded(expr.New(op, result, arithmeticRules, args...))
	}
	s.Failf("Operator %s does not apply to %s and %s", op, left.Type, right.Type)
	return nil
}

// addsAs ranks the operands of a sum: the lower is added to the higher.
func addsAs(t expr.Type) int {
	switch {
	case t.IsMoment():
		return 3
	case t == expr.Time:
		return 2
	case t.IsInterval():
		return 1
	}
	return 0
}

var (
	clock     = fn.Of1("clock", sqltime.Clock)
	addMonths = fn.Try2("add_months", sqltime.AddMonths)
	monthsOf  = spanPart("months", func(s sqltime.Span) int64 { return s.Months })
	microsOf  = spanPart("microseconds", func(s sqltime.Span) int64 { return s.Micros })

	makeSpan = &expr.Function{Name: "interval", Eval: func(args []row.Value) (row.Value, error) {
		return sqltime.Span{Months: args[0].Int64(), Micros: args[1].Int64()}.Value()
	}}
	scaleSpan = &expr.Function{Name: "scale", Eval: func(args []row.Value) (row.Value, error) {
		span, err := sqltime.SpanOf(args[0]).Times(args[1].Double())
		if err != nil {
			return row.Value{}, err
		}
		return span.Value()
	}}
)

func spanPart(name string, part func(sqltime.Span) int64) *expr.Function {
	return &expr.Function{Name: name, Eval: func(args []row.Value) (row.Value, error) {
		return row.Int64(part(sqltime.SpanOf(args[0]))), nil
	}}
}

// SplitInterval returns the months of an interval, and the rest.
func SplitInterval(interval *expr.Expr) (months, micros *expr.Expr) {
	if interval.Type == expr.Interval {
		return Integer(0), interval
	}
	return Fold(expr.Call(monthsOf, expr.Int64, interval)), Fold(expr.Call(microsOf, expr.Interval, interval))
}

// JoinInterval undoes [SplitInterval].
func JoinInterval(months, micros *expr.Expr) *expr.Expr {
	return Fold(expr.Call(makeSpan, expr.MonthInterval, months, micros))
}

func checked(op expr.Op, t expr.Type, left, right *expr.Expr) *expr.Expr {
	return Fold(expr.New(op, t, arithmeticRules, left, right))
}

// Times returns the interval that is an integer number of units long.
func Times(count *expr.Expr, unit sqltime.Span) *expr.Expr {
	micros := Bounded(checked(expr.OpMul, expr.Interval, count, Integer(unit.Micros)))
	if unit.Months == 0 {
		return micros
	}
	return JoinInterval(checked(expr.OpMul, expr.Int64, count, Integer(unit.Months)), micros)
}

func addIntervals(op expr.Op, left, right *expr.Expr) *expr.Expr {
	leftMonths, leftMicros := SplitInterval(left)
	rightMonths, rightMicros := SplitInterval(right)
	micros := checked(op, expr.Interval, leftMicros, rightMicros)
	if left.Type == expr.Interval && right.Type == expr.Interval {
		return Bounded(micros)
	}
	return JoinInterval(checked(op, expr.Int64, leftMonths, rightMonths), micros)
}

func (s Site) scale(op expr.Op, interval, by *expr.Expr) *expr.Expr {
	if interval.Type == expr.Interval && by.Type == expr.Int64 {
		return Bounded(expr.New(op, expr.Interval, arithmeticRules, interval, by))
	}
	by = s.Cast(by, expr.Double)
	if interval.Type == expr.Interval {
		return Rounded(expr.New(op, expr.Double, arithmeticRules, InMicros(interval), by), expr.Interval)
	}
	factor := checked(op, expr.Double, expr.Const(expr.Double, row.Double(1)), by)
	return expr.Call(scaleSpan, expr.MonthInterval, interval, factor)
}

// move adds or subtracts an interval: first its months, and then the rest.
func (s Site) move(op expr.Op, moment, interval *expr.Expr) *expr.Expr {
	if moment.Type == expr.Date {
		moment = s.Cast(moment, expr.Timestamp)
	}
	months, micros := SplitInterval(interval)
	if interval.Type == expr.MonthInterval {
		moment = Bounded(expr.Call(addMonths, moment.Type, moment, checked(op, expr.Int64, Integer(0), months)))
	}
	return Bounded(expr.New(op, moment.Type, arithmeticRules, moment, micros))
}

// Shift adds or subtracts an interval that is written out. One of whole days and months leaves a date a
// date; where the interval varies, wholeDays says whether it is such.
func (s Site) Shift(op expr.Op, operand, interval *expr.Expr, wholeDays bool) *expr.Expr {
	if !isOfTime(operand.Type) {
		operand = s.Coerce(operand, expr.Timestamp, "What an interval moves")
	}
	moved := s.temporal(op, operand, interval)
	if _, micros := SplitInterval(interval); micros.Op == expr.OpConst {
		wholeDays = micros.Value.Int64()%epoch.Day == 0
	}
	if operand.Type == expr.Date && wholeDays {
		return s.Cast(moved, expr.Date)
	}
	return moved
}
