package syntax

import (
	"strconv"
	"strings"
)

type tokenKind uint8

const (
	endOfText tokenKind = iota
	word
	quotedName
	variable
	number
	text
	symbol
)

type token struct {
	kind     tokenKind
	pos, end Pos
	// key is a symbol, or a word in lower case. Other tokens have none.
	key    string
	value  string // with no quotes or escapes
	suffix string // of a text, in lower case
}

// pairs are the symbols of two characters. ">>" is none, since it also closes two types.
var pairs = []string{"::", "->", "||", "??", "==", "!=", "<>", "<=", ">=", "<<", "<|", "|>"}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func isWordByte(c byte) bool { return c == '_' || isDigit(c) || c|0x20 >= 'a' && c|0x20 <= 'z' }

func (p *parser) tokenize() {
	at := len(p.text) - len(strings.TrimPrefix(p.text, "\uFEFF"))
	for at = p.skipSpace(at); at < len(p.text); at = p.skipSpace(at) {
		t := p.scan(at)
		t.pos = Pos(at)
		p.tokens = append(p.tokens, t)
		at = int(t.end)
	}
	p.tokens = append(p.tokens, token{pos: Pos(at), end: Pos(at)})
}

func (p *parser) skipSpace(at int) int {
	for at < len(p.text) {
		switch rest := p.text[at:]; {
		case strings.IndexByte(" \t\r\n\f\v", rest[0]) >= 0:
			at++
		case strings.HasPrefix(rest, "--!ansi_lexer"), strings.HasPrefix(rest, "--!syntax_pg"), strings.HasPrefix(rest, "--!syntax_v0"):
			p.unsupported(Pos(at), strings.Fields(rest)[0])
		case strings.HasPrefix(rest, "--"):
			length := strings.IndexAny(rest, "\r\n")
			if length < 0 {
				return len(p.text)
			}
			at += length
		case strings.HasPrefix(rest, "/*"):
			length := strings.Index(rest[2:], "*/")
			if length < 0 {
				p.failAt(Pos(at), "The comment has no end")
			}
			at += length + len("/**/")
		default:
			return at
		}
	}
	return at
}

func (p *parser) wordEnd(at int) int {
	for at < len(p.text) && isWordByte(p.text[at]) {
		at++
	}
	return at
}

func (p *parser) scan(at int) token {
	rest := p.text[at:]
	switch c := rest[0]; {
	case isDigit(c):
		end := p.numberEnd(at)
		return token{kind: number, end: Pos(end), value: strings.ToLower(p.text[at:end])}
	case isWordByte(c):
		end := p.wordEnd(at)
		return token{kind: word, end: Pos(end), value: p.text[at:end], key: strings.ToLower(p.text[at:end])}
	case c == '$' && p.wordEnd(at+1) > at+1:
		end := p.wordEnd(at + 1)
		return token{kind: variable, end: Pos(end), value: p.text[at:end]}
	case c == '`':
		value, end := p.quoted(at)
		return token{kind: quotedName, end: Pos(end), value: value}
	case c == '\'', c == '"':
		return p.suffixed(p.quoted(at))
	case strings.HasPrefix(rest, "@@"):
		return p.suffixed(p.raw(at))
	}
	for _, pair := range pairs {
		if strings.HasPrefix(rest, pair) {
			return token{kind: symbol, end: Pos(at + 2), key: pair}
		}
	}
	return token{kind: symbol, end: Pos(at + 1), key: rest[:1]}
}

func (p *parser) numberEnd(start int) int {
	end := p.wordEnd(start)
	isMember := start > 0 && p.text[start-1] == '.' // as in t.0.1
	if isMember || strings.ContainsAny(p.text[start:end], "xX") {
		return end
	}
	if strings.HasPrefix(p.text[end:], ".") {
		end = p.wordEnd(end + 1)
	}
	if p.text[end-1]|0x20 == 'e' && end < len(p.text) && (p.text[end] == '+' || p.text[end] == '-') {
		end = p.wordEnd(end + 1)
	}
	return end
}

func (p *parser) suffixed(value string, end int) token {
	t := token{kind: text, end: Pos(end), value: value}
	if after := p.wordEnd(end); after == end+1 {
		t.suffix, t.end = strings.ToLower(p.text[end:after]), Pos(after)
	}
	return t
}

// quoted reads a text or a name with the escapes of C.
func (p *parser) quoted(start int) (value string, end int) {
	quote := p.text[start]
	var out []byte
	for at := start + 1; at < len(p.text); {
		switch c := p.text[at]; {
		case quote == '`' && strings.HasPrefix(p.text[at:], "``"):
			out = append(out, c)
			at += 2
		case c == quote:
			return string(out), at + 1
		case c == '\\' && at+1 < len(p.text):
			out, at = p.unescape(out, at)
		default:
			out = append(out, c)
			at++
		}
	}
	p.failAt(Pos(start), "The quotes are not closed")
	return "", 0
}

func (p *parser) unescape(out []byte, at int) ([]byte, int) {
	c := p.text[at+1]
	if !isDigit(c) && !strings.ContainsRune("abfnrtvxuU", rune(c)) {
		return append(out, c), at + 2
	}
	r, isRune, rest, err := strconv.UnquoteChar(p.text[at:], 0)
	switch {
	case err != nil && c == '0':
		return append(out, 0), at + 2
	case err != nil:
		p.failAt(Pos(at), "The escape is not valid")
	case isRune:
		return append(out, string(r)...), len(p.text) - len(rest)
	}
	return append(out, byte(r)), len(p.text) - len(rest)
}

// raw reads a text between "@@", in which "@@@@" stands for "@@".
func (p *parser) raw(start int) (value string, end int) {
	var out strings.Builder
	for at := start + 2; ; {
		length := strings.Index(p.text[at:], "@@")
		if length < 0 {
			p.failAt(Pos(start), "The quotes are not closed")
		}
		out.WriteString(p.text[at : at+length])
		at += length + 2
		if !strings.HasPrefix(p.text[at:], "@@") {
			return out.String(), at
		}
		out.WriteString("@@")
		at += 2
	}
}
