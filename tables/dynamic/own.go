package dynamic

import (
	"slices"

	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/tables/ordered"
	"github.com/miniyt/miniyt/tables/sorted"
)

// ownWrites is a transaction's writes to one table, in a form that can be read. A copy of it keeps
// showing them as they were.
type ownWrites struct {
	sorted  *sorted.Heap // has only the keys that were written
	ordered *ordered.Heap
	at      store.Timestamp // of the last that were applied; it means nothing outside these heaps
	tablets int             // of ordered
	applied int             // how many bytes of the batch's writes
}

// HasWritten reports whether the transaction has written rows of t.
func (tx *Tx) HasWritten(t *Table) bool {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	b := tx.batchLocked(t.ID)
	return b != nil && len(b.sorted.Writes)+len(b.ordered.Rows) > 0
}

// CheckUnaltered fails if t has had another schema since the transaction wrote to it. It can then neither
// show those writes nor commit them.
func (tx *Tx) CheckUnaltered(t *Table) error {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if b := tx.batchLocked(t.ID); b != nil && b.table.Format != t.Format {
		return errAltered(t)
	}
	return nil
}

// ShowOwn makes a view at the start of the transaction show the writes that it has made so far.
func (tx *Tx) ShowOwn(v *View) {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	b := tx.batchLocked(v.ID)
	if b == nil || v.Replicated || b.table.Format != v.Format || len(b.table.Tablets) != len(v.Tablets) && v.ordered != nil {
		return
	}
	own := &b.shown
	if own.at == 0 {
		own.at = Latest / 2 // above every commit
	}
	own.at++
	if writes := b.sorted.Writes[min(own.applied, len(b.sorted.Writes)):]; len(writes) > 0 {
		if own.sorted == nil {
			own.sorted = sorted.New()
		}
		own.sorted.Overlay(v.sorted, v.At, own.at, writes)
		own.applied += len(writes)
	} else if rows := b.ordered.Rows[min(own.applied, len(b.ordered.Rows)):]; len(rows) > 0 {
		if own.ordered == nil {
			own.tablets = len(b.table.Tablets)
			own.ordered = ordered.New(own.tablets)
		}
		own.ordered.Apply(own.at, &ordered.Change{Rows: slices.Clone(rows)})
		own.applied += len(rows)
	}
	v.own = new(*own)
}

// find returns the version of a stored key that the view shows, or nil.
func (v *View) find(key string, at store.Timestamp) *sorted.Version {
	if v.own != nil && v.own.sorted != nil {
		if written := v.own.sorted.Head(key).At(v.own.at); written != nil {
			return written
		}
	}
	return v.sorted.Head(key).At(at)
}

// first returns what was written to the least key of a range that has a write, or nil. w may be nil.
func (w *ownWrites) first(lower, upper string) *sorted.Version {
	if w == nil || w.sorted == nil {
		return nil
	}
	var one [1]*sorted.Version
	for cursor := w.sorted.Range(lower, upper); len(cursor.Next(one[:])) > 0; {
		if written := one[0].At(w.at); written != nil {
			return written
		}
	}
	return nil
}

// appended returns the piece of the rows that were added to a tablet of total rows, within two row
// indexes. They count on from total, though the commit may place them later. w may be nil.
func (w *ownWrites) appended(tablet int, total, from, to int64) (_ piece, ok bool) {
	if w == nil || w.ordered == nil || tablet >= w.tablets {
		return piece{}, false
	}
	p := piece{tablet: tablet, own: true, shift: total, from: max(from-total, 0)}
	p.to = min(to-total, w.ordered.Info(tablet, w.at).Total)
	return p, p.from < p.to
}
