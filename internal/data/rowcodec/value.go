package rowcodec

import (
	"reflect"
	"sync"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/yson"
)

// ToValue returns a Go value as a cell.
func ToValue(v any) (row.Value, error) {
	switch v := v.(type) {
	case nil:
		return row.Value{}, nil
	case row.Value:
		return v, nil
	case int64:
		return row.Int64(v), nil
	case int:
		return row.Int64(int64(v)), nil
	case uint64:
		return row.Uint64(v), nil
	case float64:
		return row.Double(v), nil
	case bool:
		return row.Boolean(v), nil
	case string:
		return row.String(v), nil
	}
	return planOf(reflect.TypeOf(v)).get(reflect.ValueOf(v))
}

// FromValue stores a cell in the value that target points to.
func FromValue(v row.Value, target any) error {
	dst, err := pointee(target)
	if err != nil {
		return err
	}
	dst.SetZero()
	return planOf(dst.Type()).set(dst, v)
}

// ToAny returns a cell as package yson decodes it into an empty interface.
func ToAny(v row.Value) (any, error) {
	switch v.Kind() {
	case row.KindInt64:
		return v.Int64(), nil
	case row.KindUint64:
		return v.Uint64(), nil
	case row.KindDouble:
		return v.Double(), nil
	case row.KindBoolean:
		return v.Boolean(), nil
	case row.KindString:
		return v.Bytes(), nil
	case row.KindAny:
		var node any
		err := yson.Unmarshal(v.YSON(), &node)
		return node, err
	}
	return nil, nil
}

func pointee(target any) (reflect.Value, error) {
	v := reflect.ValueOf(target)
	if v.Kind() != reflect.Pointer || v.IsNil() {
		return v, errs.Generic("Cannot scan into %T: need a non-nil pointer", target)
	}
	return v.Elem(), nil
}

func (p *plan) get(v reflect.Value) (row.Value, error) {
	switch p.shape {
	case shapeInt:
		return row.Int64(v.Int()), nil
	case shapeUint:
		return row.Uint64(v.Uint()), nil
	case shapeFloat:
		return row.Double(v.Float()), nil
	case shapeBool:
		return row.Boolean(v.Bool()), nil
	case shapeString:
		return row.String(v.String()), nil
	case shapeBytes:
		return row.String(string(v.Bytes())), nil
	case shapeValue:
		cell, _ := reflect.TypeAssert[row.Value](v)
		return cell, nil
	case shapeEmptyInterface:
		return ToValue(v.Interface())
	case shapePointer:
		if v.IsNil() {
			return row.Value{}, nil
		}
		if p.elem.shape != shapeEmptyInterface { // which could hold this very pointer
			return p.elem.get(v.Elem())
		}
	}
	t := trips.Get().(*trip)
	defer trips.Put(t)
	if err := t.load(boxed(v)); err != nil {
		return row.Value{}, err
	}
	return t.decoder.Value(t.reader)
}

// boxed returns v, or a pointer to it where that saves a copy.
func boxed(v reflect.Value) any {
	if v.CanAddr() {
		v = v.Addr()
	}
	return v.Interface()
}

// set stores a cell in dst, which is zero.
func (p *plan) set(dst reflect.Value, v row.Value) error {
	switch kind := v.Kind(); {
	case p.shape == shapeInt && kind == row.KindInt64 && !dst.OverflowInt(v.Int64()):
		dst.SetInt(v.Int64())
	case p.shape == shapeString && kind == row.KindString:
		dst.SetString(v.Bytes())
	case p.shape == shapeUint && kind == row.KindUint64 && !dst.OverflowUint(v.Uint64()):
		dst.SetUint(v.Uint64())
	case p.shape == shapeFloat && kind == row.KindDouble && !dst.OverflowFloat(v.Double()):
		dst.SetFloat(v.Double())
	case p.shape == shapeBool && kind == row.KindBoolean:
		dst.SetBool(v.Boolean())
	case p.shape == shapeBytes && kind == row.KindString:
		dst.SetBytes([]byte(v.Bytes()))
	case p.shape == shapeValue:
		*dst.Addr().Interface().(*row.Value) = v
	case p.shape != shapeRaw && (kind == row.KindNull || v == row.Any("#")):
	case kind == row.KindAny:
		return yson.Unmarshal(v.YSON(), dst.Addr().Interface())
	case p.shape == shapePointer:
		dst.Set(reflect.New(dst.Type().Elem()))
		return p.elem.set(dst.Elem(), v)
	case p.shape == shapeEmptyInterface:
		node, err := ToAny(v)
		*dst.Addr().Interface().(*any) = node
		return err
	default:
		return convert(v, dst)
	}
	return nil
}

// trip carries a value through YSON.
type trip struct {
	writer  *yson.Writer
	reader  *yson.Reader
	decoder row.Decoder
}

var trips = sync.Pool{New: func() any {
	return &trip{writer: yson.NewWriterFormat(nil, yson.FormatBinary), reader: yson.NewReaderFromBytes(nil)}
}}

// load makes the reader give v.
func (t *trip) load(v any) error {
	t.writer.Reset()
	t.writer.Any(v)
	t.reader.Reset(t.writer.Buffer())
	return t.writer.Finish()
}

// convert stores src in dst through YSON.
func convert(src any, dst reflect.Value) error {
	t := trips.Get().(*trip)
	defer trips.Put(t)
	if err := t.load(src); err != nil {
		return err
	}
	return t.reader.Decode(dst.Addr().Interface())
}
