package syntax

import "strings"

// Substitute returns a query with each placeholder that literals names replaced by its text there.
// A query that does not lex is left as it is, for whoever parses it to say why.
func Substitute(text string, version2 bool, literals map[string]string) string {
	var out strings.Builder
	l, copied := lexer{text: text, bracketsQuote: !version2}, 0
	for {
		t, err := l.next()
		if err != nil {
			return text
		}
		if t.kind == tokenEnd {
			return out.String() + text[copied:]
		}
		if literal, found := literals[t.text]; found && t.kind == tokenPlaceholder {
			out.WriteString(text[copied:t.start] + " " + literal + " ")
			copied = t.end
		}
	}
}
