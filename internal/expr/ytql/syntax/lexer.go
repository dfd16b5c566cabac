package syntax

import (
	"strconv"
	"strings"

	"github.com/miniyt/miniyt/internal/data/row"
)

type tokenKind uint8

const (
	tokenEnd tokenKind = iota
	tokenName
	tokenKeyword // text is in lower case; pairs such as "group by" are one token
	tokenSymbol
	tokenLiteral
	tokenPlaceholder
)

type token struct {
	kind  tokenKind
	text  string
	value row.Value
	param int // one more than the parameter slot of a literal that has one
	start int
	end   int
}

// keyword returns the reserved word that name spells, in lower case, or "".
func keyword(name string) string {
	for _, word := range keywords {
		if len(word) == len(name) && word[0] == name[0]|0x20 && strings.EqualFold(word, name) {
			return word
		}
	}
	return ""
}

var keywords = [...]string{
	"select", "from", "where", "having", "offset", "limit", "join", "array", "using", "asc", "desc", "left",
	"as", "on", "and", "or", "is", "not", "null", "between", "in", "transform", "case", "when", "then", "else",
	"end", "like", "ilike", "rlike", "regexp", "escape", "inf", "true", "false",
}

// keywordPairs are reserved only together, so that a column may be named "order" or "index".
var keywordPairs = [...]string{"group by", "order by", "with totals", "with index", "with hint", "union all"}

var symbols = [...]string{
	"<=", ">=", "!=", "<>", "<<", ">>", "||",
	"(", ")", ",", ".", "*", "+", "-", "/", "%", "~", "&", "|", "<", ">", "=", "[", "]",
}

type lexer struct {
	text string
	pos  int
	// bracketsQuote tells whether [ ] quotes a name, as it does in syntax version 1.
	bracketsQuote bool
	ofType        bool

	// numbering gives parameter slots to the literals that [Template] takes out.
	numbering     bool
	slots         int
	afterRelation bool
}

func isSpace(c byte) bool     { return c == ' ' || c >= '\t' && c <= '\r' }
func isDigit(c byte) bool     { return c >= '0' && c <= '9' }
func isNameStart(c byte) bool { return c == '_' || c|0x20 >= 'a' && c|0x20 <= 'z' }
func isNamePart(c byte) bool  { return isNameStart(c) || isDigit(c) }

// skip returns the first position from pos on whose byte is not in the class.
func (l *lexer) skip(pos int, class func(byte) bool) int {
	for pos < len(l.text) && class(l.text[pos]) {
		pos++
	}
	return pos
}

func (l *lexer) at(pos int) byte {
	if pos < len(l.text) {
		return l.text[pos]
	}
	return 0
}

func (l *lexer) next() (token, error) {
	start := l.skip(l.pos, isSpace)
	l.pos = start
	t, err := l.scan()
	t.start, t.end = start, l.pos
	if l.numbering && l.afterRelation && t.kind == tokenLiteral {
		l.slots++
		t.param = l.slots
	}
	l.afterRelation = t.kind == tokenSymbol && (t.text == "<" || t.text == ">" || strings.HasSuffix(t.text, "="))
	return t, err
}

// Template returns a text with "?" for each literal that something is compared with, and those
// literals, so that the queries "k = 1" and "k = 2" can share a plan. A text that does not lex has
// no literals.
func Template(text string, version2 bool) (template string, literals []row.Value) {
	var out strings.Builder
	l, copied := lexer{text: text, bracketsQuote: !version2, numbering: true}, 0
	for {
		switch t, err := l.next(); {
		case err != nil, t.kind == tokenEnd && literals == nil:
			return text, nil
		case t.kind == tokenEnd:
			out.WriteString(text[copied:])
			return out.String(), literals
		case t.param != 0:
			out.Grow(len(text) - copied)
			out.WriteString(text[copied:t.start])
			out.WriteByte('?')
			literals, copied = append(literals, t.value), t.end
		}
	}
}

