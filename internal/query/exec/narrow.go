package exec

import (
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/spill"
)

// widestRow returns the size of the row that a [row.Narrower] gave alone in b, or else 0.
func widestRow(b *row.Batch) int64 {
	if b.Len > 1 {
		return 0
	}
	return b.Size()
}

// setAside adds the rows of a narrow batch to partitions, unless one is too wide to spill.
func (r *run) setAside(w *spill.Writer, b *row.Batch) error {
	if err := r.space().CheckRow(widestRow(b)); err != nil {
		return err
	}
	return w.Add(b)
}
