// Package row holds table data in memory: values, rows, streams of rows, keys and column batches.
package row

import (
	"cmp"
	"math"
	"strings"
	"unsafe"
)

// Kind is the physical type of a value. Keys of different kinds sort in the order of these constants.
type Kind uint8

// The physical types. Every logical type of a schema is carried as one of them. The numbers are
// stored, in keys, packed rows and chunks, and must never change.
const (
	KindNull    Kind = 0
	KindInt64   Kind = 1
	KindUint64  Kind = 2
	KindDouble  Kind = 3
	KindBoolean Kind = 4
	KindString  Kind = 5
	// KindAny is one node of binary YSON. Composite types use it, in positional form.
	KindAny Kind = 6
)

var kindNames = [...]string{"null", "int64", "uint64", "double", "boolean", "string", "any"}

// String gives the name that upstream's messages use.
func (k Kind) String() string { return kindNames[k] }

// Fixed reports whether values of this kind live in [Value.Bits].
func (k Kind) Fixed() bool { return k >= KindInt64 && k <= KindBoolean }

// Value is one immutable cell. The zero value is null. Values are comparable with ==, bit for bit.
type Value struct {
	str  string
	bits uint64
	kind Kind
}

// Int64 returns v as a value.
func Int64(v int64) Value { return Value{kind: KindInt64, bits: uint64(v)} }

// Uint64 returns v as a value.
func Uint64(v uint64) Value { return Value{kind: KindUint64, bits: v} }

// Double returns v as a value.
func Double(v float64) Value { return Value{kind: KindDouble, bits: math.Float64bits(v)} }

// Boolean returns v as a value.
func Boolean(v bool) Value {
	if v {
		return Value{kind: KindBoolean, bits: 1}
	}
	return Value{kind: KindBoolean}
}

// String returns the bytes of v as a value.
func String(v string) Value { return Value{kind: KindString, str: v} }

// Any returns a value that holds one node of binary YSON.
func Any(yson string) Value { return Value{kind: KindAny, str: yson} }

// Freeze returns b as a string, without a copy. The bytes must not change while it is in use.
func Freeze(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// FromBits returns the value of a fixed kind that has these bits.
func FromBits(kind Kind, bits uint64) Value { return Value{kind: kind, bits: bits} }

// FromBytes returns the [KindString] or [KindAny] value that has these bytes.
func FromBytes(kind Kind, bytes string) Value { return Value{kind: kind, str: bytes} }

// Kind returns the physical type.
func (v Value) Kind() Kind { return v.kind }

// IsNull reports whether v is null.
func (v Value) IsNull() bool { return v.kind == KindNull }

// Int64 returns the content of a [KindInt64] value.
func (v Value) Int64() int64 { return int64(v.bits) }

// Uint64 returns the content of a [KindUint64] value.
func (v Value) Uint64() uint64 { return v.bits }

// Double returns the content of a [KindDouble] value.
func (v Value) Double() float64 { return math.Float64frombits(v.bits) }

// Boolean returns the content of a [KindBoolean] value.
func (v Value) Boolean() bool { return v.bits != 0 }

// Bits returns the content of a value of any fixed kind.
func (v Value) Bits() uint64 { return v.bits }

// Bytes returns the content of a [KindString] or [KindAny] value.
func (v Value) Bytes() string { return v.str }

// Weight returns upstream's data weight of the value.
func (v Value) Weight() int64 {
	switch v.kind {
	case KindBoolean:
		return 1
	case KindInt64, KindUint64, KindDouble:
		return 8
	default:
		return int64(len(v.str))
	}
}

// Compare orders values as keys: by kind, then by content. NaN follows every other double, as
// upstream has it. Lists compare item by item, a prefix first.
func Compare(a, b Value) int {
	if a.kind != b.kind {
		return cmp.Compare(a.kind, b.kind)
	}
	switch a.kind {
	case KindInt64:
		return cmp.Compare(a.Int64(), b.Int64())
	case KindDouble:
		// cmp.Compare puts NaN first; negating both sides and swapping them puts it last.
		return cmp.Compare(-b.Double(), -a.Double())
	case KindString:
		return strings.Compare(a.str, b.str)
	case KindAny:
		return compareNested(a, b)
	default:
		return cmp.Compare(a.bits, b.bits)
	}
}

// Clone returns v with its bytes in memory of their own.
func (v Value) Clone() Value {
	v.str = strings.Clone(v.str)
	return v
}
