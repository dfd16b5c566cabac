package dynamic

import (
	"context"
	"io"
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/tables/chunk"
	"github.com/miniyt/miniyt/yt/schema"
)

// Selection is the rows and columns of a table that a rich path names. It copies no rows: it is a
// [scan.Table] and a source of streams for as long as its pin is held.
type Selection struct {
	View View
	Pin  *Pin
	// Ranges are read in their order, and may overlap.
	Ranges []scan.Range
	// Selected has the columns as the reader names them, and Columns has their names in the table.
	Selected *schema.Schema
	Columns  []string
}

// Schema implements [scan.Table].
func (s *Selection) Schema() *schema.Schema { return s.Selected }

// EstimateRows implements [scan.Table].
func (s *Selection) EstimateRows() (rows int64) {
	for _, keys := range s.Ranges {
		rows += s.View.EstimateRange(keys)
	}
	return rows
}

// Scan implements [scan.Table].
func (s *Selection) Scan(ctx context.Context, req *scan.Request) ([]row.BatchStream, error) {
	own := *req
	own.Ranges = s.within(req.Ranges)
	own.Columns = s.inTable(req.Columns)
	return s.View.Scan(ctx, &own)
}

// inTable gives columns the names that they have in the table. One that is not selected gets a name that
// no column has, and so reads as null.
func (s *Selection) inTable(columns []row.Column) []row.Column {
	stored := make([]row.Column, len(columns))
	for i, c := range columns {
		stored[i].Kind = c.Kind
		if at := s.Selected.Index(c.Name); at >= 0 {
			stored[i].Name = s.Columns[at]
		}
	}
	return stored
}

// within returns the parts of the selection's ranges that lie in those of a query.
func (s *Selection) within(wanted []scan.Range) []scan.Range {
	if wanted == nil || !s.View.Sorted() {
		return s.Ranges
	}
	return overlaps(s.Ranges, wanted)
}

// overlaps returns the parts of ranges that lie in wanted, in the order of ranges.
func overlaps(ranges, wanted []scan.Range) []scan.Range {
	common := []scan.Range{}
	for _, own := range ranges {
		for _, keys := range wanted {
			both := Intersection([]scan.Range{own, keys})
			if lower, upper := storedRange(both); lower < upper {
				common = append(common, both)
			}
		}
	}
	return common
}

// withPlace adds to the columns of an ordered table the tablet and the index of the row.
func (s *Selection) withPlace(columns []string) []string {
	if s.View.Sorted() {
		return columns
	}
	return append(slices.Clone(columns), TabletIndexColumn, RowIndexColumn)
}

// distinct returns the ranges without the keys that they repeat. Those of an ordered table stay as they are.
func (s *Selection) distinct() []scan.Range {
	if s.View.Sorted() {
		return Union(slices.Clone(s.Ranges))
	}
	return s.Ranges
}

// Statistics describes the named columns of the selection, and counts its rows. It reads them all.
func (s *Selection) Statistics(ctx context.Context, names []string) (stats []chunk.ColumnStats, rows int64, err error) {
	stats = make([]chunk.ColumnStats, len(names))
	err = s.View.eachBatch(ctx, s.distinct(), s.inTable(AnyColumns(names)), func(batch *row.Batch) error {
		for i := range stats {
			stats[i].AddValues(&batch.Cols[i])
		}
		rows += int64(batch.Len)
		return nil
	})
	return stats, rows, err
}

// eachBatch calls visit with the rows of ranges.
func (v *View) eachBatch(
	ctx context.Context, ranges []scan.Range, columns []row.Column, visit func(*row.Batch) error,
) error {
	splits, err := v.Scan(ctx, &scan.Request{Columns: columns, Ranges: ranges, Splits: 1})
	if err != nil {
		return err
	}
	defer func() { _ = splits[0].Close() }() // it cannot fail
	for {
		batch, err := splits[0].Next()
		if err == io.EOF {
			return nil
		}
		if err != nil {
			return err
		}
		if err := visit(batch); err != nil {
			return err
		}
	}
}
