// Package tags resolves the fields of a struct by their yson tags, so that the YSON codec, the row
// codec and schema inference all see the same fields.
package tags

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// Field is a field of a struct, or of a struct flattened into it.
type Field struct {
	Name  string
	Index []int // as for reflect.Value.FieldByIndex
	Type  reflect.Type
	Tag   reflect.StructTag

	OmitEmpty bool
	OmitZero  bool
	Key       bool

	role role
}

type role uint8

const (
	roleField role = iota
	roleAttr
	roleAllAttrs
	roleValue
)

// Struct lists the fields of a struct type in declaration order. It must not be changed.
type Struct struct {
	Fields   []Field // the keys of the node's map; none if there is a Value
	Attrs    []Field
	AllAttrs *Field // the map of all attributes; nil if there are Attrs
	Value    *Field // the node's whole value
}

var cache sync.Map // reflect.Type to *Struct

// Of returns the fields of a struct type.
func Of(t reflect.Type) *Struct {
	if s, ok := cache.Load(t); ok {
		return s.(*Struct)
	}
	s := &Struct{}
	all := collect(t, nil, nil)
	for i, f := range all {
		if hidden(all, i) {
			continue
		}
		switch f.role {
		case roleField:
			s.Fields = append(s.Fields, f)
		case roleAttr:
			s.Attrs = append(s.Attrs, f)
		case roleAllAttrs:
			s.AllAttrs = &f
		case roleValue:
			s.Value = &f
		}
	}
	if s.Value != nil {
		s.Fields = nil
	}
	if len(s.Attrs) > 0 {
		s.AllAttrs = nil
	}
	cache.Store(t, s)
	return s
}

// hidden reports whether another field of the same name is as shallow as all[i].
func hidden(all []Field, i int) bool {
	for j := range all {
		if j != i && hides(&all[j], &all[i]) {
			return true
		}
	}
	return false
}

func hides(g, f *Field) bool {
	rival := g.role == f.role && (g.Name == f.Name || f.role >= roleAllAttrs)
	return rival && len(g.Index) <= len(f.Index)
}

// Flattened returns the struct whose fields stand in for an embedded field, or nil.
func Flattened(f reflect.StructField) reflect.Type {
	inner := f.Type
	if inner.Kind() == reflect.Pointer {
		inner = inner.Elem()
	}
	if !f.Anonymous || f.Tag.Get("yson") != "" || inner.Kind() != reflect.Struct {
		return nil
	}
	return inner
}

// collect flattens t, which is embedded at index in the types of outer.
func collect(t reflect.Type, index []int, outer []reflect.Type) []Field {
	if slices.Contains(outer, t) {
		return nil
	}
	var fields []Field
	for i := range t.NumField() {
		sf := t.Field(i)
		tag := sf.Tag.Get("yson")
		at := append(slices.Clip(index), i)
		switch inner := Flattened(sf); {
		case inner != nil:
			fields = append(fields, collect(inner, at, append(outer, t))...)
		case sf.IsExported() && tag != "-":
			fields = append(fields, parse(sf, tag, at))
		}
	}
	return fields
}

func parse(sf reflect.StructField, tag string, index []int) Field {
	name, options, _ := strings.Cut(tag, ",")
	if name == "" {
		name = sf.Name
	}
	f := Field{Name: name, Index: index, Type: sf.Type, Tag: sf.Tag}
	for option := range strings.SplitSeq(options, ",") {
		switch option {
		case "omitempty":
			f.OmitEmpty = true
		case "omitzero":
			f.OmitZero = true
		case "key":
			f.Key = true
		case "attr":
			f.role = roleAttr
		case "attrs":
			f.role = roleAllAttrs
		case "value":
			f.role = roleValue
		}
	}
	return f
}

// Get returns the field of the struct v, or false if it lies behind a nil embedded pointer.
func (f *Field) Get(v reflect.Value) (reflect.Value, bool) {
	// FieldByIndexErr would allocate an error for each nil pointer.
	v = v.Field(f.Index[0])
	for _, i := range f.Index[1:] {
		v = reflect.Indirect(v)
		if !v.IsValid() {
			return v, false
		}
		v = v.Field(i)
	}
	return v, true
}

// Alloc returns the field of the addressable struct v, allocating embedded pointers on the way.
func (f *Field) Alloc(v reflect.Value) (reflect.Value, error) {
	for _, i := range f.Index {
		if v.Kind() == reflect.Pointer {
			if v.IsNil() {
				if !v.CanSet() {
					return v, fmt.Errorf("cannot allocate the unexported embedded %s", v.Type())
				}
				v.Set(reflect.New(v.Type().Elem()))
			}
			v = v.Elem()
		}
		v = v.Field(i)
	}
	return v, nil
}

// Omitted reports whether the field's options leave out its value v.
func (f *Field) Omitted(v reflect.Value) bool {
	return f.OmitEmpty && isEmpty(v) || f.OmitZero && v.IsZero()
}

func isEmpty(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Array, reflect.Map, reflect.Slice, reflect.String:
		return v.Len() == 0
	case reflect.Struct:
		return false
	default:
		return v.IsZero()
	}
}
