// Package rowcodec converts between Go values and rows, in two ways.
//
// The plain way serves the calls that are shaped as the official SDK's. Its result is always what a
// trip through YSON would give, except that null leaves any target zero; plain fields just skip the trip.
//
// The typed way, of [Codec] and [Result], also knows the type of each column. So it converts times,
// durations and decimals, and it refuses what would not come back whole.
package rowcodec

import (
	"encoding"
	"reflect"
	"slices"
	"sync"

	"github.com/miniyt/miniyt/internal/base/tags"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/yson"
)

// shape is how a Go type is converted.
type shape uint8

const (
	shapeOther shape = iota // through YSON
	shapeInt
	shapeUint
	shapeFloat
	shapeBool
	shapeString
	shapeBytes
	shapeValue // row.Value
	shapeRaw   // yson.RawValue
	shapeEmptyInterface
	shapePointer
	shapeRow        // row.Row
	shapeGenericMap // map[string]any
	shapeStruct     // with no attribute or value field
)

func (s shape) isScalar() bool { return s >= shapeInt && s <= shapeBytes }

// plan is a compiled Go type.
type plan struct {
	shape shape
	elem  *plan // of a pointer

	// Of a struct.
	fields []field
	index  map[string]int
}

type field struct {
	tags.Field
	plan   *plan
	direct direct

	// Set in the typed way.
	cell   *cell
	column *column
	sparse bool // it is left out as its tag says, since the table has no place for a zero
}

func (f *field) mayOmit() bool { return f.OmitEmpty || f.OmitZero }

var plans sync.Map // reflect.Type to *plan

// planOf returns the plan of a type that is used as a whole row.
func planOf(t reflect.Type) *plan {
	if p, ok := plans.Load(t); ok {
		return p.(*plan)
	}
	p := cellPlan(t)
	if p.shape == shapePointer {
		p.elem = planOf(t.Elem())
	}
	if p.shape == shapeStruct {
		p.index = map[string]int{}
		for i, f := range tags.Of(t).Fields {
			cell := cellPlan(f.Type)
			p.fields = append(p.fields, field{Field: f, plan: cell, direct: directField(t, f, cell)})
			p.index[f.Name] = i
		}
	}
	plans.Store(t, p)
	return p
}

// cellPlan compiles a type without its fields, which as a cell it converts through YSON.
func cellPlan(t reflect.Type) *plan {
	p := &plan{shape: shapeOf(t)}
	if p.shape == shapePointer {
		p.elem = cellPlan(t.Elem())
	}
	return p
}

func shapeOf(t reflect.Type) shape {
	switch t {
	case reflect.TypeFor[row.Value]():
		return shapeValue
	case reflect.TypeFor[row.Row]():
		return shapeRow
	case reflect.TypeFor[yson.RawValue]():
		return shapeRaw
	case reflect.TypeFor[map[string]any]():
		return shapeGenericMap
	case reflect.TypeFor[any]():
		return shapeEmptyInterface
	}
	if isCustom(t) {
		return shapeOther
	}
	switch zero := reflect.Zero(t); {
	case zero.CanInt():
		return shapeInt
	case zero.CanUint():
		return shapeUint
	case zero.CanFloat():
		return shapeFloat
	case t.Kind() == reflect.Bool:
		return shapeBool
	case t.Kind() == reflect.String:
		return shapeString
	case t.Kind() == reflect.Slice && t.Elem() == reflect.TypeFor[byte]():
		return shapeBytes
	case t.Kind() == reflect.Pointer && t.Name() == "": // a named one could point to itself
		return shapePointer
	case t.Kind() == reflect.Struct:
		if s := tags.Of(t); s.Value == nil && s.AllAttrs == nil && len(s.Attrs) == 0 {
			return shapeStruct
		}
	}
	return shapeOther
}

// isCustom reports whether package yson would call a method of t.
func isCustom(t reflect.Type) bool {
	return slices.ContainsFunc([]reflect.Type{
		reflect.TypeFor[yson.Marshaler](), reflect.TypeFor[yson.Unmarshaler](),
		reflect.TypeFor[yson.StreamMarshaler](), reflect.TypeFor[yson.StreamUnmarshaler](),
		reflect.TypeFor[encoding.TextMarshaler](), reflect.TypeFor[encoding.TextUnmarshaler](),
		reflect.TypeFor[encoding.BinaryMarshaler](), reflect.TypeFor[encoding.BinaryUnmarshaler](),
	}, reflect.PointerTo(t).Implements)
}
