package sqlval

import (
	"math"
	"strconv"
	"strings"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/epoch"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/fn"
	"github.com/miniyt/miniyt/internal/query/sql/sqltime"
)

// isOpen reports whether a type can stand for a value of any other.
func isOpen(t expr.Type) bool { return t == expr.Any || t == expr.String || t == expr.JSON }

// Castable reports whether CAST converts from one type to another.
func Castable(from, to expr.Type) bool {
	isArithmetic := func(t expr.Type) bool { return t.IsNumber() || t == expr.Boolean }
	switch {
	case from == to, from == expr.Null:
		return true
	case to.IsComposite():
		return castableParts(ShapeOf(from), ShapeOf(to))
	case to == expr.Time && from.IsMoment():
		return from != expr.Date
	}
	return isOpen(from) || isOpen(to) || isArithmetic(from) && isArithmetic(to) ||
		from.IsMoment() && to.IsMoment() || from.IsInterval() && to.IsInterval()
}

// Cast returns the function that converts between two [Castable] types. With try it gives null
// where it would fail.
func Cast(from, to expr.Type, try bool) *expr.Function {
	f := &expr.Function{Name: to.String(), Instance: true, Vector: castKernel(from, to)}
	if try {
		f.Name = "try_" + f.Name
	}
	source, target := ShapeOf(from), ShapeOf(to)
	f.Eval = func(args []row.Value) (row.Value, error) {
		v, ok := source.convert(args[0], target, try)
		switch {
		case ok:
			return v, fn.CheckLength(int64(len(v.Bytes()) - len(args[0].Bytes())))
		case try:
			return row.Value{}, nil
		}
		return row.Value{}, errs.Generic("Cannot cast %.100q to %s%s", source.Text(args[0]), to, advice(args[0], to))
	}
	return f
}

func advice(v row.Value, to expr.Type) string {
	if to != expr.Interval {
		return ""
	}
	if _, ok := convert(v, expr.Any, expr.MonthInterval); ok {
		return ": one with months needs the type INTERVAL MONTH"
	}
	return ""
}

// convert converts between types that have no parts.
func convert(v row.Value, from, to expr.Type) (_ row.Value, ok bool) {
	if from == to {
		return v, true
	}
	if from.Kind() == row.KindAny {
		from = expr.Plain(v.Kind())
	}
	switch {
	case from == to, to == expr.Any && from.IsPlain():
		return v, true
	case v == row.Any("#"), v.IsNull():
		return row.Value{}, true
	case to == expr.String:
		return row.String(scalarText(v, from)), true
	case from == expr.JSON:
		return fromJSON(v.Bytes(), to)
	case to == expr.JSON:
		return toJSON(v, from)
	case from.IsDecimal():
		return fromDecimal(v, from, to)
	case to == expr.Any:
		return row.String(scalarText(v, from)), true
	case from == expr.Any, !Castable(from, to):
		return v, false
	case to.IsDecimal():
		return toDecimal(v, to)
	case from == expr.String:
		return parse(strings.TrimSpace(v.Bytes()), to)
	case from.IsMoment():
		return convertMoment(v.Int64(), from, to), true
	case from.IsInterval():
		return spanValue(sqltime.SpanOf(v), to)
	}
	return convertNumber(v, to)
}

func convertMoment(count int64, from, to expr.Type) row.Value {
	switch {
	case from == expr.Date:
		count *= epoch.Day
	case to == expr.Date:
		count = epoch.FloorDiv(count, epoch.Day)
	case to == expr.Time:
		count = sqltime.Clock(count)
	}
	return row.Int64(count)
}

func spanValue(span sqltime.Span, to expr.Type) (_ row.Value, ok bool) {
	if to == expr.Interval {
		return row.Int64(span.Micros), span.Months == 0
	}
	v, err := span.Value()
	return v, err == nil
}

// convertNumber converts among integers, doubles and booleans. A double goes to the nearest integer,
// or the even one of two.
func convertNumber(v row.Value, to expr.Type) (_ row.Value, ok bool) {
	switch d := toDouble(v); {
	case to == expr.Double:
		return row.Double(d), true
	case to == expr.Boolean:
		return row.Boolean(d != 0), true
	case v.Kind() != row.KindDouble:
		return row.FromBits(to.Kind(), v.Bits()), v.Int64() >= 0 || v.Kind() == to.Kind()
	case to == expr.Int64:
		return row.Int64(int64(math.RoundToEven(d))), d >= math.MinInt64 && d < 1<<63
	default:
		return row.Uint64(uint64(math.RoundToEven(d))), d >= -0.5 && d < 1<<64
	}
}

func parse(text string, to expr.Type) (_ row.Value, ok bool) {
	switch {
	case to == expr.Boolean:
		return parseBoolean(text)
	case to.IsMoment():
		micros, ok := sqltime.ParseMoment(text)
		return convertMoment(micros, expr.Timestamp, to), ok
	case to == expr.Time:
		micros, ok := sqltime.ParseClock(text)
		return row.Int64(micros), ok
	case to.IsInterval():
		span, err := sqltime.ParseSpan(text)
		v, ok := spanValue(span, to)
		return v, ok && err == nil
	case to == expr.Double:
		d, err := strconv.ParseFloat(text, 64)
		return row.Double(d), err == nil
	case len(text) > 2 && text[0] == '0' && (text[1]|0x20 == 'x' || text[1]|0x20 == 'b'):
		n, err := strconv.ParseUint(text, 0, 64)
		v, ok := convertNumber(row.Uint64(n), to)
		return v, ok && err == nil
	}
	return parseExact(text, to)
}

func parseBoolean(text string) (_ row.Value, ok bool) {
	switch strings.ToLower(text) {
	case "true", "t", "yes", "y", "1":
		return row.Boolean(true), true
	case "false", "f", "no", "n", "0":
		return row.Boolean(false), true
	}
	return row.Value{}, false
}

// ScalarText is the conversion of an ANY to a string that no CAST asks for, which refuses a list or a map.
var ScalarText = &expr.Function{Name: "string", Eval: func(args []row.Value) (row.Value, error) {
	if IsContainer(args[0]) {
		return row.Value{}, errs.Generic("A string is needed, and %.100s is a list or a map: take an item, or CAST it AS TEXT",
			fn.YSONText(args[0]))
	}
	v, _ := convert(args[0], expr.Any, expr.String) // every value converts to it
	return v, nil
}}

var anyToDouble = Cast(expr.Any, expr.Double, false)

// ExactDouble is the conversion of an ANY to a number where no digit may be lost.
var ExactDouble = &expr.Function{Name: "exact_double", Eval: func(args []row.Value) (row.Value, error) {
	if v := args[0]; expr.Plain(v.Kind()).IsInteger() && lostInDouble(v) != 0 {
		return v, errs.Generic("An ANY is computed as a double, which would round %s: CAST it AS BIGINT or DECIMAL", row.Text(v))
	}
	return anyToDouble.Eval(args)
}}
