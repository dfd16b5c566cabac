package format

import (
	"math"
	"strings"
	"unicode/utf8"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/yson"
)

// maxSafeInteger is the largest integer that JavaScript tells from the next.
const maxSafeInteger = 1<<53 - 1

// jsonWriter writes YSON nodes as JSON. A node with attributes or annotations is "wrapped": it is
// the $value of an object that holds those first.
type jsonWriter struct {
	jsonPrinter
	*jsonOptions
	in *yson.Reader
}

func newJSONWriter(o *jsonOptions) *jsonWriter {
	return &jsonWriter{jsonPrinter: jsonPrinter{pretty: o.Format == "pretty"}, jsonOptions: o, in: yson.NewReaderFromBytes(nil)}
}

func (w *jsonWriter) userKey(key string) {
	if strings.HasPrefix(key, "$") {
		key = "$" + key
	}
	w.quoted(key, w.EncodeUTF8)
	w.colon()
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
	w.fail(w.in.CheckFinish())
}

// nextEvent reads a token of the node being written. After an error it gives EventEOF.
func (w *jsonWriter) nextEvent() yson.Event {
	event, err := w.in.Next(w.AttributesMode == attrsNever)
	w.fail(err)
	return event
}

// node writes the node that starts with event.
func (w *jsonWriter) node(event yson.Event, wrapped bool) {
	switch event {
	case yson.EventBeginAttrs:
		w.open('{')
		w.key("$attributes")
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
		w.open('[')
		for event = w.nextEvent(); event != yson.EventEndList && event != yson.EventEOF; event = w.nextEvent() {
			w.node(event, false)
		}
		w.close(']')
		w.endValue(wrapped)
	}
}

func (w *jsonWriter) mapItems() {
	w.open('{')
	for w.nextEvent() == yson.EventKey {
		w.userKey(w.in.String())
		w.node(w.nextEvent(), false)
	}
	w.close('}')
}

// beginValue starts the value proper, and reports whether it is wrapped.
func (w *jsonWriter) beginValue(wrapped bool) bool {
	if !wrapped && w.AttributesMode == attrsAlways {
		wrapped = w.annotation("$attributes", false)
		w.open('{')
		w.close('}')
	}
	if wrapped {
		w.key("$value")
	}
	return wrapped
}

func (w *jsonWriter) endValue(wrapped bool) {
	if wrapped {
		w.close('}')
	}
}

// annotation writes a key of the wrapper, opening it if need be. It returns true: the node is wrapped.
func (w *jsonWriter) annotation(key string, wrapped bool) bool {
	if !wrapped {
		w.open('{')
	}
	w.key(key)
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
			w.word("true")
		}
		if w.AnnotateWithTypes && !v.IsNull() || unsafeInteger {
			wrapped = w.annotation("$type", wrapped)
			w.text(v.Kind().String())
		}
	}
	wrapped = w.beginValue(wrapped)
	switch {
	case v.IsNull():
		w.word("null")
	case !v.Kind().Fixed():
		w.quoted(v.Bytes(), w.EncodeUTF8)
	case w.Stringify || unsafeInteger:
		w.stringified(v)
	case v.Kind() == row.KindDouble:
		w.double(v)
	default:
		w.item()
		w.buf = row.AppendText(w.buf, v)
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
	w.item()
	w.buf = append(row.AppendText(append(w.buf, '"'), v), '"')
}

func (w *jsonWriter) double(v row.Value) {
	switch f := v.Double(); {
	case !math.IsNaN(f) && (w.SupportInfinity || !math.IsInf(f, 0)):
		w.item()
		w.buf = row.AppendText(w.buf, v)
		if row.LooksIntegral(f) {
			w.buf = append(w.buf, ".0"...)
		}
	case w.StringifyNaNAndInfinity:
		w.stringified(v)
	default:
		w.fail(unrepresentable(`Unexpected NaN or infinity encountered during JSON writing; ` +
			`consider using either "support_infinity" or "stringify_nan_and_infinity" config options`))
	}
}
