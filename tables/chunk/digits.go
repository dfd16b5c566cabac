package chunk

import (
	"math"
	"slices"

	"github.com/miniyt/miniyt/internal/data/decimal"
	"github.com/miniyt/miniyt/internal/data/row"
)

// loadDigits returns the segment of a column of decimals as integers, which the cache keeps in
// place of the stored strings. It returns the stored segment if a value is no number of so many
// digits, as NaN is not.
func (f *file) loadDigits(c *column, digits int) (*segment, error) {
	if s := c.digits.get(); s != nil {
		return s, nil
	}
	if f.small() || !hasDigits(c.min, digits) || !hasDigits(c.max, digits) {
		return f.load(c)
	}
	stored := c.stored.get()
	if stored == nil {
		stored = new(segment)
		if _, err := f.decode(stored, c); err != nil {
			return nil, err
		}
	}
	if stored.kind != row.KindString {
		return stored, nil
	}
	s := f.digitsOf(stored)
	f.cache.keep(&c.digits, s, s.size(s.numbers.Data)+int64(len(s.tags)))
	return s, nil
}

func hasDigits(bound row.Value, digits int) bool {
	return len(bound.Bytes()) == decimal.StoredSize(digits) && decimal.Load(bound.Bytes()).Fits(digits)
}

func (f *file) digitsOf(stored *segment) *segment {
	nulls := slices.Clone(stored.numbers.Nulls)
	f.numbers = row.Sized(f.numbers, stored.count)
	low, high := int64(math.MaxInt64), int64(math.MinInt64)
	for from := 0; from < stored.count; from += row.BatchRows {
		to := min(from+row.BatchRows, stored.count)
		part := stored.vector(&f.texts, row.KindString, from, to, row.All(to-from))
		for i := range to - from {
			n := decimal.LoadNarrow(part.Str(i)) // 0 for a null
			f.numbers[from+i] = uint64(n)
			low = min(low, n)
			high = max(high, n)
		}
	}
	var e encoder
	e.packed(f.numbers, uint64(low), uint64(high-low))
	d := newDecoder(aligned(e))
	s := &segment{kind: row.KindInt64, count: stored.count, tags: row.BytesOf(nulls), numbers: d.packed()}
	s.numbers.Nulls = nulls
	return s
}
