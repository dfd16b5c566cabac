// Package ordered holds the rows of an ordered dynamic table: for each tablet, a list of chunks of
// which only the last one grows. It knows rows as bytes, and nothing of schemas.
//
// This package is miniyt's own, and may change in any release.
package ordered

import (
	"slices"
	"sort"
	"sync"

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
	chunkRows   = 4096
	chunkWeight = 1 << 20
)

type chunk struct {
	first int64 // the index of rows[0]
	rows  []Row // only ever appended to, so readers may keep a slice of it
}

func (c chunk) end() int64 { return c.first + int64(len(c.rows)) }

// tablet holds consecutive chunks that end at total; none lies wholly below trimmed.
type tablet struct {
	chunks         []chunk
	open           bool // the last chunk takes more rows
	trimmed, total int64
	weight         int64
	lastWrite      store.Timestamp
}

// Heap is a [store.Heap]: one goroutine applies changes while any number read.
type Heap struct {
	mu      sync.RWMutex
	tablets []tablet
}

// New returns a heap of empty tablets.
func New(tablets int) *Heap { return &Heap{tablets: make([]tablet, tablets)} }

// Clone implements [store.Heap]. It copies the lists of chunks.
func (h *Heap) Clone() *Heap {
	h.mu.RLock()
	defer h.mu.RUnlock()
	c := &Heap{tablets: slices.Clone(h.tablets)}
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
	Stored    int64 // the index of the first row in memory: at most Trimmed
	Trimmed   int64
	Total     int64
	Weight    int64 // of the rows in memory, near enough
	LastWrite store.Timestamp
}

// tablet returns an empty tablet for an index that a later reshard has taken away. It needs mu.
func (h *Heap) tablet(index int) *tablet {
	if index < len(h.tablets) {
		return &h.tablets[index]
	}
	return &tablet{}
}

// Info describes a tablet, without the rows at its end that are newer than ts.
func (h *Heap) Info(index int, ts store.Timestamp) Info {
	h.mu.RLock()
	defer h.mu.RUnlock()
	t := h.tablet(index)
	info := Info{Stored: t.total, Trimmed: t.trimmed, Total: max(t.totalAt(ts), t.trimmed), LastWrite: t.lastWrite}
	if len(t.chunks) > 0 {
		first := t.chunks[0].rows[0]
		info.Stored, info.Weight = t.chunks[0].first, max(t.weight-first.Weight, 0)+int64(len(first.Cells))
	}
	return info
}

// LiveWeight returns the data weight of the rows of a tablet that are not trimmed, near enough.
func (h *Heap) LiveWeight(index int) int64 {
	h.mu.RLock()
	defer h.mu.RUnlock()
	t := h.tablet(index)
	if t.trimmed >= t.total {
		return 0
	}
	head := t.chunks[0]
	if trimmed := t.trimmed - head.first; trimmed > 0 {
		return t.weight - head.rows[trimmed-1].Weight
	}
	return t.weight - head.rows[0].Weight + int64(len(head.rows[0].Cells))
}

func (t *tablet) totalAt(ts store.Timestamp) int64 {
	total := t.total
	for _, c := range slices.Backward(t.chunks) {
		total = c.first + int64(sort.Search(len(c.rows), func(i int) bool { return c.rows[i].Timestamp > ts }))
		if total > c.first {
			break
		}
	}
	return total
}

// Rows returns a run of a tablet's rows from index from up to index to, and the index of the first.
// That is above from if rows were freed. The run is empty only if no such row is left.
func (h *Heap) Rows(index int, from, to int64) (first int64, rows []Row) {
	h.mu.RLock()
	defer h.mu.RUnlock()
	chunks := h.tablet(index).chunks
	i := sort.Search(len(chunks), func(i int) bool { return chunks[i].end() > from })
	if i == len(chunks) || max(from, chunks[i].first) >= to {
		return to, nil
	}
	c := chunks[i]
	first = max(from, c.first)
	return first, c.rows[first-c.first : min(to, c.end())-c.first]
}

// ChunkBoundary returns the end of the last finished chunk that ends at or before index, or 0.
func (h *Heap) ChunkBoundary(tablet int, index int64) int64 {
	h.mu.RLock()
	defer h.mu.RUnlock()
	t := h.tablet(tablet)
	for i, c := range slices.Backward(t.chunks) {
		if c.end() <= index && (!t.open || i < len(t.chunks)-1) {
			return c.end()
		}
	}
	return 0
}
