package rowcodec

import (
	"reflect"
	"unsafe"

	"github.com/miniyt/miniyt/internal/base/tags"
	"github.com/miniyt/miniyt/internal/data/row"
)

// direct is a field whose memory is exactly the content of a value, so that it can be read and set
// without reflection, which costs several times more. The zero value is any other field.
type direct struct {
	kind   row.Kind
	offset uintptr
}

func directField(of reflect.Type, f tags.Field, p *plan) direct {
	if len(f.Index) != 1 || f.OmitEmpty || f.OmitZero {
		return direct{}
	}
	d := direct{offset: of.Field(f.Index[0]).Offset}
	switch whole := f.Type.Size() == 8; {
	case p.shape == shapeInt && whole:
		d.kind = row.KindInt64
	case p.shape == shapeUint && whole:
		d.kind = row.KindUint64
	case p.shape == shapeFloat && whole:
		d.kind = row.KindDouble
	case p.shape == shapeBool:
		d.kind = row.KindBoolean
	case p.shape == shapeString:
		d.kind = row.KindString
	}
	return d
}

// baseOf returns the address of a struct, or nil if it has none.
func baseOf(v reflect.Value) unsafe.Pointer {
	if !v.CanAddr() {
		return nil
	}
	return unsafe.Pointer(v.UnsafeAddr())
}

func (d direct) get(base unsafe.Pointer) row.Value {
	switch at := unsafe.Add(base, d.offset); d.kind {
	case row.KindString:
		return row.String(*(*string)(at))
	case row.KindBoolean:
		return row.Boolean(*(*bool)(at))
	default:
		return row.FromBits(d.kind, *(*uint64)(at))
	}
}

// takes reports whether values of a kind can be stored as they are.
func (d direct) takes(kind row.Kind) bool { return kind == d.kind && kind != row.KindNull }

// setAt stores a value of a vector of the field's own kind. Null leaves the field as it is.
func (d direct) setAt(base unsafe.Pointer, v *row.Vector, i int) {
	switch at := unsafe.Add(base, d.offset); {
	case v.IsNull(i):
	case d.kind == row.KindString:
		*(*string)(at) = v.Str(i)
	case d.kind == row.KindBoolean:
		*(*bool)(at) = v.Bits[i] != 0
	default:
		*(*uint64)(at) = v.Bits[i]
	}
}

// set stores a value of the field's own kind.
func (d direct) set(base unsafe.Pointer, v *row.Value) {
	switch at := unsafe.Add(base, d.offset); d.kind {
	case row.KindString:
		*(*string)(at) = v.Bytes()
	case row.KindBoolean:
		*(*bool)(at) = v.Boolean()
	default:
		*(*uint64)(at) = v.Bits()
	}
}
