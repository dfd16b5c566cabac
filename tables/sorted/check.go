package sorted

import (
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
)

// Check verifies the invariants and the statistics of a memtable that nothing is changing. Its errors name a row
// by its rank, and so show no data.
func (m *Memtable) Check() error {
	if err := m.checkSlots(); err != nil {
		return err
	}
	want := Stats{FirstWrite: m.stats.FirstWrite, LastWrite: m.stats.LastWrite}
	previous := ""
	for head := range m.Chains("", row.KeyEnd) {
		if want.Keys > 0 && head.Key() <= previous {
			return fmt.Errorf("row %d is out of order", want.Keys)
		}
		if err := m.checkChain(head, &want); err != nil {
			return fmt.Errorf("row %d: %w", want.Keys, err)
		}
		previous = head.Key()
		want.Keys++
	}
	if want != m.stats {
		return fmt.Errorf("the statistics are %+v, but the rows make %+v", m.stats, want)
	}
	if !slices.IsSorted(m.heldAt()) {
		return errors.New("the timestamps of readers are out of order")
	}
	return nil
}

// checkSlots verifies that the indexes list the slots that have a version, and no others.
func (m *Memtable) checkSlots() error {
	used := 0
	for s := range slot(m.slots.count) {
		head := m.slots.head(s)
		if head == nil {
			continue
		}
		used++
		if found, v := m.find(head.Key(), m.byHash.hash(head.Key())); found != s || v != head {
			return fmt.Errorf("the hash index does not find slot %d", s)
		}
		if m.slots.list()[s/slotsPerPage].Load().generation > m.generation {
			return fmt.Errorf("slot %d belongs to a later generation", s)
		}
	}
	ordered, hashed := m.Rank(row.KeyEnd), m.byHash.len()
	if ordered != used || hashed != used || used+len(m.slots.free) != m.slots.count {
		return fmt.Errorf("of %d slots, %d have a row and %d are free, but the B-tree lists %d and the hash index %d",
			m.slots.count, used, len(m.slots.free), ordered, hashed)
	}
	return nil
}

func (x *hashIndex) len() (n int) {
	var previous *hashPage
	for i := range x.list() {
		page := x.list()[i].Load()
		if page == previous { // the directory lists a page in consecutive entries
			continue
		}
		previous = page
		for j := range page.entries {
			if page.entries[j].Load() > entryRemoved {
				n++
			}
		}
	}
	return n
}

// checkChain verifies the versions of one key, and adds them to stats.
func (m *Memtable) checkChain(head *Version, stats *Stats) error {
	if head.held() || head.generation > m.generation {
		return errors.New("its newest version is held, or belongs to a later generation")
	}
	stats.HeadBytes += int64(len(head.data()))
	for v := head; v != nil; v = v.Older() {
		stats.Versions++
		stats.Bytes += int64(len(v.data()))
		if v.Deleted() {
			stats.Deletions++
		}
		switch older := v.Older(); {
		case v.held() && v.timestamp >= m.Retained():
			return errors.New("a held version is not below the retained timestamp")
		case older == nil:
		case older.timestamp >= v.timestamp:
			return errors.New("its timestamps do not fall")
		case older.Key() != v.Key():
			return errors.New("it has a version of another key")
		case older.generation > v.generation:
			return errors.New("a shared version leads to a later generation")
		case v.held() && !older.held():
			return errors.New("its history goes on after a held version")
		}
	}
	return nil
}

// Compare checks two memtables that nothing is changing, and verifies that they have the same rows. Old versions
// may differ, since a memtable frees them at its own pace.
func Compare(live, restored *Memtable) error {
	if err := errors.Join(live.Check(), restored.Check()); err != nil {
		return err
	}
	rank := 0
	for v := range live.rows() {
		back := restored.Head(v.Key())
		if !back.Live() {
			return fmt.Errorf("row %d does not come back", rank)
		}
		if back.timestamp != v.timestamp || back.data() != v.data() {
			return fmt.Errorf("row %d comes back changed", rank)
		}
		rank++
	}
	for range restored.rows() {
		rank--
	}
	if rank != 0 {
		return fmt.Errorf("%d rows come back that the table does not have", -rank)
	}
	return nil
}

// rows yields the newest version of each row that is not deleted.
func (m *Memtable) rows() iter.Seq[*Version] {
	return func(yield func(*Version) bool) {
		for head := range m.Chains("", row.KeyEnd) {
			if head.Live() && !yield(head) {
				return
			}
		}
	}
}

// Check verifies the order of a run's versions, and its statistics.
func (r *Run) Check() error {
	var (
		m     merger
		found Stats
	)
	m.start(&Layers{Disk: &Disk{Runs: []*Run{r}}}, "", row.KeyEnd)
	defer m.close()
	for w := &m.walkers[0]; w.key != row.KeyEnd; {
		key, newer := w.key, w.version.timestamp
		found.add(statsOf(w.version, true))
		for w.step(); w.key == key; w.step() {
			if w.version.timestamp >= newer {
				return fmt.Errorf("the timestamps of row %d do not fall", found.Keys)
			}
			newer = w.version.timestamp
			found.add(statsOf(w.version, false))
		}
	}
	if err := m.walkers[0].records.Err(); err != nil || found == r.Stats {
		return err
	}
	return fmt.Errorf("the statistics are %+v, but the rows make %+v", r.Stats, found)
}
