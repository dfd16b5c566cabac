package syntax

import (
	"fmt"
	"strings"

	"github.com/miniyt/miniyt/yt/yson"
)

// unescape undoes the C escapes of what stood between quotes. They are those of YSON, as on a cluster.
func unescape(s string) (plain string, _ error) {
	if !strings.Contains(s, `\`) {
		return s, nil
	}
	err := yson.Unmarshal([]byte(`"`+bareQuotes.Replace(s)+`"`), &plain)
	return plain, err
}

// bareQuotes escapes the double quotes that are not yet.
var bareQuotes = strings.NewReplacer(`\\`, `\\`, `\"`, `\"`, `"`, `\"`)

func writeQuoted(b *strings.Builder, s string, quote byte) {
	b.WriteByte(quote)
	for i := range len(s) {
		switch c := s[i]; {
		case c == quote, c == '\\':
			b.WriteByte('\\')
			b.WriteByte(c)
		case c == '\n', c == '\r', c == '\t':
			b.WriteByte('\\')
			b.WriteByte("nrt"[strings.IndexByte("\n\r\t", c)])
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
