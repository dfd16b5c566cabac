package ypath

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/miniyt/miniyt/yt/yson"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// Parse reads the inline syntax of a rich path, "<attributes>path{columns}[ranges]":
//
//	<append=%true>//tmp/log
//	//tmp/table{id,name}[#10:#20,(a,1):(b),c]
//
// In a range, #N is a row index and anything else a key; with no colon it is an exact limit. A
// prefix "cluster:" becomes the attribute "cluster". The steps of the path are not checked.
func Parse(text string) (*Rich, error) {
	r, err := Normalize(Path(text))
	if err != nil {
		return nil, err
	}
	return &r, nil
}

// Normalize returns p with the inline syntax of its text, if it has any, moved into the fields.
func Normalize(p YPath) (Rich, error) {
	var r Rich
	switch p := p.(type) {
	case nil:
	case Rich:
		r = p
	case *Rich:
		if p != nil {
			r = *p
		}
	default:
		r.Path = p.YPath()
	}
	if isPlain(string(r.Path)) {
		return r, nil
	}
	return fromParts(string(r.Path), r.wireAttributes())
}

func isPlain(text string) bool {
	return text == "" || (text[0] == '/' || text[0] == '#') && strings.IndexByte(text, '{') < 0 && strings.IndexByte(text, '[') < 0
}

// fromParts builds a path from its text and its attributes, which win over the text.
func fromParts(text string, attrs map[string]any) (Rich, error) {
	p := parser{rest: text, attrs: map[string]any{}}
	r := Rich{Path: p.parse()}
	if p.err == nil {
		maps.Copy(p.attrs, attrs)
		p.err = r.setAttributes(p.attrs)
	}
	if p.err != nil {
		return Rich{}, yterrors.Errorf(yterrors.CodeGeneric, "Error parsing rich YPath %.256q: %w", text, p.err)
	}
	return r, nil
}

// parser consumes the inline syntax. After its first error it sees only the end of the text.
type parser struct {
	rest  string
	attrs map[string]any
	err   error
}

func (p *parser) fail(err error) {
	if p.err == nil {
		p.err = err
	}
	p.rest = ""
}

const spaces = " \t\r\n"

// peek skips spaces and returns the next byte, or 0 at the end.
func (p *parser) peek() byte {
	p.rest = strings.TrimLeft(p.rest, spaces)
	if p.rest == "" {
		return 0
	}
	return p.rest[0]
}

func (p *parser) take(n int) string {
	n = min(n, len(p.rest))
	text := p.rest[:n]
	p.rest = p.rest[n:]
	return text
}

func (p *parser) accept(c byte) bool { return p.peek() == c && p.take(1) != "" }

func (p *parser) expect(c byte) {
	if !p.accept(c) {
		p.fail(fmt.Errorf("expected %q but found %.32q", c, p.rest))
	}
}

func (p *parser) parse() Path {
	if strings.HasPrefix(strings.TrimLeft(p.rest, spaces), "<") {
		p.prefix()
	}
	if name, rest, ok := strings.Cut(p.rest, ":"); ok && name != "" && !strings.ContainsAny(name, "/#[{ ") {
		p.attrs["cluster"], p.rest = name, rest
	}
	end := 0
	for ; end < len(p.rest) && p.rest[end] != '{' && p.rest[end] != '['; end++ {
		if p.rest[end] == '\\' {
			end++
		}
	}
	path := p.take(end)
	if p.accept('{') {
		p.attrs["columns"] = p.list('}', p.column)
	}
	if p.accept('[') {
		p.attrs["ranges"] = p.ranges()
	}
	p.peek()
	if p.rest != "" {
		p.fail(fmt.Errorf("unexpected %.32q after the path", p.rest))
	}
	return Path(path)
}

// prefix reads the attributes in angle brackets.
func (p *parser) prefix() {
	p.peek()
	for end, depth := 0, 0; end < len(p.rest); end += tokenLength(p.rest[end:]) {
		switch p.rest[end] {
		case '<':
			depth++
		case '>':
			depth--
		}
		if depth == 0 {
			inner := p.take(end + 1)[1:end]
			if err := yson.Unmarshal([]byte("{"+inner+"}"), &p.attrs); err != nil {
				p.fail(err)
			}
			p.peek()
			return
		}
	}
	p.fail(errors.New("the attributes lack their closing '>'"))
}

// tokenLength returns the length of the quoted string or binary scalar that s starts with, else 1.
func tokenLength(s string) int {
	const binaryString, binaryInt, binaryDouble, binaryUint = 1, 2, 3, 6
	switch s[0] {
	case '"':
		end := 1
		for ; end < len(s) && s[end] != '"'; end++ {
			if s[end] == '\\' {
				end++
			}
		}
		return end + 1
	case binaryString, binaryInt, binaryUint:
		length, n := binary.Varint([]byte(s[1:min(len(s), 1+binary.MaxVarintLen64)]))
		if s[0] != binaryString {
			length = 0
		}
		return 1 + max(n, 0) + int(max(0, min(length, int64(len(s)))))
	case binaryDouble:
		return 9
	}
	return 1
}

// list reads items separated by commas, up to the closing byte.
func (p *parser) list(closing byte, item func() any) []any {
	items := []any{}
	for p.err == nil && !p.accept(closing) {
		items = append(items, item())
		if p.peek() != closing {
			p.expect(',')
		}
	}
	return items
}

func (p *parser) scalar() any {
	if p.accept('#') {
		return nil
	}
	end := 0
	for end < len(p.rest) && !strings.ContainsRune(",:()[]{}<#"+spaces, rune(p.rest[end])) {
		end += tokenLength(p.rest[end:])
	}
	var value any
	if end == 0 {
		p.fail(fmt.Errorf("expected a value but found %.32q", p.rest))
	} else if err := yson.Unmarshal([]byte(p.take(end)), &value); err != nil {
		p.fail(err)
	}
	return value
}

func (p *parser) column() any {
	name := p.scalar()
	if _, ok := name.(string); !ok {
		p.fail(fmt.Errorf("a column name must be a string, not %v", name))
	}
	return name
}

func (p *parser) ranges() []any {
	var ranges []any
	for {
		r := map[string]any{}
		if first := p.limit(); p.accept(':') {
			r["lower_limit"], r["upper_limit"] = first, p.limit()
		} else {
			r["exact"] = first
		}
		maps.DeleteFunc(r, func(_ string, limit any) bool { return limit == nil })
		ranges = append(ranges, r)
		if !p.accept(',') {
			p.expect(']')
			return ranges
		}
	}
}

// limit returns the limit at the start of the text as YSON has it, or nil if there is none.
func (p *parser) limit() any {
	switch c := p.peek(); {
	case c == ':' || c == ',' || c == ']':
		return nil
	case p.accept('#'):
		index, ok := p.scalar().(int64)
		if !ok {
			p.fail(errors.New("a row index must be an int64"))
		}
		return map[string]any{"row_index": index}
	case p.accept('('):
		return map[string]any{"key": p.list(')', p.scalar)}
	}
	return map[string]any{"key": []any{p.scalar()}}
}
