// Package simd holds the inner loops of queries that vector instructions make several times faster.
//
// Each has a twin in plain Go, which does the whole job on a processor without AVX-512, and else the
// few values that do not fill a register. The assembly checks no bounds, so its callers here do.
package simd

import "unsafe"

// lanes is how many 64-bit values a register holds.
const lanes = 8

// Word is an unsigned integer of any width.
type Word interface {
	uint8 | uint16 | uint32 | uint64
}

// vectored returns how many of n values the assembly takes.
func vectored(n int) int {
	if !enabled {
		return 0
	}
	return n &^ (lanes - 1)
}

func widthOf[T Word]() int { return int(unsafe.Sizeof(T(0))) }

func start[T any](s []T) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(s)) }

// Bit returns 1 for true and 0 for false. It compiles to no branch, which is what keeps the loops
// that select rows fast on unpredictable data.
func Bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}
