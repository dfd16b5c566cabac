package row

import (
	"math/bits"

	"github.com/miniyt/miniyt/internal/base/simd"
)

// IntSet is a set of integers: a range, which may wrap round, or some members of a short one.
type IntSet struct {
	// Low is the first integer of the range, and Span the distance from it to the last.
	Low, Span uint64
	// Members is nil if the set is the whole range. Otherwise it has a bit for each integer of the
	// range, and one more, which is clear and stands for all the rest.
	Members []uint64
	Null    bool // null is in the set too
}

// NewIntSet returns a set with no members yet, and room for those of a range.
func NewIntSet(low, span uint64) IntSet {
	return IntSet{Low: low, Span: span, Members: make([]uint64, (span+1)/64+1)}
}

// Add adds an integer of the range.
func (s *IntSet) Add(x uint64) {
	at := x - s.Low
	s.Members[at/64] |= 1 << (at % 64)
}

// Plainest returns the same set, without members if it is the whole of its range.
func (s *IntSet) Plainest() *IntSet {
	count := 0
	for _, marks := range s.Members {
		count += bits.OnesCount64(marks)
	}
	if count == 0 || uint64(count-1) != s.Span {
		return s
	}
	return &IntSet{Low: s.Low, Span: s.Span, Null: s.Null}
}

// Has reports whether x is in the set.
func (s *IntSet) Has(x uint64) bool {
	at := x - s.Low
	return at <= s.Span && (s.Members == nil || s.Members[at/64]>>(at%64)&1 != 0)
}

// Meets reports whether the set may have an integer from low to high, both included.
func (s *IntSet) Meets(low, high uint64) bool {
	first := low - s.Low
	if s.Low-low <= high-low {
		first = 0
	}
	if first > s.Span {
		return false
	}
	const longestSearch = 1 << 16
	last := min(high-s.Low, s.Span)
	if s.Members == nil || last < first || last-first > longestSearch || high-low > 1<<63 {
		return true
	}
	for at := first; at <= last; at += 64 - at%64 {
		if rest := s.Members[at/64] >> (at % 64); rest != 0 {
			return at+uint64(bits.TrailingZeros64(rest)) <= last
		}
	}
	return false
}

// Keep returns those of the rows whose integers are in the set. It writes them to kept, which has
// room for them all, and may be the memory of rows.
func (s *IntSet) Keep(kept []uint32, p *Packed, rows []uint32) []uint32 {
	if p.Width == 0 && len(p.Nulls) == 0 {
		if !s.Has(p.Base) {
			return kept[:0]
		}
		return append(kept[:0], rows...)
	}
	if p.Width == 0 || s.Null && len(p.Nulls) > 0 {
		return s.keepOneByOne(kept, p, rows)
	}
	set := simd.Set{Offset: p.Base - s.Low, Span: s.Span, Members: s.Members}
	switch p.Width {
	case 1:
		return simd.Keep(kept, set, p.Data, p.Nulls, rows)
	case 2:
		return simd.Keep(kept, set, View[uint16](p.Data), p.Nulls, rows)
	case 4:
		return simd.Keep(kept, set, View[uint32](p.Data), p.Nulls, rows)
	}
	return simd.Keep(kept, set, View[uint64](p.Data), p.Nulls, rows)
}

func (s *IntSet) keepOneByOne(kept []uint32, p *Packed, rows []uint32) []uint32 {
	kept = kept[:0]
	for _, at := range rows {
		null := len(p.Nulls) > 0 && p.Nulls[at]
		if null && s.Null || !null && s.Has(p.At(int(at))) {
			kept = append(kept, at)
		}
	}
	return kept
}
