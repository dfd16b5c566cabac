package orc

import (
	"encoding/binary"
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
)

// signedness says whether a stream's integers are in zigzag form. They are decoded to two's complement.
type signedness bool

const (
	signed   signedness = true
	unsigned signedness = false
)

func unzigzag(n uint64) uint64 { return n>>1 ^ -(n & 1) }

// varint decodes one at an offset, and returns the next offset. Past a malformed one, that is 0.
func (s signedness) varint(data []byte, at int) (uint64, int) {
	n, size := binary.Uvarint(data[at:])
	if size <= 0 || at == 0 {
		return 0, 0
	}
	if s {
		n = unzigzag(n)
	}
	return n, at + size
}

func fillSteps(out []uint64, first, step uint64) {
	for i := range out {
		out[i] = first
		first += step
	}
}

// runV1 decodes a run of file version 0.11: equal steps from a first value, or some varints.
func (s signedness) runV1(buf []uint64, data []byte) (_ []uint64, at int) {
	control := int(int8(data[0]))
	if control < 0 {
		buf, at = buf[:-control], 1
		for i := range buf {
			buf[i], at = s.varint(data, at)
		}
		return buf, at
	}
	if len(data) < 2 {
		return nil, 0
	}
	first, at := s.varint(data, 2)
	buf = buf[:control+minRepeat]
	fillSteps(buf, first, uint64(int8(data[1])))
	return buf, at
}

// The forms of a run of version 0.12, which are the top two bits of its first byte.
const (
	shortRepeat = iota
	direct
	patchedBase
	delta
)

// widths are those that the five bits of a width stand for.
var widths = [32]int{
	1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 26, 28, 30, 32, 40, 48, 56, 64,
}

// widthCode returns the code of the least width that has so many bits.
func widthCode(bits int) int {
	code, _ := slices.BinarySearch(widths[:], bits)
	return code
}

// runV2 decodes a run of file version 0.12.
func (s signedness) runV2(buf []uint64, data []byte) ([]uint64, int) {
	if len(data) < 2 {
		return nil, 0
	}
	form := data[0] >> 6
	if form == shortRepeat {
		return s.shortRepeat(buf, data)
	}
	code := data[0] >> 1 & 31
	buf = buf[:1+int(binary.BigEndian.Uint16(data)&511)]
	switch form {
	case patchedBase:
		return buf, patchedRun(buf, data, widths[code])
	case delta:
		return buf, s.deltaRun(buf, data, code)
	}
	at := unpackBits(buf, data, 2, widths[code])
	if s {
		for i, n := range buf {
			buf[i] = unzigzag(n)
		}
	}
	return buf, at
}

func (s signedness) shortRepeat(buf []uint64, data []byte) ([]uint64, int) {
	buf = buf[:minRepeat+int(data[0]&7)]
	at := unpackBits(buf[:1], data, 1, 8*int(1+data[0]>>3))
	if s {
		buf[0] = unzigzag(buf[0])
	}
	row.Fill(buf, buf[0])
	return buf, at
}

// deltaRun has a first value, a first step, and the sizes of further steps in the same direction, unless all are equal.
func (s signedness) deltaRun(out []uint64, data []byte, code byte) int {
	n, at := s.varint(data, 2)
	step, at := signed.varint(data, at)
	if code == 0 {
		fillSteps(out, n, step)
		return at
	}
	if len(out) < 2 {
		return 0
	}
	fillSteps(out[:2], n, step)
	n, out = n+step, out[2:]
	at = unpackBits(out, data, at, widths[code])
	direction := uint64(int64(step)>>63 | 1)
	for i, size := range out {
		n += size * direction
		out[i] = n
	}
	return at
}

// patchedRun has a base, the low bits of each value's distance from it, and the high bits of a few.
func patchedRun(out []uint64, data []byte, width int) int {
	if len(data) < 4 {
		return 0
	}
	baseWidth, patchWidth, gapWidth := 8*int(1+data[2]>>5), widths[data[2]&31], int(1+data[3]>>5)
	if patchWidth+gapWidth > 64 {
		return 0
	}
	var scratch [32]uint64
	at := unpackBits(scratch[:1], data, 4, baseWidth)
	base := scratch[0]
	if sign := uint64(1) << (baseWidth - 1); base&sign != 0 {
		base = -(base &^ sign)
	}
	at = unpackBits(out, data, at, width)
	patches := scratch[:data[3]&31]
	at = unpackBits(patches, data, at, widths[widthCode(patchWidth+gapWidth)])
	place := uint64(0)
	for _, patch := range patches {
		place += patch >> patchWidth
		if place >= uint64(len(out)) {
			return 0
		}
		out[place] |= patch & (1<<patchWidth - 1) << width
	}
	for i := range out {
		out[i] += base
	}
	return at
}

// unpackBits decodes numbers of one width, highest bit first, from an offset of data, which has slack.
// It returns the next offset, or 0 as varint does.
func unpackBits(out []uint64, data []byte, at, width int) int {
	end := at + (len(out)*width+7)/8
	if at == 0 || end > len(data) {
		return 0
	}
	data = data[at : end+slack]
	// A number lies within the word at its first byte, since the widths over 56 are whole bytes.
	drop, bit := uint(64-width)&63, uint(0)
	for i := range out {
		out[i] = binary.BigEndian.Uint64(data[bit/8:bit/8+8]) << (bit % 8) >> drop
		bit += uint(width)
	}
	return end
}
