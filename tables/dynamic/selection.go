package dynamic

import (
	"context"
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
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
	own.Columns = slices.Clone(req.Columns)
	for i, c := range req.Columns {
		own.Columns[i].Name = "" // no column has this name, so one that is not selected reads as null
		if at := s.Selected.Index(c.Name); at >= 0 {
			own.Columns[i].Name = s.Columns[at]
		}
	}
	return s.View.Scan(ctx, &own)
}

// within returns the parts of the selection's ranges that lie in those of a query.
func (s *Selection) within(wanted []scan.Range) []scan.Range {
	if wanted == nil || !s.View.Sorted() {
		return s.Ranges
	}
	common := []scan.Range{}
	for _, own := range s.Ranges {
		for _, keys := range wanted {
			both := Intersection([]scan.Range{own, keys})
			if lower, upper := storedRange(both); lower < upper {
				common = append(common, both)
			}
		}
	}
	return common
}

// withPlace returns the columns, followed in an ordered table by the tablet and the index of the row.
func (s *Selection) withPlace() []string {
	if s.View.Sorted() {
		return s.Columns
	}
	return append(slices.Clone(s.Columns), TabletIndexColumn, RowIndexColumn)
}
