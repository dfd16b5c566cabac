package ordered

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"iter"
	"slices"

	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/internal/store/disk"
	"github.com/miniyt/miniyt/tables/packed"
)

// Appends is a list of rows to append, encoded as the journal keeps them. Each is three varints and
// the bytes that the last counts:
//
//	tablet | weight | length | cells
type Appends []byte

// Append is one element of [Appends].
type Append struct {
	Tablet int
	Weight int64
	Cells  string
}

// Add appends a row of packed cells, whose data weight is given.
func (a *Appends) Add(tablet int, weight int64, cells []byte) {
	*a = packed.AppendString(binary.AppendUvarint(binary.AppendUvarint(*a, uint64(tablet)), uint64(weight)), cells)
}

// All yields the rows in order.
func (a Appends) All() iter.Seq[Append] {
	return func(yield func(Append) bool) {
		for f := disk.NewFields(a); f.Len() > 0; {
			tablet, weight, cells := readAppend(f)
			if !yield(Append{tablet, weight, string(cells)}) {
				return
			}
		}
	}
}

func readAppend(f *disk.Fields) (tablet int, weight int64, cells []byte) {
	tablet = int(f.Uint())
	weight = int64(f.Uint())
	return tablet, weight, f.Bytes()
}

// check fails unless a ends where a row does, which [Appends.All] takes for granted.
func (a Appends) check() error {
	f := disk.NewFields(a)
	for i := 0; f.Len() > 0; i++ {
		readAppend(f)
		if err := f.Err(); err != nil {
			return fmt.Errorf("row %d: %w", i, err)
		}
	}
	return nil
}

// Action is what a [Change] does.
type Action uint8

// The actions. The values are stored.
const (
	Write    Action = 0 // append Rows
	Trim     Action = 1 // hide the rows of Tablet below Count; an empty tablet then starts there
	Flush    Action = 2 // end the last chunk of Tablet
	Rollback Action = 3 // drop the rows of Tablet that are newer than Timestamp
	Grow     Action = 4 // put Count empty tablets after Tablet
	Absorb   Action = 5 // move the rows of the next Count tablets to the end of Tablet, and drop them
)

// Change is one change to a heap.
type Change struct {
	Action Action
	Tablet int
	Count  int64
	Rows   Appends
	// Timestamp, if not zero, replaces the commit's: a replica keeps those of its source.
	Timestamp store.Timestamp
}

// AppendChange encodes a change for the journal.
func AppendChange(dst []byte, c *Change) []byte {
	for _, n := range [...]uint64{uint64(c.Action), uint64(c.Tablet), uint64(c.Count), uint64(c.Timestamp)} {
		dst = binary.AppendUvarint(dst, n)
	}
	return packed.AppendString(dst, []byte(c.Rows))
}

// ParseChange undoes [AppendChange].
func ParseChange(data []byte) (*Change, error) {
	f := disk.NewFields(data)
	c := &Change{Action: Action(f.Uint()), Tablet: int(f.Uint()), Count: int64(f.Uint())}
	c.Timestamp = store.Timestamp(f.Uint())
	c.Rows = bytes.Clone(f.Bytes())
	if c.Action == Grow && uint64(c.Count) > maxGrowth {
		f.Fail(fmt.Errorf("it adds %d tablets", c.Count))
	}
	f.Fail(c.Rows.check())
	if err := f.Err(); err != nil {
		return nil, fmt.Errorf("reading a change to an ordered table: %w", err)
	}
	return c, nil
}

// maxGrowth is well above the tablets that a table may have.
const maxGrowth = 1 << 16

// Apply implements [store.Heap]. It keeps no reference to c.
func (h *Heap) Apply(ts store.Timestamp, c *Change) {
	if c.Timestamp != 0 {
		ts = c.Timestamp
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	t := h.tablet(c.Tablet)
	switch c.Action {
	case Write:
		for a := range c.Rows.All() {
			h.tablet(a.Tablet).append(ts, a)
		}
	case Trim:
		t.trim(c.Count)
	case Flush:
		t.open = false
	case Rollback:
		t.rollback(ts)
	case Grow:
		h.tablets = slices.Insert(h.tablets, c.Tablet+1, make([]tablet, c.Count)...)
	case Absorb:
		end := c.Tablet + 1 + int(c.Count)
		for _, other := range h.tablets[c.Tablet+1 : end] {
			t.absorb(other)
		}
		h.tablets = slices.Delete(h.tablets, c.Tablet+1, end)
	}
}

func (t *tablet) append(ts store.Timestamp, a Append) {
	if !t.open {
		t.chunks, t.open = append(t.chunks, chunk{first: t.total}), true
	}
	t.total++
	t.weight += a.Weight
	t.lastWrite = max(t.lastWrite, ts)
	c := &t.chunks[len(t.chunks)-1]
	c.rows = append(c.rows, Row{t.lastWrite, t.weight, a.Cells})
	t.open = len(c.rows) < chunkRows && t.weight-c.rows[0].Weight+a.Weight < chunkWeight
}

func (t *tablet) trim(count int64) {
	t.trimmed, t.total = max(t.trimmed, count), max(t.total, count)
	for len(t.chunks) > 0 && t.chunks[0].end() <= t.trimmed {
		t.chunks[0] = chunk{}
		t.chunks = t.chunks[1:]
	}
	t.open = t.open && len(t.chunks) > 0
}

func (t *tablet) rollback(ts store.Timestamp) {
	t.total, t.open = max(t.totalAt(ts), t.trimmed), false
	t.chunks = slices.DeleteFunc(t.chunks, func(c chunk) bool { return c.first >= t.total })
	if len(t.chunks) > 0 {
		c := &t.chunks[len(t.chunks)-1]
		c.rows = slices.Clip(c.rows[:t.total-c.first])
		t.weight = c.rows[len(c.rows)-1].Weight
	}
	t.trim(t.trimmed)
}

func (t *tablet) absorb(other tablet) {
	for _, c := range other.chunks {
		t.chunks = append(t.chunks, chunk{t.total, c.rows})
		t.total += int64(len(c.rows))
	}
	t.open, t.weight, t.lastWrite = false, t.weight+other.weight, max(t.lastWrite, other.lastWrite)
}
