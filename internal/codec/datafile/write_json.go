package datafile

import (
	"bufio"
	"errors"
	"fmt"
	"math"

	"github.com/miniyt/miniyt/internal/codec/jsontext"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yson"
)

var errBinary = errors.New("a string is not UTF-8 text; the formats yson and parquet can hold it")

type jsonEncoder struct {
	w       *bufio.Writer
	array   bool
	started bool
	out     jsonWriter
	shapes  map[string]*shape // of the columns that need one
}

func newJSONEncoder(w *bufio.Writer, s *schema.Schema, array bool) encoder {
	e := &jsonEncoder{w: w, array: array, out: newJSONWriter(), shapes: map[string]*shape{}}
	for i, shape := range shapesOf(s) {
		if shape.unit != 0 || shape.decimal || shape.kind == row.KindAny {
			e.shapes[s.Columns[i].Name] = shape
		}
	}
	return e
}

func (e *jsonEncoder) write(r row.Row) error {
	line := e.out.Buf[:0]
	if e.array && e.started {
		line = append(line, ",\n"...)
	} else if e.array {
		line = append(line, "[\n"...)
	}
	e.started = true
	e.out.Restart(line)
	e.out.Open('{')
	for _, c := range r {
		e.out.Key(c.Name)
		e.out.value(c.Value, e.shapes[c.Name])
		if e.out.Err != nil {
			return fmt.Errorf("column %q: %w", c.Name, e.out.Err)
		}
	}
	e.out.Close('}')
	if !e.array {
		e.out.Buf = append(e.out.Buf, '\n')
	}
	_, err := e.w.Write(e.out.Buf)
	return err
}

func (e *jsonEncoder) finish() {
	if e.array && e.started {
		_, _ = e.w.WriteString("\n]\n")
	} else if e.array {
		_, _ = e.w.WriteString("[]\n")
	}
}

// jsonWriter spells values as a text file has them.
type jsonWriter struct{ jsontext.Printer }

func newJSONWriter() jsonWriter {
	return jsonWriter{jsontext.Printer{Style: jsontext.Style{PlainEscapes: true, NotUTF8: errBinary}}}
}

// value writes a value. JSON has no NaN or infinity, so they become strings.
func (w *jsonWriter) value(v row.Value, s *shape) {
	v, digits := s.spell(v)
	switch kind := v.Kind(); {
	case digits:
		w.Word(v.Bytes())
	case kind == row.KindNull:
		w.Word("null")
	case kind == row.KindAny:
		w.node(yson.NewReaderFromBytes(v.YSON()), s)
	case kind == row.KindString, kind == row.KindDouble && (math.IsNaN(v.Double()) || math.IsInf(v.Double(), 0)):
		w.Text(scalarText(v))
	default:
		w.Word(scalarText(v))
	}
}

// node writes the next node, and returns it too if it is a scalar. One with attributes takes
// YTsaurus's form, with $attributes and $value.
func (w *jsonWriter) node(r *yson.Reader, s *shape) (scalar row.Value) {
	event, err := r.Next(false)
	switch {
	case err != nil:
		w.Fail(err)
	case event == yson.EventLiteral:
		scalar = row.Literal(r)
		w.value(scalar, s)
	case event == yson.EventBeginMap:
		w.members(r, s)
	case event == yson.EventBeginAttrs:
		w.Open('{')
		w.Key("$attributes")
		w.members(r, nil)
		w.Key("$value")
		w.node(r, nil)
		w.Close('}')
	default:
		w.Open('[')
		var previous row.Value
		for i := 0; w.more(r, r.NextListItem); i++ {
			previous = w.node(r, s.item(i, previous))
		}
		w.Close(']')
	}
	return scalar
}

func (w *jsonWriter) members(r *yson.Reader, s *shape) {
	w.Open('{')
	for w.more(r, r.NextKey) {
		key := r.String()
		w.Key(key)
		w.node(r, s.member(key))
	}
	w.Close('}')
}

// more moves to the next entry of the list or map that is open, or else past its end.
func (w *jsonWriter) more(r *yson.Reader, next func() (bool, error)) bool {
	more, err := next()
	if err == nil && !more {
		_, err = r.Next(false)
	}
	w.Fail(err)
	return more && w.Err == nil
}
