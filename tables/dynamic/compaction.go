package dynamic

import (
	"context"
	"slices"
	"time"

	"github.com/miniyt/miniyt/internal/base/parallel"
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/internal/store/chunklist"
	"github.com/miniyt/miniyt/tables/sorted"
	"github.com/miniyt/miniyt/yt/guid"
)

// This file merges the runs of sorted tables. The newest are merged once they are about as large as the one
// before them, so a table has few runs, and a row is rewritten about once for each doubling of the table.

const (
	// An older run joins a merge if it is at most sizeRatio times as large as the newer ones together.
	sizeRatio = 2
	minMerged = 3
	// maxRuns is how many a table may have before its flushes wait for a compaction.
	maxRuns = 16
	// maxCompactions lets new runs be merged while a long compaction goes on.
	maxCompactions = 2
	// compactionPause follows a failure, which is mostly a disk that the next try would fill again.
	compactionPause = 10 * time.Second
	// smallTable is the size up to which a compaction of a whole table is done before its command returns.
	smallTable = 64 << 20
	// idleRate bounds, in bytes a second, the rewriting of a table for no reason but that its rows age.
	idleRate = 1 << 20
)

// compaction is a merge under way.
type compaction struct {
	table  guid.GUID
	runs   []*sorted.Run
	covers bool // older runs lie beneath
	whole  bool // it frees all that retention allows, however little
	done   chan struct{}
}

// freeRunsLocked returns the runs of a table that are newer than any that is being merged, and whether that is all.
func (m *Manager) freeRunsLocked(id guid.GUID) (runs []*sorted.Run, all bool) {
	rows, under := sortedRows(m.store.View(), id)
	if under == nil || rows.Active == nil {
		return nil, true
	}
	runs = rows.Disk.Runs
	for _, c := range m.compactions {
		if c.table == id {
			runs = runs[indexOf(runs, c.runs[len(c.runs)-1])+1:]
		}
	}
	return runs, len(runs) == len(rows.Disk.Runs)
}

func indexOf(runs []*sorted.Run, r *sorted.Run) int {
	return slices.IndexFunc(runs, func(other *sorted.Run) bool { return other.Chunk == r.Chunk })
}

// worthMerging returns the newest neighbours that are alike in size, or nil.
func worthMerging(runs []*sorted.Run) []*sorted.Run {
	for end := len(runs); end >= minMerged; end-- {
		first, size := end-1, runs[end-1].Stats.Bytes
		for first > 0 && runs[first-1].Stats.Bytes <= sizeRatio*size {
			first--
			size += runs[first].Stats.Bytes
		}
		if end-first >= minMerged {
			return runs[first:end]
		}
	}
	if len(runs) >= maxRuns {
		return runs[maxRuns/2:]
	}
	return nil
}

// compactIfDue starts a merge of a table's runs in the background, if they call for one.
func (m *Manager) compactIfDue(id guid.GUID) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.compactions) >= maxCompactions || !m.store.Durable() || time.Since(m.failures[id].at) < compactionPause {
		return
	}
	free, all := m.freeRunsLocked(id)
	runs := worthMerging(free)
	if runs == nil {
		return
	}
	c := &compaction{table: id, runs: runs, covers: !all || runs[0] != free[0], done: make(chan struct{})}
	if m.goLocked(func() { _ = m.runCompaction(m.ctx, c) }) { // after a failure, a later flush tries again
		m.compactions = append(m.compactions, c)
	}
}

// compactAllDue is [Manager.compactIfDue] for every table.
func (m *Manager) compactAllDue() {
	for id := range layersOf.All(m.store.View()) {
		m.compactIfDue(id)
	}
}

func (m *Manager) hasTooManyRuns(id guid.GUID) bool {
	rows, _ := sortedRows(m.store.View(), id)
	return rows.Disk != nil && len(rows.Disk.Runs) >= maxRuns
}

// awaitCompactions waits for up to so many of the latest that are under way, and reports whether there were any.
func (m *Manager) awaitCompactions(most int) bool {
	m.mu.Lock()
	running := slices.Clone(m.compactions[max(len(m.compactions)-most, 0):])
	m.mu.Unlock()
	for _, c := range running {
		<-c.done
	}
	return len(running) > 0
}

func (m *Manager) runCompaction(ctx context.Context, c *compaction) error {
	began := time.Now()
	err := m.merge(ctx, c)
	m.report("compaction", c.table, began, err)
	m.endCompaction(c, err)
	if err == nil {
		m.compactAllDue()
	}
	return err
}

