package sqlfn

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/epoch"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/fn"
)

// Castable reports whether CAST converts from one type to another.
func Castable(from, to expr.Type) bool {
	isOpen := func(t expr.Type) bool { return t == expr.Any || t == expr.String || t == expr.JSON }
	isArithmetic := func(t expr.Type) bool { return t.IsNumber() || t == expr.Boolean }
	switch {
	case from == to, from == expr.Null:
		return true
	case to.IsComposite():
		return false
	}
	return isOpen(from) || isOpen(to) || isArithmetic(from) && isArithmetic(to) || from.IsMoment() && to.IsMoment()
}

// Cast returns the function that converts between two [Castable] types. With try it gives null
// where it would fail.
func Cast(from, to expr.Type, try bool) *expr.Function {
	f := &expr.Function{Name: to.String(), Instance: true, Vector: decimalCastKernel(from, to)}
	if try {
		f.Name = "try_" + f.Name
	}
	declared := from.Declared()
	f.Eval = func(args []row.Value) (row.Value, error) {
		v, err := untyped(args[0], declared)
		if err != nil {
			return v, err
		}
		v, ok := convert(v, from, to)
		switch {
		case ok:
			return v, nil
		case try:
			return row.Value{}, nil
		}
		return row.Value{}, errs.Generic("Cannot cast %.100q to %s", Text(args[0], from), to)
	}
	return f
}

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
		return row.String(Text(v, from)), true
	case from == expr.JSON:
		return fromJSON(v.Bytes(), to)
	case to == expr.JSON:
		return toJSON(v, from)
	case from.IsDecimal():
		return fromDecimal(v, from, to)
	case to == expr.Any:
		return row.String(Text(v, from)), true
	case from == expr.Any, !Castable(from, to):
		return v, false
	case to.IsDecimal():
		return toDecimal(v, to)
	case from == expr.String:
		return parse(strings.TrimSpace(v.Bytes()), to)
	case to == expr.Date:
		return row.Int64(epoch.FloorDiv(v.Int64(), epoch.Day)), true
	case to == expr.Timestamp:
		return row.Int64(v.Int64() * epoch.Day), v.Int64()*epoch.Day/epoch.Day == v.Int64()
	}
	return convertNumber(v, to)
}

// convertNumber converts among integers, doubles and booleans. A double goes to the nearest integer, or the even one of two.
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
	switch to {
	case expr.Boolean:
		b, err := strconv.ParseBool(strings.ToLower(text))
		return row.Boolean(b), err == nil
	case expr.Date, expr.Timestamp:
		t, ok := epoch.Parse(text)
		v, _ := convert(row.Int64(t.UnixMicro()), expr.Timestamp, to)
		return v, ok
	case expr.Interval:
		if d, err := time.ParseDuration(text); err == nil {
			return row.Int64(d.Microseconds()), true
		}
		span, err := ParseSpan(text)
		return row.Int64(span.Micros), err == nil && span.Months == 0
	case expr.Double:
		d, err := strconv.ParseFloat(text, 64)
		return row.Double(d), err == nil
	}
	return parseExact(text, to)
}

// Text prints a value that is not null, as a cast to a string does.
func Text(v row.Value, t expr.Type) string {
	switch {
	case t == expr.Date:
		return epoch.Text(v.Int64(), epoch.Day)
	case t == expr.Timestamp:
		return epoch.Text(v.Int64(), epoch.Microsecond)
	case t == expr.Interval:
		return epoch.IntervalText(v.Int64())
	case t.IsDecimal():
		return decimalText(v, t)
	case v.Kind() == row.KindDouble:
		return doubleText(v.Double())
	case v.Kind() == row.KindAny:
		return fn.YSONText(v)
	}
	return row.Text(v)
}

// doubleText gives the shortest digits that read back the same, and always shows that they are a double.
func doubleText(d float64) string {
	if size := math.Abs(d); d != 0 && (size < 1e-4 || size >= 1e16) || math.IsNaN(d) {
		return strings.ToLower(strings.TrimPrefix(strconv.FormatFloat(d, 'g', -1, 64), "+"))
	}
	if d == math.Trunc(d) {
		return strconv.FormatFloat(d, 'f', 1, 64)
	}
	return strconv.FormatFloat(d, 'f', -1, 64)
}
