package exec

import (
	"io"
	"sync"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/expr"
)

// extremes stands in for the blocks whose statistics tell all that a scan with [plan.Scan.Extremes] needs.
type extremes struct {
	mu   sync.Mutex
	rows *row.Batch // the least and the greatest values of each block, until a reader takes them
}

// add takes in a block, if its statistics are exact.
func (x *extremes) add(layout []*expr.Column, block []scan.Stats) (ok bool) {
	for i, c := range layout {
		if !block[i].Exact || block[i].Min.Kind() != c.Type.Kind() || c.Type.IsDecimal() {
			return false
		}
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.rows == nil {
		x.rows = &row.Batch{Cols: make([]row.Vector, len(layout))}
	}
	for i, s := range block {
		x.rows.Cols[i].Kind = s.Min.Kind()
		x.rows.Cols[i].Append(s.Min)
		x.rows.Cols[i].Append(s.Max)
	}
	x.rows.Len += 2
	return true
}

// take returns the rows that no reader has taken yet, or io.EOF.
func (x *extremes) take() (*row.Batch, error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	rows := x.rows
	if rows == nil {
		return nil, io.EOF
	}
	x.rows = nil
	return rows, nil
}
