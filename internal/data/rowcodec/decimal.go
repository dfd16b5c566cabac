package rowcodec

import (
	"encoding"
	"math"
	"reflect"
	"strconv"
	"strings"

	"github.com/miniyt/miniyt/internal/data/decimal"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/yt/schema"
)

// IsDecimal reports whether a column holds decimals.
func IsDecimal(c schema.Column) bool {
	_, ok := typecheck.ValueType(c.LogicalType()).(schema.Decimal)
	return ok
}

// storedDecimal converts a number or its text, and never rounds.
func storedDecimal(v row.Value, to *column) (row.Value, error) {
	if v.IsNull() {
		return v, nil
	}
	return to.checker.Check(row.String(decimal.Plain(row.Text(v))), typecheck.Options{DecimalMode: typecheck.Text})
}

// LooksNumeric reports whether text could be meant as a decimal.
func LooksNumeric(text string) bool {
	if strings.Trim(text, "0123456789+-.eE") != "" {
		return false // sooner, and with no allocation
	}
	_, ok := decimal.ParseNotation(text)
	return ok
}

// looksStored reports whether s could be a decimal in its stored form: an integer of 4 to 32 bytes with
// its top bit flipped, whose precision keeps it far from the ends of its range.
func looksStored(s string) bool {
	var reach byte // how far the first byte strays from 0x80
	switch len(s) {
	case 4:
		reach = 0x3c
	case 8:
		reach = 0x0e
	case 16, 32:
		if !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' }) {
			return false // so many printable bytes are text
		}
		reach = 0x4c
	default:
		return false
	}
	// Infinities and NaN are the ends themselves.
	return s[0] >= 0x80-reach && s[0] < 0x80+reach || s[0] == 0 || s[0] == 0xff
}

func decimalText(v row.Value, from *column) string {
	if from.sql {
		return v.Bytes()
	}
	return decimal.StoredText(v.Bytes(), from.decimal.Scale)
}

// untypedDecimal returns a float64 if that is the same number when printed, and else the text.
func untypedDecimal(text string) any {
	f, exact := decimal.ExactFloat(text)
	if exact || math.IsNaN(f) || math.IsInf(f, 0) {
		return f
	}
	return text
}

func (c *cell) decodeDecimal(dst reflect.Value, text string) error {
	switch shape := c.plain.shape; {
	case c.readsText:
		return unmarshalNumber(dst, text)
	case c.scans:
		return scanInto(dst, row.String(text))
	case c.form == formAny:
		dst.Set(reflect.ValueOf(untypedDecimal(text)))
		return nil
	case shape == shapeFloat:
		f, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return violation("Decimal %s does not fit a %v", text, c.typ)
		}
		return c.plain.set(dst, row.Double(f))
	case shape == shapeInt, shape == shapeUint:
		for _, kind := range [...]row.Kind{row.KindInt64, row.KindUint64} {
			if n, whole := row.ParseText(kind, decimal.Plain(text)); whole {
				return c.plain.set(dst, n)
			}
		}
		return violation("Decimal %s is not a whole number that fits a %v", text, c.typ)
	}
	return c.plain.set(dst, row.String(text))
}

// decodeNumber stores an integer or a double in a type that reads text.
func (c *cell) decodeNumber(dst reflect.Value, v row.Value) error {
	err := unmarshalNumber(dst, row.Text(v))
	if err != nil && c.scans {
		return scanInto(dst, v)
	}
	return err
}

// unmarshalNumber tries again with no zeros after the point, which a type of integers refuses.
func unmarshalNumber(dst reflect.Value, text string) error {
	unmarshaler := dst.Addr().Interface().(encoding.TextUnmarshaler)
	err := unmarshaler.UnmarshalText([]byte(text))
	if short := decimal.Plain(text); err != nil && short != text {
		dst.SetZero()
		return unmarshaler.UnmarshalText([]byte(short))
	}
	return err
}
