package typecheck

import (
	"math/big"
	"strings"

	"github.com/miniyt/miniyt/internal/data/decimal"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
)

// DecimalSize returns the length in bytes of a stored decimal of this precision.
func DecimalSize(precision int) int { return decimal.StoredSize(precision) }

// decimalBias is what storing adds to the unscaled integer, which flips its top bit.
func decimalBias(size int) *big.Int { return new(big.Int).Lsh(big.NewInt(1), uint(8*size-1)) }

// Unscaled returns the unscaled integer of a stored decimal.
func Unscaled(stored string) *big.Int {
	n := new(big.Int).SetBytes([]byte(stored))
	return n.Sub(n, decimalBias(max(len(stored), 1)))
}

// StoredDecimal undoes [Unscaled], for an integer that a decimal of this precision has room for.
func StoredDecimal(unscaled *big.Int, precision int) row.Value {
	size := DecimalSize(precision)
	biased := decimalBias(size)
	return row.String(string(biased.Add(biased, unscaled).FillBytes(make([]byte, size))))
}

// splitDecimal returns the unscaled integer of a stored decimal, or the name of a special value.
// The largest integer stands for NaN, the one below it for infinity, and its negation for -infinity.
func splitDecimal(stored string) (unscaled *big.Int, special string) {
	unscaled = Unscaled(stored)
	bias := decimalBias(max(len(stored), 1))
	gap := bias.Sub(bias, new(big.Int).Abs(unscaled))
	switch {
	case !gap.IsInt64():
	case gap.Int64() == 1 && unscaled.Sign() > 0:
		special = "nan"
	case gap.Int64() == 2 && unscaled.Sign() > 0:
		special = "inf"
	case gap.Int64() == 2:
		special = "-inf"
	}
	return unscaled, special
}

func checkDecimal(stored string, t schema.Decimal) error {
	if size := DecimalSize(t.Precision); len(stored) != size {
		return violation("Binary representation of %v has invalid length: actual %d, expected %d", t, len(stored), size)
	}
	if t.Precision <= decimal.MaxDigits && decimal.Load(stored).Fits(t.Precision) {
		return nil
	}
	if unscaled, special := splitDecimal(stored); special == "" && len(unscaled.Abs(unscaled).String()) > t.Precision {
		return violation("Type %v does not have enough precision to represent %s", t, DecimalText(stored, t.Scale))
	}
	return nil
}

// DecimalText prints a stored decimal with all the digits of its scale.
func DecimalText(stored string, scale int) string {
	unscaled, special := splitDecimal(stored)
	if special != "" {
		return special
	}
	digits, negative := strings.CutPrefix(unscaled.String(), "-")
	if scale > 0 {
		digits = strings.Repeat("0", max(0, scale+1-len(digits))) + digits
		digits = digits[:len(digits)-scale] + "." + digits[len(digits)-scale:]
	}
	if negative {
		return "-" + digits
	}
	return digits
}

// ParseDecimal returns the stored form of a number in text, which must need no rounding.
func ParseDecimal(text string, t schema.Decimal) (row.Value, error) {
	unscaled := decimalBias(DecimalSize(t.Precision))
	body, negative := strings.CutPrefix(text, "-")
	if !negative {
		body = strings.TrimPrefix(body, "+")
	}
	whole, fraction, _ := strings.Cut(body, ".")
	switch {
	case strings.EqualFold(text, "nan"):
		unscaled.Sub(unscaled, big.NewInt(1))
	case strings.EqualFold(body, "inf"):
		unscaled.Sub(unscaled, big.NewInt(2))
	case whole+fraction == "" || strings.Trim(whole+fraction, "0123456789") != "":
		return row.Value{}, violation("String %.100q is not a decimal", text)
	case len(fraction) > t.Scale || len(strings.TrimLeft(whole, "0")) > t.Precision-t.Scale:
		return row.Value{}, violation("String %.100q has too many digits for %v", text, t)
	default:
		unscaled.SetString("0"+strings.TrimLeft(whole, "0")+fraction+strings.Repeat("0", t.Scale-len(fraction)), 10)
	}
	if negative {
		unscaled.Neg(unscaled)
	}
	return StoredDecimal(unscaled, t.Precision), nil
}
