package datafile

import (
	"encoding/json"
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/miniyt/miniyt/internal/datafile/literal"
	"github.com/miniyt/miniyt/internal/row"
	"github.com/miniyt/miniyt/yt/yson"
)

// errShort says that the text ends within a value.
var errShort = errors.New("the text ends within a value")

// jsonParser reads JSON as people leave it: with comments, trailing commas, NaN and Infinity. Its
// strings share memory with the text.
type jsonParser struct {
	text   string
	base   int64 // the offset of text in the input
	pos    int
	nested *yson.Writer
	cells  row.Row
	// decimals are the keys whose numbers stay text, since a double would lose digits, with the decimal mark to give it.
	decimals map[string]byte
}

// parseJSON reads a text that is one value, and shares no memory with it.
func parseJSON(text string) (row.Value, bool) {
	p := jsonParser{text: text + "\n"}
	v, err := p.value()
	_, end := p.peek()
	return v, err == nil && end != nil && p.pos == len(p.text)
}

func (p *jsonParser) offset() int64 { return p.base + int64(p.pos) }

func (p *jsonParser) unexpected(want string) error {
	found, _, _ := strings.Cut(p.text[p.pos:], "\n")
	return problemAt(p.offset(), "this is not JSON: expected %s, found %.20q", want, found)
}

// peek skips space and comments, and returns the next byte.
func (p *jsonParser) peek() (byte, error) {
	for p.pos < len(p.text) {
		switch c, rest := p.text[p.pos], p.text[p.pos:]; {
		case c == ' ' || c == '\n' || c == '\r' || c == '\t':
			p.pos++
		case c != '/':
			return c, nil
		case strings.HasPrefix(rest, "//") && strings.ContainsAny(rest, "\r\n"):
			p.pos += strings.IndexAny(rest, "\r\n")
		case strings.HasPrefix(rest, "/*") && strings.Contains(rest[2:], "*/"):
			p.pos += strings.Index(rest[2:], "*/") + 4
		case len(rest) == 1 || rest[1] == '/' || rest[1] == '*':
			return 0, errShort
		default:
			return c, nil
		}
	}
	return 0, errShort
}

// items calls item for each member of the array or object that starts here.
func (p *jsonParser) items(closer byte, item func() error) error {
	p.pos++
	for separated := true; ; {
		c, err := p.peek()
		switch {
		case err != nil:
			return err
		case c == closer:
			p.pos++
			return nil
		case separated:
			if err := item(); err != nil {
				return err
			}
		case c == ',':
			p.pos++
		default:
			return p.unexpected("a comma or " + string(closer))
		}
		separated = !separated
	}
}

// members calls value with the parser at the value of each key of the object that starts here.
func (p *jsonParser) members(value func(key string) error) error {
	return p.items('}', func() error {
		if p.text[p.pos] != '"' {
			return p.unexpected("a key in double quotes")
		}
		key, err := p.string()
		if err != nil {
			return err
		}
		if c, err := p.peek(); err != nil {
			return err
		} else if c != ':' {
			return p.unexpected("a colon")
		}
		p.pos++
		return value(key)
	})
}

// record reads the object that starts here. The row is valid until the next call.
func (p *jsonParser) record() (row.Row, error) {
	p.cells = p.cells[:0]
	err := p.members(func(key string) error {
		_, _ = p.peek() // value reports its error
		start := p.pos
		v, err := p.value()
		if mark := p.decimals[key]; mark != 0 && v.Kind() == row.KindDouble {
			v = row.String(strings.Replace(p.text[start:p.pos], ".", string(mark), 1))
		}
		p.cells = append(p.cells, row.Cell{Name: key, Value: v})
		return err
	})
	return p.cells, err
}

func (p *jsonParser) value() (row.Value, error) {
	c, err := p.peek()
	if err != nil {
		return row.Value{}, err
	}
	if c != '{' && c != '[' {
		return p.scalar()
	}
	if p.nested == nil {
		p.nested = yson.NewWriterFormat(nil, yson.FormatBinary)
	}
	p.nested.Reset()
	if err := p.transcode(1); err != nil {
		return row.Value{}, err
	}
	if err := p.nested.Err(); err != nil {
		return row.Value{}, problemAt(p.offset(), "%v", err)
	}
	return row.Any(string(p.nested.Buffer())), nil
}

func (p *jsonParser) transcode(depth int) error {
	c, err := p.peek()
	switch w := p.nested; {
	case err != nil:
		return err
	case depth >= yson.MaxDepth:
		return problemAt(p.offset(), "values are nested over %d deep", yson.MaxDepth)
	case c == '[':
		w.BeginList()
		defer w.EndList()
		return p.items(']', func() error { return p.transcode(depth + 1) })
	case c == '{':
		w.BeginMap()
		defer w.EndMap()
		return p.members(func(key string) error {
			w.MapKeyString(key)
			return p.transcode(depth + 1)
		})
	}
	v, err := p.scalar()
	if err != nil {
		return err
	}
	_ = v.MarshalYSON(p.nested) // the writer keeps its error
	return nil
}

func (p *jsonParser) scalar() (row.Value, error) {
	if p.text[p.pos] == '"' {
		s, err := p.string()
		return row.String(s), err
	}
	n := strings.IndexAny(p.text[p.pos:], ",}] \t\r\n/")
	if n < 0 {
		return row.Value{}, errShort
	}
	v, ok := jsonWord(p.text[p.pos : p.pos+n])
	if !ok {
		return v, p.unexpected("a value")
	}
	p.pos += n
	return v, nil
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
	case literal.Code:
		if n, err := strconv.ParseUint(word, 10, 64); err == nil && word[0] != '0' {
			return row.Uint64(n), true
		}
		if !strings.Contains(word, ".") {
			return row.String(word), true // no number would keep these digits
		}
	}
	f, err := strconv.ParseFloat(word, 64)
	return row.Double(f), err == nil && !strings.ContainsAny(word, "xX_")
}

func (p *jsonParser) string() (s string, _ error) {
	escaped := false
	for i := p.pos + 1; i < len(p.text); i++ {
		switch p.text[i] {
		case '\\':
			escaped = true
			i++
		case '\n', '\r':
			return "", problemAt(p.offset(), "this is not JSON: a string is not closed on its line")
		case '"':
			if s = p.text[p.pos+1 : i]; escaped {
				var decoded string
				if err := json.Unmarshal([]byte(p.text[p.pos:i+1]), &decoded); err != nil {
					return "", problemAt(p.offset(), "this is not JSON: %v", err)
				}
				s = decoded
			}
			p.pos = i + 1
			return s, nil
		}
	}
	return "", errShort
}
