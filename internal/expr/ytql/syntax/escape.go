package syntax

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	escapeLetters = "abfnrtv"
	escapedBytes  = "\a\b\f\n\r\t\v"
)

// unescape undoes C escapes. An unknown escape stands for its own character.
func unescape(s string) string {
	if !strings.Contains(s, `\`) {
		return s
	}
	out := make([]byte, 0, len(s))
	for len(s) > 0 {
		if s[0] != '\\' || len(s) == 1 {
			out, s = append(out, s[0]), s[1:]
			continue
		}
		out, s = appendEscape(out, s[1:])
	}
	return string(out)
}

// appendEscape decodes the escape at the start of s, which follows a backslash.
func appendEscape(out []byte, s string) (_ []byte, rest string) {
	c := s[0]
	if i := strings.IndexByte(escapeLetters, c); i >= 0 {
		return append(out, escapedBytes[i]), s[1:]
	}
	switch c {
	case 'x':
		if v, n := leadingNumber(s[1:], 16, 2, 0xff); n > 0 {
			return append(out, byte(v)), s[1+n:]
		}
	case 'u', 'U':
		width := 4
		if c == 'U' {
			width = 8
		}
		if v, n := leadingNumber(s[1:], 16, width, utf8.MaxRune); n == width {
			return utf8.AppendRune(out, rune(v)), s[1+n:]
		}
	default:
		if v, n := leadingNumber(s, 8, 3, 0xff); n > 0 {
			return append(out, byte(v)), s[n:]
		}
	}
	return append(out, c), s[1:]
}

// leadingNumber reads the longest run of at most width digits whose value is at most limit.
func leadingNumber(s string, base, width int, limit uint64) (value uint64, length int) {
	for n := min(width, len(s)); n > 0; n-- {
		if v, err := strconv.ParseUint(s[:n], base, 64); err == nil && v <= limit {
			return v, n
		}
	}
	return 0, 0
}

func writeQuoted(b *strings.Builder, s string, quote byte) {
	b.WriteByte(quote)
	for i := range len(s) {
		switch c := s[i]; {
		case c == quote, c == '\\':
			b.WriteByte('\\')
			b.WriteByte(c)
		case c == '\n', c == '\r', c == '\t':
			b.WriteByte('\\')
			b.WriteByte(escapeLetters[strings.IndexByte(escapedBytes, c)])
		case c < ' ', c > '~':
			fmt.Fprintf(b, `\x%02X`, c)
		default:
			b.WriteByte(c)
		}
	}
	b.WriteByte(quote)
}

// QuoteName returns a column name or table path as a query must spell it, in any syntax version.
func QuoteName(name string) string {
	l := lexer{text: name}
	if isNameStart(l.at(0)) && l.skip(0, isNamePart) == len(name) && keyword(name) == "" {
		return name
	}
	var b strings.Builder
	writeQuoted(&b, name, '`')
	return b.String()
}
