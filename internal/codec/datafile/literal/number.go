// Package literal reads numbers, dates and booleans as people and spreadsheets spell them. It never
// guesses: where a text has two meanings, the caller says which one it wants.
package literal

import (
	"encoding/binary"
	"math"
	"strconv"
	"strings"
)

// Shape is what kind of number a text is.
type Shape uint8

// The shapes of a number.
const (
	NotNumber Shape = iota
	// Code is digits that a number would not keep whole: with leading zeros, or after the plus of a telephone number.
	Code
	// Integer fits both an int64 and a double exactly.
	Integer
	// LongInteger fits only an int64.
	LongInteger
	// HugeInteger fits neither.
	HugeInteger
	Real
)

// exactDigits is how many decimal digits a double always keeps.
const exactDigits = 15

// Plain returns the shape of a number of the form -123.45, or NotNumber for any other text, which
// [Normalize] may still make one of.
func Plain(s string) Shape {
	i := 0
	if len(s) > 1 && s[0] == '-' {
		i++
	}
	start := i
	for i+8 <= len(s) && eightDigits(s[i:]) {
		i += 8
	}
	for i < len(s) && s[i]-'0' <= 9 {
		i++
	}
	whole, point := i-start, i
	if i < len(s) && s[i] == '.' {
		for i++; i < len(s) && s[i]-'0' <= 9; {
			i++
		}
	}
	switch {
	case i < len(s) || whole == 0 && i-point < 2:
		return NotNumber
	case whole > 1 && s[start] == '0':
		return Code
	case point < len(s):
		return Real
	case whole <= exactDigits:
		return Integer
	case whole < len(maxInt64), whole == len(maxInt64) && s[start:] <= maxInt64, s == minInt64:
		return LongInteger
	}
	return HugeInteger
}

const maxInt64, minInt64 = "9223372036854775807", "-9223372036854775808"

// eightDigits tests the first eight bytes at once: each is 0x3_, and still is after adding 6.
func eightDigits(s string) bool {
	const high, threes, sixes = 0xf0f0f0f0f0f0f0f0, 0x3030303030303030, 0x0606060606060606
	x := binary.LittleEndian.Uint64([]byte(s[:8]))
	return x&high == threes && (x+sixes)&high == threes
}

// Normalize spells a number as strconv reads it, given its decimal mark, '.' or ','. It takes groups
// of thousands, an exponent, and a minus that is typographic, trailing or a pair of brackets.
func Normalize(s string, mark byte) (string, Shape) {
	if len(s) > 400 {
		return "", NotNumber
	}
	sign, s := cutSign(strings.Map(foldRune, s))
	if special, ok := specialNumbers[strings.ToLower(s)]; ok {
		if special == "NaN" || sign == "+" {
			sign = ""
		}
		return sign + special, Real
	}
	exponent := ""
	if i := strings.IndexAny(s, "eE"); i >= 0 {
		s, exponent = s[:i], s[i:]
	}
	whole, fraction, marked := strings.Cut(s, string(mark))
	whole, ok := ungroup(whole)
	if !ok || !allDigits(whole) || !allDigits(fraction) || whole+fraction == "" {
		return "", NotNumber
	}
	text := strings.TrimPrefix(sign, "+") + whole
	if marked {
		text += "." + fraction
	}
	shape := Plain(text)
	if sign == "+" && !marked && len(whole) >= phoneDigits {
		shape = Code
	}
	if exponent == "" {
		return text, shape
	}
	if _, err := strconv.ParseFloat(text+exponent, 64); err != nil || shape == Code {
		return "", NotNumber
	}
	return text + exponent, Real
}

// phoneDigits is the length from which digits after a plus are a telephone number.
const phoneDigits = 8

var specialNumbers = map[string]string{"nan": "NaN", "inf": "Inf", "infinity": "Inf"}

func foldRune(r rune) rune {
	switch {
	case r == '\u2212':
		return '-'
	case r == '\u00a0', r == '\u202f', r == '\u2009':
		return ' '
	case r == '\u2019':
		return '\''
	case r >= '\uff01' && r <= '\uff5e': // the full-width forms of ASCII
		return r - '\uff01' + '!'
	}
	return r
}

func cutSign(s string) (sign, rest string) {
	switch last := len(s) - 1; {
	case last < 1:
	case s[0] == '-', s[0] == '+':
		return s[:1], s[1:]
	case s[0] == '(' && s[last] == ')':
		return "-", s[1:last]
	case s[last] == '-':
		return "-", s[:last]
	}
	return "", s
}

// ungroup removes the separator from 1,234,567, and refuses groups of any other size.
func ungroup(s string) (string, bool) {
	first := strings.IndexAny(s, ",. '")
	if first < 0 {
		return s, true
	}
	groups := strings.Split(s, s[first:first+1])
	for _, group := range groups[1:] {
		if len(group) != 3 {
			return "", false
		}
	}
	return strings.Join(groups, ""), first >= 1 && first <= 3 && s[0] != '0'
}

func allDigits(s string) bool { return strings.Trim(s, "0123456789") == "" }

// Int reads a whole number with the given decimal mark. It may end in a fraction of zeros.
func Int(s string, mark byte) (int64, bool) {
	n, err := strconv.ParseInt(s, 10, 64)
	if err != nil {
		n, err = strconv.ParseInt(wholePart(s, mark), 10, 64)
	}
	return n, err == nil
}

// Uint is [Int] for an unsigned number.
func Uint(s string, mark byte) (uint64, bool) {
	n, err := strconv.ParseUint(wholePart(s, mark), 10, 64)
	return n, err == nil
}

func wholePart(s string, mark byte) string {
	s, _ = Normalize(s, mark)
	if whole, fraction, _ := strings.Cut(s, "."); strings.Trim(fraction, "0") == "" {
		return whole
	}
	return ""
}

// Float reads any number with the given decimal mark.
func Float(s string, mark byte) (float64, bool) {
	if f, ok := shortFloat(s, mark); ok {
		return f, true
	}
	if mark != '.' || Plain(s) == NotNumber {
		s, _ = Normalize(s, mark)
	}
	f, err := strconv.ParseFloat(s, 64)
	return f, err == nil
}

// shortFloat is exact: it divides two numbers that a double holds exactly, and so rounds once.
func shortFloat(s string, mark byte) (float64, bool) {
	s, negative := strings.CutPrefix(s, "-")
	if len(s) == 0 || len(s) > exactDigits || s[len(s)-1] == mark {
		return 0, false
	}
	var digits int64
	scale := 0
	for i := range len(s) {
		switch c := s[i]; {
		case c-'0' <= 9:
			digits = digits*10 + int64(c-'0')
		case c == mark && scale == 0:
			scale = len(s) - 1 - i
		default:
			return 0, false
		}
	}
	f := float64(digits) / math.Pow10(scale)
	if negative {
		f = -f
	}
	return f, true
}

// Bool reads true or false in any letter case.
func Bool(s string) (value, ok bool) {
	value = s == "true" || len(s) == 4 && strings.EqualFold(s, "true")
	return value, value || s == "false" || len(s) == 5 && strings.EqualFold(s, "false")
}

// Missing reports whether s is a usual way to say that a number or a date is absent.
func Missing(s string) bool {
	switch s {
	case "NULL", "null", "Null", "None", `\N`, "NA", "N/A", "n/a", "#N/A":
		return true
	}
	return false
}
