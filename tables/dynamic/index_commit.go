package dynamic

import (
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/tables/sorted"
	"github.com/miniyt/miniyt/yt"
)

// This file keeps indexes right as their tables are written. The writes to them are derived before the
// sequencer, where the disk may be read, and again under it if a commit has since changed what that read.

// deriveLatest gives b the writes to the indexes of t, from the newest rows that r has.
func (b *Batch) deriveLatest(r store.Reader, t *Table, at store.Timestamp) (err error) {
	if t.Replicated {
		return nil // see [Manager.deriveReplicated]
	}
	b.derived.release()
	b.derived, err = derive(r, t, b.sorted.Writes, func(t *Table, key string) (*sorted.Version, error) {
		rows, _ := sortedRows(r, t.ID)
		return rows.Find(key, Latest)
	})
	if err == nil {
		b.derived.at = at
	}
	return err
}

// holds reports whether d, which may be nil, would come out the same now for the writes of b.
func (d *derivation) holds(r store.Reader, t *Table, b *Batch) bool {
	if d == nil || d.table != t || writtenSince(r, b, d.at) {
		return false
	}
	for _, w := range d.indexes {
		x, _ := GetIndex(r, w.index.ID)
		holder, _ := Get(r, x.Holder)
		if x != w.index || holder != w.table || writtenSince(r, w.Batch, d.at) {
			return false
		}
	}
	return true
}

// writtenSince reports whether a key of b may have been written after ts.
func writtenSince(r store.Reader, b *Batch, ts store.Timestamp) bool {
	rows, _ := sortedRows(r, b.table.ID)
	if rows.Stats().LastWrite <= ts {
		return false
	}
	for w := range b.sorted.Writes.All() {
		key, _ := w.Content()
		for range rows.Since(key, ts) { //nolint:errcheck // after an error it may have been, too
			return true
		}
	}
	return !rows.Readable(ts)
}

// sequenceIndexes adds to a commit what the writes of b do to the indexes of t.
func (m *Manager) sequenceIndexes(c *sequenced, t *Table, b *Batch) error {
	if t.Replicated {
		if err := m.deriveReplicated(c.txn, t, b); err != nil {
			return err
		}
	} else if !b.derived.holds(c.txn, t, b) {
		if err := b.deriveLatest(c.txn, t, Latest); err != nil {
			return err
		}
	}
	for _, w := range b.derived.indexes {
		w.Frees = b.frees()
		if w.table.State() != yt.TabletMixed { // even if the index stays as it is, as on a cluster
			if err := w.table.checkState(0, true); err != nil {
				return err
			}
		}
		if err := m.sequenceBatch(c, w.Batch); err != nil {
			return err
		}
	}
	return b.derived.conflict()
}
