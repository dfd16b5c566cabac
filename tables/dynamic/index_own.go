package dynamic

import (
	"cmp"

	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/tables/index"
	"github.com/miniyt/miniyt/tables/sorted"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// This file shows a transaction in which SQL has written what its writes have done to indexes.

// deriveOwnLocked derives from the rows of a view, with the writes that the transaction has been shown so far.
func (tx *Tx) deriveOwnLocked(v *View, writes sorted.Writes) (*derivation, error) {
	return derive(v.reader, v.Table, writes, func(t *Table, key string) (*sorted.Version, error) {
		in := v.sibling(t)
		in.own = tx.shownLocked(t)
		found, err := in.find(key, in.At)
		return found, cmp.Or(err, in.checkRetained(in.At))
	})
}

// sibling returns a view of another table at the same timestamp.
func (v *View) sibling(t *Table) *View {
	other := new(t.view(v.reader, v.visible))
	other.At = v.At
	return other
}

// shownLocked returns the writes to a table or to an index that have been made readable, or nil.
func (tx *Tx) shownLocked(t *Table) *ownWrites {
	if own := tx.shownIndexes[t.ID]; own != nil {
		return own
	}
	if b := tx.batchLocked(t.ID); b != nil {
		return &b.shown
	}
	return nil
}

// showIndexesLocked makes readable what some more writes to the table of v do to its indexes.
func (tx *Tx) showIndexesLocked(v *View, writes sorted.Writes) error {
	d, err := tx.deriveOwnLocked(v, writes)
	if err != nil {
		return err
	}
	defer d.release()
	if tx.shownIndexes == nil {
		tx.shownIndexes = map[guid.GUID]*ownWrites{}
	}
	for _, w := range d.indexes {
		own := tx.shownIndexes[w.table.ID]
		if own == nil {
			own = &ownWrites{sorted: sorted.New(), at: firstOwnStamp}
			tx.shownIndexes[w.table.ID] = own
		}
		own.at++
		own.sorted.Apply(own.at, &w.sorted)
	}
	return nil
}

// checkUnique fails a statement that gives two rows one key of a unique index. If the row that has the key has
// expired, it is deleted instead.
func (tx *Tx) checkUnique(e *Edit) error {
	if !e.view.hasUniqueIndex() {
		return nil
	}
	tx.mu.Lock()
	defer tx.mu.Unlock()
	for again := false; ; again = true {
		d, err := tx.deriveOwnLocked(e.view, e.batch.sorted.Writes)
		if err != nil {
			return err
		}
		conflict := d.conflict()
		if conflict != nil && !again {
			err = e.deleteExpired(d)
		}
		d.release()
		if conflict == nil || err != nil {
			return err
		}
		if again {
			return yterrors.Errorf(yterrors.CodeUniqueKeyViolation, "Duplicate value in table %s: %w", e.view.Path, conflict)
		}
	}
}

func (v *View) hasUniqueIndex() bool {
	for x := range v.IndexList(v.reader) {
		if x.Kind == index.Unique {
			return true
		}
	}
	return false
}

// deleteExpired deletes the expired rows that are in the way of a statement.
func (e *Edit) deleteExpired(d *derivation) error {
	written := map[string]bool{}
	for w := range e.batch.sorted.Writes.All() {
		key, _ := w.Content()
		written[key] = true
	}
	e.batch.parser.options = typecheck.Stored()
	for _, w := range d.indexes {
		for _, clash := range w.clashes {
			key, err := e.parse(w.owner(clash), e.batch.parser.keys)
			if err != nil {
				return err
			}
			found, err := e.view.find(key, e.view.At)
			if err == nil && found.Live() && e.view.expired(found) && !written[key] {
				err = e.delete(key)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
