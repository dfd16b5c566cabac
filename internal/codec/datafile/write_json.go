package datafile

import (
	"errors"
	"fmt"
	"math"

	"github.com/miniyt/miniyt/internal/codec/datafile/literal"
	"github.com/miniyt/miniyt/internal/codec/jsontext"
	"github.com/miniyt/miniyt/internal/data/epoch"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yson"
)

var errBinary = errors.New("a string is not UTF-8 text; the formats yson and parquet can hold it")

type jsonEncoder struct {
	array   bool
	out     jsonWriter
	shapes  map[string]*shape
	members []jsonMember // of the last row, which the next is mostly like
}

type jsonMember struct {
	name, key string // the key is the name, quoted
	shape     *shape
}

func newJSONEncoder(s *schema.Schema, array bool) encoder {
	e := &jsonEncoder{array: array, out: newJSONWriter(), shapes: map[string]*shape{}}
	for i, shape := range shapesOf(s) {
		e.shapes[s.Columns[i].Name] = shape
	}
	return e
}

func (*jsonEncoder) begin(dst []byte) []byte { return dst }

func (e *jsonEncoder) append(dst []byte, r row.Row, before int64) ([]byte, error) {
	if e.array && before > 0 {
		dst = append(dst, ",\n"...)
	} else if e.array {
		dst = append(dst, "[\n"...)
	}
	e.out.Restart(dst)
	e.out.Open('{')
	for i := range r {
		m := e.member(i, r[i].Name)
		e.out.Word(m.key)
		e.out.Colon()
		e.out.value(r[i].Value, m.shape)
		if e.out.Err != nil {
			return dst, fmt.Errorf("column %q: %w", m.name, e.out.Err)
		}
	}
	e.out.Close('}')
	if !e.array {
		e.out.Buf = append(e.out.Buf, '\n')
	}
	return e.out.Buf, nil
}

func (e *jsonEncoder) member(i int, name string) *jsonMember {
	if i < len(e.members) && e.members[i].name == name {
		return &e.members[i]
	}
	key := newJSONWriter()
	key.Text(name)
	e.out.Fail(key.Err)
	e.members = append(e.members[:i], jsonMember{name, string(key.Buf), e.shapes[name]})
	return &e.members[i]
}

func (e *jsonEncoder) end(dst []byte, rows int64) []byte {
	switch {
	case !e.array:
		return dst
	case rows == 0:
		return append(dst, "[]\n"...)
	}
	return append(dst, "\n]\n"...)
}

// jsonWriter spells values as a text file has them.
type jsonWriter struct{ jsontext.Printer }

func newJSONWriter() jsonWriter {
	return jsonWriter{jsontext.Printer{Style: jsontext.Style{PlainEscapes: true, NotUTF8: errBinary}}}
}

// value writes a value. JSON has no NaN or infinity, so they become strings.
func (w *jsonWriter) value(v row.Value, s *shape) {
	switch kind := v.Kind(); {
	case kind == row.KindNull:
		w.Word("null")
	case s != nil && s.unit != 0:
		w.Item()
		w.Buf = append(epoch.AppendText(append(w.Buf, '"'), v.Int64(), s.unit), '"')
	case s != nil && s.decimal && literal.Plain(v.Bytes()) != literal.NotNumber:
		w.Word(v.Bytes())
	case kind == row.KindAny:
		w.node(yson.NewReaderFromBytes(v.YSON()), s)
	case kind == row.KindString:
		w.Text(v.Bytes())
	case kind == row.KindDouble && (math.IsNaN(v.Double()) || math.IsInf(v.Double(), 0)):
		w.Text(scalarText(v))
	default:
		w.Item()
		w.Buf = appendScalar(w.Buf, v)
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
