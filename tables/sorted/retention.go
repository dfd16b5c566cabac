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
	// Readers, if set, is asked before anything is freed. The journal does not keep it: a replay has none.
	Readers Readers
}

// Keeps reports whether the settings keep the version that has this number and timestamp.
func (r Retention) Keeps(number int, ts store.Timestamp) bool {
	return ts > r.Horizon || number < r.MinVersions || (number < r.MaxVersions && ts > r.Expiry)
}

// sweeper paces the freeing of old versions by the writes that make them, so that no commit pays
// for much more than its own garbage, and garbage stays a fraction of the heap.
type sweeper struct {
	page   int   // the next to look at
	credit int   // in versions to visit; negative after a long chain
	waste  int64 // bytes superseded, up to sweepThreshold
}

const (
	// sweepThreshold stands for upstream's dynamic store, which keeps all history until it is
	// flushed: a small table is never swept.
	sweepThreshold = 1 << 20
	sweepRate      = 4 // versions visited for each one superseded
	bytesPerVisit  = 1 << 10
)

func (s *sweeper) earn(superseded *Version) {
	size := len(superseded.data()) + int(headerSize)
	if s.waste < sweepThreshold {
		s.waste += int64(size)
		return
	}
	s.credit += sweepRate + size/bytesPerVisit
}

// Sweeping reports whether writes have begun to free old versions. It is for the heap's writer.
func (h *Heap) Sweeping() bool { return h.sweeper.waste >= sweepThreshold }

func (h *Heap) sweep(r Retention) {
	s, pages := &h.sweeper, h.slots.pageCount()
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
		if due := h.slots.list()[s.page].Load().due; due == 0 || due > r.Horizon {
			continue
		}
		if !begun {
			readers, begun = h.retain(r), true
			s.credit -= len(readers)
		}
		s.credit -= h.sweepPage(s.page, r, readers)
	}
	s.credit = min(s.credit, 0)
}

// sweepPage trims the chains of a page, and returns how many versions it visited.
func (h *Heap) sweepPage(index int, r Retention, readers []store.Timestamp) (visited int) {
	page := h.slots.own(index, h.generation)
	var due store.Timestamp
	for i := range page.heads {
		if head := page.heads[i].Load(); head != nil {
			next, n := h.trim(slot(index*slotsPerPage+i), head, r, readers)
			due, visited = earliest(due, next), visited+n
		}
	}
	page.due = due
	return visited
}

func (h *Heap) compact(c *Change) {
	r := c.Retention
	readers := h.retain(r)
	h.edit(c.Lower, c.Upper, func(s slot, head *Version) {
		h.trim(s, head, r, readers)
		// Sweeps differ between a run and its replay, so they must leave the newest values alone.
		head = h.slots.head(s)
		if r.MinVersions == 0 && head.Live() && head.timestamp <= r.Horizon && head.Older() == nil {
			h.expire(s, head, r.ForRow(head))
		}
	})
}

// drop removes a key with all its versions.
func (h *Heap) drop(s slot, head *Version) {
	h.uncount(head, nil)
	h.removeKey(s, head.Key())
}

// trim frees what r and the readers below its horizon allow of one chain. It returns the horizon at
// which more may go, or 0, and how many versions it visited.
func (h *Heap) trim(s slot, head *Version, r Retention, readers []store.Timestamp) (due store.Timestamp, visited int) {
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
		return last.timestamp, number + 1 + h.thin(s, head, last, readers)
	case last == head && head.Deleted():
		h.drop(s, head)
	case last.Older() != nil:
		h.cut(s, head, last, nil)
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
// frozen heap shares are copied.
func (h *Heap) cut(s slot, head, last, rest *Version) {
	h.uncount(last.Older(), nil)
	if last.generation == h.generation {
		last.older.Store(rest)
		return
	}
	// A chain's own versions come before its shared ones.
	var own *Version
	shared := head
	for shared.generation == h.generation {
		own, shared = shared, shared.Older()
	}
	first := h.copyOf(shared, shared.flags)
	tail := first
	for shared != last {
		shared = shared.Older()
		tail.older.Store(h.copyOf(shared, shared.flags))
		tail = tail.Older()
	}
	tail.older.Store(rest)
	if own != nil {
		own.older.Store(first)
	} else {
		h.setHead(s, first)
	}
}

// expire drops the values of an only version that have outlived their time.
func (h *Heap) expire(s slot, head *Version, r Retention) {
	if !r.Keeps(0, head.timestamp) {
		h.drop(s, head)
		return
	}
	key, cells := head.Content()
	data, changed := packed.AppendString(h.scratch[:0], key), false
	for cells != "" {
		var c packed.Cell
		c, cells = packed.CutCell(cells)
		if c.Flags&packed.Inherited != 0 && !r.Keeps(0, head.WrittenAt(c)) {
			c, changed = packed.Cell{Flags: packed.Absent}, true
		}
		data = packed.AppendCell(data, c)
	}
	if changed {
		v := h.keep(head.timestamp, head.flags, data)
		h.count(head, -1)
		h.count(v, 1)
		h.setHead(s, v)
	}
}
