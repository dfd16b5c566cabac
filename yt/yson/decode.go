package yson

import (
	"fmt"
	"io"
	"math"
	"reflect"
)

// Decode reads the next node into the value that v points to. At the end of the stream it returns
// [io.EOF].
func (r *Reader) Decode(v any) error {
	target := reflect.ValueOf(v)
	if target.Kind() != reflect.Pointer || target.IsNil() {
		return fmt.Errorf("yson: cannot unmarshal into %T: need a non-nil pointer", v)
	}
	event, err := r.next()
	switch {
	case err != nil:
		return err
	case event == EventEOF:
		return io.EOF
	case !event.opensNode():
		return r.notANode(event)
	}
	r.Undo(event)
	target = target.Elem()
	return codecOf(target.Type()).decode(r, target)
}

func (r *Reader) mismatch(v reflect.Value, got string) error {
	return &TypeError{UserType: v.Type(), YSONType: got, Offset: r.tokenOffset()}
}

// scalar reads a literal that is meant for v.
func (r *Reader) scalar(v reflect.Value) error {
	event, err := r.Next(true)
	if err == nil && event != EventLiteral {
		return r.mismatch(v, event.String())
	}
	return err
}

// enter reads the opening token of a collection that is meant for v. It reports false for an entity.
func (r *Reader) enter(v reflect.Value, opening Event) (bool, error) {
	event, err := r.Next(true)
	switch {
	case err != nil || event == opening:
		return err == nil, err
	case event != EventLiteral:
		return false, r.mismatch(v, event.String())
	case r.typ != TypeEntity:
		return false, r.mismatch(v, r.typ.String())
	}
	return false, nil
}

func decodeBool(r *Reader, v reflect.Value) error {
	if err := r.scalar(v); err != nil {
		return err
	}
	if r.typ != TypeBool {
		return r.mismatch(v, r.typ.String())
	}
	v.SetBool(r.Bool())
	return nil
}

func decodeInt(r *Reader, v reflect.Value) error {
	if err := r.scalar(v); err != nil {
		return err
	}
	if r.typ != TypeInt64 && (r.typ != TypeUint64 || r.bits > math.MaxInt64) || v.OverflowInt(r.Int64()) {
		return r.integerMismatch(v)
	}
	v.SetInt(r.Int64())
	return nil
}

func decodeUint(r *Reader, v reflect.Value) error {
	if err := r.scalar(v); err != nil {
		return err
	}
	if r.typ != TypeUint64 && (r.typ != TypeInt64 || r.Int64() < 0) || v.OverflowUint(r.bits) {
		return r.integerMismatch(v)
	}
	v.SetUint(r.bits)
	return nil
}

func (r *Reader) integerMismatch(v reflect.Value) error {
	if r.typ == TypeInt64 || r.typ == TypeUint64 {
		return r.mismatch(v, fmt.Sprintf("out-of-range %s %d", r.typ, r.genericLiteral()))
	}
	return r.mismatch(v, r.typ.String())
}

func decodeFloat(r *Reader, v reflect.Value) error {
	if err := r.scalar(v); err != nil {
		return err
	}
	switch r.typ {
	case TypeFloat64:
		if v.OverflowFloat(r.Float64()) {
			return r.mismatch(v, fmt.Sprint("out-of-range double ", r.Float64()))
		}
		v.SetFloat(r.Float64())
	case TypeInt64:
		v.SetFloat(float64(r.Int64()))
	case TypeUint64:
		v.SetFloat(float64(r.bits))
	default:
		return r.mismatch(v, r.typ.String())
	}
	return nil
}

// text reads a string that is meant for v. It reports false for an entity.
func (r *Reader) text(v reflect.Value) (bool, error) {
	if err := r.scalar(v); err != nil || r.typ == TypeEntity {
		return false, err
	}
	if r.typ != TypeString {
		return false, r.mismatch(v, r.typ.String())
	}
	return true, nil
}

