package arrow

import (
	"fmt"
	"math/big"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/codec/format"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
)

// getter returns the value at a position of an array.
type getter func(i int) (row.Value, error)

// room is what the getters of one reader share. It bounds the values of a row, which a dictionary
// or a list of nulls can make far larger than their input.
type room struct {
	used  int
	nodes format.NodeParser
}

func (r *room) reset() { r.used = 0 }

func (r *room) take(bytes int) error {
	r.used += bytes
	if r.used > format.MaxRecordSize {
		return fmt.Errorf("a row takes over %d bytes", format.MaxRecordSize)
	}
	return nil
}

func metadataOf(f arrow.Field, key string) string {
	value, _ := f.Metadata.GetValue(key)
	return value
}

func isUUID(f arrow.Field) bool {
	return metadataOf(f, "ARROW:extension:name") == "arrow.uuid" && arrow.TypeEqual(f.Type, &arrow.FixedSizeBinaryType{ByteWidth: 16})
}

// untyped stands for the type of values that the schema says nothing about.
var untyped = new(field.Field)

// getter returns the values of an array as a column of some type takes them. That may be nil.
func (r *room) getter(from arrow.Field, a arrow.Array, to *field.Field) (getter, error) {
	if to == nil {
		to = untyped
	}
	if err := validateLeaf(a); err != nil {
		return nil, err
	}
	get, err := r.notNull(from, a, to)
	if err != nil || a.NullN() == 0 || a.DataType().ID() == arrow.NULL {
		return get, err
	}
	return func(i int) (row.Value, error) {
		if a.IsNull(i) {
			return row.Value{}, nil
		}
		return get(i)
	}, nil
}

// validateLeaf passes over an array that is of nulls or may contain one, since the library refuses
// those that it has itself read. Their offsets and codes are checked as they are used.
func validateLeaf(a arrow.Array) error {
	switch a.DataType().(type) {
	case *arrow.NullType, *arrow.DictionaryType, arrow.NestedType:
		return nil
	}
	return array.ValidateFull(a)
}

func (r *room) notNull(from arrow.Field, a arrow.Array, to *field.Field) (getter, error) {
	if text := textOf(a); text != nil {
		return r.strings(from, text, to), nil
	}
	if count := countOf(a); count != nil {
		return times(a.DataType(), count, to), nil
	}
	if digits := digitsOf(a); digits != nil {
		return decimals(a.DataType().(arrow.DecimalType), digits, to), nil
	}
	switch a := a.(type) {
	case *array.Dictionary:
		from.Type = a.Dictionary().DataType()
		get, err := r.getter(from, a.Dictionary(), to)
		return func(i int) (row.Value, error) { return get(a.GetValueIndex(i)) }, err
	case *array.Struct:
		return r.structs(from, a, to)
	case *array.Map:
		return r.maps(a, to)
	case array.ListLike:
		return r.lists(a, to)
	}
	if get := numbers(a); get != nil {
		return get, nil
	}
	return nil, unsupported(a.DataType())
}

func unsupported(t arrow.DataType) error {
	return fmt.Errorf("Arrow type %.64q is not supported", t.Name())
}

func signed[T int8 | int16 | int32 | int64](values []T) getter {
	return func(i int) (row.Value, error) { return row.Int64(int64(values[i])), nil }
}

func unsigned[T uint8 | uint16 | uint32 | uint64](values []T) getter {
	return func(i int) (row.Value, error) { return row.Uint64(uint64(values[i])), nil }
}

func floats[T float32 | float64](values []T) getter {
	return func(i int) (row.Value, error) { return row.Double(float64(values[i])), nil }
}

// numbers returns nil unless a holds numbers, booleans or only nulls.
func numbers(a arrow.Array) getter {
	switch a := a.(type) {
	case *array.Null:
		return func(int) (row.Value, error) { return row.Value{}, nil }
	case *array.Boolean:
		return func(i int) (row.Value, error) { return row.Boolean(a.Value(i)), nil }
	case *array.Int8:
		return signed(a.Values())
	case *array.Int16:
		return signed(a.Values())
	case *array.Int32:
		return signed(a.Values())
	case *array.Int64:
		return signed(a.Values())
	case *array.Uint8:
		return unsigned(a.Values())
	case *array.Uint16:
		return unsigned(a.Values())
	case *array.Uint32:
		return unsigned(a.Values())
	case *array.Uint64:
		return unsigned(a.Values())
	case *array.Float16:
		return func(i int) (row.Value, error) { return row.Double(float64(a.Value(i).Float32())), nil }
	case *array.Float32:
		return floats(a.Values())
	case *array.Float64:
		return floats(a.Values())
	}
	return nil
}

// textOf returns nil unless a holds strings or bytes. They share its memory.
func textOf(a arrow.Array) func(int) string {
	switch a := a.(type) {
	case interface{ Value(int) string }:
		return a.Value
	case interface{ Value(int) []byte }:
		return func(i int) string { return row.Freeze(a.Value(i)) }
	}
	return nil
}

func (r *room) strings(from arrow.Field, text func(int) string, to *field.Field) getter {
	switch {
	case to.Type == schema.TypeAny || to.Composite() || to == untyped && metadataOf(from, typeKey) == typeYSON:
		return func(i int) (row.Value, error) {
			if err := r.take(len(text(i))); err != nil {
				return row.Value{}, err
			}
			return r.nodes.Value(text(i))
		}
	case to.Type == schema.TypeUUID && isUUID(from):
		return func(i int) (row.Value, error) { return field.SwapUUID(row.String(text(i))), nil }
	}
	return func(i int) (row.Value, error) { return row.String(text(i)), nil }
}

// digitsOf returns nil unless a holds decimals.
func digitsOf(a arrow.Array) func(int) *big.Int {
	switch a := a.(type) {
	case *array.Decimal32:
		return func(i int) *big.Int { return big.NewInt(int64(a.Value(i))) }
	case *array.Decimal64:
		return func(i int) *big.Int { return big.NewInt(int64(a.Value(i))) }
	case *array.Decimal128:
		return func(i int) *big.Int { return a.Value(i).BigInt() }
	case *array.Decimal256:
		return func(i int) *big.Int { return a.Value(i).BigInt() }
	}
	return nil
}

// decimals takes the scale of a decimal column, and gives text to any other.
func decimals(from arrow.DecimalType, digits func(int) *big.Int, to *field.Field) getter {
	scale := int(from.GetScale())
	if to.Type == field.Decimal {
		exponent := "e" + strconv.Itoa(-scale)
		return func(i int) (row.Value, error) { return to.ParseDecimal(digits(i).String() + exponent) }
	}
	if scale < 0 || scale > field.MaxPrecision {
		return func(int) (row.Value, error) {
			return row.Value{}, fmt.Errorf("a decimal of scale %d needs a decimal column", scale)
		}
	}
	divisor := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
	return func(i int) (row.Value, error) {
		return row.String(new(big.Rat).SetFrac(digits(i), divisor).FloatString(scale)), nil
	}
}
