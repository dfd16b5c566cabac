package yson

import (
	"reflect"
	"slices"
)

// maxHops bounds the pointers and interfaces followed at once, leaving several to each level.
const maxHops = 8 * MaxDepth

// Any writes a Go value as one node.
func (w *Writer) Any(v any) {
	switch v := v.(type) {
	case nil:
		w.Entity()
	case string:
		w.String(v)
	case int:
		w.Int64(int64(v))
	case int64:
		w.Int64(v)
	case uint64:
		w.Uint64(v)
	case float64:
		w.Float64(v)
	case bool:
		w.Bool(v)
	case []any:
		w.BeginList()
		for i := 0; i < len(v) && w.err == nil; i++ {
			w.Any(v[i])
		}
		w.EndList()
	case map[string]any:
		w.genericMap(v)
	default:
		w.follow(codecOf(reflect.TypeOf(v)), reflect.ValueOf(v))
	}
}

func (w *Writer) genericMap(m map[string]any) {
	keys := make([]string, 0, 16)
	for key := range m {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	w.BeginMap()
	for i := 0; i < len(keys) && w.err == nil; i++ {
		w.MapKeyString(keys[i])
		w.Any(m[keys[i]])
	}
	w.EndMap()
}

// follow encodes what a pointer or interface holds.
func (w *Writer) follow(c *codec, v reflect.Value) {
	w.hops++
	if w.hops > maxHops {
		w.fail(errTooDeep)
	}
	if w.err == nil {
		c.encode(w, v)
	}
	w.hops--
}

// encodePointer encodes a pointer to c's type.
func (c *codec) encodePointer(w *Writer, v reflect.Value) {
	if v.IsNil() {
		w.Entity()
		return
	}
	w.follow(c, v.Elem())
}

// encodeList encodes a slice or array of c's type.
func (c *codec) encodeList(w *Writer, v reflect.Value) {
	w.BeginList()
	for i, n := 0, v.Len(); i < n && w.err == nil; i++ {
		c.encode(w, v.Index(i))
	}
	w.EndList()
}
