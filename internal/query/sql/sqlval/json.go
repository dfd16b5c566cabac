package sqlval

import (
	"strings"
	"sync"

	"github.com/miniyt/miniyt/internal/codec/format"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/fn"
	"github.com/miniyt/miniyt/internal/query/sql/sqljson"
	"github.com/miniyt/miniyt/yt/yson"
)

// plainJSON is JSON as everybody else has it: Unicode strings, and no keys with a special meaning.
var plainJSON = sync.OnceValue(func() *format.Format {
	f, err := format.Parse(yson.RawValue("<encode_utf8=%false;plain=%true;attributes_mode=never>json"))
	if err != nil {
		panic(err)
	}
	return f
})

// fromJSON converts the value that a JSON text holds.
func fromJSON(text string, to expr.Type) (v row.Value, ok bool) {
	if to.IsDecimal() {
		// Parsing would round the number to a double.
		if exact, ok := toDecimal(row.String(text), to); ok {
			return exact, true
		}
	}
	text = sqljson.Trim(text)
	if to != expr.Any && !sqljson.IsArray(text) && !sqljson.IsObject(text) {
		return convert(jsonScalar(text), expr.Any, to)
	}
	node, err := plainJSON().ReadNode(strings.NewReader(text))
	if err != nil || yson.Unmarshal(node, &v) != nil {
		return v, false
	}
	return convert(v, expr.Any, to)
}

func jsonScalar(text string) row.Value {
	for kind := row.KindInt64; kind <= row.KindBoolean && !sqljson.IsString(text); kind++ {
		if v, ok := row.ParseText(kind, text); ok {
			return v
		}
	}
	return JSONText(text)
}

// toJSON takes a string for JSON text, and writes any other value as JSON.
func toJSON(v row.Value, from expr.Type) (_ row.Value, ok bool) {
	if from == expr.String {
		return v, sqljson.Valid(v.Bytes())
	}
	text, err := appendScalarJSON(nil, v, from)
	return row.String(string(text)), err == nil
}

// JSONText returns what a JSON value is as a text: a string without its quotes, and null as null.
func JSONText(value string) row.Value {
	switch {
	case value == "null":
		return row.Value{}
	case sqljson.IsString(value):
		return row.String(sqljson.Unquote(value))
	}
	return row.String(sqljson.Compact(value))
}

// AppendJSON appends a value as JSON. A struct or a map is an object.
func (s *Shape) AppendJSON(dst []byte, v row.Value) ([]byte, error) {
	if err := fn.CheckLength(int64(len(dst))); err != nil {
		return dst, err
	}
	if v.IsNull() || s.Form == Whole {
		return appendScalarJSON(dst, v, s.Type)
	}
	ends := "[]"
	if s.Form == Struct || s.Form == Map {
		ends = "{}"
	}
	items, err := s.Items(v)
	dst = append(dst, ends[0])
	for i := 0; i < len(items) && err == nil; i++ {
		switch s.Form {
		case Struct:
			dst = sqljson.AppendName(dst, s.Names[i])
		case Map:
			dst = sqljson.AppendName(dst, s.Parts[0].Text(items[i]))
			i++
		default:
			dst = sqljson.Separate(dst)
		}
		dst, err = s.Part(i).AppendJSON(dst, items[i])
	}
	return append(dst, ends[1]), err
}

func appendScalarJSON(dst []byte, v row.Value, t expr.Type) ([]byte, error) {
	switch {
	case v.IsNull():
		return append(dst, "null"...), nil
	case t == expr.JSON:
		return append(dst, sqljson.Compact(v.Bytes())...), nil
	case t.IsDecimal():
		return append(dst, sqljson.Compact(decimalText(v, t))...), nil
	case v.Kind() == row.KindDouble:
		return sqljson.AppendDouble(dst, v.Double()), nil
	case v.Kind() == row.KindAny:
		var text strings.Builder
		err := plainJSON().WriteNode(&text, v.YSON())
		return append(dst, strings.TrimSpace(text.String())...), err
	case v.Kind() == row.KindString, t.IsTemporal():
		return sqljson.AppendString(dst, scalarText(v, t)), nil
	}
	return row.AppendText(dst, v), nil
}
