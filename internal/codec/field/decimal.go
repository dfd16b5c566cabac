package field

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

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
	size, start := typecheck.DecimalSize(f.Precision), len(dst)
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
		return nil, fmt.Errorf("files have no decimal %s", typecheck.DecimalText(v.Bytes(), f.Scale))
	}
	b[0] ^= 0x80
	return b[len(b)-min(f.DecimalWidth(), len(b)):], nil
}

func powerOfTen(n int) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }

// FromUnscaled returns the stored form of an unscaled integer.
func (f *Field) FromUnscaled(n *big.Int) (row.Value, error) {
	if n.CmpAbs(powerOfTen(f.Precision)) >= 0 {
		return row.Value{}, fmt.Errorf("the number has too many digits for %v", f)
	}
	return typecheck.StoredDecimal(n, f.Precision), nil
}

// FromRat returns the stored form of a number, which must need no rounding.
func (f *Field) FromRat(r *big.Rat) (row.Value, error) {
	scaled := new(big.Rat).Mul(r, new(big.Rat).SetInt(powerOfTen(f.Scale)))
	if !scaled.IsInt() {
		return row.Value{}, fmt.Errorf("the number has too many digits after the point for %v", f)
	}
	return f.FromUnscaled(scaled.Num())
}

// maxNumberText bounds both the length and the exponent of a number in text, and so the work it takes.
const maxNumberText = 400

// ParseNumber reads a number in decimal notation, with an optional exponent.
func ParseNumber(text string) (*big.Rat, error) {
	_, exponent, _ := strings.Cut(strings.ToLower(text), "e")
	power, _ := strconv.Atoi(exponent) // clamped if out of range; SetString refuses the rest
	if len(text) <= maxNumberText && strings.Trim(text, "0123456789+-.eE") == "" && power >= -maxNumberText && power <= maxNumberText {
		if r, ok := new(big.Rat).SetString(text); ok {
			return r, nil
		}
	}
	return nil, fmt.Errorf("%.64q is not a decimal number", text)
}
