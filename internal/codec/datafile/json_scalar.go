package datafile

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/miniyt/miniyt/internal/codec/datafile/literal"
	"github.com/miniyt/miniyt/internal/codec/jsontext"
	"github.com/miniyt/miniyt/internal/data/row"
)

func (p *jsonParser) scalar() (row.Value, error) {
	p.word.number = ""
	if p.text[p.pos] == '"' {
		s, err := p.string()
		return row.String(s), err
	}
	start := p.pos
	text, err := p.bare()
	if err != nil {
		return row.Value{}, err
	}
	v, ok := jsonWord(text)
	if !ok {
		p.pos = start
		return v, p.unexpected("a value")
	}
	p.word.number = numberIn(v, text)
	return v, nil
}

// numberIn returns the text of a value if that is a number, and else "".
func numberIn(v row.Value, text string) string {
	if v.Kind().Fixed() && v.Kind() != row.KindBoolean {
		return text
	}
	return ""
}

// These test eight bytes at once. The lowest byte that they mark is the first for which they hold.
const eachByte, highBits = 0x0101010101010101, 0x8080808080808080

func below(x uint64, c byte) uint64 { return (x - eachByte*uint64(c)) &^ x & highBits }
func equal(x uint64, c byte) uint64 { return below(x^eachByte*uint64(c), 1) }

// endsWord marks the bytes that may end a value that has no quotes, and some more.
func endsWord(x uint64) uint64 { return below(x, ','+1) | equal(x|0x20*eachByte, '}') | equal(x, '/') }

var wordEnds = [256]bool{',': true, '}': true, ']': true, ' ': true, '\t': true, '\r': true, '\n': true, '/': true}

// bare passes over a value that has no quotes or brackets, and returns it.
func (p *jsonParser) bare() (string, error) {
	rest := row.String(p.text[p.pos:]).YSON()
	n := 0
	for ; n+16 <= len(rest); n += 16 { // with two words at once, most values take one turn
		first := bits.TrailingZeros64(endsWord(binary.LittleEndian.Uint64(rest[n:])))
		second := bits.TrailingZeros64(endsWord(binary.LittleEndian.Uint64(rest[n+8:])))
		if length := (first + second&-(first>>6)) / 8; length < 16 {
			n += length
			break
		}
	}
	for ; n < len(rest); n++ {
		if wordEnds[rest[n]] {
			p.pos += n
			return p.text[p.pos-n : p.pos], nil
		}
	}
	return "", errShort
}

func jsonWord(word string) (row.Value, bool) {
	switch word {
	case "null":
		return row.Value{}, true
	case "true", "false":
		return row.Boolean(word == "true"), true
	case "NaN":
		return row.Double(math.NaN()), true
	}
	switch literal.Plain(word) {
	case literal.Integer, literal.LongInteger:
		n, ok := literal.Int(word, '.')
		return row.Int64(n), ok
	case literal.HugeInteger:
		if n, err := strconv.ParseUint(word, 10, 64); err == nil {
			return row.Uint64(n), true
		}
	case literal.Code:
		if !strings.Contains(word, ".") {
			return row.String(word), true // no number would keep its leading zeros
		}
	}
	f, err := strconv.ParseFloat(word, 64)
	return row.Double(f), err == nil && !strings.ContainsAny(word, "xX_")
}

func (p *jsonParser) string() (string, error) {
	start := p.pos
	text, escaped, err := p.quoted()
	if escaped && err == nil {
		return p.unescape(text, p.base+int64(start))
	}
	return text, err
}

// quoted passes over the string that starts here, and returns what is between its quotes.
func (p *jsonParser) quoted() (_ string, escaped bool, _ error) {
	for i := p.pos + 1; i < len(p.text); i = p.special + 2 {
		if p.special < i {
			p.special = min(p.find(&p.backslash, i, '\\'), p.find(&p.lf, i, '\n'), p.find(&p.cr, i, '\r'))
		}
		if end := strings.IndexByte(p.text[i:p.special], '"'); end >= 0 {
			inside := p.text[p.pos+1 : i+end]
			p.pos = i + end + 1
			return inside, escaped, nil
		}
		if p.special < len(p.text) && p.text[p.special] != '\\' {
			return "", false, problemAt(p.offset(), "this is not JSON: a string is not closed on its line")
		}
		escaped = true
	}
	return "", false, errShort
}

// find returns the first position of a byte from i on, or the end of the text. known has the last answer.
func (p *jsonParser) find(known *int, i int, c byte) int {
	if *known < i {
		*known = len(p.text)
		if at := strings.IndexByte(p.text[i:], c); at >= 0 {
			*known = i + at
		}
	}
	return *known
}

// unescape decodes the inside of the string at an offset, to the end of p.decoded.
func (p *jsonParser) unescape(text string, offset int64) (string, error) {
	for start := len(p.decoded); ; {
		before, after, found := strings.Cut(text, `\`)
		p.decoded = append(p.decoded, before...)
		if !found {
			return row.Freeze(p.decoded[start:]), nil
		}
		if at := strings.IndexByte(jsontext.Escapes, after[0]); at >= 0 {
			p.decoded = append(p.decoded, jsontext.Escaped[at])
			text = after[1:]
			continue
		}
		r, rest, ok := cutCodePoint(text[len(before):])
		if !ok {
			return "", problemAt(offset, "this is not JSON: a string has the unknown escape %.6q", text[len(before):])
		}
		if utf16.IsSurrogate(r) {
			var low rune
			low, rest, _ = cutCodePoint(rest)
			if r = utf16.DecodeRune(r, low); r == utf8.RuneError {
				return "", problemAt(offset, "a string has half of a surrogate pair, which is no character")
			}
		}
		p.decoded = utf8.AppendRune(p.decoded, r)
		text = rest
	}
}

// cutCodePoint reads an escape such as \u00e9.
func cutCodePoint(text string) (r rune, rest string, ok bool) {
	const size = len(`\u0000`)
	if len(text) < size || !strings.HasPrefix(text, `\u`) {
		return 0, "", false
	}
	n, err := strconv.ParseUint(text[2:size], 16, 16)
	return rune(n), text[size:], err == nil
}
