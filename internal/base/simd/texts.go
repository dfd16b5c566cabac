package simd

import (
	"encoding/binary"
	"math"
	"slices"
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

// FindAll returns, in the memory of buf, the positions in a text of any of four bytes. There is room for one more.
func FindAll(buf []uint32, text string, sought [4]byte) []uint32 {
	const stride, overrun = 16 << 10, 64
	buf = buf[:0]
	for from := 0; from < len(text) || cap(buf) == 0; from += stride {
		part := text[from:min(from+stride, len(text))]
		buf = slices.Grow(buf, len(part)+overrun)
		found := buf[len(buf):cap(buf)]
		if enabled && part != "" {
			found = found[:findVectors(&found[0], unsafe.StringData(part), len(part), &sought)]
		} else {
			found = findEach(found, part, sought)
		}
		Widen(found, found, uint32(from))
		buf = buf[:len(buf)+len(found)]
	}
	return buf
}

func findEach(found []uint32, text string, sought [4]byte) []uint32 {
	var wanted [256]uint8
	for _, c := range sought {
		wanted[c] = 1
	}
	count := 0
	for i := range len(text) {
		found[count] = uint32(i)
		count += int(wanted[text[i]])
	}
	return found[:count]
}

// MaxDigits is the length of the longest text that [ReadDigits] reads.
const MaxDigits = 32

// Digits is what a text has of a number or a date.
type Digits struct {
	// Groups is the number that all its digits make, by eights, the lowest last.
	Groups [4]uint32
	// Others has a bit for each byte that is no digit. Of a text that is empty or too long, all are set, and Groups is 0.
	Others uint32
}

// ReadDigits sets each of out to the digits of the same of texts.
func ReadDigits(out []Digits, texts []string) {
	out = out[:len(texts)]
	if enabled && len(texts) > 0 {
		digitsVectors(&out[0], &texts[0], len(texts))
		return
	}
	for i, text := range texts {
		out[i] = digitsOf(text)
	}
}

func digitsOf(text string) (d Digits) {
	if text == "" || len(text) > MaxDigits {
		return Digits{Others: math.MaxUint32}
	}
	group, weight := len(d.Groups)-1, uint32(1)
	for i := len(text) - 1; i >= 0; i-- {
		digit := uint32(text[i] - '0')
		if digit > 9 {
			d.Others |= 1 << i
			continue
		}
		d.Groups[group] += digit * weight
		weight *= 10
		if weight == 1e8 {
			group, weight = group-1, 1
		}
	}
	return d
}