func decodeString(r *Reader, v reflect.Value) error {
	ok, err := r.text(v)
	if ok {
		v.SetString(r.String())
	} else if err == nil {
		v.SetZero()
	}
	return err
}

func decodeBytes(r *Reader, v reflect.Value) error {
	ok, err := r.text(v)
	if ok {
		v.SetBytes(append([]byte{}, r.str...))
	}
	return err
}

// pointerDecoder decodes t, a pointer to c's type.
func (c *codec) pointerDecoder(t reflect.Type) decodeFunc {
	elem := t.Elem()
	// An entity with attributes is not nil to a type that may have a place for them.
	keepsAttrs := elem.Kind() == reflect.Struct || elem.Kind() == reflect.Interface ||
		elem.Kind() == reflect.Pointer || implements[Unmarshaler](elem) || implements[StreamUnmarshaler](elem)
	return func(r *Reader, v reflect.Value) error {
		event, err := r.Next(!keepsAttrs)
		if err != nil {
			return err
		}
		if event == EventLiteral && r.typ == TypeEntity {
			v.SetZero()
			return nil
		}
		r.Undo(event)
		if v.IsNil() {
			v.Set(reflect.New(elem))
		}
		return c.decode(r, v.Elem())
	}
}

// decodeList decodes a slice or array of c's type. A slice never reuses its old elements, which
// another slice may share.
func (c *codec) decodeList(r *Reader, v reflect.Value) error {
	if ok, err := r.enter(v, EventBeginList); !ok {
		return err
	}
	v.SetZero()
	for n := 0; ; n++ {
		event, err := r.next()
		if err != nil {
			return err
		}
		if event == EventEndList {
			if n == 0 && v.Kind() == reflect.Slice {
				v.Set(reflect.MakeSlice(v.Type(), 0, 0))
			}
			return nil
		}
		r.Undo(event)
		if v.Kind() == reflect.Slice {
			if n == v.Cap() {
				v.Grow(max(n, 4))
			}
			v.SetLen(n + 1)
		} else if n == v.Len() {
			return r.mismatch(v, fmt.Sprintf("list of more than %d items", n))
		}
		if err := c.decode(r, v.Index(n)); err != nil {
			return err
		}
	}
}

func decodeInterface(r *Reader, v reflect.Value) error {
	node, err := r.generic()
	switch {
	case err != nil:
		return err
	case node == nil:
		v.SetZero()
	case v.NumMethod() > 0:
		return &UnsupportedTypeError{UserType: v.Type()}
	default:
		v.Set(reflect.ValueOf(node))
	}
	return nil
}

// generic reads a node as an empty interface holds it.
func (r *Reader) generic() (any, error) {
	event, err := r.next()
	switch event {
	case EventLiteral:
		return r.genericLiteral(), nil
	case EventBeginList:
		return r.genericList()
	case EventBeginMap:
		return r.genericMap()
	case EventBeginAttrs:
		attrs, err := r.genericMap()
		if err != nil {
			return nil, err
		}
		value, err := r.generic()
		if len(attrs) == 0 {
			return value, err
		}
		return &ValueWithAttrs{Attrs: attrs, Value: value}, err
	}
	return nil, err
}

func (r *Reader) genericLiteral() any {
	switch r.typ {
	case TypeBool:
		return r.Bool()
	case TypeString:
		return r.String()
	case TypeInt64:
		return r.Int64()
	case TypeUint64:
		return r.bits
	case TypeFloat64:
		return r.Float64()
	}
	return nil
}

func (r *Reader) genericList() ([]any, error) {
	list := []any{}
	for {
		event, err := r.next()
		if err != nil || event == EventEndList {
			return list, err
		}
		r.Undo(event)
		item, err := r.generic()
		if err != nil {
			return nil, err
		}
		list = append(list, item)
	}
}

func (r *Reader) genericMap() (map[string]any, error) {
	m := map[string]any{}
	for {
		event, err := r.next()
		if event != EventKey {
			return m, err
		}
		key := r.String()
		if m[key], err = r.generic(); err != nil {
			return nil, err
		}
	}
}
