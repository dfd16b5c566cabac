package format

import (
	"io"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/codec/jsontext"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/structured"
)

// endOfInput stands for the next byte when there is none.
const endOfInput = -1

// jsonToken is a value or a key. The items of an array, or the keys and values of an object in
// turn, follow their token.
type jsonToken struct {
	bracket    byte     // '[', '{', or 0 for a scalar
	kind       row.Kind // of a scalar
	next       int32    // the token after this one and its items
	start, end int32    // of a string, in jsonParser.text
	bits       uint64
}

const jsonTokenSize = 24

// jsonParser reads one JSON value at a time into a list of tokens, because an object's meaning
// depends on keys that may come last. Package encoding/json has no way to keep a string's bytes,
// the order of keys or the bounds of an integer at a useful speed.
type jsonParser struct {
	*jsonOptions
	in    io.Reader
	inErr error
	buf   []byte
	base  int64 // the offset of buf in the input
	pos   int

	// The items of all arrays and objects in a structured value are bounded. For rows, maxItems is 0.
	itemCount, maxItems int

	tokens []jsonToken
	text   []byte // the strings, end to end
}

// peek returns the next byte without reading it.
func (p *jsonParser) peek() int {
	if p.pos < len(p.buf) {
		return int(p.buf[p.pos])
	}
	return p.refill()
}

func (p *jsonParser) refill() int {
	p.base += int64(len(p.buf))
	if size := min(max(int(p.base), 512), readSize); cap(p.buf) < size {
		p.buf = make([]byte, size)
	}
	n := 0
	for n == 0 && p.inErr == nil {
		n, p.inErr = p.in.Read(p.buf[:cap(p.buf)])
	}
	p.buf, p.pos = p.buf[:n], 0
	if n == 0 {
		return endOfInput
	}
	return int(p.buf[0])
}

func (p *jsonParser) skipSpace() int {
	for {
		if c := p.peek(); c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
		p.pos++
	}
}

func (p *jsonParser) errorf(format string, args ...any) error {
	return errs.Generic(format+" at offset %d", append(args, p.base+int64(p.pos))...)
}

func (p *jsonParser) unexpected(c int, expected string) error {
	switch {
	case c != endOfInput:
		return p.errorf("Unexpected %q, expected %s", []byte{byte(c)}, expected)
	case p.inErr != io.EOF:
		return p.inErr
	}
	return p.errorf("Premature end of stream, expected %s", expected)
}

// parse reads a value, or gives io.EOF if there is no more.
func (p *jsonParser) parse() error {
	p.tokens, p.text = p.tokens[:0], p.text[:0]
	if p.skipSpace() == endOfInput {
		return p.inErr
	}
	return p.value(0)
}

func (p *jsonParser) checkEnd() error {
	if c := p.skipSpace(); c != endOfInput || p.inErr != io.EOF {
		return p.unexpected(c, "the end of the stream")
	}
	return nil
}

func (p *jsonParser) value(depth int) (err error) {
	at, token := len(p.tokens), jsonToken{}
	p.tokens = append(p.tokens, token)
	switch c := p.skipSpace(); c {
	case '"':
		token, err = p.stringToken()
	case '[':
		token.bracket, err = '[', p.items(']', depth+1)
	case '{':
		token.bracket, err = '{', p.items('}', depth+1)
	default:
		token, err = p.wordToken()
	}
	token.next = int32(len(p.tokens))
	p.tokens[at] = token
	if err == nil && len(p.tokens)*jsonTokenSize+len(p.text) > p.MemoryLimit {
		return p.errorf("Memory limit exceeded while parsing JSON (the limit is %d bytes)", p.MemoryLimit)
	}
	return err
}

func (p *jsonParser) items(closer, depth int) error {
	if depth > p.NestingLevelLimit {
		return p.errorf("Depth limit exceeded while parsing JSON (the limit is %d)", p.NestingLevelLimit)
	}
	p.pos++
	for c := p.skipSpace(); c != closer; p.pos++ {
		if closer == '}' {
			if err := p.key(); err != nil {
				return err
			}
		}
		if err := p.value(depth); err != nil {
			return err
		}
		p.itemCount++
		if p.maxItems > 0 && p.itemCount > p.maxItems {
			return structured.ErrTooManyValues()
		}
		c = p.skipSpace()
		if c == closer {
			break
		}
		if c != ',' {
			return p.unexpected(c, "a comma or a closing bracket")
		}
	}
	p.pos++
	return nil
}

func (p *jsonParser) key() error {
	if c := p.skipSpace(); c != '"' {
		return p.unexpected(c, "a key")
	}
	if err := p.value(0); err != nil {
		return err
	}
	if c := p.skipSpace(); c != ':' {
		return p.unexpected(c, "a colon")
	}
	p.pos++
	return nil
}

