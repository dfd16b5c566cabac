package field

import (
	"fmt"
	"math"

	"github.com/miniyt/miniyt/internal/data/decimal"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
)

// A stored decimal is its unscaled integer in big-endian two's complement, with the top bit flipped.
// Files have the same integer, unflipped and in fewer bytes.

// MaxPrecision is the most digits that a stored decimal can have.
const MaxPrecision = typecheck.MaxPrecision

// DecimalWidth returns the fewest bytes that hold every unscaled integer of the Decimal f.
func (f *Field) DecimalWidth() int {
	return int(math.Ceil((float64(f.Precision)*math.Log2(10) + 1) / 8))
}

// Trim drops the bytes that only repeat the sign of an integer in two's complement, down to width.
func Trim(b []byte, width int) []byte {
	for len(b) > max(width, 1) && b[0] == byte(int8(b[1])>>7) {
		b = b[1:]
	}
	return b
}

// AppendDecimal appends the stored form of an unscaled integer in two's complement.
func (f *Field) AppendDecimal(dst, unscaled []byte) ([]byte, error) {
	size, start := decimal.StoredSize(f.Precision), len(dst)
	unscaled = Trim(unscaled, size)
	if len(unscaled) > size || len(unscaled) == 0 {
		return nil, fmt.Errorf("%d bytes are no value of %v", len(unscaled), f)
	}
	for range size - len(unscaled) {
		dst = append(dst, byte(int8(unscaled[0])>>7))
	}
	dst = append(dst, unscaled...)
	dst[start] ^= 0x80
	return dst, nil
}

// DecimalBytes returns the unscaled integer of a stored decimal in DecimalWidth bytes.
func (f *Field) DecimalBytes(v row.Value) ([]byte, error) {
	b := []byte(v.Bytes())
	// Only NaN and the infinities come this near the ends of the range.
	if len(b) < 2 || b[0] == b[1] && (b[0] == 0 || b[0] == 0xFF) {
		return nil, fmt.Errorf("files have no decimal %s", decimal.StoredText(v.Bytes(), f.Scale))
	}
	b[0] ^= 0x80
	return b[len(b)-min(f.DecimalWidth(), len(b)):], nil
}

// ParseDecimal returns the value of a number in text, which may have an exponent but must need no rounding.
func (f *Field) ParseDecimal(text string) (row.Value, error) {
	n, ok := decimal.ParseNotation(text)
	if !ok {
		return row.Value{}, fmt.Errorf("%.64q is not a decimal number", text)
	}
	stored, err := n.Stored(f.Precision, f.Scale)
	if err != nil {
		return row.Value{}, fmt.Errorf("the number %w for %v", err, f)
	}
	return row.String(stored), nil
}
