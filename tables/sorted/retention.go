package sorted

import (
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/tables/packed"
)

// Retention says which versions may go. A cell's versions are numbered from the newest, deletions
// included, and one that a read at Horizon needs goes only by Expiry.
type Retention struct {
	Horizon     store.Timestamp // only Readers read below it
	Expiry      store.Timestamp // at most Horizon; a version up to it is past the greatest lifetime
	MinVersions int             // so many always stay
	MaxVersions int             // so many stay until they expire
	Lifetimes   Lifetimes       // of single rows, which [Retention.ForRow] puts in the place of Expiry
	// Covers says that layers lie beneath, whose rows would show again if a deletion or a row were dropped.
	Covers bool
	// Readers, if set, is asked before anything is freed. The journal does not keep it: a replay has none.
	Readers Readers
}

// Keeps reports whether the settings keep the version that has this number and timestamp.
func (r Retention) Keeps(number int, ts store.Timestamp) bool {
	return ts > r.Horizon || number < r.MinVersions || (number < r.MaxVersions && ts > r.Expiry)
}

// sweeper paces the freeing of old versions by the writes that make them, so that no commit pays
// for much more than its own garbage, and garbage stays a fraction of the memtable.
type sweeper struct {
	page   int   // the next to look at
	credit int   // in versions to visit; negative after a long chain
	waste  int64 // bytes superseded, up to SweepThreshold
}

const (
	// SweepThreshold stands for upstream's dynamic store, which keeps all history until it is
	// flushed: a small table is never swept.
	SweepThreshold = 1 << 20
	sweepRate      = 4 // versions visited for each one superseded
	bytesPerVisit  = 1 << 10
)

func (s *sweeper) earn(superseded *Version) {
	size := len(superseded.data()) + int(headerSize)
	if s.waste < SweepThreshold {
		s.waste += int64(size)
		return
	}
	s.credit += sweepRate + size/bytesPerVisit
}

// Sweeping reports whether writes have begun to free old versions. It is for the memtable's writer.
func (m *Memtable) Sweeping() bool { return m.sweeper.waste >= SweepThreshold }

func (m *Memtable) sweep(r Retention) {
	s, pages := &m.sweeper, m.slots.pageCount()
	var (
		readers []store.Timestamp
		begun   bool
	)
	for range pages {
		if s.credit <= 0 {
			return
		}
		s.page = (s.page + 1) % pages
		s.credit--
		if due := m.slots.list()[s.page].Load().due; due == 0 || due > r.Horizon {
			continue
		}
		if !begun {
			readers, begun = m.retain(r), true
			s.credit -= len(readers)
		}
		s.credit -= m.sweepPage(s.page, r, readers)
	}
	s.credit = min(s.credit, 0)
}

// sweepPage trims the chains of a page, and returns how many versions it visited.
func (m *Memtable) sweepPage(index int, r Retention, readers []store.Timestamp) (visited int) {
	page := m.slots.own(index, m.generation)
	var due store.Timestamp
	for i := range page.heads {
		if head := page.heads[i].Load(); head != nil {
			next, n := m.trim(slot(index*slotsPerPage+i), head, r, readers)
			due, visited = earliest(due, next), visited+n
		}
	}
	page.due = due
	return visited
}

func (m *Memtable) compact(c *Change) {
	r := c.Retention
	readers := m.retain(r)
	m.edit(c.Lower, c.Upper, func(s slot, head *Version) {
		m.trim(s, head, r, readers)
		// Sweeps differ between a run and its replay, so they must leave the newest values alone.
		head = m.slots.head(s)
		if r.MinVersions == 0 && !r.Covers && head.Live() && head.timestamp <= r.Horizon && head.Older() == nil {
			m.expire(s, head, r.ForRow(head))
		}
	})
}

// drop removes a key with all its versions.
func (m *Memtable) drop(s slot, head *Version) {
	m.uncount(head, nil)
	m.removeKey(s, head.Key())
}

// trim frees what r and the readers below its horizon allow of one chain. It returns the horizon at
// which more may go, or 0, and how many versions it visited.
func (m *Memtable) trim(s slot, head *Version, r Retention, readers []store.Timestamp) (due store.Timestamp, visited int) {
	// last is the version that a read at the horizon sees.
	last, number := head, 0
	for last.timestamp > r.Horizon {
		older := last.Older()
		if older == nil {
			if last.Deleted() {
				due = last.timestamp
			}
			return due, number + 1
		}
		due, last, number = last.timestamp, older, number+1
	}
	if r.MinVersions > 1 || r.MaxVersions > 1 {
		last = lastKept(head, last, r.ForRow(head))
	}
	readers = below(readers, last.timestamp)
	switch {
	case len(readers) > 0:
		// A deletion stays too, for their conflict checks. They may end at any time, so more is due at once.
		return last.timestamp, number + 1 + m.thin(s, head, last, readers)
	case last == head && head.Deleted() && !r.Covers:
		m.drop(s, head)
	case last.Older() != nil:
		m.cut(s, head, last, nil)
	}
	return due, number + 1
}

// lastKept returns the oldest version, from needed down, that holds a value to keep.
func lastKept(head, needed *Version, r Retention) *Version {
	var (
		writes  []int // by storage position
		deletes int
	)
	last := needed
	for v := head; v != nil; v = v.Previous() {
		keep := false
		if v.Deleted() {
			deletes++
		}
		_, cells := v.Content()
		for i := 0; cells != ""; i++ {
			var c packed.Cell
			c, cells = packed.CutCell(cells)
			if i == len(writes) {
				writes = append(writes, 0)
			}
			if written(c) {
				keep = keep || r.Keeps(writes[i]+deletes, v.timestamp)
				writes[i]++
			}
		}
		if keep && v.timestamp < last.timestamp {
			last = v
		}
	}
	return last
}

// cut replaces what follows last in a chain with rest, which is counted already. The versions that a
// frozen memtable shares are copied.
func (m *Memtable) cut(s slot, head, last, rest *Version) {
	m.uncount(last.Older(), nil)
	if last.generation == m.generation {
		last.older.Store(rest)
		return
	}
	// A chain's own versions come before its shared ones.
	var own *Version
	shared := head
	for shared.generation == m.generation {
		own, shared = shared, shared.Older()
	}
	first := m.copyOf(shared, shared.flags)
	tail := first
	for shared != last {
		shared = shared.Older()
		tail.older.Store(m.copyOf(shared, shared.flags))
		tail = tail.Older()
	}
	tail.older.Store(rest)
	if own != nil {
		own.older.Store(first)
	} else {
		m.setHead(s, first)
	}
}

// expire drops the values of an only version that have outlived their time.
func (m *Memtable) expire(s slot, head *Version, r Retention) {
	if !r.Keeps(0, head.timestamp) {
		m.drop(s, head)
		return
	}
	if data, changed := unexpired(m.scratch[:0], head, r); changed {
		v := m.keep(head.timestamp, head.flags, data)
		m.count(head, -1)
		m.count(v, 1)
		m.setHead(s, v)
	}
}

// unexpired appends the data of v without the inherited values that have outlived their time.
func unexpired(dst []byte, v *Version, r Retention) (data []byte, changed bool) {
	key, cells := v.Content()
	data = packed.AppendString(dst, key)
	for cells != "" {
		var c packed.Cell
		c, cells = packed.CutCell(cells)
		if c.Flags&packed.Inherited != 0 && !r.Keeps(0, v.WrittenAt(c)) {
			c, changed = packed.Cell{Flags: packed.Absent}, true
		}
		data = packed.AppendCell(data, c)
	}
	return data, changed
}
