package row

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"sync/atomic"
	"unsafe"
)

// Dictionary is an immutable list of strings that vectors refer to by position. Consumers cache
// work by its address, so a producer shares one between as many batches as it can.
type Dictionary struct {
	Strs []string

	longest atomic.Int64 // no string is longer; 0 until it is first needed
}

// Vector is a column of values. Its kind says which slice holds them:
//
//	int64, uint64, double, boolean   Bits, as in [Value.Bits]
//	string                           Strs; or, if Dict is set, Codes
//	any, null                        Values, which may be of mixed kinds
//
// A producer may point the slices at its own immutable memory, and cuts strings out of one large
// string so that a value costs no allocation. Consumers never write to them. The methods that
// change a vector are for the one who allocated its slices.
type Vector struct {
	Kind Kind
	// Nulls is empty if no value is null, else as long as the vector, whatever the kind. The slot
	// of a null holds anything, except that a code is in range and a Value is null.
	Nulls  []bool
	Bits   []uint64
	Strs   []string
	Values []Value
	Codes  []uint32
	Dict   *Dictionary
}

// Number is the type of the content of a fixed kind.
type Number interface{ int64 | uint64 | float64 }

// As views bits as numbers, sharing their memory.
func As[T Number](bits []uint64) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(bits))), len(bits))
}

// Sized returns a slice of n elements of unspecified content, in the memory of s if they fit.
func Sized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// Roomy returns s with room for n more elements. Up to some megabytes it doubles, where append would
// grow by a quarter and so touch five times the final size in fresh memory.
func Roomy[T any](s []T, n int) []T {
	const maxExtra = 1 << 20
	if len(s)+n <= cap(s) {
		return s
	}
	return append(make([]T, 0, len(s)+max(n, min(len(s), maxExtra), len(s)/4)), s...)
}

// Len returns the number of values.
func (v *Vector) Len() int {
	switch {
	case v.Kind.Fixed():
		return len(v.Bits)
	case v.Kind != KindString:
		return len(v.Values)
	case v.Dict != nil:
		return len(v.Codes)
	default:
		return len(v.Strs)
	}
}

// IsNull reports whether value i is null.
func (v *Vector) IsNull(i int) bool { return len(v.Nulls) > 0 && v.Nulls[i] }

// Str returns value i of a string vector.
func (v *Vector) Str(i int) string {
	if v.Dict != nil {
		return v.Dict.Strs[v.Codes[i]]
	}
	return v.Strs[i]
}

// Value returns value i.
func (v *Vector) Value(i int) Value {
	switch {
	case v.IsNull(i):
		return Value{}
	case v.Kind.Fixed():
		return Value{kind: v.Kind, bits: v.Bits[i]}
	case v.Kind == KindString:
		return String(v.Str(i))
	default:
		return v.Values[i]
	}
}

// Reset empties the vector and gives it a kind, keeping its memory.
func (v *Vector) Reset(kind Kind) {
	v.Kind, v.Dict = kind, nil
	v.Nulls, v.Bits, v.Strs, v.Values, v.Codes = v.Nulls[:0], v.Bits[:0], v.Strs[:0], v.Values[:0], v.Codes[:0]
}

// Resize makes v a vector of n values of unspecified content, none null, for the caller to fill.
func (v *Vector) Resize(kind Kind, n int) {
	v.Reset(kind)
	switch {
	case kind.Fixed():
		v.Bits = Sized(v.Bits, n)
	case kind == KindString:
		v.Strs = Sized(v.Strs, n)
	default:
		v.Values = Sized(v.Values, n)
	}
}

// Set replaces value i of a vector that has no dictionary. x is null or fits the vector's kind.
func (v *Vector) Set(i int, x Value) {
	switch {
	case v.Kind.Fixed():
		v.Bits[i] = x.bits
	case v.Kind == KindString:
		v.Strs[i] = x.str
	default:
		v.Values[i] = x
	}
	if len(v.Nulls) == 0 {
		if x.kind != KindNull {
			return
		}
		v.padNulls(v.Len())
	}
	v.Nulls[i] = x.kind == KindNull
}

// Append adds a value to a vector that has no dictionary. x is null or fits the vector's kind.
func (v *Vector) Append(x Value) {
	if x.kind == KindNull || len(v.Nulls) > 0 {
		v.padNulls(v.Len())
		v.Nulls = append(v.Nulls, x.kind == KindNull)
	}
	switch {
	case v.Kind.Fixed():
		v.Bits = append(v.Bits, x.bits)
	case v.Kind == KindString:
		v.Strs = append(v.Strs, x.str)
	default:
		v.Values = append(v.Values, x)
	}
}

// padNulls extends Nulls to n marks with false.
func (v *Vector) padNulls(n int) {
	if have := len(v.Nulls); have < n {
		v.Nulls = slices.Grow(v.Nulls, n-have)[:n]
		clear(v.Nulls[have:])
	}
}

// Fill makes v hold n copies of x.
func (v *Vector) Fill(kind Kind, x Value, n int) {
	v.Resize(kind, n)
	Fill(v.Bits, x.bits)
	Fill(v.Strs, x.str)
	Fill(v.Values, x)
	if x.kind == KindNull {
		v.Nulls = Sized(v.Nulls, n)
		Fill(v.Nulls, true)
	}
}

// Fill sets every element of s to x.
func Fill[T any](s []T, x T) {
	if len(s) == 0 {
		return
	}
	s[0] = x
	for done := 1; done < len(s); done *= 2 {
		copy(s[done:], s[:done])
	}
}