func (l *lexer) scan() (token, error) {
	if l.pos == len(l.text) {
		return token{}, nil
	}
	if l.ofType {
		if t, found := l.typeToken(); found {
			return t, nil
		}
	}
	switch c := l.text[l.pos]; {
	case isNameStart(c):
		return l.word(), nil
	case isDigit(c), c == '.' && isDigit(l.at(l.pos+1)):
		return l.number()
	case c == '"', c == '\'':
		s, err := l.quoted()
		return literalToken(row.String(s)), err
	case c == '`':
		s, err := l.quoted()
		return token{kind: tokenName, text: s}, err
	case c == '[' && l.bracketsQuote:
		return l.bracketed()
	case c == '{':
		return l.placeholder()
	case c == '#':
		l.pos++
		return literalToken(row.Value{}), nil
	case c == '%':
		end := l.skip(l.pos+1, isNamePart)
		if word := keyword(l.text[l.pos+1 : end]); word == "true" || word == "false" {
			l.pos = end
			return literalToken(row.Boolean(word == "true")), nil
		}
	}
	for _, symbol := range symbols {
		if strings.HasPrefix(l.text[l.pos:], symbol) {
			l.pos += len(symbol)
			return token{kind: tokenSymbol, text: symbol}, nil
		}
	}
	return token{}, errorAt(l.text, l.pos, "unexpected character %q", l.text[l.pos:l.pos+1])
}

func literalToken(v row.Value) token { return token{kind: tokenLiteral, value: v} }

func (l *lexer) word() token {
	start := l.pos
	l.pos = l.skip(start, isNamePart)
	name := l.text[start:l.pos]
	switch word := keyword(name); word {
	case "":
	case "true", "false":
		return literalToken(row.Boolean(word == "true"))
	case "inf":
		return literalToken(row.Double(positiveInfinity))
	default:
		return token{kind: tokenKeyword, text: word}
	}
	for _, pair := range keywordPairs {
		if len(pair) <= len(name) || pair[len(name)] != ' ' || !strings.EqualFold(pair[:len(name)], name) {
			continue
		}
		from := l.skip(l.pos, isSpace)
		if to := l.skip(from, isNamePart); strings.EqualFold(pair[len(name)+1:], l.text[from:to]) {
			l.pos = to
			return token{kind: tokenKeyword, text: pair}
		}
	}
	return token{kind: tokenName, text: name}
}

func (l *lexer) number() (token, error) {
	start := l.pos
	digits := l.skip(start, isDigit)
	l.pos = digits
	if l.at(l.pos) == '.' {
		l.pos = l.skip(l.pos+1, isDigit)
	}
	if l.at(l.pos)|0x20 == 'e' {
		exponent := l.pos + 1
		if c := l.at(exponent); c == '+' || c == '-' {
			exponent++
		}
		if isDigit(l.at(exponent)) {
			l.pos = l.skip(exponent, isDigit)
		}
	}
	text := l.text[start:l.pos]
	if l.pos != digits {
		v, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return token{}, errorAt(l.text, start, "the number is out of range")
		}
		return literalToken(row.Double(v)), nil
	}
	v, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return token{}, errorAt(l.text, start, "the integer does not fit in 64 bits")
	}
	if l.at(l.pos) == 'u' {
		l.pos++
		return literalToken(row.Uint64(v)), nil
	}
	return literalToken(row.FromBits(row.KindInt64, v)), nil
}

func (l *lexer) quoted() (string, error) {
	start := l.pos
	for i := start + 1; i < len(l.text); i++ {
		switch l.text[i] {
		case '\\':
			i++
		case l.text[start]:
			l.pos = i + 1
			return unescape(l.text[start+1 : i])
		}
	}
	return "", errorAt(l.text, start, "the quote is not closed")
}

func (l *lexer) bracketed() (token, error) {
	start, depth := l.pos, 0
	for i := start; i < len(l.text); i++ {
		switch l.text[i] {
		case '[':
			depth++
		case ']':
			depth--
			if depth == 0 {
				l.pos = i + 1
				return token{kind: tokenName, text: l.text[start+1 : i]}, nil
			}
		}
	}
	return token{}, errorAt(l.text, start, "the bracket is not closed")
}

func (l *lexer) placeholder() (token, error) {
	start := l.pos
	end := l.skip(start+1, isNamePart)
	if !isNameStart(l.at(start+1)) || l.at(end) != '}' {
		return token{}, errorAt(l.text, start, "a placeholder is written {name}")
	}
	l.pos = end + 1
	return token{kind: tokenPlaceholder, text: l.text[start+1 : end]}, nil
}
