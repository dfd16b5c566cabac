package row

import (
	"math"
	"strconv"
)

// The doubles that are written without an exponent lie between these.
const (
	minPlainDouble = 1e-10
	maxPlainDouble = 1e21
)

// LooksIntegral reports whether [AppendText] writes f as it would an integer.
func LooksIntegral(f float64) bool { return f == math.Trunc(f) && math.Abs(f) < maxPlainDouble }

// AppendText appends the shortest text of a number or boolean, with no mark of its type, or else
// the bytes of the value.
func AppendText(dst []byte, v Value) []byte {
	switch v.kind {
	case KindInt64:
		return strconv.AppendInt(dst, v.Int64(), 10)
	case KindUint64:
		return strconv.AppendUint(dst, v.Uint64(), 10)
	case KindBoolean:
		return strconv.AppendBool(dst, v.Boolean())
	case KindDouble:
		return appendDouble(dst, v.Double())
	}
	return append(dst, v.str...)
}

func appendDouble(dst []byte, f float64) []byte {
	switch {
	case math.IsNaN(f):
		return append(dst, "nan"...)
	case math.IsInf(f, 1):
		return append(dst, "inf"...)
	case math.IsInf(f, -1):
		return append(dst, "-inf"...)
	case f != 0 && (math.Abs(f) < minPlainDouble || math.Abs(f) >= maxPlainDouble):
		return strconv.AppendFloat(dst, f, 'e', -1, 64)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, 64)
}

// Text returns what [AppendText] appends.
func Text(v Value) string {
	if !v.kind.Fixed() {
		return v.str
	}
	return string(AppendText(make([]byte, 0, 32), v))
}

// ParseText undoes [Text] for a scalar of a known kind, and reports whether the text is one.
func ParseText(kind Kind, text string) (Value, bool) {
	switch kind {
	case KindInt64:
		n, err := strconv.ParseInt(text, 10, 64)
		return Int64(n), err == nil
	case KindUint64:
		n, err := strconv.ParseUint(text, 10, 64)
		return Uint64(n), err == nil
	case KindDouble:
		f, err := strconv.ParseFloat(text, 64)
		return Double(f), err == nil
	case KindBoolean:
		return Boolean(text == "true"), text == "true" || text == "false"
	}
	return String(text), kind == KindString
}
