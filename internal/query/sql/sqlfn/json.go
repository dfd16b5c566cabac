package sqlfn

import (
	"encoding/json"
	"strings"
	"sync"

	"github.com/miniyt/miniyt/internal/codec/format"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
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
	node, err := plainJSON().ReadNode(strings.NewReader(text))
	if err != nil || yson.Unmarshal(node, &v) != nil {
		return v, false
	}
	return convert(v, expr.Any, to)
}

// toJSON takes a string for JSON text, and writes any other value as JSON.
func toJSON(v row.Value, from expr.Type) (_ row.Value, ok bool) {
	switch {
	case from == expr.String:
		return v, json.Valid(v.YSON())
	case from.IsDecimal():
		return row.String(Text(v, from)), true
	}
	v, _ = convert(v, from, expr.Any) // every type converts to it
	node, err := yson.MarshalFormat(v, yson.FormatBinary)
	var text strings.Builder
	ok = err == nil && plainJSON().WriteNode(&text, node) == nil
	return row.String(strings.TrimSpace(text.String())), ok
}
