package sqlval

import (
	"strconv"
	"strings"

	"github.com/miniyt/miniyt/internal/data/decimal"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/yt/schema"
)

// IsOversized reports whether t is a decimal with more digits than arithmetic has. A table may
// declare one. Its values can be compared, printed and cast, which goes by way of their text.
func IsOversized(t expr.Type) bool { return t.Precision() > decimal.MaxDigits }

func decimalText(v row.Value, t expr.Type) string {
	if IsOversized(t) {
		return decimal.StoredText(v.Bytes(), t.Scale())
	}
	return expr.Digits(v).Text(t.Scale())
}

func fromDecimal(v row.Value, from, to expr.Type) (_ row.Value, ok bool) {
	switch {
	case to == expr.Any:
		return untypedDecimal(decimalText(v, from)), true
	case to == expr.Boolean:
		return row.Boolean(strings.Trim(decimalText(v, from), "0.") != ""), true
	case IsOversized(from), IsOversized(to):
		return convert(row.String(decimalText(v, from)), expr.String, to)
	case to == expr.Double:
		return row.Double(expr.Digits(v).Float(from.Scale())), true
	}
	digits, ok := expr.Digits(v).Shift(to.Scale()-from.Scale(), decimal.Nearest)
	return ExactValue(digits, ok, to)
}

// untypedDecimal returns a decimal as an ANY. YSON has no exact numbers, so digits that a double
// would lose stay text.
func untypedDecimal(text string) row.Value {
	if d, exact := decimal.ExactFloat(text); exact {
		return row.Double(d)
	}
	return row.String(text)
}

// toDecimal converts an integer, a double, a boolean or a string.
func toDecimal(v row.Value, to expr.Type) (_ row.Value, ok bool) {
	if v.Kind() == row.KindBoolean {
		v = row.Int64(v.Int64())
	}
	switch {
	case IsOversized(to):
		return toOversized(v, to)
	case v.Kind() == row.KindString:
		return parseExact(strings.TrimSpace(v.Bytes()), to)
	case v.Kind() == row.KindDouble:
		digits, ok := decimal.FromFloat(v.Double(), to.Scale())
		return ExactValue(digits, ok, to)
	}
	digits, ok := expr.Digits(v).Shift(to.Scale(), decimal.Nearest)
	return ExactValue(digits, ok, to)
}

func toOversized(v row.Value, to expr.Type) (_ row.Value, ok bool) {
	text := strings.TrimSpace(row.Text(v))
	if v.Kind() == row.KindDouble {
		text = strconv.FormatFloat(v.Double(), 'f', -1, 64)
	}
	v, err := typecheck.ParseDecimal(text, schema.Decimal{Precision: to.Precision(), Scale: to.Scale()})
	return v, err == nil
}

// parseExact reads an integer or a decimal, rounding the digits that it has no room for.
func parseExact(text string, to expr.Type) (_ row.Value, ok bool) {
	n, ok := decimal.ParseNotation(text)
	if !ok {
		return row.Value{}, false
	}
	digits, ok := n.Int(to.Scale())
	return ExactValue(digits, ok, to)
}

// ExactValue returns digits, if they are valid, as a value of an integer or decimal type.
func ExactValue(digits decimal.Int, valid bool, t expr.Type) (_ row.Value, ok bool) {
	switch {
	case !valid:
		return row.Value{}, false
	case t == expr.Int64:
		n, ok := digits.Int64()
		return row.Int64(n), ok
	case t == expr.Uint64:
		return row.Uint64(digits.Low), digits.High == 0
	}
	return expr.DecimalValue(digits, t), digits.Fits(t.Precision())
}

// decimalCastKernel returns the kernel of a cast that queries make without being asked, or nil.
func decimalCastKernel(from, to expr.Type) func(*row.Vector, []*row.Vector) error {
	switch {
	case IsOversized(from), IsOversized(to):
		return nil
	case from.IsDecimal() && to == expr.Double:
		return func(out *row.Vector, args []*row.Vector) error {
			doubles := row.As[float64](out.Bits)
			for i := range doubles {
				doubles[i] = expr.DigitsAt(args[0], i).Float(from.Scale())
			}
			return nil
		}
	case to.IsDecimal() && (from.IsDecimal() || from.IsInteger()):
		return decimalKernel(to, func(x decimal.Int) (decimal.Int, bool) {
			return x.Shift(to.Scale()-from.Scale(), decimal.Nearest)
		})
	}
	return nil
}