// AppendVector adds the values of src, which has the same kind, to a vector that has no dictionary.
func (v *Vector) AppendVector(src *Vector) {
	if len(src.Nulls) > 0 {
		v.padNulls(v.Len())
		v.Nulls = append(v.Nulls, src.Nulls...)
	}
	switch {
	case v.Kind.Fixed():
		v.Bits = append(Roomy(v.Bits, len(src.Bits)), src.Bits...)
	case v.Kind != KindString:
		v.Values = append(Roomy(v.Values, len(src.Values)), src.Values...)
	case src.Dict == nil:
		v.Strs = append(Roomy(v.Strs, len(src.Strs)), src.Strs...)
	default:
		v.Strs = Roomy(v.Strs, len(src.Codes))
		for _, code := range src.Codes {
			v.Strs = append(v.Strs, src.Dict.Strs[code])
		}
	}
	if len(v.Nulls) > 0 {
		v.padNulls(v.Len())
	}
}

// Gather makes v hold the values of src at the given positions. A dictionary is kept.
func (v *Vector) Gather(src *Vector, positions []uint32) {
	v.Reset(src.Kind)
	switch {
	case src.Kind.Fixed():
		v.Bits = Gather(v.Bits, src.Bits, positions)
	case src.Kind != KindString:
		v.Values = Gather(v.Values, src.Values, positions)
	case src.Dict == nil:
		v.Strs = Gather(v.Strs, src.Strs, positions)
	default:
		v.Codes, v.Dict = Gather(v.Codes, src.Codes, positions), src.Dict
	}
	v.Nulls = GatherNulls(v.Nulls, src.Nulls, positions)
}

// GatherNulls returns the marks at some positions, in the memory of dst. It gives none if none is
// set, which spares every later step its slower loop.
func GatherNulls(dst, src []bool, positions []uint32) []bool {
	if len(src) == 0 {
		return dst[:0]
	}
	dst = Gather(dst, src, positions)
	if bytes.IndexByte(BytesOf(dst), 1) < 0 {
		return dst[:0]
	}
	return dst
}

// AddNulls sets the marks of to that are set in from, eight at a time.
func AddNulls(to, from []bool) {
	a, b := BytesOf(to), BytesOf(from)
	for ; len(b) >= 8; a, b = a[8:], b[8:] {
		binary.LittleEndian.PutUint64(a, binary.LittleEndian.Uint64(a)|binary.LittleEndian.Uint64(b))
	}
	for i, mark := range b {
		a[i] |= mark
	}
}

// Gather returns the elements of src at some positions, in the memory of dst.
func Gather[T any](dst, src []T, positions []uint32) []T {
	dst = Sized(dst, len(positions))
	for i, at := range positions {
		dst[i] = src[at]
	}
	return dst
}

// Slice returns a view of the values from position from up to position to.
func (v *Vector) Slice(from, to int) Vector {
	return Vector{
		Kind: v.Kind, Dict: v.Dict,
		Nulls: cut(v.Nulls, from, to), Bits: cut(v.Bits, from, to), Strs: cut(v.Strs, from, to),
		Values: cut(v.Values, from, to), Codes: cut(v.Codes, from, to),
	}
}

func cut[T any](s []T, from, to int) []T {
	if len(s) == 0 {
		return nil
	}
	return s[from:to:to]
}

// CopyStrings moves the bytes of the values to new memory, where they lie together and keep
// nothing else from being freed.
func (v *Vector) CopyStrings() {
	all := strings.Join(v.Strs, "")
	if len(v.Strs) == 1 {
		all = strings.Clone(all)
	}
	for i, s := range v.Strs {
		v.Strs[i], all = all[:len(s)], all[len(s):]
	}
	for i := range v.Values {
		v.Values[i].str = strings.Clone(v.Values[i].str)
	}
}

// Flat returns v if it has no dictionary, else buf, filled with the same values.
func (v *Vector) Flat(buf *Vector) *Vector {
	if v.Dict == nil {
		return v
	}
	buf.Reset(KindString)
	buf.Strs = Gather(buf.Strs, v.Dict.Strs, v.Codes)
	buf.Nulls = append(buf.Nulls, v.Nulls...)
	return buf
}

// Size returns the bytes of memory that a copy of the values without a dictionary takes.
func (v *Vector) Size() int64 {
	return int64(len(v.Nulls)+8*len(v.Bits)+16*(len(v.Strs)+len(v.Codes))+32*len(v.Values)) + v.Bytes()
}

// Bytes returns the total length of [Value.Bytes] over the values.
func (v *Vector) Bytes() int64 {
	size := 0
	for i, s := range v.Strs {
		if !v.IsNull(i) {
			size += len(s)
		}
	}
	for i, code := range v.Codes {
		if !v.IsNull(i) {
			size += len(v.Dict.Strs[code])
		}
	}
	for i := range v.Values {
		size += len(v.Values[i].str)
	}
	return int64(size)
}

// Weight returns upstream's data weight of the values.
func (v *Vector) Weight() (weight int64) {
	switch {
	case v.Kind == KindString:
		return v.Bytes()
	case v.Kind.Fixed() && len(v.Nulls) == 0:
		return int64(len(v.Bits)) * Value{kind: v.Kind}.Weight()
	}
	for i := range v.Len() {
		weight += v.Value(i).Weight()
	}
	return weight
}
