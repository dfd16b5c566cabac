package dynamic

import (
	"slices"

	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/guid"
)

// TakeSnapshot stores a table that keeps the rows, tablets and flush marks that t has now, and returns its
// id. No path or tablet id leads to it. Its holder ends it with [DropSnapshot].
func (t *Table) TakeSnapshot(txn *store.Txn) guid.GUID {
	kept := &Table{
		ID: txn.NewID(typeMemtable), Path: t.Path, Format: t.Format, Tablets: slices.Clone(t.Tablets),
		Settings: t.Settings, Replicated: t.Replicated, SnapshotAt: t.SnapshotAt,
	}
	if kept.SnapshotAt == 0 {
		kept.SnapshotAt = txn.Timestamp()
	}
	shareRows(txn, kept.ID, t.ID)
	tables.Put(txn, kept.ID, kept)
	return kept.ID
}

// DropSnapshot frees what [Table.TakeSnapshot] has kept.
func DropSnapshot(txn *store.Txn, id guid.GUID) {
	dropRows(txn, id)
	tables.Delete(txn, id)
}

// CountSnapshots returns how many are kept.
func CountSnapshots(r store.Reader) (count int) {
	for _, t := range tables.All(r) {
		if t.SnapshotAt != 0 {
			count++
		}
	}
	return count
}

// atRest reports whether time must change nothing in the table.
func (t *Table) atRest() bool { return t.SnapshotAt != 0 || t.State() == yt.TabletUnmounted }
