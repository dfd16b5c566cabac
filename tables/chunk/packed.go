package chunk

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
)

// packed is an array of numbers, each a base plus an offset of width bytes. The sum wraps, so one
// form serves signed and unsigned numbers. With a width of 8 the base is 0.
type packed struct {
	data         []byte
	base         uint64
	width, count int
}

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
		narrow(view[uint8](out), numbers, base)
	case 2:
		narrow(view[uint16](out), numbers, base)
	case 4:
		narrow(view[uint32](out), numbers, base)
	default:
		copy(view[uint64](out), numbers)
	}
}

func narrow[T word](out []T, numbers []uint64, base uint64) {
	out = out[:len(numbers)]
	for i, n := range numbers {
		out[i] = T(n - base)
	}
}

func (d *decoder) packed() packed {
	p := packed{count: d.number(), width: d.number(), base: d.Uint()}
	d.require(p.count >= 0 && p.count <= math.MaxInt32/8)
	d.require(uint(p.width) <= 8 && p.width&(p.width-1) == 0)
	d.require(p.width < 8 || p.base == 0)
	if d.bad() {
		return packed{}
	}
	if p.width > 0 {
		d.take(padding(d.offset(), p.width))
		p.data = d.take(p.width * p.count)
	}
	return p
}

func (p *packed) at(i int) uint64 {
	switch p.width {
	case 0:
		return p.base
	case 1:
		return p.base + uint64(p.data[i])
	case 2:
		return p.base + uint64(binary.NativeEndian.Uint16(p.data[2*i:]))
	case 4:
		return p.base + uint64(binary.NativeEndian.Uint32(p.data[4*i:]))
	}
	return binary.NativeEndian.Uint64(p.data[8*i:])
}

// allBelow reports whether every number is less than limit.
func (p *packed) allBelow(limit int) bool {
	var highest uint64
	switch p.width {
	case 1:
		highest = uint64(slices.Max(p.data))
	case 2:
		highest = uint64(slices.Max(view[uint16](p.data)))
	case 4, 8:
		return false // no dictionary is so large
	}
	return p.base < uint64(limit) && highest < uint64(limit)-p.base
}

// ascendsWithin reports whether the numbers are in order, and at most limit.
func (p *packed) ascendsWithin(limit int) bool {
	ordered := p.width == 0
	switch p.width {
	case 1:
		ordered = slices.IsSorted(p.data)
	case 2:
		ordered = slices.IsSorted(view[uint16](p.data))
	case 4:
		ordered = slices.IsSorted(view[uint32](p.data))
	}
	return ordered && p.base <= uint64(limit) && (p.count == 0 || p.at(p.count-1) <= uint64(limit))
}

// unpack fills out with the numbers from position from on.
func unpack[T uint32 | uint64](out []T, p *packed, from int) {
	switch base := T(p.base); p.width {
	case 0:
		for i := range out {
			out[i] = base
		}
	case 1:
		widen(out, view[uint8](p.data)[from:], base)
	case 2:
		widen(out, view[uint16](p.data)[from:], base)
	case 4:
		widen(out, view[uint32](p.data)[from:], base)
	default:
		widen(out, view[uint64](p.data)[from:], base)
	}
}

// widen is the inner loop of most scans, and is unrolled because the compiler does not vectorise it.
func widen[T, S word](out []T, in []S, base T) {
	in = in[:len(out)]
	for ; len(out) >= 8 && len(in) >= 8; out, in = out[8:], in[8:] {
		out[0], out[1], out[2], out[3] = base+T(in[0]), base+T(in[1]), base+T(in[2]), base+T(in[3])
		out[4], out[5], out[6], out[7] = base+T(in[4]), base+T(in[5]), base+T(in[6]), base+T(in[7])
	}
	for i, n := range in {
		out[i] = base + T(n)
	}
}
