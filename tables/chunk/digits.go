package chunk

import (
	"slices"

	"github.com/miniyt/miniyt/internal/base/recycle"
	"github.com/miniyt/miniyt/internal/base/simd"
	"github.com/miniyt/miniyt/internal/data/decimal"
	"github.com/miniyt/miniyt/internal/data/row"
)

// loadDigits returns the segment of a column of decimals as integers, which the cache keeps in
// place of the stored strings. It returns the stored segment if a value is no number of so many
// digits, as NaN is not.
func (f *file) loadDigits(c *column, digits int) (*segment, error) {
	if s := c.digits.Get(f.cache); s != nil {
		return s, nil
	}
	if f.small() || !hasDigits(c.min, digits) || !hasDigits(c.max, digits) {
		return f.load(c)
	}
	stored := c.stored.Get(f.cache)
	if stored == nil {
		room := recycle.Take[byte](16 * c.count)
		defer recycle.Give(&room)
		stored = new(segment)
		if _, err := f.decode(stored, c, room); err != nil {
			return nil, err
		}
	}
	s := digitsOf(stored, decimal.StoredSize(digits))
	if s == nil {
		return f.load(c)
	}
	c.digits.KeepWeakly(f.cache, s, s.size(s.numbers.Data)+int64(len(s.tags)))
	return s, nil
}

func hasDigits(bound row.Value, digits int) bool {
	return len(bound.Bytes()) == decimal.StoredSize(digits) && decimal.Load(bound.Bytes()).Fits(digits)
}

// digitsOf returns nil unless the values are strings of so many bytes. The result shares no memory with stored.
func digitsOf(stored *segment, size int) *segment {
	if stored.kind != row.KindString {
		return nil
	}
	room := recycle.Take[uint64](2 * stored.count)
	defer recycle.Give(&room)
	numbers := room[:stored.count]
	nulls := slices.Clone(stored.numbers.Nulls)
	if dict := stored.numbers.Dict; dict != nil {
		entries := room[stored.count:][:len(dict.Strs)]
		for i, text := range dict.Strs {
			entries[i] = uint64(decimal.LoadNarrow(text)) // 0 for a null
		}
		for from := 0; from < stored.count; from += row.BatchRows {
			codes := stored.numbers.Slice(from, min(from+row.BatchRows, stored.count))
			row.Unpack(numbers[from:from], &codes, row.All(codes.Len))
		}
		for i, code := range numbers {
			numbers[i] = entries[code]
		}
	} else if !loadEach(numbers, stored.bytes, nulls, size) {
		return nil
	}
	low, high := simd.Bounds(row.As[int64](numbers))
	var e encoder
	e.packed(numbers, uint64(low), uint64(high-low))
	d := newDecoder(aligned(e))
	s := &segment{kind: row.KindInt64, count: stored.count, tags: row.BytesOf(nulls), numbers: d.packed()}
	s.numbers.Nulls = nulls
	return s
}

// loadEach reads decimals of a size that lie end to end, and reports whether there was one for each value.
func loadEach(numbers []uint64, stored string, nulls []bool, size int) bool {
	for i := range numbers {
		switch {
		case len(nulls) > 0 && nulls[i]:
			numbers[i] = 0
		case len(stored) < size:
			return false
		default:
			numbers[i], stored = uint64(decimal.LoadNarrow(stored[:size])), stored[size:]
		}
	}
	return stored == ""
}
