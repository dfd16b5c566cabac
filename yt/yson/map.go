package yson

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// mapCodec converts a Go map, as a YSON map or as attributes.
type mapCodec struct {
	typ       reflect.Type
	elem      *codec
	formatKey func(reflect.Value) (string, error)
	parseKey  func(reflect.Value, []byte) error
}

func (cc compiler) mapCodec(t reflect.Type) *mapCodec {
	m := &mapCodec{typ: t, elem: cc.codec(t.Elem()), formatKey: formatPlainKey, parseKey: parsePlainKey}
	if marshal := textMarshaler(t.Key()); marshal != nil {
		m.formatKey = func(key reflect.Value) (string, error) {
			text, err := marshal(key)
			return string(text), err
		}
	}
	if unmarshal := textUnmarshaler(t.Key()); unmarshal != nil {
		m.parseKey = unmarshal
	}
	return m
}

func formatPlainKey(key reflect.Value) (string, error) {
	switch {
	case key.Kind() == reflect.String:
		return key.String(), nil
	case key.CanInt():
		return strconv.FormatInt(key.Int(), 10), nil
	case key.CanUint():
		return strconv.FormatUint(key.Uint(), 10), nil
	}
	return "", &UnsupportedTypeError{UserType: key.Type()}
}

func parsePlainKey(key reflect.Value, text []byte) error {
	switch {
	case key.Kind() == reflect.String:
		key.SetString(string(text))
		return nil
	case key.CanInt():
		n, err := strconv.ParseInt(string(text), 10, key.Type().Bits())
		key.SetInt(n)
		return err
	case key.CanUint():
		n, err := strconv.ParseUint(string(text), 10, key.Type().Bits())
		key.SetUint(n)
		return err
	}
	return &UnsupportedTypeError{UserType: key.Type()}
}

func (m *mapCodec) encode(w *Writer, v reflect.Value) {
	w.BeginMap()
	m.encodeItems(w, v)
	w.EndMap()
}

func (m *mapCodec) encodeItems(w *Writer, v reflect.Value) {
	n := v.Len()
	if n == 0 {
		return
	}
	type item struct {
		key   string
		index int // in values
	}
	items := make([]item, 0, 8)
	key, values := reflect.New(m.typ.Key()).Elem(), reflect.MakeSlice(reflect.SliceOf(m.typ.Elem()), n, n)
	for iter := v.MapRange(); iter.Next(); {
		key.SetIterKey(iter)
		values.Index(len(items)).SetIterValue(iter)
		text, err := m.formatKey(key)
		if err != nil {
			w.fail(err)
			return
		}
		items = append(items, item{text, len(items)})
	}
	slices.SortFunc(items, func(a, b item) int { return strings.Compare(a.key, b.key) })
	for i := 0; i < n && w.err == nil; i++ {
		w.MapKeyString(items[i].key)
		m.elem.encode(w, values.Index(items[i].index))
	}
}

func (m *mapCodec) decode(r *Reader, v reflect.Value) error {
	if ok, err := r.enter(v, EventBeginMap); !ok {
		return err
	}
	return m.decodeItems(r, v)
}

// decodeItems sets v to a new map of the items up to the closing token, which it reads too.
func (m *mapCodec) decodeItems(r *Reader, v reflect.Value) error {
	v.Set(reflect.MakeMap(m.typ))
	key, value := reflect.New(m.typ.Key()).Elem(), reflect.New(m.typ.Elem()).Elem()
	for {
		event, err := r.next()
		if event != EventKey {
			return err
		}
		key.SetZero()
		value.SetZero()
		if err := m.parseKey(key, r.str); err != nil {
			return r.located(key, err)
		}
		if err := m.elem.decode(r, value); err != nil {
			return err
		}
		v.SetMapIndex(key, value)
	}
}
