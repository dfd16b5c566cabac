package dynamic

import (
	"context"
	"time"

	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/internal/store/chunklist"
	"github.com/miniyt/miniyt/tables/sorted"
	"github.com/miniyt/miniyt/yt/guid"
)

// This file moves the rows of a table from memory to a run. What counts as flushed for read_table is
// [Tablet.Flushed], whatever is where. Only a forced unmount shows the difference.

// writeOut moves to runs all that the memtables of a table have when it is called.
func (m *Manager) writeOut(ctx context.Context, id guid.GUID) error {
	m.writing.Lock()
	defer m.writing.Unlock()
	defer m.chargeMemtables()
	t, found := Get(m.store.View(), id)
	switch {
	case !found:
		return nil
	case !t.hasSortedMemtable():
		return m.writeOrdered(ctx, id, nil)
	}
	if err := m.writeFrozen(ctx, id); err != nil { // which a failure or a crash has left
		return err
	}
	if err := m.change(id, rotate); err != nil {
		return err
	}
	return m.writeFrozen(ctx, id)
}

// rotate freezes the memtable of a sorted table, and starts another.
func rotate(txn *store.Txn, t *Table) {
	rows, _ := sortedRows(txn, t.ID)
	if rows.Active == nil || rows.Frozen != nil || rows.Active.Size() == 0 {
		return
	}
	frozen := txn.NewID(typeMemtable)
	sortedMemtables.Share(txn, frozen, t.ID)
	sortedMemtables.Put(txn, t.ID, sorted.New())
	editLayers(txn, t.ID, func(l *layers) { l.Frozen = frozen })
}

// writeFrozen replaces the frozen memtable of a table, if it has one, by a run.
func (m *Manager) writeFrozen(ctx context.Context, id guid.GUID) error {
	lease := m.store.Lease()
	defer lease.Close()
	snapshot := m.store.View()
	rows, under := sortedRows(snapshot, id)
	if rows.Frozen == nil {
		return nil
	}
	t, _ := Get(snapshot, id)
	merge := m.newMerge(t, sorted.Layers{Frozen: rows.Frozen}, len(rows.Disk.Runs) > 0)
	merged, err := merge.Run(ctx, lease)
	if err != nil {
		return err
	}
	return m.change(id, func(txn *store.Txn, _ *Table) {
		if now, found := layersOf.Get(txn, id); !found || now.Frozen != under.Frozen {
			return // the table has been rebuilt
		}
		sortedMemtables.Delete(txn, under.Frozen)
		editLayers(txn, id, func(l *layers) {
			l.Frozen = guid.GUID{}
			l.add(merged, rows.Frozen.Stats().LastWrite)
		})
	})
}

// newMerge plans the merge of some layers of t, which cover others or are the lowest.
func (m *Manager) newMerge(t *Table, inputs sorted.Layers, covers bool) *sorted.Merge {
	now := m.store.Clock().Now()
	merge := &sorted.Merge{Layers: inputs, Now: store.TimestampAt(now)}
	if inputs.Stats().Bytes >= sorted.SweepThreshold && !t.atRest() {
		merge.Retention = m.storedRetention(t, now)
	}
	merge.Retention.Covers = covers
	return merge
}

// storedRetention says what may go of the rows in runs. Unlike a memtable, they keep all that is after the oldest read.
func (m *Manager) storedRetention(t *Table, now time.Time) sorted.Retention {
	return t.Settings.retention(t.Format.layout(), now, m.oldestRead(now))
}

// writeOrdered makes a run of the rows that an ordered table has in memory or in some of its runs.
func (m *Manager) writeOrdered(ctx context.Context, id guid.GUID, emptied map[guid.GUID]bool) error {
	lease := m.store.Lease()
	defer lease.Close()
	rows := orderedRows(m.store.View(), id)
	if rows.Memtable == nil {
		return nil
	}
	rows.Cache = nil
	written, err := rows.Write(ctx, lease, emptied)
	if err != nil || written.Run == nil {
		return err
	}
	return m.change(id, func(txn *store.Txn, _ *Table) {
		memtable, found := orderedMemtables.Get(txn, id)
		if !found {
			return
		}
		change := written.Change(memtable)
		if len(change.Moves) == 0 {
			return
		}
		orderedMemtables.Share(txn, id, id) // earlier snapshots lack the run, so they must keep their rows
		changeOrdered(txn, id, change)
		editLayers(txn, id, func(l *layers) { l.Runs = l.Runs.Concat(chunklist.Of(written.Run)) })
	})
}

// repackOrdered rewrites the runs that a few untrimmed tablets keep from being freed.
func (m *Manager) repackOrdered(ctx context.Context, id guid.GUID) error {
	m.writing.Lock()
	defer m.writing.Unlock()
	if err := m.change(id, func(txn *store.Txn, _ *Table) { dropUnusedRuns(txn, id) }); err != nil {
		return err
	}
	rows := orderedRows(m.store.View(), id)
	if len(rows.Runs) == 0 || !m.store.Durable() {
		return nil
	}
	emptied := map[guid.GUID]bool{}
	for run, used := range rows.InRuns() {
		if 2*used < rows.Runs[run].Rows {
			emptied[run] = true
		}
	}
	if len(emptied) == 0 {
		return nil
	}
	return m.writeOrdered(ctx, id, emptied)
}
