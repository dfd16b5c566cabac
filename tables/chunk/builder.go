package chunk

import (
	"bytes"
	"hash/maphash"
	"math"
	"math/bits"
	"strings"
	"unsafe"

	"github.com/miniyt/miniyt/internal/base/simd"
	"github.com/miniyt/miniyt/internal/data/row"
)

// mixed is the kind of a segment whose values, nulls aside, are not all of one kind. It is stored, and
// follows the last [row.Kind].
const mixed row.Kind = 7

// maxBound is the longest string kept as a minimum or maximum.
const maxBound = 64

// builder gathers the values of one column of a block.
type builder struct {
	name    string
	kinds   []row.Kind
	numbers []uint64 // the bits of each value, or the span of its bytes
	bytes   []byte
	change  int // the writer's latest change of shape that named this column
}

func (b *builder) add(v row.Value) {
	number := v.Bits()
	if v.Kind() >= row.KindString {
		number = spanOf(len(b.bytes), v.Bytes())
		b.bytes = append(b.bytes, v.Bytes()...)
	}
	b.kinds, b.numbers = append(b.kinds, v.Kind()), append(b.numbers, number)
}

func (b *builder) reset() { b.kinds, b.numbers, b.bytes = b.kinds[:0], b.numbers[:0], b.bytes[:0] }

// A span is the offset of a string, the bit present and the string's length. That of a null is 0.
const (
	present  = 1 << 31
	nullSpan = 0
)

func spanOf(offset int, s string) uint64 { return uint64(offset)<<32 | present | uint64(len(s)) }

func cutSpan(bytes string, span uint64) string { return bytes[span>>32:][:span&(present-1)] }

// sealer encodes segments. It keeps its memory from one to the next.
type sealer struct {
	out, compressed encoder
	entries         []uint64 // the spans of a dictionary's strings
	codes           []uint64
	slots           []uint32 // a hash table of positions in entries, plus one
}

// seal encodes the values of b into s.out, describes them in info, and spoils b.
func (s *sealer) seal(b *builder, info *column) {
	var counts [mixed]int
	kinds := unsafe.Slice((*byte)(unsafe.SliceData(b.kinds)), len(b.kinds))
	for kind, left := 0, len(kinds); left > 0; kind++ {
		counts[kind] = bytes.Count(kinds, []byte{byte(kind)})
		left -= counts[kind]
	}
	info.name, info.count, info.nulls = b.name, len(b.kinds), counts[row.KindNull]
	info.weight = len(b.bytes) + counts[row.KindBoolean] + 8*(counts[row.KindInt64]+counts[row.KindUint64]+counts[row.KindDouble])
	kind := row.KindNull
	for k := row.KindInt64; k < mixed; k++ {
		if counts[k] > 0 && kind == row.KindNull {
			kind = k
		} else if counts[k] > 0 {
			kind = mixed
		}
	}
	s.out = s.out[:0]
	s.out.number(int(kind))
	s.tags(b, kind, info.nulls)
	switch kind {
	case row.KindNull:
	case mixed:
		s.out.packed(b.numbers, 0, math.MaxUint64)
		s.out = append(s.out, b.bytes...)
	case row.KindString, row.KindAny:
		s.strings(b, kind, info)
	default:
		s.fixed(b, kind, info)
	}
}

func (s *sealer) tags(b *builder, kind row.Kind, nulls int) {
	if kind == row.KindNull || kind != mixed && nulls == 0 {
		s.out.number(0)
		return
	}
	s.out.number(len(b.kinds))
	for _, own := range b.kinds {
		switch {
		case kind == mixed:
			s.out = append(s.out, byte(own))
		case own == row.KindNull:
			s.out = append(s.out, 1)
		default:
			s.out = append(s.out, 0)
		}
	}
}

