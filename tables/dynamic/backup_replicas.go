package dynamic

import (
	"slices"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// Cloned is a table, and the copy that a backup or a restoration has made of it.
type Cloned struct {
	Source *Table
	Copy   guid.GUID
}

// CloneReplicas gives the copies of replicated tables a replica for each copy of a table that their sources
// feed. Every such table must have been copied with its replicated table, in txn.
func (m *Manager) CloneReplicas(txn *store.Txn, all []Cloned, enabled bool) error {
	for _, c := range all { // those of a plain copy lead to the tables that the source feeds
		copied, _ := Get(txn, c.Copy)
		for _, r := range copied.ReplicaList(txn) {
			r.Remove(txn)
		}
	}
	for _, fed := range all {
		if fed.Source.Upstream.IsZero() {
			continue
		}
		old, found := GetReplica(txn, fed.Source.Upstream)
		at := slices.IndexFunc(all, func(c Cloned) bool { return found && c.Source.ID == old.Table })
		if at < 0 {
			return errs.Generic("Replica table %s is in the manifest without its replicated table", fed.Source.Path)
		}
		log, _ := Get(txn, all[at].Copy)
		holder, _ := Get(txn, fed.Copy)
		r := *old
		r.ID, r.Table, r.Path, r.Owner = txn.NewID(TypeReplica), log.ID, holder.Path, ""
		r.Enabled, r.WasDisabled = enabled && !old.WasDisabled, log.Backup != nil && !old.Enabled
		if log.Backup != nil {
			if err := all[at].Source.checkBackupOf(txn, old); err != nil {
				return err
			}
		}
		log = log.edit(txn)
		log.Replicas = append(log.Replicas, r.ID)
		holder.edit(txn).Upstream = r.ID
		if last, found := received.Get(txn, holder.ID); found && last.Replica == old.ID {
			received.Put(txn, holder.ID, progress{r.ID, last.Next})
		}
		if err := m.PutReplica(txn, r); err != nil {
			return err
		}
	}
	return nil
}

// checkBackupOf refuses a replica of t whose table need not hold what the log does at one timestamp.
func (t *Table) checkBackupOf(txn *store.Txn, r *Replica) error {
	if !r.PreserveTimestamps {
		return errs.Generic(`Cannot backup replica %v of table %s, since it lacks "preserve_timestamps"`, r.ID, t.Path)
	}
	if _, lags := new(t.View(txn)).Pending(r); lags && r.sync() {
		return yterrors.Errorf(yterrors.CodeBackupCheckpointRejected, "Sync replica %v of table %s is not in sync", r.ID, t.Path)
	}
	return nil
}
