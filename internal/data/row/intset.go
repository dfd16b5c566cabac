package row

import "math/bits"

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
	if p.Width == 0 || s.Null && len(p.Nulls) > 0 {
		return s.keepOneByOne(kept, p, rows)
	}
	switch offset := p.Base - s.Low; p.Width {
	case 1:
		kept = keep(kept, s, p.Data, offset, rows)
	case 2:
		kept = keep(kept, s, View[uint16](p.Data), offset, rows)
	case 4:
		kept = keep(kept, s, View[uint32](p.Data), offset, rows)
	default:
		kept = keep(kept, s, View[uint64](p.Data), offset, rows)
	}
	return DropNulls(kept, p.Nulls)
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

// keep has no branch that depends on the data.
func keep[T Word](kept []uint32, s *IntSet, values []T, offset uint64, rows []uint32) []uint32 {
	kept = kept[:len(rows)]
	span, members, count := s.Span, s.Members, uint64(0)
	if members == nil {
		for _, at := range rows {
			kept[count] = at
			count += Bit(uint64(values[at])+offset <= span)
		}
		return kept[:count]
	}
	outside := span + 1
	for _, at := range rows {
		place := uint64(values[at]) + offset
		place -= (place - outside) & -Bit(place > outside) // min, for which the compiler would branch before a load
		kept[count] = at
		count += members[place/64] >> (place % 64) & 1
	}
	return kept[:count]
}
