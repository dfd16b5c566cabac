package dynamic

import (
	"cmp"
	"slices"

	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/tables/ordered"
	"github.com/miniyt/miniyt/tables/sorted"
)

// ownWrites is a transaction's writes to one table, in a form that can be read. A copy of it keeps
// showing them as they were.
type ownWrites struct {
	sorted  *sorted.Memtable // has only the keys that were written
	ordered *ordered.Memtable
	at      store.Timestamp // of the last that were applied; it means nothing outside these memtables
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
func (tx *Tx) ShowOwn(v *View) error {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if x, holds := GetIndex(v.reader, v.IndexOf); holds {
		indexed, _ := Get(v.reader, x.Table)
		err := tx.showLocked(v.sibling(indexed))
		if own := tx.shownIndexes[v.ID]; own != nil {
			v.own = new(*own)
		}
		if v.own != nil || err != nil {
			return err
		}
	}
	return tx.showLocked(v)
}

// firstOwnStamp is above every commit.
const firstOwnStamp = Latest / 2

func (tx *Tx) showLocked(v *View) error {
	b := tx.batchLocked(v.ID)
	if b == nil || v.Replicated || b.table.Format != v.Format || len(b.table.Tablets) != len(v.Tablets) && !v.keyed() {
		return nil
	}
	own := &b.shown
	own.at = max(own.at, firstOwnStamp) + 1
	if writes := b.sorted.Writes[min(own.applied, len(b.sorted.Writes)):]; len(writes) > 0 {
		if own.sorted == nil {
			own.sorted = sorted.New()
		}
		bases, err := retrying(v, func(now *View) (sorted.Bases, error) {
			return now.sorted.AppendBases(nil, writes, own.sorted, v.At)
		})
		if err == nil && len(v.Indexes) > 0 {
			err = tx.showIndexesLocked(v, writes)
		}
		if err != nil {
			return err
		}
		own.sorted.Apply(own.at, &sorted.Change{Writes: writes, Bases: bases})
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
	return nil
}

// find returns the version of a stored key that the view shows, or nil.
func (v *View) find(key string, at store.Timestamp) (*sorted.Version, error) {
	if found := v.own.find(key); found != nil {
		return found, nil
	}
	found, err := v.sorted.Find(key, at)
	if err != nil {
		return v.findWith((*sorted.Layers).Find, key, at)
	}
	return found, nil
}

// findWith is [View.find] with a choice of how the layers are searched.
func (v *View) findWith(
	search func(*sorted.Layers, string, store.Timestamp) (*sorted.Version, error), key string, at store.Timestamp,
) (*sorted.Version, error) {
	if found := v.own.find(key); found != nil {
		return found, nil
	}
	return retrying(v, func(now *View) (*sorted.Version, error) {
		found, err := search(&now.sorted, key, at)
		return found, cmp.Or(err, now.checkRetained(at))
	})
}

// find returns what was written to a key, or nil. w may be nil.
func (w *ownWrites) find(key string) *sorted.Version {
	if w == nil || w.sorted == nil {
		return nil
	}
	return w.sorted.Head(key).At(w.at)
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
