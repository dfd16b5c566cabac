package dynamic

import (
	"time"

	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/guid"
)

// This file serves the tables whose settings ask for flushes or compactions sooner than maintenance makes them.

// hurryPeriod is how often they are looked at, while one has something to wait for.
const hurryPeriod = time.Second

var hurriedTables = store.NewCollection[guid.GUID, struct{}]("dynamic.hurried", guid.GUID.Compare)

// hurried reports whether the settings are those of such a table.
func (s Settings) hurried() bool {
	return s.MaxStoreRows != nil || soonerThanMaintenance(s.FlushPeriod) || soonerThanMaintenance(s.CompactionPeriod) ||
		soonerThanMaintenance(s.lifetime())
}

// lifetime returns the age, in milliseconds, at which even the current values go, or nil if they stay.
func (s Settings) lifetime() *int64 {
	if s.MinVersions != 0 {
		return nil
	}
	return new(max(s.MinTTL, s.MaxTTL))
}

func soonerThanMaintenance(period *int64) bool {
	return period != nil && *period < maintenancePeriod.Milliseconds()
}

// listIfHurried keeps the list in step with the settings of a table.
func (m *Manager) listIfHurried(txn *store.Txn, t *Table) {
	if t.Settings.hurried() {
		hurriedTables.Put(txn, t.ID, struct{}{})
		m.anyHurried.Store(true)
	} else {
		hurriedTables.Delete(txn, t.ID)
	}
}

func (m *Manager) scheduleHurry() {
	if m.anyHurried.Load() && !m.hurrying.Load() && !m.hurrying.Swap(true) {
		m.store.Clock().After(hurryPeriod, m.hurry)
	}
}

func (m *Manager) hurry() {
	m.hurrying.Store(false)
	for id := range hurriedTables.All(m.store.View()) {
		v, found := Open(m.store.View(), id)
		if !found || v.atRest() {
			continue
		}
		now := m.store.Clock().Now()
		flushDue, flushComing := v.flushDue(now)
		compactionDue, compactionComing := v.compactionDue(now)
		discardDue, discardComing := v.discardDue(now)
		if flushDue && m.change(id, flush) != nil {
			return // the store is closed or broken
		}
		if (compactionDue || discardDue) && m.compactTable(id, 1) != nil {
			return
		}
		if flushDue || flushComing || compactionComing || discardComing {
			m.scheduleHurry()
		}
	}
}

func elapsed(period *int64, since store.Timestamp, now time.Time) bool {
	return now.Sub(since.Time()).Milliseconds() >= *period
}

// flushDue reports whether a tablet is to be flushed now, and whether time alone will make one so.
func (v *View) flushDue(now time.Time) (due, coming bool) {
	s := v.Settings
	for i, tablet := range v.Tablets {
		if tablet.State != yt.TabletMounted || !s.rotates() || v.lastWrite(i) <= tablet.Flushed {
			continue
		}
		if soonerThanMaintenance(s.FlushPeriod) {
			coming = true
			due = due || elapsed(s.FlushPeriod, tablet.Flushed, now)
		}
		due = due || s.MaxStoreRows != nil && v.storeIsFull(i)
	}
	return due, coming
}

// storeIsFull reports whether the rows that a tablet has not flushed are near their limit. A cluster may flush
// at any time, so a sorted tablet that would take long to count is full.
func (v *View) storeIsFull(index int) bool {
	const fullShare = 0.7 // upstream's dynamic_store_overflow_threshold
	limit := fullShare * float64(*v.Settings.MaxStoreRows)
	if !v.keyed() {
		stats := v.Stats(index)
		return float64(stats.Total-stats.Flushed) >= limit
	}
	lower, upper := v.bounds(index)
	if v.sorted.Count(lower, upper) > surveyedKeys {
		return true
	}
	unflushed := v.sorted.CountVersions(lower, upper, v.visible) - v.sorted.CountVersions(lower, upper, v.flushed(index))
	return float64(unflushed) >= limit
}

// compactionDue is [View.flushDue] for a compaction that would merge or free something.
func (v *View) compactionDue(now time.Time) (due, coming bool) {
	s := v.Settings
	if !v.keyed() || !s.compacts() || !soonerThanMaintenance(s.CompactionPeriod) {
		return false, false
	}
	for i, tablet := range v.Tablets {
		chunks := v.recorded(i)
		if tablet.State == yt.TabletUnmounted || len(chunks) == 0 || len(chunks) == 1 && !v.mayShrink() {
			continue
		}
		coming = true
		due = due || elapsed(s.CompactionPeriod, chunks[0].Made, now)
	}
	return due, coming
}

// discardDue is [View.flushDue] for a sorted table all of whose rows are flushed and have expired.
func (v *View) discardDue(now time.Time) (due, coming bool) {
	lifetime := v.Settings.lifetime()
	if !v.keyed() || !v.Settings.compacts() || !soonerThanMaintenance(lifetime) || v.sorted.Stats().Keys == 0 {
		return false, false
	}
	var last store.Timestamp
	for i := range v.Tablets {
		if last = max(last, v.lastWrite(i)); v.lastWrite(i) > v.flushed(i) {
			return false, false
		}
	}
	age := now.Sub(last.Time()).Milliseconds() - *lifetime
	// What is left after a few tries has a lifetime of its own, or a reader, and waits for maintenance.
	const patience = 10_000
	return age > 0 && age < patience, age < patience
}
