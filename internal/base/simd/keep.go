package simd

// Set is the integers that lie at most Span above 0 once Offset is added to them, with wrapping.
type Set struct {
	Offset, Span uint64
	// Members, unless nil, has a bit for each of those that says whether it belongs. One more is clear.
	Members []uint64
}

// Keep returns those of the ascending rows whose values are in the set and not null. It writes them
// to kept, which has room for them all, and may be the memory of rows. nulls may be empty.
func Keep[T Word](kept []uint32, s Set, values []T, nulls []bool, rows []uint32) []uint32 {
	kept = kept[:len(rows)]
	count := 0
	if done := vectored(len(rows)); done > 0 && len(rows) == len(values) {
		var marks *bool
		if len(nulls) > 0 {
			marks = &nulls[:done][0]
		}
		var members *uint64
		if s.Members != nil {
			members = &s.Members[:s.Span/64+1][0]
		}
		count = keepVectors(&kept[0], start(values), widthOf[T](), done, s.Offset, s.Span, members, marks)
		rows = rows[done:]
	}
	rest := DropNulls(keepEach(kept[count:], s, values, rows), nulls)
	return kept[:count+len(rest)]
}

// keepEach has no branch that depends on the data.
func keepEach[T Word](kept []uint32, s Set, values []T, rows []uint32) []uint32 {
	offset, span, members, count := s.Offset, s.Span, s.Members, uint64(0)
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

// DropNulls removes from rows, in place, those that are marked in nulls, which may be empty.
func DropNulls(rows []uint32, nulls []bool) []uint32 {
	if len(nulls) == 0 {
		return rows
	}
	count := uint64(0)
	for _, at := range rows {
		rows[count] = at
		count += Bit(!nulls[at])
	}
	return rows[:count]
}
