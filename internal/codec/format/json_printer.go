package format

import (
	"strings"
	"unicode/utf8"
)

// jsonPrinter writes JSON's syntax: brackets, commas, indentation and escapes.
type jsonPrinter struct {
	buf    []byte
	err    error // the first one
	pretty bool
	depth  int
	comma  bool // an item precedes
	keyed  bool // a key precedes
}

func (p *jsonPrinter) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

// item starts a key or a value.
func (p *jsonPrinter) item() {
	if p.comma && !p.keyed {
		p.buf = append(p.buf, ',')
	}
	if p.pretty && !p.keyed && p.depth > 0 {
		p.newline()
	}
	p.comma, p.keyed = true, false
}

func (p *jsonPrinter) newline() {
	p.buf = append(p.buf, '\n')
	for range p.depth {
		p.buf = append(p.buf, "    "...)
	}
}

func (p *jsonPrinter) open(bracket byte) {
	p.item()
	p.buf = append(p.buf, bracket)
	p.depth++
	p.comma = false
}

func (p *jsonPrinter) close(bracket byte) {
	p.depth--
	if p.pretty && p.comma {
		p.newline()
	}
	p.buf = append(p.buf, bracket)
	p.comma = true
}

// key writes a key that is valid UTF-8.
func (p *jsonPrinter) key(key string) {
	p.text(key)
	p.colon()
}

func (p *jsonPrinter) colon() {
	p.buf = append(p.buf, ':')
	if p.pretty {
		p.buf = append(p.buf, ' ')
	}
	p.keyed = true
}

// word writes a number, true, false or null.
func (p *jsonPrinter) word(word string) {
	p.item()
	p.buf = append(p.buf, word...)
}

// text writes a string that must be valid UTF-8.
func (p *jsonPrinter) text(s string) { p.quoted(s, false) }

// quoted writes a string. With bytewise, each byte is the code point of its number.
func (p *jsonPrinter) quoted(s string, bytewise bool) {
	const hex = "0123456789ABCDEF"
	if !bytewise && !utf8.ValidString(s) {
		p.fail(unrepresentable("Invalid UTF-8 string in JSON"))
	}
	p.item()
	buf, plain := append(p.buf, '"'), 0
	for i := range len(s) {
		c := s[i]
		if c >= ' ' && c != '"' && c != '\\' && (c < utf8.RuneSelf || !bytewise) {
			continue
		}
		buf, plain = append(buf, s[plain:i]...), i+1
		if c >= utf8.RuneSelf {
			buf = utf8.AppendRune(buf, rune(c))
		} else if at := strings.IndexByte(jsonEscaped, c); at >= 0 {
			buf = append(buf, '\\', jsonEscapes[at])
		} else {
			buf = append(buf, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		}
	}
	p.buf = append(append(buf, s[plain:]...), '"')
}

// Each byte of jsonEscaped is spelled as a backslash and the byte of jsonEscapes in the same place.
const (
	jsonEscaped = "\"\\/\b\f\n\r\t"
	jsonEscapes = `"\/bfnrt`
)
