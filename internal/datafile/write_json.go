package datafile

import (
	"bufio"
	"errors"
	"fmt"
	"math"
	"unicode/utf8"

	"github.com/miniyt/miniyt/internal/row"
	"github.com/miniyt/miniyt/yt/yson"
)

var errBinary = errors.New("a string is not UTF-8 text; the formats yson and parquet can hold it")

type jsonEncoder struct {
	w       *bufio.Writer
	array   bool
	started bool
	line    []byte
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
			line, err = appendJSON(line, c.Value)
		}
		if err != nil {
			return fmt.Errorf("column %q: %w", c.Name, err)
		}
	}
	if line = append(line, '}'); !e.array {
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
func appendJSON(dst []byte, v row.Value) ([]byte, error) {
	switch kind := v.Kind(); {
	case kind == row.KindNull:
		return append(dst, "null"...), nil
	case kind == row.KindAny:
		return appendNode(dst, yson.NewReaderFromBytes(v.YSON()))
	case kind == row.KindString, kind == row.KindDouble && (math.IsNaN(v.Double()) || math.IsInf(v.Double(), 0)):
		return appendString(dst, scalarText(v))
	}
	return append(dst, scalarText(v)...), nil
}

// appendNode spells the next node. One with attributes takes YTsaurus's form, with $attributes and $value.
func appendNode(dst []byte, r *yson.Reader) ([]byte, error) {
	event, err := r.Next(false)
	switch {
	case err != nil:
		return dst, err
	case event == yson.EventLiteral:
		return appendJSON(dst, row.Literal(r))
	case event == yson.EventBeginMap:
		return appendMembers(dst, r)
	case event == yson.EventBeginAttrs:
		if dst, err = appendMembers(append(dst, `{"$attributes":`...), r); err == nil {
			dst, err = appendNode(append(dst, `,"$value":`...), r)
		}
		return append(dst, '}'), err
	}
	dst, err = appendItems(append(dst, '['), r, r.NextListItem, func(dst []byte) ([]byte, error) { return separate(dst), nil })
	return append(dst, ']'), err
}

func appendMembers(dst []byte, r *yson.Reader) ([]byte, error) {
	dst, err := appendItems(append(dst, '{'), r, r.NextKey, func(dst []byte) ([]byte, error) { return appendKey(dst, r.String()) })
	return append(dst, '}'), err
}

func appendItems(dst []byte, r *yson.Reader, next func() (bool, error), lead func([]byte) ([]byte, error)) ([]byte, error) {
	for {
		more, err := next()
		if err != nil {
			return dst, err
		}
		if !more {
			_, err = r.Next(false)
			return dst, err
		}
		if dst, err = lead(dst); err == nil {
			dst, err = appendNode(dst, r)
		}
		if err != nil {
			return dst, err
		}
	}
}
