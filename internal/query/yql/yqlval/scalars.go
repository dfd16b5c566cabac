package yqlval

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yson"
)

func scalarCast(from, to Type) cast {
	switch {
	case IsText(from):
		return parsing(from, to)
	case IsText(to):
		return printing(from, to)
	case IsDecimal(from) || IsDecimal(to):
		return decimalCast(from, to)
	case IsTime(to) || to == Moment:
		return timeCast(from, to)
	case !IsNumber(from) && from != Bool && !IsTime(from):
		return cast{}
	case to == Bool && !IsTime(from):
		return total(func(v row.Value) row.Value { return row.Boolean(ToDouble(v) != 0) })
	case to == Double && from == Float:
		return unchanged
	case to == Double:
		return total(func(v row.Value) row.Value { return row.Double(ToDouble(v)) })
	case to == Float:
		return total(func(v row.Value) row.Value { return row.Double(float64(float32(ToDouble(v)))) })
	case IsInteger(to):
		return integerCast(from, to)
	}
	return cast{}
}

// ToDouble returns a number or a Bool as a double.
func ToDouble(v row.Value) float64 {
	switch v.Kind() {
	case row.KindDouble:
		return v.Double()
	case row.KindInt64:
		return float64(v.Int64())
	}
	return float64(v.Uint64())
}

func integerCast(from, to Type) cast {
	c := partial(func(v row.Value) (row.Value, bool) { return FitInteger(v, to) })
	switch {
	case from == Bool:
		c.total = true
	case IsTime(from):
		_, low := FitInteger(row.Int64(times[from].low), to)
		_, high := FitInteger(row.Int64(times[from].high), to)
		c.total = low && high
	case IsFloating(from):
	case Carrier(from) == Carrier(to):
		c.total = bitsOf(from) <= bitsOf(to)
		c.same = c.total
	default:
		c.total = Carrier(to) == expr.Int64 && bitsOf(from) < bitsOf(to)
	}
	return c
}

// FitInteger returns a number, without its fraction, as an integer of a type, if it is in the range of that.
func FitInteger(v row.Value, to Type) (_ row.Value, fits bool) {
	if v.Kind() == row.KindDouble {
		switch d := math.Trunc(v.Double()); {
		case d >= 0 && d < 1<<64:
			v = row.Uint64(uint64(d))
		case d < 0 && d >= math.MinInt64:
			v = row.Int64(int64(d))
		default:
			return v, false
		}
	}
	result := wrapped(v.Bits(), to)
	return result, result.Bits() == v.Bits() && isNegative(result) == isNegative(v)
}

func isNegative(v row.Value) bool { return v.Kind() == row.KindInt64 && v.Int64() < 0 }

// wrapped returns the integer of a type that has the low bits of a number.
func wrapped(bits uint64, t Type) row.Value {
	unused := 64 - bitsOf(t)
	if rank(t)%2 == 0 {
		return row.Uint64(bits << unused >> unused)
	}
	return row.Int64(int64(bits) << unused >> unused)
}

func parsing(from, to Type) cast {
	if to == String {
		return unchanged
	}
	parse := parserOf(to)
	if parse == nil || from == Utf8 && to == YSON {
		return cast{}
	}
	return partial(func(v row.Value) (row.Value, bool) { return parse(v.Bytes()) })
}

func parserOf(t Type) func(string) (row.Value, bool) {
	switch {
	case t == Utf8:
		return func(s string) (row.Value, bool) { return row.String(s), utf8.ValidString(s) }
	case t == JSON:
		return func(s string) (row.Value, bool) { return row.String(s), json.Valid([]byte(s)) }
	case t == YSON:
		return ParseYSON
	case t == Bool:
		return func(s string) (row.Value, bool) {
			truth := strings.EqualFold(s, "true")
			return row.Boolean(truth), truth || strings.EqualFold(s, "false")
		}
	case t == schema.TypeUUID:
		return func(s string) (row.Value, bool) {
			v, err := uuids.Check(row.String(s), uuidText)
			return v, err == nil
		}
	case IsInteger(t):
		return func(s string) (row.Value, bool) { return parseInteger(s, t) }
	case IsFloating(t):
		return func(s string) (row.Value, bool) {
			d, err := strconv.ParseFloat(s, floatBits(t))
			return row.Double(d), err == nil && !strings.ContainsAny(s, "xX_")
		}
	case IsTime(t):
		return func(s string) (row.Value, bool) { return parseTime(s, t) }
	case IsDecimal(t):
		return func(s string) (row.Value, bool) { return parseDecimal(s, t.(schema.Decimal)) }
	}
	return nil
}

var (
	uuids    = typecheck.CompileColumn(schema.Column{Name: "uuid", Type: schema.TypeUUID})
	uuidText = typecheck.Options{UUIDMode: typecheck.TextYQL}
)

// ParseYSON returns the value that a text of YSON spells.
func ParseYSON(text string) (v row.Value, ok bool) {
	if yson.Unmarshal([]byte(text), &v) != nil {
		return v, false
	}
	if v.IsNull() {
		return row.Any("#"), true
	}
	return v, true
}

func floatBits(t Type) int {
	if t == Float {
		return 32
	}
	return 64
}

func parseInteger(s string, t Type) (row.Value, bool) {
	if strings.HasPrefix(s, "-") {
		n, err := strconv.ParseInt(s, 10, 64)
		v, fits := FitInteger(row.Int64(n), t)
		return v, fits && err == nil
	}
	n, err := strconv.ParseUint(strings.TrimPrefix(s, "+"), 10, 64)
	v, fits := FitInteger(row.Uint64(n), t)
	return v, fits && err == nil
}

func printing(from, to Type) cast {
	text := func(format func(row.Value) string) cast {
		return total(func(v row.Value) row.Value { return row.String(format(v)) })
	}
	switch {
	case from == JSON:
		return unchanged
	case from == Bool:
		return text(func(v row.Value) string { return strconv.FormatBool(v.Boolean()) })
	case from == schema.TypeUUID:
		return total(func(v row.Value) row.Value {
			v, _ = uuids.Present(v, uuidText) // it was checked when it was made
			return v
		})
	case IsInteger(from) && Widest(from) == Int64:
		return text(func(v row.Value) string { return strconv.FormatInt(v.Int64(), 10) })
	case IsInteger(from):
		return text(func(v row.Value) string { return strconv.FormatUint(v.Uint64(), 10) })
	case IsFloating(from):
		return text(func(v row.Value) string { return floatText(v.Double(), floatBits(from)) })
	case IsTime(from):
		return text(func(v row.Value) string { return timeText(v, from) })
	case IsDecimal(from) && to == String:
		return text(func(v row.Value) string { return decimalText(v, from.(schema.Decimal)) })
	}
	return cast{}
}

// floatText prints the fewest digits that give the number back.
func floatText(d float64, bits int) string {
	switch size := math.Abs(d); {
	case math.IsNaN(d):
		return "nan"
	case math.IsInf(d, 0):
		return strings.ToLower(strings.TrimPrefix(strconv.FormatFloat(d, 'g', -1, bits), "+"))
	case size != 0 && (size < 1e-6 || size >= 1e21):
		return strconv.FormatFloat(d, 'e', -1, bits)
	}
	return strconv.FormatFloat(d, 'f', -1, bits)
}