type failure struct {
	err error
	at  time.Time
}

func (m *Manager) endCompaction(c *compaction, err error) {
	defer close(c.done)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.compactions = slices.DeleteFunc(m.compactions, func(other *compaction) bool { return other == c })
	if err == nil {
		delete(m.failures, c.table)
	} else {
		m.failures[c.table] = failure{err, time.Now()}
	}
}

// CompactionError returns why the last compaction of a table has failed, or nil.
func (m *Manager) CompactionError(id guid.GUID) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.failures[id].err
}

func (m *Manager) merge(ctx context.Context, c *compaction) (err error) {
	defer parallel.Recover(&err)
	lease := m.store.Lease()
	defer lease.Close()
	snapshot := m.store.View()
	if c.placeIn(snapshot) < 0 {
		return nil
	}
	lease.Narrow() // or the runs that come and go during a long merge would all stay
	t, _ := Get(snapshot, c.table)
	merge := m.newMerge(t, sorted.Layers{Disk: &sorted.Disk{Runs: c.runs}}, c.covers)
	if c.whole {
		merge.Retention, merge.Expire = m.storedRetention(t, m.store.Clock().Now()), true
	}
	merged, err := merge.Run(ctx, lease)
	if err != nil {
		return err
	}
	m.count(func(a *Activity) {
		a.Compactions++
		a.CompactedBytes += merged.Runs.Stats().Uncompressed
	})
	return m.change(c.table, func(txn *store.Txn, _ *Table) { c.commit(txn, merged) })
}

// placeIn returns where the runs are among those of their table, or -1 if it has been dropped or rebuilt.
func (c *compaction) placeIn(r store.Reader) int64 {
	rows, under := sortedRows(r, c.table)
	if under == nil || rows.Active == nil {
		return -1
	}
	return int64(indexOf(rows.Disk.Runs, c.runs[0]))
}

func (c *compaction) commit(txn *store.Txn, merged sorted.Merged) {
	first := c.placeIn(txn)
	if first < 0 {
		return
	}
	txn.Frees()
	editLayers(txn, c.table, func(l *layers) {
		newer := l.Runs.Slice(first+int64(len(c.runs)), chunklist.MaxChunks)
		l.Runs = l.Runs.Slice(0, first).Concat(merged.Runs).Concat(newer)
		l.Past = l.Past.And(merged.Past)
	})
	txn.OnVisible(func() {
		for _, r := range c.runs {
			r.Uncache()
		}
	})
}

// compactWhole makes one run of all the rows of a table, with nothing in it that retention lets go.
func (m *Manager) compactWhole(ctx context.Context, id guid.GUID) error {
	if err := m.writeOut(ctx, id); err != nil {
		return err
	}
	for {
		c, mine := m.claimWhole(id)
		switch {
		case c == nil:
			return nil
		case mine:
			return m.runCompaction(ctx, c)
		}
		<-c.done
	}
}

// claimWhole returns a compaction of all the runs of a table, or else one that is in its way. It returns nil if there are none.
func (m *Manager) claimWhole(id guid.GUID) (c *compaction, mine bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if i := slices.IndexFunc(m.compactions, func(c *compaction) bool { return c.table == id }); i >= 0 {
		return m.compactions[i], false
	}
	runs, _ := m.freeRunsLocked(id)
	if len(runs) == 0 {
		return nil, false
	}
	c = &compaction{table: id, runs: runs, whole: true, done: make(chan struct{})}
	m.compactions = append(m.compactions, c)
	return c, true
}

// compactSoon is [Manager.compactWhole] for a caller that must not wait long. A fork would have to hold a large
// table in memory, and so leaves it as it is. After a failure, the next maintenance tries again.
func (m *Manager) compactSoon(id guid.GUID) {
	under, _ := layersOf.Get(m.store.View(), id)
	small, done := under.size() <= smallTable, make(chan struct{})
	m.mu.Lock()
	started := (small || m.store.Durable()) && m.goLocked(func() {
		defer close(done)
		_ = m.compactWhole(m.ctx, id)
	})
	m.mu.Unlock()
	if started && small {
		<-done
	}
}

// worthRewriting reports whether a table that may have something to free has had it for long enough.
func worthRewriting(rows *sorted.Layers, now time.Time) bool {
	stats, runs := rows.Stats(), rows.Disk.Runs
	if len(runs) == 0 || stats.Bytes <= smallTable || 8*stats.Deletions >= stats.Keys {
		return true
	}
	return now.Sub(runs[0].Made.Time()).Seconds() >= float64(stats.Bytes)/idleRate
}
