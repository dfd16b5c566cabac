package datafile

import (
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/codec/datafile/literal"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/yson"
)

// jsonParser reads JSON as people leave it: with comments, trailing commas, NaN and Infinity. Its
// strings share memory with the text.
type jsonParser struct {
	text string
	base int64 // the offset of text in the input
	pos  int
	specials
	nested *yson.Writer
	// decoded holds the strings that had escapes. Its user empties it when it has done with them.
	decoded []byte
	word    word     // of the last value
	keys    []string // of the objects that are open

	surveyed bool // the text is known to be sound
}

// specials is the next positions of the bytes that a string has only in an escape, or not at all, and the least
// of them. Each is stale once a string starts past it.
type specials struct{ backslash, lf, cr, special int }

// word has the digits that a value may not.
type word struct {
	number string // the value as it is written, if it is a number
	long   string // a number within it that has become text
}

// tooLong reports whether a number has digits that its nearest double lacks.
func tooLong(number string) bool {
	var size literal.Size
	size.Add(number)
	return size.Precise
}

// parseJSON reads a text that is one value, and shares no memory with it.
func parseJSON(text string, s *shape) (row.Value, bool) {
	p := jsonParser{text: text + "\n"}
	v, err := p.value(s)
	if err == nil && v.Kind() == row.KindDouble && tooLong(p.word.number) {
		v = row.String(p.word.number)
	}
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
		key, err := p.key()
		if err != nil {
			return err
		}
		return value(key)
	})
}

// key reads the key that starts here, and its colon.
func (p *jsonParser) key() (string, error) {
	if p.text[p.pos] != '"' {
		return "", p.unexpected("a key in double quotes")
	}
	key, err := p.string()
	if err != nil {
		return "", err
	}
	if c, err := p.peek(); err != nil {
		return "", err
	} else if c != ':' {
		return "", p.unexpected("a colon")
	}
	p.pos++
	return key, nil
}

func (p *jsonParser) value(s *shape) (row.Value, error) {
	p.word, p.keys = word{}, p.keys[:0]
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
	if _, err := p.transcode(1, s); err != nil {
		return row.Value{}, err
	}
	p.word.number = ""
	if err := p.nested.Err(); err != nil {
		return row.Value{}, problemAt(p.offset(), "%v", err)
	}
	return row.Any(string(p.nested.Buffer())), nil
}

// transcode copies the next value to p.nested, and returns it if it is a scalar.
func (p *jsonParser) transcode(depth int, s *shape) (v row.Value, _ error) {
	c, err := p.peek()
	switch {
	case err != nil:
		return v, err
	case depth >= yson.MaxDepth:
		return v, problemAt(p.offset(), "values are nested over %d deep", yson.MaxDepth)
	case c == '[':
		return v, p.transcodeArray(depth, s)
	case c == '{':
		return v, p.transcodeObject(depth, s)
	}
	if v, err = p.scalar(); err != nil {
		return v, err
	}
	if s != nil && s.kind != row.KindAny {
		v = s.read(v, p.word.number)
	} else if v.Kind() == row.KindDouble && tooLong(p.word.number) {
		v, p.word.long = row.String(p.word.number), p.word.number
	}
	_ = v.MarshalYSON(p.nested) // the writer keeps its error
	return v, nil
}

func (p *jsonParser) transcodeArray(depth int, s *shape) error {
	p.nested.BeginList()
	defer p.nested.EndList()
	var previous row.Value
	i := -1
	return p.items(']', func() (err error) {
		i++
		previous, err = p.transcode(depth+1, s.item(i, previous))
		return err
	})
}

func (p *jsonParser) transcodeObject(depth int, s *shape) error {
	p.nested.BeginMap()
	defer p.nested.EndMap()
	start, outer := p.offset(), len(p.keys)
	err := p.members(func(key string) error {
		p.nested.MapKeyString(key)
		p.keys = append(p.keys, key)
		_, err := p.transcode(depth+1, s.member(key))
		return err
	})
	keys := p.keys[outer:]
	p.keys = p.keys[:outer]
	if err != nil || p.surveyed {
		return err
	}
	slices.Sort(keys)
	for i := 1; i < len(keys); i++ {
		if keys[i] == keys[i-1] {
			return problemAt(start, "the key %.40q is repeated in one object", keys[i])
		}
	}
	return nil
}
