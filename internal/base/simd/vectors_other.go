//go:build !amd64 || purego

package simd

import "unsafe"

// enabled stays false, so nothing calls the functions below.
var enabled bool

func keepVectors(*uint32, unsafe.Pointer, int, int, uint64, uint64, *uint64, *bool) int   { return 0 }
func widenVectors(unsafe.Pointer, int, unsafe.Pointer, int, int, uint64)                  {}
func boundsVectors(*int64, int, *[lanes]int64, *[lanes]int64)                             {}
func applyVectors(Op, *uint64, *uint64, *uint64, int)                                     {}
func blendVectors(unsafe.Pointer, *uint64, unsafe.Pointer, int, int)                      {}
func totalsVectors(*uint32, *int64, int, int, *[4][lanes]int64, *[4][lanes]int64)         {}
func probeVectors(*uint64, uint64, uint, *uint64, int, *uint32, *uint32, uint64, int) int { return 0 }
func mayContainVectors(*uint64, *string, int, *byte, int)                                 {}
func wideVectors(*uint64, *string, int)                                                   {}
func findVectors(*uint32, *byte, int, *[4]byte) int                                       { return 0 }
func digitsVectors(*Digits, *string, int)                                                 {}
