package format

import (
	"math"
	"strings"
	"unicode/utf8"

	"github.com/miniyt/miniyt/internal/codec/jsontext"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/yson"
)

// maxSafeInteger is the largest integer that JavaScript tells from the next.
const maxSafeInteger = 1<<53 - 1

// jsonWriter writes YSON nodes as JSON. A node with attributes or annotations is "wrapped": it is
// the $value of an object that holds those first.
type jsonWriter struct {
	jsontext.Printer
	*jsonOptions
	in *yson.Reader
}

func newJSONWriter(o *jsonOptions) *jsonWriter {
	style := jsontext.Style{Pretty: o.Format == "pretty", NotUTF8: errNotUTF8}
	return &jsonWriter{Printer: jsontext.Printer{Style: style}, jsonOptions: o, in: yson.NewReaderFromBytes(nil)}
}

var errNotUTF8 = Unrepresentable("Invalid UTF-8 string in JSON")

func (w *jsonWriter) userKey(key string) {
	if strings.HasPrefix(key, "$") {
		key = "$" + key
	}
	w.Quoted(key, w.EncodeUTF8)
	w.Colon()
}

func (w *jsonWriter) value(v row.Value) {
	if v.Kind() == row.KindAny {
		w.rawNode(v.YSON())
	} else {
		w.scalar(v, false, false)
	}
}

func (w *jsonWriter) rawNode(node []byte) {
	w.in.Reset(node)
	w.node(w.nextEvent(), false)
	w.Fail(w.in.CheckFinish())
}

// nextEvent reads a token of the node being written. After an error it gives EventEOF.
func (w *jsonWriter) nextEvent() yson.Event {
	event, err := w.in.Next(w.AttributesMode == attrsNever)
	w.Fail(err)
	return event
}

// node writes the node that starts with event.
func (w *jsonWriter) node(event yson.Event, wrapped bool) {
	switch event {
	case yson.EventBeginAttrs:
		w.Open('{')
		w.Key("$attributes")
		w.mapItems()
		w.node(w.nextEvent(), true)
	case yson.EventLiteral:
		w.scalar(row.Literal(w.in), wrapped, false)
	case yson.EventBeginMap:
		wrapped = w.beginValue(wrapped)
		w.mapItems()
		w.endValue(wrapped)
	case yson.EventBeginList:
		wrapped = w.beginValue(wrapped)
		w.Open('[')
		for event = w.nextEvent(); event != yson.EventEndList && event != yson.EventEOF; event = w.nextEvent() {
			w.node(event, false)
		}
		w.Close(']')
		w.endValue(wrapped)
	}
}

func (w *jsonWriter) mapItems() {
	w.Open('{')
	for w.nextEvent() == yson.EventKey {
		w.userKey(w.in.String())
		w.node(w.nextEvent(), false)
	}
	w.Close('}')
}

// beginValue starts the value proper, and reports whether it is wrapped.
func (w *jsonWriter) beginValue(wrapped bool) bool {
	if !wrapped && w.AttributesMode == attrsAlways {
		wrapped = w.annotation("$attributes", false)
		w.Open('{')
		w.Close('}')
	}
	if wrapped {
		w.Key("$value")
	}
	return wrapped
}

func (w *jsonWriter) endValue(wrapped bool) {
	if wrapped {
		w.Close('}')
	}
}

// annotation writes a key of the wrapper, opening it if need be. It returns true: the node is wrapped.
func (w *jsonWriter) annotation(key string, wrapped bool) bool {
	if !wrapped {
		w.Open('{')
	}
	w.Key(key)
	return true
}

// scalar writes a value that holds no YSON: one of KindAny stands for a node too heavy to show.
func (w *jsonWriter) scalar(v row.Value, wrapped, incomplete bool) {
	unsafeInteger := w.tagUnsafeIntegers && isUnsafeInteger(v)
	if w.AttributesMode != attrsNever {
		if limit := w.StringLengthLimit; limit != nil && uint(len(v.Bytes())) > *limit {
			v, incomplete = row.String(truncate(v.Bytes(), int(*limit), !w.EncodeUTF8)), true
		}
		if incomplete {
			wrapped = w.annotation("$incomplete", wrapped)
			w.Word("true")
		}
		if w.AnnotateWithTypes && !v.IsNull() || unsafeInteger {
			wrapped = w.annotation("$type", wrapped)
			w.Text(v.Kind().String())
		}
	}
	wrapped = w.beginValue(wrapped)
	switch {
	case v.IsNull():
		w.Word("null")
	case !v.Kind().Fixed():
		w.Quoted(v.Bytes(), w.EncodeUTF8)
	case w.Stringify || unsafeInteger:
		w.stringified(v)
	case v.Kind() == row.KindDouble:
		w.double(v)
	default:
		w.Item()
		w.Buf = row.AppendText(w.Buf, v)
	}
	w.endValue(wrapped)
}

func isUnsafeInteger(v row.Value) bool {
	return v.Kind() == row.KindUint64 && v.Uint64() > maxSafeInteger ||
		v.Kind() == row.KindInt64 && (v.Int64() > maxSafeInteger || v.Int64() < -maxSafeInteger)
}

// truncate returns at most limit bytes of s; with wholeRunes, never a part of a character.
func truncate(s string, limit int, wholeRunes bool) string {
	if limit >= len(s) {
		return s
	}
	for wholeRunes && limit > 0 && !utf8.RuneStart(s[limit]) {
		limit--
	}
	return s[:max(limit, 0)]
}

func (w *jsonWriter) stringified(v row.Value) {
	w.Item()
	w.Buf = append(row.AppendText(append(w.Buf, '"'), v), '"')
}

func (w *jsonWriter) double(v row.Value) {
	switch f := v.Double(); {
	case !math.IsNaN(f) && (w.SupportInfinity || !math.IsInf(f, 0)):
		w.Item()
		w.Buf = row.AppendText(w.Buf, v)
		if row.LooksIntegral(f) {
			w.Buf = append(w.Buf, ".0"...)
		}
	case w.StringifyNaNAndInfinity:
		w.stringified(v)
	default:
		w.Fail(Unrepresentable(`Unexpected NaN or infinity encountered during JSON writing; ` +
			`consider using either "support_infinity" or "stringify_nan_and_infinity" config options`))
	}
}
