package row

import (
	"unsafe"

	"github.com/miniyt/miniyt/internal/base/simd"
)

// Packed is integers as a base plus offsets of 0, 1, 2, 4 or 8 bytes, in the host's order. The sum
// wraps, so one form serves signed and unsigned numbers.
type Packed struct {
	Data       []byte // aligned to Width
	Base       uint64
	Width, Len int
	Nulls      []bool      // as in a [Vector]
	Dict       *Dictionary // if set, the integers are its codes
}

// PackedOf views integers as packed ones.
func PackedOf[T simd.Word](values []T, nulls []bool) Packed {
	data := BytesOf(values)
	return Packed{Data: data, Width: int(unsafe.Sizeof(T(0))), Len: len(values), Nulls: nulls}
}

// BytesOf views values as their bytes.
func BytesOf[T simd.Word | bool](values []T) []byte {
	var item T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(item)))
}

// View undoes [BytesOf]. The bytes are aligned for T.
func View[T simd.Word | bool](b []byte) []T {
	var item T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b))), len(b)/int(unsafe.Sizeof(item)))
}

// Slice returns the integers from position from up to position to.
func (p *Packed) Slice(from, to int) Packed {
	part := *p
	part.Data = p.Data[from*p.Width : to*p.Width]
	part.Len = to - from
	part.Nulls = cut(p.Nulls, from, to)
	return part
}

// At returns integer i.
func (p *Packed) At(i int) uint64 {
	switch p.Width {
	case 0:
		return p.Base
	case 1:
		return p.Base + uint64(p.Data[i])
	case 2:
		return p.Base + uint64(View[uint16](p.Data)[i])
	case 4:
		return p.Base + uint64(View[uint32](p.Data)[i])
	}
	return p.Base + View[uint64](p.Data)[i]
}

// Unpack returns the integers of some rows, in the memory of buf.
func Unpack[T uint32 | uint64](buf []T, p *Packed, rows []uint32) []T {
	out := Sized(buf, len(rows))
	switch base := T(p.Base); p.Width {
	case 0:
		Fill(out, base)
	case 1:
		widen(out, p.Data, base, rows)
	case 2:
		widen(out, View[uint16](p.Data), base, rows)
	case 4:
		widen(out, View[uint32](p.Data), base, rows)
	default:
		widen(out, View[uint64](p.Data), base, rows)
	}
	return out
}

func widen[T uint32 | uint64, S simd.Word](out []T, in []S, base T, rows []uint32) {
	if len(rows) == len(in) {
		simd.Widen(out, in, base)
		return
	}
	out = out[:len(rows)]
	for i, at := range rows {
		out[i] = base + T(in[at])
	}
}

// Vector returns some rows as a vector of a kind, which points into p where it can, and else into buf.
func (p *Packed) Vector(buf *Vector, kind Kind, rows []uint32) Vector {
	v := Vector{Kind: kind, Dict: p.Dict, Nulls: NullsOf(buf, p.Nulls, rows)}
	switch {
	case p.Dict != nil:
		buf.Codes = Unpack(buf.Codes, p, rows)
		v.Codes = buf.Codes
	case p.Width == 8 && p.Base == 0 && len(rows) == p.Len:
		v.Bits = View[uint64](p.Data)
	default:
		buf.Bits = Unpack(buf.Bits, p, rows)
		v.Bits = buf.Bits
	}
	return v
}

// NullsOf returns the marks of some rows, which may lie in buf.
func NullsOf(buf *Vector, nulls []bool, rows []uint32) []bool {
	if len(nulls) == 0 || len(nulls) == len(rows) {
		return nulls
	}
	buf.Nulls = GatherNulls(buf.Nulls, nulls, rows)
	return buf.Nulls
}
