package simd

import (
	"encoding/binary"
	"unsafe"
)

// MayContain sets each of out to 0 if the same of texts cannot have needle in it, and else to 1. The
// assembly looks for three of its bytes at their distances.
func MayContain(out []uint64, texts []string, needle string) {
	out = out[:len(texts)]
	if enabled && len(texts) > 0 && needle != "" {
		mayContainVectors(&out[0], &texts[0], len(texts), unsafe.StringData(needle), len(needle))
		return
	}
	for i := range out {
		out[i] = 1
	}
}

// Wide sets each of out to 1 if the same of texts has a byte that is not ASCII, and else to 0.
func Wide(out []uint64, texts []string) {
	out = out[:len(texts)]
	if enabled && len(texts) > 0 {
		wideVectors(&out[0], &texts[0], len(texts))
		return
	}
	for i, text := range texts {
		var all uint64
		for ; len(text) >= 8; text = text[8:] {
			all |= binary.LittleEndian.Uint64([]byte(text[:8]))
		}
		for j := range len(text) {
			all |= uint64(text[j])
		}
		out[i] = Bit(all&0x8080808080808080 != 0)
	}
}
