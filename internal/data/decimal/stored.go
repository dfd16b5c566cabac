package decimal

import "encoding/binary"

// A table stores a decimal as its integer in big-endian two's complement, with the top bit flipped,
// so that the bytes sort as the numbers do.
const wideSize = 16

// StoredSize returns the length in bytes of a stored decimal of this precision.
func StoredSize(precision int) int {
	switch {
	case precision <= 9:
		return 4
	case precision <= NarrowDigits:
		return 8
	case precision <= MaxDigits:
		return wideSize
	}
	return 2 * wideSize
}

// Load returns the integer of a stored decimal of 4, 8 or 16 bytes, and 0 for any other length.
func Load(stored string) Int {
	if len(stored) != wideSize {
		return FromInt64(LoadNarrow(stored))
	}
	b := []byte(stored)
	return Int{int64(binary.BigEndian.Uint64(b) ^ 1<<63), binary.BigEndian.Uint64(b[8:])}
}

// LoadNarrow returns the integer of a stored decimal of 4 or 8 bytes, and 0 for any other length.
func LoadNarrow(stored string) int64 {
	switch len(stored) {
	case 4:
		return int64(int32(binary.BigEndian.Uint32([]byte(stored)) ^ 1<<31))
	case 8:
		return int64(binary.BigEndian.Uint64([]byte(stored)) ^ 1<<63)
	}
	return 0
}

// AppendStored appends the stored form of x, which has at most so many digits, up to [MaxDigits].
func (x Int) AppendStored(dst []byte, precision int) []byte {
	switch StoredSize(precision) {
	case 4:
		return binary.BigEndian.AppendUint32(dst, uint32(x.Low)^1<<31)
	case 8:
		return binary.BigEndian.AppendUint64(dst, x.Low^1<<63)
	}
	dst = binary.BigEndian.AppendUint64(dst, uint64(x.High)^1<<63)
	return binary.BigEndian.AppendUint64(dst, x.Low)
}
