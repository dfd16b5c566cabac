// Package ordered holds the rows of an ordered dynamic table: for each tablet, a list of chunks of
// which only the last one grows. The rows of a chunk are in memory or in a run. It knows rows as bytes, and nothing of schemas.
//
// This package is miniyt's own, and may change in any release.
package ordered

import (
	"slices"
	"sort"
	"sync"
	"sync/atomic"

	"github.com/miniyt/miniyt/internal/store"
)

// Row is one stored row.
type Row struct {
	Timestamp store.Timestamp
	Weight    int64 // of the tablet's rows up to and with this one
	Cells     string
}

// A chunk is the unit in which trimmed rows are freed. It ends at a flush, or at these sizes.
const (
	chunkRows = 4096
	// ChunkWeight is in bytes of data weight.
	ChunkWeight = 1 << 20
)

type chunk struct {
	first, count int64 // the index of the first row, and how many there are
	rows         []Row // only ever appended to, so readers may keep a slice of it; nil once they are in a run
	place        place

	before, after    int64 // the running weight without its first row, and with its last
	earliest, latest store.Timestamp
	size             int64  // of rows in memory
	serial           uint64 // changes if rows are taken away; it is not saved
}

var serials atomic.Uint64

func (c chunk) end() int64 { return c.first + c.count }

func chunkOf(first int64, rows []Row) chunk {
	c := chunk{first: first, rows: rows, serial: serials.Add(1)}
	for _, r := range rows {
		c.include(r)
	}
	return c
}

// include counts a row that has been added to the end.
func (c *chunk) include(r Row) {
	if c.count == 0 {
		c.before, c.earliest = r.Weight-int64(len(r.Cells)), r.Timestamp
	}
	c.count++
	c.after, c.latest = r.Weight, r.Timestamp
	c.size += r.size()
}

func (r Row) size() int64 {
	const overhead = 56 // the row itself, spare room for more, and the allocator's rounding
	return overhead + int64(len(r.Cells))
}

// weightBefore returns the running weight without the row at a position. In a run, it takes all rows to weigh the same.
func (c *chunk) weightBefore(position int64) int64 {
	switch {
	case position <= 0:
		return c.before
	case c.rows != nil:
		return c.rows[position-1].Weight
	}
	return c.before + (c.after-c.before)*position/c.count
}

// tablet holds consecutive chunks that end at total; none lies wholly below trimmed.
type tablet struct {
	chunks         []chunk
	open           bool // the last chunk takes more rows
	trimmed, total int64
	weight         int64
	size           int64 // of its chunks
	lastWrite      store.Timestamp
}

// search returns the first chunk that ends after a row.
func (t *tablet) search(index int64) int {
	return sort.Search(len(t.chunks), func(i int) bool { return t.chunks[i].end() > index })
}

// Memtable is a [store.Memtable]: one goroutine applies changes while any number read.
type Memtable struct {
	mu      sync.RWMutex
	tablets []tablet
	size    atomic.Int64
}

// Size implements [store.Memtable]. It leaves out the lists of chunks, which no flush would free.
func (m *Memtable) Size() int64 { return m.size.Load() }

func (m *Memtable) measure() {
	var size int64
	for i := range m.tablets {
		size += m.tablets[i].size
	}
	m.size.Store(size)
}

// New returns a memtable of empty tablets.
func New(tablets int) *Memtable { return &Memtable{tablets: make([]tablet, tablets)} }

// Clone implements [store.Memtable]. It copies the lists of chunks.
func (m *Memtable) Clone() *Memtable {
	m.mu.RLock()
	defer m.mu.RUnlock()
	c := &Memtable{tablets: slices.Clone(m.tablets)}
	c.size.Store(m.Size())
	for i := range c.tablets {
		t := &c.tablets[i]
		t.chunks = slices.Clone(t.chunks)
		if last := len(t.chunks) - 1; last >= 0 {
			t.chunks[last].rows = slices.Clip(t.chunks[last].rows)
		}
	}
	return c
}

// Info describes a tablet as of a timestamp.
type Info struct {
	Stored    int64 // the index of the first row that is kept: at most Trimmed
	Trimmed   int64
	Total     int64
	Weight    int64 // of the rows that are kept, near enough
	LastWrite store.Timestamp
}

// tablet returns an empty tablet for an index that a later reshard has taken away. It needs mu.
func (m *Memtable) tablet(index int) *tablet {
	if index < len(m.tablets) {
		return &m.tablets[index]
	}
	return &tablet{}
}

// Info describes a tablet, without the rows at its end that are newer than ts. A chunk in a run
// counts only if all of it does.
func (m *Memtable) Info(index int, ts store.Timestamp) Info {
	m.mu.RLock()
	defer m.mu.RUnlock()
	t := m.tablet(index)
	info := Info{Stored: t.total, Trimmed: t.trimmed, Total: max(t.totalAt(ts), t.trimmed), LastWrite: t.lastWrite}
	if len(t.chunks) > 0 {
		info.Stored, info.Weight = t.chunks[0].first, max(t.weight-t.chunks[0].before, 0)
	}
	return info
}

// LiveWeight returns the data weight of the rows of a tablet that are not trimmed, near enough.
func (m *Memtable) LiveWeight(index int) int64 {
	m.mu.RLock()
	defer m.mu.RUnlock()
	t := m.tablet(index)
	if t.trimmed >= t.total {
		return 0
	}
	head := &t.chunks[0]
	return t.weight - head.weightBefore(t.trimmed-head.first)
}

func (t *tablet) totalAt(ts store.Timestamp) int64 {
	total := t.total
	for i := len(t.chunks) - 1; i >= 0; i-- {
		c := &t.chunks[i]
		if c.latest <= ts {
			return c.end()
		}
		total = c.first + int64(sort.Search(len(c.rows), func(i int) bool { return c.rows[i].Timestamp > ts }))
		if c.earliest <= ts {
			break
		}
	}
	return total
}

// chunkFrom returns the first chunk of a tablet that ends after a row.
func (m *Memtable) chunkFrom(tablet int, index int64) (_ chunk, found bool) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	t := m.tablet(tablet)
	if i := t.search(index); i < len(t.chunks) {
		return t.chunks[i], true
	}
	return chunk{}, false
}

// ChunkBoundary returns the end of the last finished chunk that ends at or before index, or 0.
func (m *Memtable) ChunkBoundary(tablet int, index int64) int64 {
	m.mu.RLock()
	defer m.mu.RUnlock()
	t := m.tablet(tablet)
	finished := t.search(index)
	if t.open && finished == len(t.chunks) {
		finished--
	}
	if finished == 0 {
		return 0
	}
	return t.chunks[finished-1].end()
}
