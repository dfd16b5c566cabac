package decimal

import (
	"math"
	"strconv"
	"strings"
)

// Text prints x with all the digits of its scale.
func (x Int) Text(scale int) string {
	var buf [MaxDigits + 3]byte
	return string(x.AppendText(buf[:0], scale))
}

// AppendText appends what [Int.Text] gives.
func (x Int) AppendText(dst []byte, scale int) []byte {
	var buf [3 * NarrowDigits]byte
	at := len(buf)
	for size := x.Abs(); size != (Int{}); {
		var group uint64
		size, group = size.divide(powers[NarrowDigits].Low)
		for i := 0; i < NarrowDigits && (group != 0 || size != Int{}); i++ {
			at--
			buf[at] = '0' + byte(group%10)
			group /= 10
		}
	}
	for len(buf)-at <= scale {
		at--
		buf[at] = '0'
	}
	if x.High < 0 {
		dst = append(dst, '-')
	}
	point := len(buf) - scale
	dst = append(dst, buf[at:point]...)
	if scale > 0 {
		dst = append(append(dst, '.'), buf[point:]...)
	}
	return dst
}

// Notation is a number as text spells it, such as -12.50 or 1e3.
type Notation struct {
	Negative        bool
	Whole, Fraction string // the digits before and after the point
	Exponent        int
	HasExponent     bool
}

// ParseNotation splits a number in text, and reports whether it is one.
func ParseNotation(text string) (n Notation, ok bool) {
	if text != "" && (text[0] == '-' || text[0] == '+') {
		n.Negative = text[0] == '-'
		text = text[1:]
	}
	n.Whole, text = cutDigits(text)
	if rest, found := strings.CutPrefix(text, "."); found {
		n.Fraction, text = cutDigits(rest)
	}
	if text != "" {
		exponent, err := strconv.ParseInt(text[1:], 10, 16)
		if text[0]|0x20 != 'e' || err != nil {
			return n, false
		}
		n.Exponent, n.HasExponent = int(exponent), true
	}
	return n, n.Whole != "" || n.Fraction != ""
}

func cutDigits(text string) (digits, rest string) {
	end := 0
	for end < len(text) && text[end]-'0' <= 9 {
		end++
	}
	return text[:end], text[end:]
}

// Size returns the least precision and scale that keep every digit after the point.
func (n Notation) Size() (precision, scale int) {
	scale = max(len(n.Fraction)-n.Exponent, 0)
	whole := max(len(strings.TrimLeft(n.Whole, "0"))+n.Exponent, 0)
	return max(whole+scale, 1), scale
}

// Int returns the number at a scale, rounded to the nearest, and whether it has at most [MaxDigits].
func (n Notation) Int(scale int) (x Int, ok bool) {
	count := len(n.Whole) + len(n.Fraction)
	digit := func(i int) int64 {
		if i < len(n.Whole) {
			return int64(n.Whole[i] - '0')
		}
		return int64(n.Fraction[i-len(n.Whole)] - '0')
	}
	kept := len(n.Whole) + n.Exponent + scale
	for i := range min(kept, count) {
		if !x.Fits(MaxDigits - 1) {
			return x, false
		}
		x, _ = x.Mul(powers[1])
		x = x.Add(FromInt64(digit(i)))
	}
	if kept >= 0 && kept < count && digit(kept) >= 5 {
		x = x.Add(powers[0])
	}
	x, ok = x.Shift(max(kept-count, 0), Nearest)
	return x.negatedIf(n.Negative), ok && x.Fits(MaxDigits)
}

// A double holds every integer up to exactInteger, and every power of ten up to exactPower.
const (
	exactInteger = 1 << 53
	exactPower   = 22
)

// Float returns the double that is nearest to x at a scale.
func (x Int) Float(scale int) float64 {
	if n, ok := x.Int64(); ok && n >= -exactInteger && n <= exactInteger && scale <= exactPower {
		return float64(n) / math.Pow10(scale)
	}
	f, _ := strconv.ParseFloat(x.Text(scale), 64) // the text is a number in range
	return f
}

// FromFloat returns f at a scale, rounded to the nearest, and whether it has at most [MaxDigits].
func FromFloat(f float64, scale int) (Int, bool) {
	if scaled := f * math.Pow10(scale); math.Abs(scaled) < exactInteger/8 {
		return FromInt64(int64(math.Round(scaled))), true
	}
	// The product would invent last digits that the shortest text does not have.
	n, ok := ParseNotation(strconv.FormatFloat(f, 'e', -1, 64))
	if !ok {
		return Int{}, false
	}
	return n.Int(scale)
}

// ExactFloat returns the double of a decimal's text, and whether that double prints as the same number.
func ExactFloat(text string) (float64, bool) {
	f, err := strconv.ParseFloat(text, 64)
	if strings.Contains(text, ".") {
		text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	return f, err == nil && strconv.FormatFloat(f, 'f', -1, 64) == text
}

// Quotient returns x at a scale, divided by n, as a double. Where it can it rounds only once, so
// that the mean of equal numbers is that number.
func (x Int) Quotient(n uint64, scale int) float64 {
	quotient, rest := x.Abs().divide(n)
	if rest == 0 {
		return quotient.negatedIf(x.High < 0).Float(scale)
	}
	return x.Float(0) / (float64(n) * math.Pow10(scale))
}
