package orc

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// encodeBytes undoes byteRun.
func encodeBytes(values []byte) (out []byte) {
	const mostLiterals = 128
	repeats := func(at int) (n int) {
		for at+n < len(values) && values[at+n] == values[at] && n < 127+minRepeat {
			n++
		}
		return n
	}
	for len(values) > 0 {
		n := repeats(0)
		if n >= minRepeat {
			out = append(out, byte(n-minRepeat), values[0])
		} else {
			for n < min(len(values), mostLiterals) && repeats(n) < minRepeat {
				n++
			}
			out = append(append(out, byte(-n)), values[:n]...)
		}
		values = values[n:]
	}
	return out
}

// encodeBooleans takes bytes of 0 or 1, and writes their opposites if flip is 1.
func encodeBooleans(values []byte, flip byte) []byte {
	packed := make([]byte, (len(values)+7)/8)
	for i, v := range values {
		packed[i/8] |= (v ^ flip) << (7 - i%8)
	}
	return encodeBytes(packed)
}

func (s signedness) zigzag(n uint64) uint64 {
	if s {
		return protowire.EncodeZigZag(int64(n))
	}
	return n
}

// encode writes integers in two of the forms of version 0.12: equal steps, and bits of one width.
func (s signedness) encode(values []uint64) (out []byte) {
	for run := range slices.Chunk(values, maxRun) {
		length := uint16(len(run) - 1)
		if step, ok := equalStep(run); ok {
			out = binary.BigEndian.AppendUint16(out, delta<<14|length)
			out = binary.AppendVarint(binary.AppendUvarint(out, s.zigzag(run[0])), step)
			continue
		}
		var all uint64
		for _, n := range run {
			all |= s.zigzag(n)
		}
		code := widthCode(bits.Len64(all))
		out = binary.BigEndian.AppendUint16(out, direct<<14|uint16(code)<<9|length)
		out = s.appendBits(out, run, widths[code])
	}
	return out
}

// equalStep returns the step from each value to the next, if there is one that never wraps around.
func equalStep(run []uint64) (step int64, ok bool) {
	if len(run) < minRepeat {
		return 0, false
	}
	step = int64(run[1] - run[0])
	for i, n := range run[1:] {
		if int64(n-run[i]) != step || int64(n) < int64(run[i]) != (step < 0) {
			return 0, false
		}
	}
	return step, true
}

// appendBits undoes unpackBits.
func (s signedness) appendBits(out []byte, values []uint64, width int) []byte {
	var word uint64
	used := 0 // of its highest bits
	for _, n := range values {
		word |= s.zigzag(n) << (64 - width) >> used
		for used += width; used >= 8; used -= 8 {
			out = append(out, byte(word>>56))
			word <<= 8
		}
	}
	if used > 0 {
		out = append(out, byte(word>>56))
	}
	return out
}
