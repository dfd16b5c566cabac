package packed

import (
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
)

// CutColumn moves the first cell of each row to the end of dst, or drops it if dst is nil. One loop for
// a whole column takes a third of the time of [CutValue] and [row.Vector.Append] for each cell.
func CutColumn(dst *row.Vector, rows []string) {
	if dst != nil && len(dst.Nulls) == 0 {
		switch {
		case dst.Kind == row.KindString:
			rows = cutStrings(dst, rows)
		case dst.Kind.Fixed():
			rows = cutNumbers(dst, rows)
		}
	}
	for i := range rows {
		var v row.Value
		v, rows[i] = CutValue(rows[i])
		if dst != nil {
			dst.Append(v)
		}
	}
}

// cutStrings stops at a cell that is null or has flags, and returns the rows from there.
func cutStrings(dst *row.Vector, rows []string) []string {
	out := slices.Grow(dst.Strs, len(rows))
	for i, cells := range rows {
		if cells == "" || cells[0] != byte(row.KindString) {
			dst.Strs = out
			return rows[i:]
		}
		var s string
		s, rows[i] = CutString(cells[1:])
		out = append(out, s)
	}
	dst.Strs = out
	return nil
}

// cutNumbers is [cutStrings] for a fixed kind.
func cutNumbers(dst *row.Vector, rows []string) []string {
	out, kind := slices.Grow(dst.Bits, len(rows)), dst.Kind
	for i, cells := range rows {
		if cells == "" || cells[0] != byte(kind) {
			dst.Bits = out
			return rows[i:]
		}
		var bits uint64
		bits, rows[i] = cutBits(kind, cells[1:])
		out = append(out, bits)
	}
	dst.Bits = out
	return nil
}
