package chunk

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/miniyt/miniyt/internal/base/simd"
	"github.com/miniyt/miniyt/internal/data/row"
)

// packed appends numbers whose distance above base is at most span.
func (e *encoder) packed(numbers []uint64, base, span uint64) {
	width := [...]int{0, 1, 2, 4, 4, 8, 8, 8, 8}[(bits.Len64(span)+7)/8]
	if width == 8 {
		base = 0
	}
	e.number(len(numbers))
	e.number(width)
	*e = binary.AppendUvarint(*e, base)
	if width == 0 {
		return
	}
	e.align(width)
	start, size := len(*e), width*len(numbers)
	*e = aligned(slices.Grow(*e, size)[:start+size])
	switch out := (*e)[start:]; width {
	case 1:
		narrow(row.View[uint8](out), numbers, base)
	case 2:
		narrow(row.View[uint16](out), numbers, base)
	case 4:
		narrow(row.View[uint32](out), numbers, base)
	default:
		copy(row.View[uint64](out), numbers)
	}
}

func narrow[T simd.Word](out []T, numbers []uint64, base uint64) {
	out = out[:len(numbers)]
	for i, n := range numbers {
		out[i] = T(n - base)
	}
}

func (d *decoder) packed() row.Packed {
	p := row.Packed{Len: d.number(), Width: d.number(), Base: d.Uint()}
	d.require(p.Len >= 0 && p.Len <= math.MaxInt32/8)
	d.require(uint(p.Width) <= 8 && p.Width&(p.Width-1) == 0)
	d.require(p.Width < 8 || p.Base == 0)
	if d.bad() {
		return row.Packed{}
	}
	if p.Width > 0 {
		d.take(padding(d.offset(), p.Width))
		p.Data = d.take(p.Width * p.Len)
	}
	return p
}

// allBelow reports whether every number is less than limit.
func allBelow(p *row.Packed, limit int) bool {
	if p.Width > 2 || p.Base >= uint64(limit) { // no dictionary is so large
		return false
	}
	var room [512]uint64
	for from := 0; from < p.Len; from += len(room) {
		part := p.Slice(from, min(from+len(room), p.Len))
		if _, highest := simd.Bounds(row.As[int64](row.Unpack(room[:0], &part, row.All(part.Len)))); highest >= int64(limit) {
			return false
		}
	}
	return true
}

// ascendsWithin reports whether the numbers are in order, and at most limit.
func ascendsWithin(p *row.Packed, limit int) bool {
	ordered := p.Width == 0
	switch p.Width {
	case 1:
		ordered = slices.IsSorted(p.Data)
	case 2:
		ordered = slices.IsSorted(row.View[uint16](p.Data))
	case 4:
		ordered = slices.IsSorted(row.View[uint32](p.Data))
	}
	return ordered && p.Base <= uint64(limit) && (p.Len == 0 || p.At(p.Len-1) <= uint64(limit))
}
