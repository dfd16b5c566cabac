package schema

import (
	"cmp"
	"encoding"
	"reflect"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/base/tags"
	"github.com/miniyt/miniyt/yt/yson"
)

// Infer returns the schema of a struct, or of a pointer to one, from its yson tags.
//
// Integers and floats keep their width. A string or a text marshaler is utf8, a []byte or a binary
// marshaler is string, [Date] and its kin are their own types, and whatever else is any. A column
// is required unless it is of type any, or its field is a pointer, lies behind an embedded pointer
// or may be omitted. The option "key" makes an ascending key column, and the tag ytgroup a group. Key
// columns come first, wherever their fields are.
func Infer(value any) (Schema, error) {
	t := reflect.TypeOf(value)
	if t != nil && t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t == nil || t.Kind() != reflect.Struct || tags.Of(t).Value != nil {
		return Schema{}, invalid("Cannot infer a schema from %T: it is not a struct of columns", value)
	}
	var s Schema
	for _, field := range tags.Of(t).Fields {
		if field.Name == "$tablet_index" || field.Name == "$row_index" {
			continue
		}
		c, err := inferColumn(field.Name, field.Type)
		if err != nil {
			return Schema{}, err
		}
		c.Required = c.Required && !field.OmitEmpty && !field.OmitZero && !behindPointer(t, field.Index)
		c.Group = field.Tag.Get("ytgroup")
		if field.Key {
			c.SortOrder = SortAscending
		}
		s.Columns = append(s.Columns, c)
	}
	slices.SortStableFunc(s.Columns, func(a, b Column) int { return cmp.Compare(b.SortOrder, a.SortOrder) })
	return s, nil
}

// MustInfer is [Infer] that panics on an error.
func MustInfer(value any) Schema {
	s, err := Infer(value)
	if err != nil {
		panic(err)
	}
	return s
}

// InferMap returns the schema of a map with string keys, from the types of its values. The columns
// are sorted by name.
func InferMap(value any) (Schema, error) {
	m := reflect.Indirect(reflect.ValueOf(value))
	if m.Kind() != reflect.Map || m.Type().Key().Kind() != reflect.String {
		return Schema{}, invalid("Cannot infer a schema from %T: it is not a map with string keys", value)
	}
	var s Schema
	for key, item := range m.Seq2() {
		if item.Kind() == reflect.Interface && !item.IsNil() {
			item = item.Elem()
		}
		c, err := inferColumn(key.String(), item.Type())
		if err != nil {
			return Schema{}, err
		}
		s.Columns = append(s.Columns, c)
	}
	slices.SortFunc(s.Columns, func(a, b Column) int { return strings.Compare(a.Name, b.Name) })
	return s, nil
}

func behindPointer(t reflect.Type, index []int) bool {
	for _, i := range index[:len(index)-1] {
		t = t.Field(i).Type
		if t.Kind() == reflect.Pointer {
			return true
		}
	}
	return false
}

func inferColumn(name string, t reflect.Type) (Column, error) {
	pointer := t.Kind() == reflect.Pointer
	if pointer {
		t = t.Elem()
	}
	c := Column{Name: name, Type: inferType(t)}
	if c.Type == "" {
		return c, invalid("Cannot infer the type of column %q from %v", name, t)
	}
	c.Required = !pointer && c.Type != TypeAny
	return c, nil
}

// inferType follows the order in which package yson looks for a way to encode t.
func inferType(t reflect.Type) Type {
	switch reflect.New(t).Interface().(type) {
	case *Date:
		return TypeDate
	case *Datetime:
		return TypeDatetime
	case *Timestamp:
		return TypeTimestamp
	case *Interval:
		return TypeInterval
	case *yson.Duration:
		return TypeInt64
	case yson.Marshaler, yson.StreamMarshaler:
		return TypeAny
	case encoding.TextMarshaler:
		return TypeString
	case encoding.BinaryMarshaler:
		return TypeBytes
	}
	switch kind := t.Kind(); kind {
	case reflect.Int:
		return TypeInt64
	case reflect.Uint:
		return TypeUint64
	case reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64:
		return Type(kind.String())
	case reflect.Float32:
		return TypeFloat32
	case reflect.Float64:
		return TypeFloat64
	case reflect.Bool:
		return TypeBoolean
	case reflect.String:
		return TypeString
	case reflect.Slice:
		if t.Elem().Kind() == reflect.Uint8 {
			return TypeBytes
		}
		return TypeAny
	case reflect.Struct, reflect.Array, reflect.Map, reflect.Interface, reflect.Pointer:
		return TypeAny
	}
	return ""
}
