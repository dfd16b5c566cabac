package ast

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/miniyt/miniyt/internal/data/row"
)

type tokenKind uint8

const (
	endOfText tokenKind = iota
	word                // a keyword or a plain name
	symbol
	quotedName
	literal
	parameter
)

type token struct {
	kind tokenKind
	// key is a word in lower case, or a symbol; it is empty for the other kinds.
	key        string
	text       string
	value      row.Value
	start, end int
	span       int // of "(": how many tokens ahead its ")" is
}

// longSymbols has each symbol before those that it starts with.
var longSymbols = [...]string{
	"<=", ">=", "<>", "!=", "==", "||", "<<", ">>", "::", ":=", "=>", "->>", "->", "//", "**", "&&", "@>", "^@",
	"!~~*", "!~~", "!~*", "!~", "~~*", "~~", "~*",
}

const (
	shortSymbols = "(),.;:*+-/%~&|<>=^{}"
	digits       = "0123456789"
)

// failure is a syntax error. Its line and column are found only if it is reported.
type failure struct {
	at      int
	message string
}

func isWordByte(c byte) bool {
	return c == '_' || c >= 0x80 || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
}

func wordLength(s string) int {
	n := 0
	for n < len(s) && isWordByte(s[n]) {
		r, size := utf8.DecodeRuneInString(s[n:])
		if isBlank(r) {
			break
		}
		n += size
	}
	return n
}

// isBlank takes in the spaces that come with text pasted from a page, some of which have no width.
func isBlank(r rune) bool {
	return unicode.IsSpace(r) || r == '\u200b' || r == '\u2060' || r == '\ufeff'
}

func digitCount(s string) int { return len(s) - len(strings.TrimLeft(s, digits)) }

// tokenize splits text[from:to], which is the whole text or the inside of brackets. The last
// token is endOfText.
func tokenize(text string, from, to int, subscript bool) ([]token, *failure) {
	const usualTokenLength = 4
	tokens := make([]token, 0, min((to-from)/usualTokenLength+4, 256))
	var open []int // the parentheses and braces not yet closed
	colons := -1   // the depth at which the next colon is a symbol, and starts no parameter
	for rest := text[from:to]; ; {
		rest = skipBlanks(rest)
		start := to - len(rest)
		if rest == "" {
			return append(tokens, token{start: start, end: start}), nil
		}
		t, length, problem := firstToken(rest)
		if t.kind == parameter && rest[0] == ':' && (len(open) == colons || subscript && len(open) == 0) {
			t, length = token{kind: symbol, key: ":"}, 1
		}
		if problem != "" {
			return nil, &failure{start, problem}
		}
		t.start, t.end = start, start+length
		switch last := len(open) - 1; {
		case t.key == "(", t.key == "{":
			open = append(open, len(tokens))
		case (t.key == ")" || t.key == "}") && last >= 0:
			tokens[open[last]].span = len(tokens) - open[last]
			open = open[:last]
		}
		tokens, rest = append(tokens, t), rest[length:]
		switch {
		case t.key == ":":
			colons = -1
		case t.key == "{", t.key == "," && len(open) > 0 && tokens[open[len(open)-1]].key == "{",
			t.kind == word && len(tokens) > 1 && tokens[len(tokens)-2].key == "lambda" && !isReserved(t.key):
			colons = len(open)
		}
	}
}

// skipBlanks drops spaces and comments, but for a comment that is never closed or that MySQL would run.
func skipBlanks(s string) string {
	for {
		s = strings.TrimLeftFunc(s, isBlank)
		if strings.HasPrefix(s, "--") {
			s = strings.TrimLeftFunc(s, func(r rune) bool { return r != '\n' && r != '\r' })
			continue
		}
		if !strings.HasPrefix(s, "/*") || strings.HasPrefix(s, "/*!") {
			return s
		}
		_, after, closed := strings.Cut(s[2:], "*/")
		if !closed {
			return s
		}
		s = after
	}
}

