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
	"github.com/miniyt/miniyt/yt/guid"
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
	Store    Action = 6 // read the rows of Moves from Run
	Weigh    Action = 7 // make the running weight of the empty Tablet start from Count
	Discard  Action = 8 // Rollback that also takes back a trim of the rows that it drops; Count rows stay
)

// Change is one change to a memtable.
type Change struct {
	Action Action
	Tablet int
	Count  int64
	Rows   Appends
	Run    guid.GUID
	Moves  []Move
	// Timestamp, if not zero, replaces the commit's: a replica keeps those of its source.
	Timestamp store.Timestamp
}

// AppendChange encodes a change for the journal.
func AppendChange(dst []byte, c *Change) []byte {
	for _, n := range [...]uint64{uint64(c.Action), uint64(c.Tablet), uint64(c.Count), uint64(c.Timestamp)} {
		dst = binary.AppendUvarint(dst, n)
	}
	dst = packed.AppendString(dst, []byte(c.Rows))
	if c.Action == Store {
		dst = disk.AppendID(dst, c.Run)
	}
	for _, m := range c.Moves {
		for _, n := range [...]int64{int64(m.Tablet), m.First, m.Count, m.At} {
			dst = binary.AppendUvarint(dst, uint64(n))
		}
	}
	return dst
}

// ParseChange undoes [AppendChange].
func ParseChange(data []byte) (*Change, error) {
	f := disk.NewFields(data)
	c := &Change{Action: Action(f.Uint()), Tablet: int(f.Uint()), Count: int64(f.Uint())}
	c.Timestamp = store.Timestamp(f.Uint())
	c.Rows = bytes.Clone(f.Bytes())
	if c.Action == Store {
		for c.Run = f.ID(); f.Len() > 0; {
			c.Moves = append(c.Moves, Move{int(f.Uint()), int64(f.Uint()), int64(f.Uint()), int64(f.Uint())})
		}
	}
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

// Apply implements [store.Memtable]. It keeps no reference to c.
func (m *Memtable) Apply(ts store.Timestamp, c *Change) {
	if c.Timestamp != 0 {
		ts = c.Timestamp
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	t := m.tablet(c.Tablet)
	switch c.Action {
	case Write:
		var added int64
		for a := range c.Rows.All() {
			added += m.tablet(a.Tablet).append(ts, a)
		}
		m.size.Add(added)
	case Trim:
		m.size.Add(-t.trim(c.Count))
	case Store:
		for _, move := range c.Moves {
			m.tablet(move.Tablet).move(move, c.Run)
		}
		m.measure()
	case Flush:
		t.open = false
	case Rollback:
		t.rollback(ts)
		m.measure()
	case Discard:
		t.discard(ts, c.Count)
		m.measure()
	case Weigh:
		t.weight = c.Count
	case Grow:
		m.tablets = slices.Insert(m.tablets, c.Tablet+1, make([]tablet, c.Count)...)
	case Absorb:
		end := c.Tablet + 1 + int(c.Count)
		for _, other := range m.tablets[c.Tablet+1 : end] {
			t.absorb(other)
		}
		m.tablets = slices.Delete(m.tablets, c.Tablet+1, end)
	}
}

// append returns the memory that the row takes.
func (t *tablet) append(ts store.Timestamp, a Append) (size int64) {
	if !t.open {
		t.chunks = append(t.chunks, chunkOf(t.total, nil))
	}
	t.total++
	t.weight += a.Weight
	t.lastWrite = max(t.lastWrite, ts)
	c, r := &t.chunks[len(t.chunks)-1], Row{t.lastWrite, t.weight, a.Cells}
	c.rows = append(c.rows, r)
	c.include(r)
	t.size += r.size()
	t.open = c.count < chunkRows && t.weight-c.rows[0].Weight+a.Weight < ChunkWeight
	return r.size()
}

// trim returns the memory that it has freed.
func (t *tablet) trim(count int64) (freed int64) {
	t.trimmed, t.total = max(t.trimmed, count), max(t.total, count)
	for len(t.chunks) > 0 && t.chunks[0].end() <= t.trimmed {
		freed += t.chunks[0].size
		t.chunks[0] = chunk{}
		t.chunks = t.chunks[1:]
	}
	t.open = t.open && len(t.chunks) > 0
	t.size -= freed
	return freed
}

// rollback finds a chunk in a run wholly on one side of ts, since a flush ends its chunk.
func (t *tablet) rollback(ts store.Timestamp) {
	t.total, t.open = max(t.totalAt(ts), t.trimmed), false
	t.chunks = slices.DeleteFunc(t.chunks, func(c chunk) bool { return c.first >= t.total })
	if len(t.chunks) > 0 {
		c := &t.chunks[len(t.chunks)-1]
		if c.rows != nil {
			*c = chunkOf(c.first, slices.Clip(c.rows[:t.total-c.first]))
		}
		c.count = t.total - c.first
		t.weight = c.after
	}
	t.size = 0
	for i := range t.chunks {
		t.size += t.chunks[i].size
	}
	t.trim(t.trimmed)
}

func (t *tablet) discard(ts store.Timestamp, flushed int64) {
	t.rollback(ts)
	if flushed < t.trimmed && t.total == t.trimmed {
		t.chunks, t.size = nil, 0
		t.trimmed, t.total = flushed, flushed
	}
}

func (t *tablet) absorb(other tablet) {
	for _, c := range other.chunks {
		c.first = t.total
		t.chunks = append(t.chunks, c)
		t.total += c.count
	}
	t.open = false
	t.weight += other.weight
	t.size += other.size
	t.lastWrite = max(t.lastWrite, other.lastWrite)
}
