package keytable

import (
	"github.com/miniyt/miniyt/internal/base/recycle"
	"github.com/miniyt/miniyt/internal/base/simd"
	"github.com/miniyt/miniyt/internal/data/row"
)

// memo remembers the number of each combination of codes, so that keys made of dictionary strings
// and of integers in short ranges are hashed once, rather than once per row.
type memo struct {
	digits   []digit
	hopeless bool     // the integers lie too far apart
	rows     int      // seen with these digits
	ids      []uint32 // by combination; empty until enough rows have been seen
	combos   []uint32 // of each row
	unknown  []uint32 // the rows that bring a new combination
	subset   []row.Vector
}

// digit is the codes that a column has in a combination. The last stands for null.
type digit struct {
	dict  *row.Dictionary
	low   uint64 // the integer whose code is 0
	codes uint64
}

const (
	maxCombinations = 1 << 20
	notLooked       = None - 1
)

// prepare reports whether the memo serves these columns.
func (m *memo) prepare(columns []row.Vector, n int) bool {
	if m.hopeless || len(columns) == 0 || n == 0 {
		return false
	}
	for c := range columns {
		if v := &columns[c]; v.Dict == nil && (!v.Kind.Fixed() || v.Kind == row.KindDouble) {
			return false
		}
	}
	if m.digits == nil {
		m.digits = make([]digit, len(columns))
	}
	combinations := uint64(1)
	for c := range columns {
		if m.digits[c].cover(&columns[c]) {
			m.rows = 0
			m.ids = m.ids[:0]
		}
		combinations = min(combinations*m.digits[c].codes, maxCombinations+1)
		m.hopeless = m.hopeless || columns[c].Dict == nil && m.digits[c].codes > maxCombinations
	}
	m.rows += n
	if len(m.ids) == 0 && combinations <= min(maxCombinations, 4*uint64(m.rows)) {
		m.ids = recycle.Extend(m.ids, int(combinations))
		row.Fill(m.ids, notLooked)
	}
	return len(m.ids) > 0
}

// cover gives the digit a code for each value of v, and reports whether that changed it.
func (d *digit) cover(v *row.Vector) (changed bool) {
	if v.Dict != nil {
		changed = d.dict != v.Dict
		*d = digit{dict: v.Dict, codes: uint64(min(len(v.Dict.Strs), maxCombinations)) + 1}
		return changed
	}
	low, high := simd.Bounds(row.As[int64](v.Bits))
	if d.codes > 0 && uint64(high-low) < d.codes && d.has(low) && d.has(high) {
		return false
	}
	if d.codes > 0 {
		low = min(low, int64(d.low))
		high = max(high, int64(d.low+d.codes-2))
	}
	span := min(uint64(high-low), maxCombinations)
	margin := span / 16 // or every new extreme would empty the memo
	*d = digit{low: uint64(low) - margin, codes: span + 2*margin + 2}
	return true
}

func (d *digit) has(x int64) bool { return uint64(x)-d.low < d.codes-1 }

// combine returns the combination of each row.
func (m *memo) combine(columns []row.Vector, n int) []uint32 {
	if v := &columns[0]; len(columns) == 1 && v.Dict != nil && len(v.Nulls) == 0 {
		return v.Codes
	}
	m.combos = row.Sized(m.combos, n)
	combos := m.combos
	clear(combos)
	for c := range columns {
		v, count, low := &columns[c], uint32(m.digits[c].codes), m.digits[c].low
		for i, code := range v.Codes {
			combos[i] = combos[i]*count + code
		}
		for i, x := range v.Bits {
			combos[i] = combos[i]*count + uint32(x-low)
		}
		for i, null := range v.Nulls {
			if null {
				combos[i] += count - 1 - combos[i]%count
			}
		}
	}
	return combos
}

func (f *Finder) findByCodes(columns []row.Vector, n int) ([]uint32, error) {
	m := &f.memo
	combos, known := m.combine(columns, n), m.ids
	f.ids, m.unknown = row.Sized(f.ids, n), m.unknown[:0]
	ids := f.ids[:len(combos)]
	for i, combo := range combos {
		ids[i] = known[combo]
		if ids[i] == notLooked {
			known[combo] = None
			m.unknown = append(m.unknown, uint32(i))
		}
	}
	if len(m.unknown) == 0 {
		return ids, nil
	}
	m.subset = row.Sized(m.subset, len(columns))
	for c := range columns {
		m.subset[c].Gather(&columns[c], m.unknown)
	}
	found, err := f.findByKeys(m.subset, len(m.unknown))
	for i, id := range found {
		known[combos[m.unknown[i]]] = id
	}
	for i, combo := range combos {
		ids[i] = known[combo]
	}
	return ids, err
}