func (p *jsonParser) stringToken() (jsonToken, error) {
	start, seen := len(p.text), byte(0) // seen is all the bytes or-ed together
	for p.pos++; ; {
		run := p.buf[p.pos:]
		n := 0
		for ; n < len(run) && run[n] >= ' ' && run[n] != '"' && run[n] != '\\'; n++ {
			seen |= run[n]
		}
		p.text = append(p.text, run[:n]...)
		p.pos += n
		switch c := p.peek(); {
		case c == '"':
			p.pos++
			var err error
			if seen >= utf8.RuneSelf {
				err = p.recode(start)
			}
			return jsonToken{kind: row.KindString, start: int32(start), end: int32(len(p.text))}, err
		case c == '\\':
			r, err := p.escape()
			if err != nil {
				return jsonToken{}, err
			}
			p.text = utf8.AppendRune(p.text, r)
			seen |= p.text[len(p.text)-1]
		case c < ' ':
			return jsonToken{}, p.unexpected(c, "a closing quote")
		}
	}
}

// recode checks the UTF-8 of the last string and, with encode_utf8, makes each code point a byte.
func (p *jsonParser) recode(start int) error {
	if !utf8.Valid(p.text[start:]) {
		return p.errorf("Invalid UTF-8 string in JSON")
	}
	if !p.EncodeUTF8 {
		return nil
	}
	rest := p.text[start:]
	p.text = p.text[:start]
	for len(rest) > 0 {
		r, size := utf8.DecodeRune(rest)
		if r > math.MaxUint8 {
			return p.errorf(`Unicode symbols with codes greater than 255 are not supported; consider "encode_utf8=%%false"`)
		}
		p.text, rest = append(p.text, byte(r)), rest[size:]
	}
	return nil
}

func (p *jsonParser) escape() (rune, error) {
	r, err := p.escapeUnit()
	if err != nil || !utf16.IsSurrogate(r) {
		return r, err
	}
	var low rune
	if p.peek() == '\\' {
		low, err = p.escapeUnit()
	}
	r = utf16.DecodeRune(r, low)
	if err == nil && r == utf8.RuneError {
		err = p.errorf("Unpaired surrogate in JSON")
	}
	return r, err
}

func (p *jsonParser) escapeUnit() (r rune, err error) {
	p.pos++
	c := p.peek()
	if at := strings.IndexByte(jsontext.Escapes, byte(c)); at >= 0 {
		p.pos++
		return rune(jsontext.Escaped[at]), nil
	}
	if c != 'u' {
		return 0, p.unexpected(c, "an escape")
	}
	for range 4 {
		p.pos++
		c := p.peek()
		digit, err := strconv.ParseUint(string(rune(c)), 16, 8)
		if err != nil {
			return 0, p.unexpected(c, "a hexadecimal digit")
		}
		r = r<<4 | rune(digit)
	}
	p.pos++
	return r, nil
}

// wordToken reads a number, true, false or null.
func (p *jsonParser) wordToken() (jsonToken, error) {
	start := len(p.text)
	c := p.peek()
	for ; '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || c == 'E' || c == '.' || c == '-' || c == '+'; c = p.peek() {
		p.text = append(p.text, byte(c))
		p.pos++
	}
	word := p.text[start:]
	p.text = p.text[:start]
	if len(word) == 0 || c == endOfInput && p.inErr != io.EOF {
		return jsonToken{}, p.unexpected(c, "a value")
	}
	v, ok := p.parseWord(string(word))
	if !ok {
		return jsonToken{}, p.errorf("Invalid or out-of-range literal %.64q", word)
	}
	return jsonToken{kind: v.Kind(), bits: v.Bits()}, nil
}

func (p *jsonParser) parseWord(word string) (row.Value, bool) {
	switch word {
	case "null":
		return row.Value{}, true
	case "true", "false":
		return row.Boolean(word == "true"), true
	case "inf":
		return row.Double(math.Inf(1)), p.SupportInfinity
	case "-inf":
		return row.Double(math.Inf(-1)), p.SupportInfinity
	}
	unsigned := strings.TrimPrefix(word, "-")
	rest := skipDigits(unsigned)
	if n := len(unsigned) - len(rest); n == 0 || n > 1 && unsigned[0] == '0' {
		return row.Value{}, false
	}
	if rest != "" {
		// ParseFloat takes every JSON number, and also "1.", "0x1p0" and such.
		f, err := strconv.ParseFloat(word, 64)
		return row.Double(f), err == nil && (rest[0]|0x20 == 'e' || rest[0] == '.' && skipDigits(rest[1:]) != rest[1:])
	}
	if n, err := strconv.ParseInt(word, 10, 64); err == nil {
		return row.Int64(n), true
	}
	n, err := strconv.ParseUint(word, 10, 64)
	return row.Uint64(n), err == nil
}

func skipDigits(s string) string {
	for s != "" && '0' <= s[0] && s[0] <= '9' {
		s = s[1:]
	}
	return s
}
