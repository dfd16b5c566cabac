package dynamic

import (
	"slices"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/yt/guid"
)

// Cloned is a table, and the copy that a backup or a restoration has made of it.
type Cloned struct {
	Source *Table
	Copy   guid.GUID
}

// CloneReplicas gives the copies of replicated tables a replica for each copy of a table that their sources
// feed. Every such table must have been copied with its replicated table, in txn.
func (m *Manager) CloneReplicas(txn *store.Txn, all []Cloned, enabled bool) error {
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
		r.ID, r.Table, r.Path, r.Enabled = txn.NewID(TypeReplica), log.ID, holder.Path, enabled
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
