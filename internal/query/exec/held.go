package exec

import (
	"io"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/spill"
)

// Held keeps batches within the budget, and then is the [row.BatchStream] of them.
type Held struct {
	space  spill.Space
	name   string
	rows   *spill.Partitions // nil until there are any
	writer *spill.Writer
	reader row.BatchStream
}

// NewHeld returns an empty holder, which messages call name. The caller closes it.
func NewHeld(o Options, name string) *Held {
	return &Held{space: spill.Space{Budget: o.Budget, Scratch: o.Scratch}, name: name}
}

// Add adds a batch. It cannot follow Next.
func (h *Held) Add(b *row.Batch) error {
	if h.rows == nil {
		kinds := make([]row.Kind, len(b.Cols))
		for i := range kinds {
			kinds[i] = b.Cols[i].Kind
		}
		h.rows = h.space.Account(h.name).Partitions(kinds, 0, 0)
		h.writer = h.rows.Writer(false)
	}
	if err := h.space.CheckRow(widestRow(b)); err != nil {
		return err
	}
	if err := h.writer.Add(b); err != nil {
		return err
	}
	return h.writer.Flush() // so that what does not fit fails now, and not after a commit
}

// Next implements [row.BatchStream].
func (h *Held) Next() (*row.Batch, error) {
	if h.rows == nil {
		return nil, io.EOF
	}
	if h.reader == nil {
		h.reader = h.rows.Read(0)
	}
	return h.reader.Next()
}

// Close implements [row.BatchStream].
func (h *Held) Close() error {
	rows := h.rows
	if rows == nil {
		return nil
	}
	h.rows = nil
	return rows.Close()
}
