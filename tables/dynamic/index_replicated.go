package dynamic

import (
	"slices"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/tables/sorted"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// This file keeps the indexes of replicated tables, which have no rows of their own.

// deriveReplicated gives b the writes to the indexes of t. It runs under the sequencer, where a sync replica of this
// cluster has every earlier commit.
func (m *Manager) deriveReplicated(r store.Reader, t *Table, b *Batch) (err error) {
	b.derived.release()
	sources := map[*Table]*sorted.Layers{}
	b.derived, err = derive(r, t, b.sorted.Writes, func(t *Table, key string) (*sorted.Version, error) {
		if sources[t] == nil {
			replica, err := m.replicaInStep(r, t)
			if err != nil {
				return nil, err
			}
			rows, _ := sortedRows(r, replica.ID)
			sources[t] = &rows
		}
		return sources[t].Find(key, Latest)
	})
	return err
}

// replicaInStep returns a table that has the rows of t, stored as t would store them. The commit fails if a sync
// replica lags, so that need not be checked here.
func (m *Manager) replicaInStep(r store.Reader, t *Table) (*Table, error) {
	for _, replica := range t.ReplicaList(r) {
		if !replica.sync() || !replica.Enabled {
			continue
		}
		local, err := m.host.LocalReplica(r, replica)
		if err != nil {
			return nil, err
		}
		if local != nil && local.Schema().Equal(*t.Schema()) && slices.Equal(local.Format.Stored, t.Format.Stored) {
			return local, nil
		}
	}
	return nil, yterrors.Errorf(yterrors.CodeNoInSyncReplicas,
		"Table %s has or holds a secondary index, so miniyt needs a sync replica of it on this cluster, with the same schema", t.Path)
}

// rememberIndexes keeps the locks of what b has written to replicated indexes.
func (m *Manager) rememberIndexes(txn *store.Txn, b *Batch) {
	if b.derived == nil {
		return
	}
	for _, w := range b.derived.indexes {
		m.remember(txn, w.Batch)
	}
}

// replicasWritten returns those that a write to t reaches: its own, and those of its indexes.
func (t *Table) replicasWritten(r store.Reader) []*Replica {
	list := t.ReplicaList(r)
	for _, holder := range t.IndexList(r) {
		list = append(list, holder.ReplicaList(r)...)
	}
	return list
}

// CheckMayLeaveCollocation refuses to part a table from its index, or an index from its table.
func (t *Table) CheckMayLeaveCollocation() error {
	if t.Tied() {
		return errs.Generic("Cannot remove table %s from collocation: it has or holds a secondary index", t.Path)
	}
	return nil
}
