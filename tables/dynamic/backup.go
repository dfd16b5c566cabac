package dynamic

import (
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/yt"
)

// Backup marks a table as a backup, which keeps its rows as they are until it is restored.
type Backup struct {
	Checkpoint store.Timestamp `yson:"checkpoint"`
	States     []string        `yson:"states"` // that the tablets of its source had
}

// BackUp runs clone, within which [Table.Copy] takes the table in any state and makes a backup of it.
func (t *Table) BackUp(txn *store.Txn, clone func() error) error {
	if err := t.checkBackupSource(); err != nil {
		return err
	}
	mark := &Backup{Checkpoint: txn.Timestamp()}
	for _, tablet := range t.Tablets {
		mark.States = append(mark.States, tablet.State)
	}
	return t.markedWhile(txn, mark, clone)
}

func (t *Table) checkBackupSource() error {
	switch {
	case t.Tied():
		return errs.Generic("miniyt does not back up table %s, which has or holds a secondary index: remove the index first", t.Path)
	case t.has(mounting):
		return t.stateError("Cannot backup table %s since some of its tablets are in transient state", t.Path)
	case t.has(yt.TabletMounted) && !t.Settings.StoreRead && !t.Replicated:
		return errs.Generic("Cannot backup table %s since it is mounted without \"enable_dynamic_store_read\"", t.Path)
	}
	return t.RequireNoBackup("backup")
}

// Restore runs clone, within which [Table.Copy] makes an ordinary table of a backup.
func (t *Table) Restore(txn *store.Txn, clone func() error) error {
	if t.Backup == nil {
		return errs.Generic("Cannot restore table %s since it is not a backup table", t.Path)
	}
	return t.markedWhile(txn, nil, clone)
}

// markedWhile lends the table a mark for its copy to inherit. Nobody outside txn sees it.
func (t *Table) markedWhile(txn *store.Txn, mark *Backup, clone func() error) error {
	t.edit(txn).Backup = mark
	if err := clone(); err != nil {
		return err
	}
	if _, kept := Get(txn, t.ID); kept {
		tables.Put(txn, t.ID, t)
	}
	return nil
}

// RequireNoBackup refuses an action, such as "mount", on a backup.
func (t *Table) RequireNoBackup(action string) error {
	if t.Backup != nil {
		return t.stateError("Cannot %s backup table %s: restore it first", action, t.Path)
	}
	return nil
}
