package sorted

import (
	"slices"

	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/tables/packed"
)

// Readers knows who reads a memtable below its horizon. Each of them keeps one version of a key, and not all
// that were written since.
type Readers interface {
	// Timestamps returns theirs, in any order. The caller may change the slice.
	Timestamps() []store.Timestamp
}

// Readable reports whether a read at ts is right.
func (m *Memtable) Readable(ts store.Timestamp) bool {
	// Invariant 4 needs retained to be read first.
	return ts >= m.Retained() || Past{m.Retained(), m.heldAt()}.Readable(ts)
}

func (m *Memtable) heldAt() []store.Timestamp {
	if held := m.held.Load(); held != nil {
		return *held
	}
	return nil
}

// below returns the part of an ascending list that is less than ts.
func below(list []store.Timestamp, ts store.Timestamp) []store.Timestamp {
	n, _ := slices.BinarySearch(list, ts)
	return list[:n]
}

// retain announces that what r allows is about to go, and returns the readers below its horizon, ascending.
func (m *Memtable) retain(r Retention) (readers []store.Timestamp) {
	if r.Readers != nil {
		readers = slices.DeleteFunc(r.Readers.Timestamps(), func(ts store.Timestamp) bool {
			return ts >= r.Horizon || !m.Readable(ts) // it has come too late
		})
		slices.Sort(readers)
		readers = slices.Compact(readers)
	}
	old := m.heldAt()
	if len(readers)+len(old) > 0 {
		// A horizon falls when a lifetime is raised. What is held above it stays as it is.
		untouched := old[len(below(old, r.Horizon)):]
		m.held.Store(new(slices.Concat(readers, untouched)))
	}
	m.retained.Store(uint64(max(m.Retained(), r.Horizon)))
	return readers
}

// thin leaves after last only the versions that readers, who are all older than last, need: the one that each
// sees, and those by which it finds a conflict if it is a transaction. It returns how many it has left.
func (m *Memtable) thin(s slot, head, last *Version, readers []store.Timestamp) int {
	var (
		locks   lockWitness
		needed  = make([]*Version, 0, 8)
		changed bool
	)
	locks.add(last)
	for v := last.Older(); v != nil; v = v.Older() {
		if len(readers) == 0 {
			changed = true
			break
		}
		older := below(readers, v.timestamp)
		witness := len(older) > 0 && locks.add(v)
		if witness || len(older) < len(readers) {
			needed = append(needed, v)
			changed = changed || !v.held()
		} else {
			changed = true
		}
		readers = older
	}
	if changed {
		m.cut(s, head, last, m.hold(needed))
	}
	return len(needed)
}

// hold returns a chain of held copies. The originals stay linked as they are, for whoever is walking them.
func (m *Memtable) hold(versions []*Version) (chain *Version) {
	for _, v := range slices.Backward(versions) {
		c := m.copyOf(v, v.flags|flagHeld)
		c.older.Store(chain)
		m.count(c, 1)
		chain = c
	}
	return chain
}

// lockWitness is the locks that some versions of a row took. A transaction conflicts with any lock after its
// start, so of the versions that took the same lock, the newest can stand for all.
type lockWitness struct {
	deletion bool
	modes    [2]struct { // exclusive, and shared write
		whole bool   // a version has written every cell
		cells []bool // by storage position
	}
}

// add reports whether v took a lock that no version before it in the walk did.
func (w *lockWitness) add(v *Version) (news bool) {
	if v.Deleted() {
		news, w.deletion = !w.deletion, true
		return news
	}
	mode := &w.modes[0]
	if v.SharedWrite() && !mode.whole { // an exclusive lock conflicts with all that a shared one does
		mode = &w.modes[1]
	}
	if mode.whole {
		return false
	}
	if v.writesEveryCell() {
		mode.whole = true
		return true
	}
	_, cells := v.Content()
	for i := 0; cells != ""; i++ {
		var c packed.Cell
		c, cells = packed.CutCell(cells)
		if i == len(mode.cells) {
			mode.cells = append(mode.cells, false)
		}
		if written(c) && !mode.cells[i] {
			mode.cells[i], news = true, true
		}
	}
	return news
}

// written reports whether the commit of a cell's version gave it its value.
func written(c packed.Cell) bool { return c.Flags&(packed.Absent|packed.Inherited) == 0 }

func (v *Version) writesEveryCell() bool {
	for _, cells := v.Content(); cells != ""; {
		var c packed.Cell
		c, cells = packed.CutCell(cells)
		if !written(c) {
			return false
		}
	}
	return true
}
