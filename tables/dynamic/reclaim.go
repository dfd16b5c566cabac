package dynamic

import (
	"errors"
	"time"

	"github.com/miniyt/miniyt/internal/base/vfs"
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/internal/store/chunklist"
	"github.com/miniyt/miniyt/tables/sorted"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// This file frees deleted rows and old versions when a commit has found no room. Commits are what drives
// that otherwise, so a full store would stay full.

// reclaimPause keeps a writer that is refused again and again from rewriting the tables each time.
const reclaimPause = time.Second

// lacksRoom reports whether a commit was refused, with no effect, by a full disk or by the cap.
func (m *Manager) lacksRoom(err error) bool {
	if m.store.Durable() {
		return vfs.IsFull(err) && m.store.Stopped() == nil
	}
	return errors.Is(err, yterrors.CodeMemoryLimitExceeded)
}

// reclaim frees what retention allows. A table that fails stays as it is, and the commit is refused again.
func (m *Manager) reclaim() {
	m.awaitCompactions(maxCompactions) // they take room while they last
	m.reclaiming.Lock()
	defer m.reclaiming.Unlock()
	now := m.store.Clock().Now()
	if now.Sub(m.reclaimed) < reclaimPause {
		return
	}
	snapshot := m.store.View()
	for id, t := range tables.All(snapshot) {
		rows, _ := sortedRows(snapshot, id)
		switch {
		case rows.Active == nil || t.atRest():
		case !rows.Deep() || !m.store.Durable():
			_ = m.compactInSteps(id)
		case rows.Stats().Deletions > 0:
			_ = m.squeeze(id)
		}
	}
	m.reclaimed = m.store.Clock().Now()
}

// squeeze merges all the layers of a table at once. Unlike [Manager.compactWhole], it needs room only for
// the rows that stay, but no memtable is flushed meanwhile. The active one is left as it is.
func (m *Manager) squeeze(id guid.GUID) error {
	m.writing.Lock()
	defer m.writing.Unlock()
	defer m.chargeMemtables()
	c, mine := m.claimWhole(id)
	if !mine {
		return nil
	}
	defer m.endCompaction(c, nil)
	lease := m.store.Lease()
	defer lease.Close()
	var (
		merge *sorted.Merge
		under *layers
	)
	err := m.change(id, func(txn *store.Txn, t *Table) {
		txn.Frees()
		sortedMemtables.Share(txn, id, id) // later commits go to a clone
		merge = &sorted.Merge{Retention: m.storedRetention(t, txn.Now()), Expire: true, Now: store.TimestampAt(txn.Now())}
		merge.Layers, under = sortedRows(txn, id)
		merge.Cache = nil
	})
	if err != nil || under == nil {
		return err
	}
	merged, err := merge.Run(m.ctx, lease)
	if err != nil {
		return err
	}
	return m.change(id, func(txn *store.Txn, _ *Table) {
		if now, _ := layersOf.Get(txn, id); now != under {
			return
		}
		txn.Frees()
		sortedMemtables.Delete(txn, under.Frozen)
		editLayers(txn, id, func(l *layers) {
			l.Runs, l.Frozen = chunklist.List{}, guid.GUID{}
			l.add(merged, merge.Stats().LastWrite)
		})
	})
}
