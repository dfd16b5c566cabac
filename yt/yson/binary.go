package yson

import (
	"encoding/binary"
	"math"
)

// The markers that open binary scalars.
const (
	markString = 1 + iota
	markInt64
	markDouble
	markFalse
	markTrue
	markUint64
)

func appendString(dst []byte, s string) []byte {
	return append(binary.AppendUvarint(append(dst, markString), uint64(len(s))<<1), s...)
}

func appendInt64(dst []byte, v int64) []byte { return binary.AppendVarint(append(dst, markInt64), v) }

func appendUint64(dst []byte, v uint64) []byte {
	return binary.AppendUvarint(append(dst, markUint64), v)
}

func appendDouble(dst []byte, v float64) []byte {
	return binary.LittleEndian.AppendUint64(append(dst, markDouble), math.Float64bits(v))
}

func appendBool(dst []byte, v bool) []byte {
	if v {
		return append(dst, markTrue)
	}
	return append(dst, markFalse)
}

func binaryKey(name string) []byte { return append(appendString(nil, name), '=') }
