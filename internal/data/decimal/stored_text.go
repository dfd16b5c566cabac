package decimal

import (
	"errors"
	"math/big"
	"strings"
)

// This file converts between text and the stored form. Only a decimal of more than [MaxDigits],
// which a table may have but nothing computes with, needs a big.Int.

// The reasons why a number has no stored form.
var (
	ErrTooLarge = errors.New("has too many digits")
	ErrInexact  = errors.New("has too many digits after the point")
)

// specials are stored at the very ends of the range: as one byte repeated, and a last one.
var specials = []struct{ name, fill, last string }{
	{"nan", "\xff", "\xff"},
	{"inf", "\xff", "\xfe"},
	{"-inf", "\x00", "\x02"},
}

func specialName(stored string) string {
	for _, s := range specials {
		if rest, ok := strings.CutSuffix(stored, s.last); ok && strings.Count(rest, s.fill) == len(rest) {
			return s.name
		}
	}
	return ""
}

// StoredSpecial returns the stored form of "nan", "inf", "+inf" or "-inf", in any case.
func StoredSpecial(text string, precision int) (string, bool) {
	if strings.EqualFold(text, "+inf") {
		text = "inf"
	}
	for _, s := range specials {
		if strings.EqualFold(text, s.name) {
			return strings.Repeat(s.fill, StoredSize(precision)-1) + s.last, true
		}
	}
	return "", false
}

// bias is what storing adds to an integer of this size, which flips its top bit.
func bias(size int) *big.Int { return new(big.Int).Lsh(big.NewInt(1), uint(8*max(size, 1)-1)) }

// StoredText prints a stored decimal with all the digits of its scale.
func StoredText(stored string, scale int) string {
	if name := specialName(stored); name != "" {
		return name
	}
	if size := len(stored); (size == 4 || size == 8 || size == wideSize) && scale <= MaxDigits {
		return Load(stored).Text(scale)
	}
	n := new(big.Int).SetBytes([]byte(stored))
	digits, negative := strings.CutPrefix(n.Sub(n, bias(len(stored))).String(), "-")
	return spell(negative, digits, scale)
}

// spell puts a point before the last scale digits, which it pads with zeros if need be.
func spell(negative bool, digits string, scale int) string {
	if scale > 0 {
		digits = strings.Repeat("0", max(0, scale+1-len(digits))) + digits
		digits = digits[:len(digits)-scale] + "." + digits[len(digits)-scale:]
	}
	if negative {
		return "-" + digits
	}
	return digits
}

// StoredFits reports whether a stored decimal of the size for a precision has at most so many
// digits, or is a special value.
func StoredFits(stored string, precision int) bool {
	if precision <= MaxDigits {
		return Load(stored).Fits(precision) || specialName(stored) != ""
	}
	return len(strings.TrimPrefix(StoredText(stored, 0), "-")) <= precision
}

// significant returns the digits of n without the zeros around them, and the power of ten of the last.
func (n Notation) significant() (digits string, power int) {
	all := strings.TrimLeft(n.Whole+n.Fraction, "0")
	digits = strings.TrimRight(all, "0")
	if digits == "" {
		return "", 0
	}
	return digits, n.Exponent - len(n.Fraction) + len(all) - len(digits)
}

// Stored returns the stored form of a number, which must need no rounding.
func (n Notation) Stored(precision, scale int) (string, error) {
	digits, power := n.significant()
	zeros := power + scale
	switch {
	case zeros < 0:
		return "", ErrInexact
	case digits != "" && len(digits)+zeros > precision:
		return "", ErrTooLarge
	case precision <= MaxDigits:
		x, _ := n.Int(scale) // it fits
		return x.Stored(precision)
	}
	wide, _ := new(big.Int).SetString(spell(n.Negative, "0"+digits+strings.Repeat("0", zeros), 0), 10)
	size := StoredSize(precision)
	return string(wide.Add(wide, bias(size)).FillBytes(make([]byte, size))), nil
}

// Stored returns the stored form of x, for a precision of up to [MaxDigits].
func (x Int) Stored(precision int) (string, error) {
	if !x.Fits(precision) {
		return "", ErrTooLarge
	}
	var buf [wideSize]byte
	return string(x.AppendStored(buf[:0], precision)), nil
}

// maxPlain bounds the length and the exponent of a number that [Plain] spells anew.
const maxPlain = 400

// Plain spells a number with no exponent and no zeros at the end of its fraction. It also takes a
// ratio, as big.Rat prints one. It leaves alone what is not a finite decimal.
func Plain(text string) string {
	if strings.Contains(text, "/") {
		return plainRatio(text)
	}
	n, ok := ParseNotation(text)
	switch {
	case !ok || n.Exponent < -maxPlain || n.Exponent > maxPlain:
		return text
	case !n.HasExponent && !strings.HasSuffix(n.Fraction, "0") && !strings.HasSuffix(text, "."):
		return text
	}
	digits, power := n.significant()
	if digits == "" {
		return "0"
	}
	return spell(n.Negative, digits+strings.Repeat("0", max(power, 0)), -power)
}

func plainRatio(text string) string {
	// SetString would take a leading zero for the prefix of another base.
	if len(text) > maxPlain || strings.HasPrefix(strings.TrimLeft(text, "+-"), "0") || strings.Contains(text, "/0") {
		return text
	}
	if ratio, ok := new(big.Rat).SetString(text); ok {
		if scale, exact := ratio.FloatPrec(); exact {
			return ratio.FloatString(scale)
		}
	}
	return text
}
