package yson

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/miniyt/miniyt/internal/base/tags"
)

// flat is the memory layout of a type made only of scalars, pointers, slices and structs, with no
// marshaler, attribute or recursion. Such a value cannot fail to encode, so in binary form it is
// appended straight from memory, at twice the speed of reflection and the Writer's checks.
type flat struct {
	kind   reflect.Kind // String for []byte too, whose header starts as a string's does
	size   uintptr
	depth  int // of collections
	elem   *flat
	fields []flatField
}

type flatField struct {
	*flat
	key       []byte // the name and "=", encoded
	offset    uintptr
	omitEmpty bool
}

// flatten returns the layout of t, which lies inside the outer types, or nil if t is not flat.
func flatten(t reflect.Type, outer []reflect.Type) *flat {
	if slices.Contains(outer, t) || customEncoder(t) != nil {
		return nil
	}
	f, outer := &flat{kind: t.Kind(), size: t.Size()}, append(outer, t)
	switch zero := reflect.Zero(t); {
	case zero.CanInt():
		f.kind = reflect.Int
	case zero.CanUint():
		f.kind = reflect.Uint
	case zero.CanFloat(), f.kind == reflect.Bool, f.kind == reflect.String:
	case isBytes(t):
		f.kind = reflect.String
	case f.kind == reflect.Pointer, f.kind == reflect.Slice:
		f.elem = flatten(t.Elem(), outer)
		if f.elem == nil {
			return nil
		}
		f.depth = f.elem.depth + 1
	case f.kind != reflect.Struct || !f.addFields(t, outer):
		return nil
	}
	return f
}

func (f *flat) addFields(t reflect.Type, outer []reflect.Type) bool {
	layout := tags.Of(t)
	if layout.Value != nil || layout.AllAttrs != nil || len(layout.Attrs) > 0 {
		return false
	}
	f.depth = 1
	for _, field := range layout.Fields {
		member := flatField{flat: flatten(field.Type, outer), key: binaryKey(field.Name), omitEmpty: field.OmitEmpty}
		if member.flat == nil || field.OmitZero {
			return false
		}
		holder := t
		for _, i := range field.Index {
			if holder.Kind() == reflect.Pointer {
				return false
			}
			member.offset += holder.Field(i).Offset
			holder = holder.Field(i).Type
		}
		f.fields, f.depth = append(f.fields, member), max(f.depth, member.depth+1)
	}
	return true
}

func (f *flat) encode(w *Writer, v reflect.Value) {
	if w.beginValue() {
		w.buf = f.append(w.buf, addressOf(v).UnsafePointer())
		w.endValue()
	}
}

// sequence is how a string or any slice starts in memory.
type sequence struct {
	data unsafe.Pointer
	len  int
}

// append appends the value at p.
func (f *flat) append(dst []byte, p unsafe.Pointer) []byte {
	switch f.kind {
	case reflect.String:
		return appendString(dst, *(*string)(p))
	case reflect.Int:
		shift := 64 - 8*f.size
		return appendInt64(dst, int64(f.bits(p)<<shift)>>shift)
	case reflect.Uint:
		return appendUint64(dst, f.bits(p))
	case reflect.Float64:
		return appendDouble(dst, *(*float64)(p))
	case reflect.Float32:
		return appendDouble(dst, float64(*(*float32)(p)))
	case reflect.Bool:
		return appendBool(dst, *(*bool)(p))
	case reflect.Pointer:
		p = *(*unsafe.Pointer)(p)
		if p == nil {
			return append(dst, '#')
		}
		return f.elem.append(dst, p)
	case reflect.Slice:
		dst = append(dst, '[')
		items := *(*sequence)(p)
		for i := range uintptr(items.len) {
			dst = append(f.elem.append(dst, unsafe.Add(items.data, i*f.elem.size)), ';')
		}
		return append(dst, ']')
	}
	dst = append(dst, '{')
	for i := range f.fields {
		field := &f.fields[i]
		if at := unsafe.Add(p, field.offset); !field.omitEmpty || !field.isEmpty(at) {
			dst = append(field.append(append(dst, field.key...), at), ';')
		}
	}
	return append(dst, '}')
}

// bits returns the integer or bool at p, without extending its sign.
func (f *flat) bits(p unsafe.Pointer) uint64 {
	switch f.size {
	case 1:
		return uint64(*(*uint8)(p))
	case 2:
		return uint64(*(*uint16)(p))
	case 4:
		return uint64(*(*uint32)(p))
	}
	return *(*uint64)(p)
}

func (f *flat) isEmpty(p unsafe.Pointer) bool {
	switch f.kind {
	case reflect.Struct:
		return false
	case reflect.String, reflect.Slice:
		return (*sequence)(p).len == 0
	case reflect.Pointer:
		return *(*unsafe.Pointer)(p) == nil
	case reflect.Float64:
		return *(*float64)(p) == 0
	case reflect.Float32:
		return *(*float32)(p) == 0
	}
	return f.bits(p) == 0
}
