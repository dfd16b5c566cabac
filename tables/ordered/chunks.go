package ordered

import "github.com/miniyt/miniyt/internal/store"

// Chunk describes the rows of a tablet that are freed together.
type Chunk struct {
	First, End       int64 // the index of the first row, and the one after the last
	Weight           int64
	Earliest, Latest store.Timestamp
}

// Chunks lists the finished chunks of a tablet that have no row after ts.
func (m *Memtable) Chunks(tablet int, ts store.Timestamp) []Chunk {
	m.mu.RLock()
	defer m.mu.RUnlock()
	t := m.tablet(tablet)
	var list []Chunk
	for i := range t.chunks {
		c := &t.chunks[i]
		if c.latest > ts || t.open && i == len(t.chunks)-1 {
			break
		}
		list = append(list, Chunk{First: c.first, End: c.end(), Weight: c.after - c.before, Earliest: c.earliest, Latest: c.latest})
	}
	return list
}
