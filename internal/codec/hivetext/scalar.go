package hivetext

import (
	"encoding/base64"
	"math"
	"strconv"
	"strings"

	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/decimal"
	"github.com/miniyt/miniyt/internal/data/epoch"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
)

// Format returns a primitive value other than null as Hive spells it, and whether it can.
func Format(f *field.Field, v row.Value) (string, bool) {
	switch f.Type {
	case schema.TypeBytes:
		return base64.StdEncoding.EncodeToString(v.YSON()), true
	case schema.TypeFloat32:
		return formatFloat(v.Double(), 32), true
	case schema.TypeFloat64:
		return formatFloat(v.Double(), 64), true
	case field.Decimal:
		_, err := f.DecimalBytes(v)
		return decimal.StoredText(v.Bytes(), f.Scale), err == nil
	case schema.TypeDate32, schema.TypeTimestamp64:
		year := f.Time(v.Int64()).Year()
		return epoch.Text(v.Int64(), f.Unit()), year >= 0 && year <= 9999
	}
	return row.Text(v), true
}

func formatFloat(x float64, bits int) string {
	if math.IsInf(x, 0) {
		return strings.TrimPrefix(strconv.FormatFloat(x, 'g', -1, bits), "+") + "inity"
	}
	return strconv.FormatFloat(x, 'g', -1, bits)
}

// Parse reads a primitive value, and reports whether the text is one.
func Parse(f *field.Field, text string) (row.Value, bool) { return parse(f, text, true) }

// parse rounds a decimal and drops the time of a date, as Hive does, unless it must be exact.
func parse(f *field.Field, text string, exact bool) (row.Value, bool) {
	if f.Type == schema.TypeString {
		return row.String(text), true
	}
	text = strings.TrimSpace(text)
	switch f.Type {
	case schema.TypeBytes:
		data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "="))
		return row.String(string(data)), err == nil
	case schema.TypeBoolean:
		yes := strings.EqualFold(text, "true")
		return row.Boolean(yes), yes || strings.EqualFold(text, "false")
	case schema.TypeFloat32:
		x, err := strconv.ParseFloat(text, 32)
		return row.Double(x), err == nil
	case schema.TypeFloat64:
		x, err := strconv.ParseFloat(text, 64)
		return row.Double(x), err == nil
	case field.Decimal:
		return parseDecimal(f, text, exact)
	case schema.TypeDate32, schema.TypeTimestamp64:
		t, ok := epoch.Parse(text)
		if exact && f.Type == schema.TypeDate32 {
			hour, minute, second := t.Clock()
			ok = ok && hour+minute+second+t.Nanosecond() == 0
		}
		return row.Int64(f.FromTime(t)), ok
	}
	// Hive takes an integer that a spreadsheet or a data frame has written as 12.0.
	if whole, fraction, ok := strings.Cut(text, "."); ok && strings.Trim(fraction, "0") == "" {
		text = whole
	}
	n, err := strconv.ParseInt(text, 10, f.SignedBits())
	return row.Int64(n), err == nil
}

// parseDecimal rounds half away from zero, if at all.
func parseDecimal(f *field.Field, text string, exact bool) (row.Value, bool) {
	if n, ok := decimal.ParseNotation(text); ok && !exact {
		if rounded, fits := n.Int(f.Scale); fits {
			text = rounded.Text(f.Scale)
		}
	}
	v, err := f.ParseDecimal(text)
	return v, err == nil
}
