// Package jsontext prints JSON's syntax: brackets, commas, indentation and escapes. How a value is
// spelt in it is up to each format.
package jsontext

import (
	"encoding/binary"
	"strings"
	"unicode/utf8"
)

// Each byte of Escaped is spelt as a backslash and the byte of Escapes in the same place.
const (
	Escaped = "\"\\/\b\f\n\r\t"
	Escapes = `"\/bfnrt`
)

// Style is how a [Printer] differs from a cluster's compact output.
type Style struct {
	// Pretty puts each item on a line of its own, indented.
	Pretty bool
	// PlainEscapes spells a backspace and a form feed as \u escapes, and those in lower case.
	PlainEscapes bool
	// NotUTF8 is the error for a string that is not valid UTF-8. It must be set.
	NotUTF8 error
}

// Printer appends JSON to Buf. It goes on after an error, and keeps the first in Err.
type Printer struct {
	Style
	Buf []byte
	Err error

	depth int
	comma bool // an item precedes
	keyed bool // a key precedes
}

// Restart begins a new top-level value at the end of buf.
func (p *Printer) Restart(buf []byte) {
	*p = Printer{Style: p.Style, Buf: buf, Err: p.Err}
}

// Depth returns how many brackets are open.
func (p *Printer) Depth() int { return p.depth }

// Fail records err, which may be nil, unless there is an earlier one.
func (p *Printer) Fail(err error) {
	if p.Err == nil {
		p.Err = err
	}
}

// Item starts a value that the caller appends to Buf.
func (p *Printer) Item() {
	if p.comma && !p.keyed {
		p.Buf = append(p.Buf, ',')
	}
	if p.Pretty && !p.keyed && p.depth > 0 {
		p.newline()
	}
	p.comma = true
	p.keyed = false
}

func (p *Printer) newline() {
	p.Buf = append(p.Buf, '\n')
	for range p.depth {
		p.Buf = append(p.Buf, "    "...)
	}
}

// Open starts an object or an array.
func (p *Printer) Open(bracket byte) {
	p.Item()
	p.Buf = append(p.Buf, bracket)
	p.depth++
	p.comma = false
}

// Close ends an object or an array.
func (p *Printer) Close(bracket byte) {
	p.depth--
	if p.Pretty && p.comma {
		p.newline()
	}
	p.Buf = append(p.Buf, bracket)
	p.comma = true
}

// Key writes a key, which must be valid UTF-8.
func (p *Printer) Key(key string) {
	p.Text(key)
	p.Colon()
}

// Colon makes a key of the string that was just written.
func (p *Printer) Colon() {
	p.Buf = append(p.Buf, ':')
	if p.Pretty {
		p.Buf = append(p.Buf, ' ')
	}
	p.keyed = true
}

// Word writes a number, true, false or null.
func (p *Printer) Word(word string) {
	p.Item()
	p.Buf = append(p.Buf, word...)
}

// Text writes a string, which must be valid UTF-8.
func (p *Printer) Text(s string) { p.Quoted(s, false) }

// Quoted writes a string. With bytewise, each byte is the code point of its number.
func (p *Printer) Quoted(s string, bytewise bool) {
	p.Item()
	buf := append(p.Buf, '"')
	written, seen := 0, byte(0)
	for i := 0; i < len(s); i++ {
		for i+8 < len(s) && plainEight(s[i:]) {
			i += 8
		}
		c := s[i]
		seen |= c
		if c >= ' ' && c != '"' && c != '\\' && (c < utf8.RuneSelf || !bytewise) {
			continue
		}
		buf = p.appendSpecial(append(buf, s[written:i]...), c)
		written = i + 1
	}
	if seen >= utf8.RuneSelf && !bytewise && !utf8.ValidString(s) {
		p.Fail(p.NotUTF8)
	}
	p.Buf = append(append(buf, s[written:]...), '"')
}

// plainEight reports whether the first eight bytes are ASCII that needs no escape.
func plainEight(s string) bool {
	const each, high = 0x0101010101010101, 0x8080808080808080
	x := binary.LittleEndian.Uint64([]byte(s[:8]))
	return (x|(x-each*' ')|((x^each*'"')-each)|((x^each*'\\')-each))&high == 0
}

func (p *Printer) appendSpecial(buf []byte, c byte) []byte {
	if c >= utf8.RuneSelf {
		return utf8.AppendRune(buf, rune(c))
	}
	spelledOut := p.PlainEscapes && (c == '\b' || c == '\f')
	if at := strings.IndexByte(Escaped, c); at >= 0 && !spelledOut {
		return append(buf, '\\', Escapes[at])
	}
	hex := "0123456789ABCDEF"
	if p.PlainEscapes {
		hex = "0123456789abcdef"
	}
	return append(buf, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
}
