package ordered

import (
	"bufio"

	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/tables/packed"
)

// Save implements [store.Heap]. Each list (of tablets, chunks and rows) follows its length.
func (h *Heap) Save(out *bufio.Writer) error {
	w := packed.Writer{Writer: out}
	w.Uint(uint64(len(h.tablets)))
	for _, t := range h.tablets {
		var open uint64
		if t.open {
			open = 1
		}
		w.Uint(open, uint64(t.trimmed), uint64(t.total), uint64(t.weight), uint64(t.lastWrite), uint64(len(t.chunks)))
		for _, c := range t.chunks {
			w.Uint(uint64(c.first), uint64(len(c.rows)))
			for _, r := range c.rows {
				w.Uint(uint64(r.Timestamp), uint64(r.Weight))
				w.String(r.Cells)
			}
		}
	}
	return w.Err()
}

// Load reads what [Heap.Save] wrote.
func Load(in *bufio.Reader) (*Heap, error) {
	h, r := New(0), packed.NewReader(in)
	for range r.Count {
		t := tablet{
			open: r.Uint() != 0, trimmed: int64(r.Uint()), total: int64(r.Uint()), weight: int64(r.Uint()),
			lastWrite: store.Timestamp(r.Uint()),
		}
		for range r.Count {
			c := chunk{first: int64(r.Uint())}
			for range r.Count {
				ts, weight, cells := r.Row()
				c.rows = append(c.rows, Row{store.Timestamp(ts), int64(weight), string(cells)})
			}
			t.chunks = append(t.chunks, c)
		}
		h.tablets = append(h.tablets, t)
	}
	return h, r.Err()
}
