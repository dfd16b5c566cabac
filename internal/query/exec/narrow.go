package exec

import (
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/spill"
)

// narrower gives the batches of a stream in pieces of at most [row.BatchBytes], or of one row.
// Whoever copies rows reads through one, and so can count each piece before it takes the next.
type narrower struct {
	row.BatchStream
	wide *row.Batch // has rows left, from at
	at   int
	view row.Batch
}

func (n *narrower) Next() (*row.Batch, error) {
	if n.wide == nil {
		b, err := n.BatchStream.Next()
		if err != nil {
			return nil, err
		}
		n.wide, n.at = b, 0
	}
	b, from := n.wide, n.at
	n.at += b.Narrow(from)
	if n.at == b.Len {
		n.wide = nil
	}
	if n.at-from == b.Len {
		return b, nil
	}
	n.view.View(b, from, n.at)
	return &n.view, nil
}

// widestRow returns the size of the row that a narrower gave alone in b, or else 0.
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
