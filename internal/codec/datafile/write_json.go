package datafile

import (
	"bufio"
	"errors"
	"fmt"
	"math"
	"unicode/utf8"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yson"
)

var errBinary = errors.New("a string is not UTF-8 text; the formats yson and parquet can hold it")

type jsonEncoder struct {
	w       *bufio.Writer
	array   bool
	started bool
	line    []byte
	shapes  map[string]*shape // of the columns that need one
}

func newJSONEncoder(w *bufio.Writer, s *schema.Schema, array bool) encoder {
	e := &jsonEncoder{w: w, array: array, shapes: map[string]*shape{}}
	for i, shape := range shapesOf(s) {
		if shape.unit != 0 || shape.decimal || shape.kind == row.KindAny {
			e.shapes[s.Columns[i].Name] = shape
		}
	}
	return e
}

func (e *jsonEncoder) write(r row.Row) (err error) {
	line := e.line[:0]
	if e.array && e.started {
		line = append(line, ",\n"...)
	} else if e.array {
		line = append(line, "[\n"...)
	}
	line, e.started = append(line, '{'), true
	for _, c := range r {
		if line, err = appendKey(line, c.Name); err == nil {
			line, err = appendJSON(line, c.Value, e.shapes[c.Name])
		}
		if err != nil {
			return fmt.Errorf("column %q: %w", c.Name, err)
		}
	}
	line = append(line, '}')
	if !e.array {
		line = append(line, '\n')
	}
	e.line = line
	_, err = e.w.Write(line)
	return err
}

func (e *jsonEncoder) finish() {
	if e.array && e.started {
		_, _ = e.w.WriteString("\n]\n")
	} else if e.array {
		_, _ = e.w.WriteString("[]\n")
	}
}

// separate puts a comma after any earlier item of an array or an object.
func separate(dst []byte) []byte {
	if last := dst[len(dst)-1]; last != '{' && last != '[' {
		return append(dst, ',')
	}
	return dst
}

func appendKey(dst []byte, key string) ([]byte, error) {
	dst, err := appendString(separate(dst), key)
	return append(dst, ':'), err
}

func appendString(dst []byte, s string) ([]byte, error) {
	if !utf8.ValidString(s) {
		return dst, errBinary
	}
	dst = append(dst, '"')
	for i := range len(s) {
		switch c := s[i]; {
		case c == '"' || c == '\\':
			dst = append(dst, '\\', c)
		case c == '\n':
			dst = append(dst, `\n`...)
		case c == '\r':
			dst = append(dst, `\r`...)
		case c == '\t':
			dst = append(dst, `\t`...)
		case c < ' ':
			dst = fmt.Appendf(dst, `\u%04x`, c)
		default:
			dst = append(dst, c)
		}
	}
	return append(dst, '"'), nil
}

// appendJSON spells a value. JSON has no NaN or infinity, so they become strings.
func appendJSON(dst []byte, v row.Value, s *shape) ([]byte, error) {
	v, digits := s.spell(v)
	switch kind := v.Kind(); {
	case digits:
		return append(dst, v.Bytes()...), nil
	case kind == row.KindNull:
		return append(dst, "null"...), nil
	case kind == row.KindAny:
		dst, _, err := appendNode(dst, yson.NewReaderFromBytes(v.YSON()), s)
		return dst, err
	case kind == row.KindString, kind == row.KindDouble && (math.IsNaN(v.Double()) || math.IsInf(v.Double(), 0)):
		return appendString(dst, scalarText(v))
	}
	return append(dst, scalarText(v)...), nil
}

// appendNode spells the next node, and returns it too if it is a scalar. One with attributes takes
// YTsaurus's form, with $attributes and $value.
func appendNode(dst []byte, r *yson.Reader, s *shape) (_ []byte, scalar row.Value, _ error) {
	event, err := r.Next(false)
	switch {
	case err != nil:
	case event == yson.EventLiteral:
		scalar = row.Literal(r)
		dst, err = appendJSON(dst, scalar, s)
	case event == yson.EventBeginMap:
		dst, err = appendMembers(dst, r, s)
	case event == yson.EventBeginAttrs:
		if dst, err = appendMembers(append(dst, `{"$attributes":`...), r, nil); err == nil {
			dst, _, err = appendNode(append(dst, `,"$value":`...), r, nil)
		}
		dst = append(dst, '}')
	default:
		dst, err = appendItems(dst, r, s)
	}
	return dst, scalar, err
}

func appendMembers(dst []byte, r *yson.Reader, s *shape) ([]byte, error) {
	dst = append(dst, '{')
	err := eachOf(r, r.NextKey, func() (err error) {
		key := r.String()
		if dst, err = appendKey(dst, key); err == nil {
			dst, _, err = appendNode(dst, r, s.member(key))
		}
		return err
	})
	return append(dst, '}'), err
}

func appendItems(dst []byte, r *yson.Reader, s *shape) ([]byte, error) {
	dst = append(dst, '[')
	var previous row.Value
	i := -1
	err := eachOf(r, r.NextListItem, func() (err error) {
		i++
		dst, previous, err = appendNode(separate(dst), r, s.item(i, previous))
		return err
	})
	return append(dst, ']'), err
}

// eachOf calls item for each entry of the list or map that is open, and closes it.
func eachOf(r *yson.Reader, next func() (bool, error), item func() error) error {
	for {
		more, err := next()
		if err != nil {
			return err
		}
		if !more {
			_, err = r.Next(false)
			return err
		}
		if err := item(); err != nil {
			return err
		}
	}
}