func firstToken(s string) (t token, length int, problem string) {
	for i := 0; i < len(longSymbols) && !isWordByte(s[0]); i++ {
		if long := longSymbols[i]; strings.HasPrefix(s, long) {
			return token{kind: symbol, key: long}, len(long), ""
		}
	}
	switch c := s[0]; {
	case strings.HasPrefix(s, "<@") && wordLength(s[2:]) == 0:
		return token{kind: symbol, key: "<@"}, 2, ""
	case digitCount(s) > 0, c == '.' && digitCount(s[1:]) > 0:
		return number(s)
	case isWordByte(c):
		n := wordLength(s)
		return token{kind: word, key: strings.ToLower(s[:n]), text: s[:n]}, n, ""
	case c == '\'', c == '"', c == '`':
		return quoted(s)
	case c == '[':
		return bracketed(s)
	case c == '?':
		return token{kind: parameter}, 1, ""
	case (c == '$' || c == ':' || c == '@') && wordLength(s[1:]) > 0:
		n := 1 + wordLength(s[1:])
		return token{kind: parameter, text: s[1:n]}, n, ""
	case strings.HasPrefix(s, "/*!"):
		return t, 0, "a comment that holds code, /*! ... */, is not supported"
	case strings.HasPrefix(s, "/*"):
		return t, 0, "the comment is not closed"
	case strings.IndexByte(shortSymbols, c) >= 0:
		return token{kind: symbol, key: s[:1]}, 1, ""
	}
	return t, 0, "unexpected character"
}

func number(s string) (t token, length int, problem string) {
	n := digitCount(s)
	if strings.HasPrefix(s[n:], ".") {
		n += 1 + digitCount(s[n+1:])
	}
	if n+1 < len(s) && s[n]|0x20 == 'e' {
		exponent := n + 1
		if s[exponent] == '+' || s[exponent] == '-' {
			exponent++
		}
		if count := digitCount(s[exponent:]); count > 0 {
			n = exponent + count
		}
	}
	if wordLength(s[n:]) > 0 {
		return t, 0, "malformed number"
	}
	t.kind = literal
	if i, err := strconv.ParseInt(s[:n], 10, 64); err == nil {
		t.value = row.Int64(i)
	} else if u, err := strconv.ParseUint(s[:n], 10, 64); err == nil {
		t.value = row.Uint64(u)
	} else if d, err := strconv.ParseFloat(s[:n], 64); err == nil {
		t.value = row.Double(d)
		if !strings.ContainsAny(s[:n], "eE") {
			t.text = s[:n]
		}
	} else {
		problem = "the number is out of range"
	}
	return t, n, problem
}

// quoted reads a string or a name, in which the quote is escaped by doubling it.
func quoted(s string) (t token, length int, problem string) {
	quote, end := s[:1], 0
	for ; end == 0 || strings.HasPrefix(s[end:], quote); end++ {
		next := strings.Index(s[end+1:], quote)
		if next < 0 {
			return t, 0, "the quote is not closed"
		}
		end += 1 + next
	}
	content := strings.ReplaceAll(s[1:end-1], quote+quote, quote)
	if quote == "'" {
		return token{kind: literal, value: row.String(content)}, end, ""
	}
	return token{kind: quotedName, text: content}, end, ""
}

// bracketed reads a name, a list or a subscript. Brackets nest, as they do in the ranges of a rich path.
func bracketed(s string) (t token, length int, problem string) {
	depth := 0
	for i := 0; i < len(s); i++ {
		switch s[i] {
		case '[':
			depth++
		case ']':
			depth--
		case '\'':
			if !isWordByte(s[i-1]) { // or it is an apostrophe in a name
				i += 1 + strings.IndexByte(s[i+1:], '\'')
			}
		}
		if depth == 0 {
			return token{kind: quotedName, text: s[1:i]}, i + 1, ""
		}
	}
	return t, 0, "the bracket is not closed"
}
