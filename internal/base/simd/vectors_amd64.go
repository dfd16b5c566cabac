//go:build !purego

package simd

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

// Every processor with VBMI2 has the other parts of AVX-512 that the assembly uses, and keeps its clock under them.
var enabled = cpu.X86.HasAVX512VBMI2 && cpu.X86.HasAVX512VL && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512BW && cpu.X86.HasBMI2

// In these, n is positive. Where it counts integers that are not hashes, it is a multiple of lanes.

//go:noescape
func keepVectors(kept *uint32, values unsafe.Pointer, width, n int, offset, span uint64, members *uint64, nulls *bool) int

//go:noescape
func widenVectors(out unsafe.Pointer, outWidth int, in unsafe.Pointer, width, n int, base uint64)

//go:noescape
func boundsVectors(values *int64, n int, lows, highs *[lanes]int64)

//go:noescape
func applyVectors(op Op, out, a, b *uint64, n int)

//go:noescape
func blendVectors(out unsafe.Pointer, when *uint64, values unsafe.Pointer, width, n int)

//go:noescape
func totalsVectors(ids *uint32, values *int64, n, first int, sums, counts *[4][lanes]int64)

//go:noescape
func probeVectors(slots *uint64, mask uint64, shift uint, hashes *uint64, n int, ids, fresh *uint32, insert uint64, next int) int

//go:noescape
func mayContainVectors(out *uint64, texts *string, n int, needle *byte, length int)

//go:noescape
func wideVectors(out *uint64, texts *string, n int)

//go:noescape
func findVectors(out *uint32, text *byte, n int, sought *[4]byte) int

//go:noescape
func digitsVectors(out *Digits, texts *string, n int)
