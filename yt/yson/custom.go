package yson

import (
	"encoding"
	"fmt"
	"reflect"
)

// implements reports whether t or *t has the methods of I. Pointers and interfaces never do: their
// codecs deal with nil, and then use the codec of what they hold.
func implements[I any](t reflect.Type) bool {
	return t.Kind() != reflect.Pointer && reflect.PointerTo(t).Implements(reflect.TypeFor[I]())
}

// receiver returns v as an I, by way of a copy if the methods need an address that v lacks.
func receiver[I any](v reflect.Value) I {
	if !v.CanAddr() {
		if i, ok := reflect.TypeAssert[I](v); ok {
			return i
		}
	}
	return addressOf(v).Interface().(I)
}

// addressOf returns a pointer to v, or to a copy if v has no address.
func addressOf(v reflect.Value) reflect.Value {
	if v.CanAddr() {
		return v.Addr()
	}
	copied := reflect.New(v.Type())
	copied.Elem().Set(v)
	return copied
}

// textMarshaler returns the function that gives a value of t as a string, or nil.
func textMarshaler(t reflect.Type) func(reflect.Value) ([]byte, error) {
	switch {
	case implements[encoding.TextMarshaler](t):
		return func(v reflect.Value) ([]byte, error) { return receiver[encoding.TextMarshaler](v).MarshalText() }
	case implements[encoding.BinaryMarshaler](t):
		return func(v reflect.Value) ([]byte, error) { return receiver[encoding.BinaryMarshaler](v).MarshalBinary() }
	}
	return nil
}

// textUnmarshaler returns the function that sets a value of t from a string, or nil.
func textUnmarshaler(t reflect.Type) func(reflect.Value, []byte) error {
	switch {
	case implements[encoding.TextUnmarshaler](t):
		return func(v reflect.Value, s []byte) error { return receiver[encoding.TextUnmarshaler](v).UnmarshalText(s) }
	case implements[encoding.BinaryUnmarshaler](t):
		return func(v reflect.Value, s []byte) error {
			return receiver[encoding.BinaryUnmarshaler](v).UnmarshalBinary(s)
		}
	}
	return nil
}

func customEncoder(t reflect.Type) encodeFunc {
	marshal, write := textMarshaler(t), (*Writer).Bytes
	switch {
	case implements[Marshaler](t):
		marshal = func(v reflect.Value) ([]byte, error) { return receiver[Marshaler](v).MarshalYSON() }
		write = (*Writer).RawNode
	case implements[StreamMarshaler](t):
		return func(w *Writer, v reflect.Value) {
			if err := receiver[StreamMarshaler](v).MarshalYSON(w); err != nil {
				w.fail(err)
			}
		}
	case marshal == nil:
		return nil
	}
	return func(w *Writer, v reflect.Value) {
		data, err := marshal(v)
		if err != nil {
			w.fail(fmt.Errorf("yson: cannot marshal %s: %w", t, err))
			return
		}
		write(w, data)
	}
}

func customDecoder(t reflect.Type) decodeFunc {
	switch {
	case implements[Unmarshaler](t):
		return func(r *Reader, v reflect.Value) error {
			node, err := r.NextRawValue()
			if err != nil {
				return err
			}
			return receiver[Unmarshaler](v).UnmarshalYSON(node)
		}
	case implements[StreamUnmarshaler](t):
		return decodeStream
	}
	unmarshal := textUnmarshaler(t)
	if unmarshal == nil {
		return nil
	}
	return func(r *Reader, v reflect.Value) error {
		if ok, err := r.text(v); !ok {
			return err
		}
		return r.located(v, unmarshal(v, r.str))
	}
}

func decodeStream(r *Reader, v reflect.Value) error {
	depth := r.depth
	if r.undone {
		depth -= r.event.nesting()
	}
	if err := receiver[StreamUnmarshaler](v).UnmarshalYSON(r); err != nil {
		return err
	}
	if r.undone || r.depth != depth || r.state != atSeparator {
		return r.failf("UnmarshalYSON of %s did not read exactly one node", v.Type())
	}
	return nil
}

// located says where the error, if there is one, of converting the last string to v arose.
func (r *Reader) located(v reflect.Value, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("yson: cannot unmarshal string into %s at offset %d: %w", v.Type(), r.tokenOffset(), err)
}
