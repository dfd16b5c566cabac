package literal

import (
	"strconv"
	"strings"
)

// Size sums up what a type needs to hold some numbers. The zero value is that of none.
type Size struct {
	// Whole and Scale are the most digits before and after the point.
	Whole, Scale int
	// Special is set by NaN and the infinities.
	Special bool
	// Long is set by a number that a double would give back with other digits.
	Long bool
	// Precise is set by a long number that is not just a double printed at length, as 0.10000000000000001 is.
	Precise bool
}

// Merge adds the numbers of another size.
func (s *Size) Merge(other Size) {
	s.Whole, s.Scale = max(s.Whole, other.Whole), max(s.Scale, other.Scale)
	s.Special, s.Long, s.Precise = s.Special || other.Special, s.Long || other.Long, s.Precise || other.Precise
}

// Add takes a number as strconv reads it.
func (s *Size) Add(text string) {
	if text[0] == '-' || text[0] == '+' {
		text = text[1:]
	}
	if text[0] > '9' {
		s.Special = true
		return
	}
	point, end := -1, 0
	for ; end < len(text) && text[end] <= '9'; end++ {
		if text[end] == '.' {
			point = end
		}
	}
	whole, scale := end, 0
	if point >= 0 {
		whole, scale = point, end-point-1
	}
	scientific := end < len(text)
	if scientific {
		power, _ := strconv.ParseInt(text[end+1:], 10, 16) // clamped if out of range
		whole, scale = whole+int(power), scale-int(power)
	}
	s.Whole, s.Scale = max(s.Whole, whole), max(s.Scale, scale)
	if !s.Precise && (whole+scale > exactDigits || scale > smallestNormal) {
		s.compareWithDouble(text, scientific)
	}
}

// smallestNormal is the power of a tenth from which a double has fewer digits.
const smallestNormal = 307

func (s *Size) compareWithDouble(text string, scientific bool) {
	f, _ := strconv.ParseFloat(text, 64)
	var given, printed [40]byte
	digits := string(significant(append(given[:0], text...)))
	printsSo := func(precision int) bool {
		return string(significant(strconv.AppendFloat(printed[:0], f, 'e', precision, 64))) == digits
	}
	switch {
	case printsSo(-1):
	case !printsSo(len(digits) - 1):
		s.Long, s.Precise = true, true
	case !scientific: // a decimal is not written with an exponent
		s.Long = true
	}
}

// significant strips a number of its point, its exponent and the zeros at both ends, in place.
func significant(number []byte) []byte {
	digits := number[:0]
	for _, c := range number {
		if c > '9' {
			break
		}
		if c > '0' || c == '0' && len(digits) > 0 {
			digits = append(digits, c)
		}
	}
	for len(digits) > 0 && digits[len(digits)-1] == '0' {
		digits = digits[:len(digits)-1]
	}
	return digits
}

// Marks are the features of a spelling that tell a quantity from a text that only looks like one.
type Marks uint8

// The marks of a number.
const (
	// Fraction is a fraction or a signed exponent that can be nothing else: 1.5, 1.234,5 or 1e-05.
	Fraction Marks = 1 << iota
	Minus
	// CommaFraction is 1,2, which may be a pair.
	CommaFraction
	// Grouped is 101,102,103 or 555 010 100, which may be a list or a telephone number.
	Grouped
	// OddSign is +44, (20) or 20-.
	OddSign
	// Coded is 40e012, or more digits than an int64 has, which may be a code.
	Coded
)

// MarksOf returns the marks of a text that [Normalize] takes with this decimal mark.
func MarksOf(s string, mark byte) (marks Marks) {
	sign, body := cutSign(strings.Map(foldRune, s))
	if sign == "-" && strings.HasPrefix(strings.Map(foldRune, s), "-") {
		marks = Minus
	} else if sign != "" {
		marks = OddSign
	}
	whole, _, marked := strings.Cut(body, string(mark))
	switch {
	case body[0] > '9': // NaN or an infinity
		return 0
	case marked && mark == ',' && allDigits(whole):
		return marks | CommaFraction
	case marked, strings.ContainsAny(body, "+-"):
		return marks | Fraction
	case strings.ContainsAny(body, "eE"):
		return marks | Coded
	case strings.ContainsAny(body, ",. "):
		return marks | Grouped
	}
	return marks
}
