package row

import (
	"encoding/binary"
	"math"
	"strings"
)

// An encoded key is the concatenation of its encoded values, and keys compare as their bytes do.
//
//	null     tag
//	number   tag, 8 bytes big-endian, mapped so that unsigned order is the value's order
//	boolean  tag, 0 or 1
//	string   tag, the bytes with 00 and 01 written as 01 01 and 01 02, then 00
//	any      tag, its tokens (see key_nested.go)
//
// The tag is the kind plus one, so no value starts with 00 or FF, even when inverted for a
// descending column, and no value's encoding is a prefix of another's.
const (
	keyTerminator = 0x00
	keyEscape     = 0x01
	signBit       = 1 << 63
)

// KeyEnd follows every encoded value: prefix+KeyEnd is above all keys that start with the encoded
// prefix and below all greater ones. By itself it is above every key.
const KeyEnd = "\xff"

// AppendKey appends the encoding of values, all ascending. The bytes of two keys compare as
// [Compare] orders their values, and a prefix of a key sorts before it.
func AppendKey(dst []byte, values ...Value) []byte {
	for _, v := range values {
		dst = appendAscending(dst, v)
	}
	return dst
}

// AppendKeyValue appends the encoding of one key column, in reverse order if descending.
func AppendKeyValue(dst []byte, v Value, descending bool) []byte {
	start := len(dst)
	dst = appendAscending(dst, v)
	if descending {
		invert(dst[start:])
	}
	return dst
}

func appendAscending(dst []byte, v Value) []byte {
	dst = append(dst, byte(v.kind)+1)
	switch v.kind {
	case KindInt64:
		return binary.BigEndian.AppendUint64(dst, v.bits^signBit)
	case KindUint64:
		return binary.BigEndian.AppendUint64(dst, v.bits)
	case KindDouble:
		return binary.BigEndian.AppendUint64(dst, orderedDouble(v.Double()))
	case KindBoolean:
		return append(dst, byte(v.bits))
	case KindString:
		return appendEscaped(dst, v.str)
	case KindAny:
		return appendNested(dst, v)
	default:
		return dst
	}
}

// orderedDouble gives both zeros one encoding, and all NaNs another, since [Compare] ties them.
func orderedDouble(f float64) uint64 {
	switch {
	case f == 0:
		return signBit
	case math.IsNaN(f):
		return math.MaxUint64
	case f < 0:
		return ^math.Float64bits(f)
	default:
		return math.Float64bits(f) | signBit
	}
}

func appendEscaped[T string | []byte](dst []byte, s T) []byte {
	start := 0
	for i := range len(s) {
		if s[i] <= keyEscape {
			dst = append(append(dst, s[start:i]...), keyEscape, s[i]+1)
			start = i + 1
		}
	}
	return append(append(dst, s[start:]...), keyTerminator)
}

func invert(b []byte) {
	// From the end, where a number has just been written as one word.
	for ; len(b) >= 8; b = b[:len(b)-8] {
		word := b[len(b)-8:]
		binary.LittleEndian.PutUint64(word, ^binary.LittleEndian.Uint64(word))
	}
	for i := range b {
		b[i] = ^b[i]
	}
}

// CutKeyValue decodes the first value of a key that [AppendKey] or [AppendKeyValue] made, in
// either direction, and returns the rest. An empty key gives null. A string shares the memory of
// key where it can, and negative zero comes back as zero, and YSON in its binary spelling.
func CutKeyValue(key string) (v Value, rest string) {
	if key == "" {
		return Value{}, ""
	}
	var flip uint64
	if key[0] >= 0x80 {
		flip = math.MaxUint64
	}
	kind, key := Kind(key[0]^byte(flip)-1), key[1:]
	switch kind {
	case KindNull:
		return Value{}, key
	case KindBoolean:
		return Boolean(key[0]^byte(flip) != 0), key[1:]
	case KindAny:
		return cutNested(key, byte(flip))
	case KindString:
		end := strings.IndexByte(key, keyTerminator^byte(flip))
		return String(unescape(key[:end], byte(flip))), key[end+1:]
	default:
		bits := binary.BigEndian.Uint64([]byte(key[:8])) ^ flip
		return FromBits(kind, plainBits(kind, bits)), key[8:]
	}
}

func plainBits(kind Kind, ordered uint64) uint64 {
	switch {
	case kind == KindUint64:
		return ordered
	case kind == KindDouble && ordered&signBit == 0:
		return ^ordered
	default:
		return ordered ^ signBit
	}
}

func unescape(s string, flip byte) string {
	if flip == 0 && strings.IndexByte(s, keyEscape) < 0 {
		return s
	}
	var out strings.Builder
	out.Grow(len(s))
	for i := 0; i < len(s); i++ {
		c := s[i] ^ flip
		if c == keyEscape {
			i++
			c = s[i] ^ flip - 1
		}
		out.WriteByte(c)
	}
	return out.String()
}

// DecodeKey returns every value of an encoded key.
func DecodeKey(key string) []Value {
	var values []Value
	for key != "" {
		var v Value
		v, key = CutKeyValue(key)
		values = append(values, v)
	}
	return values
}
