package yson

import (
	"bytes"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' }
func isSpace(c byte) bool  { return c == ' ' || '\t' <= c && c <= '\r' }

// isWordByte reports whether c continues a bare string.
func isWordByte(c byte) bool { return isLetter(c) || isDigit(c) || c == '.' || c == '-' }

// digitValue returns the value of a hexadecimal digit, and 16 for any other byte.
func digitValue(c byte) int {
	switch {
	case isDigit(c):
		return int(c - '0')
	case 'a' <= c|0x20 && c|0x20 <= 'f':
		return int(c|0x20-'a') + 10
	}
	return 16
}

func isBare(s string) bool {
	for i := range len(s) {
		if !isWordByte(s[i]) {
			return false
		}
	}
	return s != "" && isLetter(s[0])
}

func appendQuoted(dst []byte, s string, ascii bool) []byte {
	dst = append(dst, '"')
	for i := 0; i < len(s); i++ {
		c := s[i]
		if ' ' <= c && c <= '~' && c != '"' && c != '\\' {
			dst = append(dst, c)
			continue
		}
		if r, size := utf8.DecodeRuneInString(s[i:]); !ascii && size > 1 && unicode.IsPrint(r) {
			dst = append(dst, s[i:i+size]...)
			i += size - 1
			continue
		}
		next := 16
		if i+1 < len(s) {
			next = digitValue(s[i+1])
		}
		dst = appendEscape(dst, c, next)
	}
	return append(dst, '"')
}

// appendEscape writes the shortest escape for c that a following digit of value next cannot extend.
func appendEscape(dst []byte, c byte, next int) []byte {
	const hex = "0123456789ABCDEF"
	if i := strings.IndexByte("\"\\\r\n\t", c); i >= 0 {
		return append(dst, '\\', `"\rnt`[i])
	}
	switch {
	case c < 8 && next >= 8:
		return append(dst, '\\', '0'+c)
	case next == 16:
		return append(dst, '\\', 'x', hex[c>>4], hex[c&15])
	}
	return append(dst, '\\', '0'+c>>6, '0'+c>>3&7, '0'+c&7)
}

// appendUnescaped undoes C escapes. Every backslash in s is followed by a byte. An unknown escape
// stands for that byte, as on a cluster.
func appendUnescaped(dst, s []byte) []byte {
	for {
		plain, rest, found := bytes.Cut(s, []byte{'\\'})
		dst = append(dst, plain...)
		if !found {
			return dst
		}
		var used int
		dst, used = appendUnescapedOne(dst, rest)
		s = rest[used:]
	}
}

func appendUnescapedOne(dst, s []byte) (_ []byte, used int) {
	c := s[0]
	switch {
	case '0' <= c && c <= '7':
		width := 3
		if c > '3' {
			width = 2
		}
		v, n := leadingDigits(s, 8, width)
		return append(dst, byte(v)), n
	case c == 'x':
		if v, n := leadingDigits(s[1:], 16, 2); n > 0 {
			return append(dst, byte(v)), 1 + n
		}
	case c == 'u' || c == 'U':
		width := 4
		if c == 'U' {
			width = 8
		}
		if v, n := leadingDigits(s[1:], 16, width); n == width {
			return utf8.AppendRune(dst, rune(v)), 1 + n
		}
	}
	if i := strings.IndexByte("abfnrtv", c); i >= 0 {
		c = "\a\b\f\n\r\t\v"[i]
	}
	return append(dst, c), 1
}

func leadingDigits(s []byte, base, limit int) (value, n int) {
	for ; n < min(limit, len(s)) && digitValue(s[n]) < base; n++ {
		value = value*base + digitValue(s[n])
	}
	return value, n
}

func appendTextDouble(dst []byte, v float64) []byte {
	switch {
	case math.IsNaN(v):
		return append(dst, "%nan"...)
	case math.IsInf(v, 1):
		return append(dst, "%inf"...)
	case math.IsInf(v, -1):
		return append(dst, "%-inf"...)
	}
	if abs := math.Abs(v); abs != 0 && (abs < 1e-10 || abs >= 1e21) {
		return strconv.AppendFloat(dst, v, 'e', -1, 64)
	}
	dst = strconv.AppendFloat(dst, v, 'f', -1, 64)
	if v == math.Trunc(v) {
		dst = append(dst, '.')
	}
	return dst
}
