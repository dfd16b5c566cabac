package yson

import (
	"reflect"
	"sync"
)

type (
	encodeFunc func(*Writer, reflect.Value)       // errors are kept by the Writer
	decodeFunc func(*Reader, reflect.Value) error // the value is addressable
)

// codec converts one Go type. Codecs refer to each other by pointer, so a type may contain itself.
type codec struct {
	encode encodeFunc
	decode decodeFunc
}

var codecs sync.Map // reflect.Type to a complete *codec

func codecOf(t reflect.Type) *codec {
	if c, ok := codecs.Load(t); ok {
		return c.(*codec)
	}
	compiled := compiler{}
	c := compiled.codec(t)
	for t, c := range compiled {
		codecs.Store(t, c)
	}
	return c
}

// compiler holds the codecs under construction, which no other goroutine may see yet.
type compiler map[reflect.Type]*codec

func (cc compiler) codec(t reflect.Type) *codec {
	if c, ok := codecs.Load(t); ok {
		return c.(*codec)
	}
	c := cc[t]
	if c == nil {
		c = new(codec)
		cc[t] = c
		*c = cc.byKind(t)
		if encode := customEncoder(t); encode != nil {
			c.encode = encode
		}
		if decode := customDecoder(t); decode != nil {
			c.decode = decode
		}
	}
	return c
}

func isBytes(t reflect.Type) bool {
	return t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8 && customEncoder(t.Elem()) == nil
}

// endless reports whether following the pointer type t only ever leads to pointers.
func endless(t reflect.Type) bool {
	for range maxHops {
		t = t.Elem()
		if t.Kind() != reflect.Pointer {
			return false
		}
	}
	return true
}

func (cc compiler) byKind(t reflect.Type) codec {
	switch t.Kind() {
	case reflect.Bool:
		return codec{func(w *Writer, v reflect.Value) { w.Bool(v.Bool()) }, decodeBool}
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		return codec{func(w *Writer, v reflect.Value) { w.Int64(v.Int()) }, decodeInt}
	case reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64, reflect.Uintptr:
		return codec{func(w *Writer, v reflect.Value) { w.Uint64(v.Uint()) }, decodeUint}
	case reflect.Float32, reflect.Float64:
		return codec{func(w *Writer, v reflect.Value) { w.Float64(v.Float()) }, decodeFloat}
	case reflect.String:
		return codec{func(w *Writer, v reflect.Value) { w.String(v.String()) }, decodeString}
	case reflect.Interface:
		return codec{func(w *Writer, v reflect.Value) { w.Any(v.Interface()) }, decodeInterface}
	case reflect.Pointer:
		if endless(t) {
			break
		}
		elem := cc.codec(t.Elem())
		return codec{elem.encodePointer, elem.pointerDecoder(t)}
	case reflect.Slice, reflect.Array:
		if isBytes(t) {
			return codec{func(w *Writer, v reflect.Value) { w.Bytes(v.Bytes()) }, decodeBytes}
		}
		elem := cc.codec(t.Elem())
		return codec{elem.encodeList, elem.decodeList}
	case reflect.Map:
		m := cc.mapCodec(t)
		return codec{m.encode, m.decode}
	case reflect.Struct:
		s := cc.structCodec(t)
		return codec{s.encode, s.decode}
	}
	err := &UnsupportedTypeError{UserType: t}
	return codec{
		func(w *Writer, _ reflect.Value) { w.fail(err) },
		func(*Reader, reflect.Value) error { return err },
	}
}
