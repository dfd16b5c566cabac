package ordered

import (
	"bufio"

	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/tables/packed"
	"github.com/miniyt/miniyt/yt/guid"
)

// Save implements [store.Memtable]. Each list (of tablets, chunks and rows) follows its length. A chunk with no
// rows is in a run, and goes on with the fields of [chunk.stored].
func (m *Memtable) Save(out *bufio.Writer) error {
	w := packed.Writer{Writer: out}
	w.Uint(uint64(len(m.tablets)))
	for _, t := range m.tablets {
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
			if c.rows == nil {
				w.Uint(c.stored()...)
			}
		}
	}
	return w.Err()
}

func (c *chunk) stored() []uint64 {
	low, high := c.place.run.Halves()
	return []uint64{
		low, high, uint64(c.place.at), uint64(c.count), uint64(c.before), uint64(c.after), uint64(c.earliest), uint64(c.latest),
	}
}

func loadChunk(r *packed.Reader) chunk {
	first := int64(r.Uint())
	var rows []Row
	for range r.Count {
		ts, weight, cells := r.Row()
		rows = append(rows, Row{store.Timestamp(ts), int64(weight), string(cells)})
	}
	c := chunkOf(first, rows)
	if rows == nil {
		c.place = place{guid.FromHalves(r.Uint(), r.Uint()), int64(r.Uint())}
		c.count, c.before, c.after = int64(r.Uint()), int64(r.Uint()), int64(r.Uint())
		c.earliest, c.latest = store.Timestamp(r.Uint()), store.Timestamp(r.Uint())
	}
	return c
}

// Load reads what [Memtable.Save] wrote.
func Load(in *bufio.Reader) (*Memtable, error) {
	m, r := New(0), packed.NewReader(in)
	for range r.Count {
		t := tablet{
			open: r.Uint() != 0, trimmed: int64(r.Uint()), total: int64(r.Uint()), weight: int64(r.Uint()),
			lastWrite: store.Timestamp(r.Uint()),
		}
		for range r.Count {
			c := loadChunk(r)
			t.size += c.size
			t.chunks = append(t.chunks, c)
		}
		m.tablets = append(m.tablets, t)
	}
	m.measure()
	return m, r.Err()
}
