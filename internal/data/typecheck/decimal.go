package typecheck

import (
	"github.com/miniyt/miniyt/internal/data/decimal"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
)

func checkDecimal(stored string, t schema.Decimal) error {
	if size := decimal.StoredSize(t.Precision); len(stored) != size {
		return violation("Binary representation of %v has invalid length: actual %d, expected %d", t, len(stored), size)
	}
	if !decimal.StoredFits(stored, t.Precision) {
		return violation("Type %v does not have enough precision to represent %s", t, decimal.StoredText(stored, t.Scale))
	}
	return nil
}

// ParseDecimal returns the stored form of a number in text. Like a cluster, it takes no exponent
// and no more digits after the point than the scale, even zeros.
func ParseDecimal(text string, t schema.Decimal) (row.Value, error) {
	if stored, ok := decimal.StoredSpecial(text, t.Precision); ok {
		return row.String(stored), nil
	}
	n, ok := decimal.ParseNotation(text)
	if !ok || n.HasExponent {
		return row.Value{}, violation("String %.100q is not a decimal", text)
	}
	stored, err := n.Stored(t.Precision, t.Scale)
	if err != nil || len(n.Fraction) > t.Scale {
		return row.Value{}, violation("String %.100q has too many digits for %v", text, t)
	}
	return row.String(stored), nil
}