func (s *sealer) fixed(b *builder, kind row.Kind, info *column) {
	var flip uint64 // makes signed numbers compare as unsigned ones
	if kind == row.KindInt64 {
		flip = 1 << 63
	}
	low, high := uint64(math.MaxUint64), uint64(0)
	if info.nulls == 0 && kind == row.KindInt64 {
		least, greatest := simd.Bounds(row.As[int64](b.numbers))
		low, high = uint64(least)^flip, uint64(greatest)^flip
	} else {
		for i, n := range b.numbers {
			if b.kinds[i] != row.KindNull {
				low, high = min(low, n^flip), max(high, n^flip)
			}
		}
	}
	info.min, info.max = row.FromBits(kind, low^flip), row.FromBits(kind, high^flip)
	for i := 0; info.nulls > 0 && i < len(b.kinds); i++ {
		if b.kinds[i] == row.KindNull {
			b.numbers[i] = low ^ flip
		}
	}
	if kind == row.KindDouble {
		info.min, info.max = doubleBounds(row.As[float64](b.numbers))
	}
	s.out.packed(b.numbers, low^flip, high-low)
}

// doubleBounds follows the order of keys, in which NaN is last.
func doubleBounds(values []float64) (low, high row.Value) {
	least, most := math.NaN(), math.Inf(-1)
	for _, f := range values {
		if f < least || math.IsNaN(least) {
			least = f
		}
		if f > most || math.IsNaN(f) {
			most = f
		}
	}
	return row.Double(least), row.Double(most)
}

func (s *sealer) strings(b *builder, kind row.Kind, info *column) {
	bytes, spans := row.Freeze(b.bytes), b.numbers
	if s.findDictionary(b) {
		spans = s.entries
		s.out.packed(s.codes, 0, uint64(len(spans)-1))
	} else {
		s.out.packed(nil, 0, 0)
	}
	if kind == row.KindString {
		stringBounds(bytes, spans, info)
	}
	ends, end := s.codes[:0], uint64(0)
	for _, span := range spans {
		end += span & (present - 1)
		ends = append(ends, end)
	}
	s.codes = ends
	s.out.packed(ends, ends[0], end-ends[0])
	if len(spans) == len(b.numbers) {
		s.out = append(s.out, bytes...)
		return
	}
	for _, span := range spans {
		s.out = append(s.out, cutSpan(bytes, span)...)
	}
}

func stringBounds(bytes string, spans []uint64, info *column) {
	var low, high string
	found := false
	for _, span := range spans {
		switch text := cutSpan(bytes, span); {
		case span == nullSpan:
		case !found:
			low, high, found = text, text, true
		case text < low:
			low = text
		case text > high:
			high = text
		}
	}
	info.min, info.max = shortBounds(low, high)
}

// shortBounds keeps only short bounds: a prefix of a long minimum, and no long maximum.
func shortBounds(low, high string) (least, most row.Value) {
	least = row.String(strings.Clone(low[:min(len(low), maxBound)]))
	if len(high) <= maxBound {
		most = row.String(strings.Clone(high))
	}
	return least, most
}

// findDictionary fills entries and codes, and reports whether the values repeat enough for them to
// pay: three times each on average. It gives up early if the first values hardly repeat at all.
func (s *sealer) findDictionary(b *builder) bool {
	const sample = 2048
	limit, bytes := len(b.numbers)/3, row.Freeze(b.bytes)
	if limit == 0 {
		return false
	}
	s.slots = row.Sized(s.slots, 2<<bits.Len(uint(limit)))
	clear(s.slots)
	s.entries, s.codes = s.entries[:0], row.Sized(s.codes, len(b.numbers))
	seed, mask := maphash.MakeSeed(), uint64(len(s.slots)-1)
	for i, span := range b.numbers {
		text := cutSpan(bytes, span)
		slot := maphash.String(seed, text) & mask
		for s.slots[slot] != 0 && cutSpan(bytes, s.entries[s.slots[slot]-1]) != text {
			slot = (slot + 1) & mask
		}
		if s.slots[slot] == 0 {
			if len(s.entries) == limit || len(s.entries) == sample && i < sample+sample/32 {
				return false
			}
			s.entries = append(s.entries, span)
			s.slots[slot] = uint32(len(s.entries))
		}
		code := s.slots[slot] - 1
		s.codes[i] = uint64(code)
		if s.entries[code] == nullSpan {
			s.entries[code] = span // an empty string shares the entry of null, and counts in the bounds
		}
	}
	return true
}
