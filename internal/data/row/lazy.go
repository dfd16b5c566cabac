package row

import (
	"math"

	"github.com/miniyt/miniyt/internal/base/simd"
)

// Lazy is a run of rows whose columns are decoded on demand, so that a filter spares the work of
// the rows that it drops. Its methods take rows as ascending positions.
type Lazy interface {
	// Read returns the values of a column in some rows. The result is read-only, and may lie in buf.
	Read(buf *Vector, column int, rows []uint32) (Vector, error)
	// Packed returns the integers or dictionary codes of a column as they are stored, if they are.
	Packed(column int) (_ Packed, ok bool, _ error)
}

// Read implements [Lazy].
func (b *Batch) Read(buf *Vector, column int, rows []uint32) (Vector, error) {
	if len(rows) == b.Len {
		return b.Cols[column], nil
	}
	buf.Gather(&b.Cols[column], rows)
	return *buf, nil
}

// Packed implements [Lazy].
func (b *Batch) Packed(column int) (_ Packed, ok bool, _ error) {
	v := &b.Cols[column]
	switch {
	case v.Kind.Fixed():
		return PackedOf(v.Bits, v.Nulls), true, nil
	case v.Dict != nil:
		codes := PackedOf(v.Codes, v.Nulls)
		codes.Dict = v.Dict
		return codes, true, nil
	}
	return Packed{}, false, nil
}

var firstPositions = countTo(4 * BatchRows)

// All returns the positions from 0 up to n, which are read-only.
func All(n int) []uint32 {
	if n > len(firstPositions) {
		return countTo(n)
	}
	return firstPositions[:n:n]
}

func countTo(n int) []uint32 {
	positions := make([]uint32, n)
	for i := range positions {
		positions[i] = uint32(i)
	}
	return positions
}

// Unmarked returns, in the memory of buf, the positions below n that are not marked. marks may be empty.
func Unmarked(buf []uint32, marks []bool, n int) []uint32 {
	if len(marks) == 0 {
		return append(buf[:0], All(n)...)
	}
	return simd.Keep(Sized(buf, n), simd.Set{}, BytesOf(marks[:n]), nil, All(n))
}

// True returns, in the memory of buf, the positions where a vector of booleans is true.
func True(buf []uint32, v *Vector) []uint32 {
	one := simd.Set{Offset: math.MaxUint64}
	return simd.Keep(Sized(buf, len(v.Bits)), one, v.Bits, v.Nulls, All(len(v.Bits)))
}
