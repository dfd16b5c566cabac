package store

import (
	"iter"

	"github.com/miniyt/miniyt/internal/store/chunklist"
	"github.com/miniyt/miniyt/internal/store/disk"
)

// declaration is a collection or a kind of memtable. Its name identifies it on disk, for good.
type declaration interface {
	Name() string

	// write encodes an edit, and save all that r holds. load applies an entry of either.
	write(e *encoder, ed edit) error
	save(e *encoder, r Reader) error
	load(l *loader, op editOp, in *disk.Fields)
	// copyAll puts into t all that r holds.
	copyAll(t *Txn, r Reader)
	// lists returns the chunk lists of all the records.
	lists(r Reader) []chunklist.List
	// compare reports a difference between a state and what was restored from it.
	compare(live, restored Reader) error
}

// declared is filled during package initialisation, and only read afterwards.
var declared []declaration

func declare(d declaration) (index int) {
	for _, other := range declared {
		if other.Name() == d.Name() {
			panic("store: " + d.Name() + " is declared twice")
		}
	}
	declared = append(declared, d)
	return len(declared) - 1
}

// Collection names an ordered map that every store has. Keys and records are kept on disk as YSON,
// so their fields are exported and tagged. A record, and all that it points to, must never change
// once it is put: copy it, change the copy and put that. A record with chunk lists
// implements [chunklist.Holder].
type Collection[K, V any] struct {
	sortedMap[K, V]
	holdsLists bool
}

// NewCollection declares a collection. Call it only to initialise a package-level variable.
func NewCollection[K, V any](name string, compare func(a, b K) int) *Collection[K, V] {
	c := &Collection[K, V]{newSortedMap[K, V](name, compare), holdsLists[V]()}
	c.index = declare(c)
	return c
}

// Put stores a record under key.
func (c *Collection[K, V]) Put(t *Txn, key K, value V) {
	old, replaced := c.edit(t).set(entry[K, V]{key, value})
	if t.store.log != nil {
		t.edits = append(t.edits, edit{c.index, opPut, key, value})
	} else if t.store.cap == nil {
		return
	}
	c.noteLists(&t.retained, value)
	if replaced {
		c.noteLists(&t.released, old.value)
	}
}

// Delete removes the record under key, if there is one.
func (c *Collection[K, V]) Delete(t *Txn, key K) {
	if old, found := c.remove(t, key); found && (t.store.log != nil || t.store.cap != nil) {
		c.noteLists(&t.released, old)
	}
}

func (c *Collection[K, V]) copyAll(t *Txn, r Reader) {
	for key, record := range c.All(r) {
		c.Put(t, key, record)
	}
}

// sortedMap is the copy-on-write map beneath collections and memtables.
type sortedMap[K, V any] struct {
	name  string
	index int
	order func(a, b K) int
}

func newSortedMap[K, V any](name string, compare func(a, b K) int) sortedMap[K, V] {
	return sortedMap[K, V]{name: name, order: compare}
}

// Name returns the declared name.
func (m *sortedMap[K, V]) Name() string { return m.name }

func (m *sortedMap[K, V]) read(r Reader, stable bool) *layers[K, V] {
	l, _ := r.tree(m.index, stable).(*layers[K, V])
	return l
}

func (m *sortedMap[K, V]) edit(t *Txn) *layers[K, V] {
	t.prepareEdit()
	l := m.read(t, false)
	switch {
	case t.owned[m.index]:
		return l
	case l == nil:
		l = &layers[K, V]{compare: m.order}
	default:
		l = l.clone()
	}
	t.state.trees[m.index], t.owned[m.index] = l, true
	return l
}

func (m *sortedMap[K, V]) set(t *Txn, key K, value V) { m.edit(t).set(entry[K, V]{key, value}) }

// Get returns the record under key.
func (m *sortedMap[K, V]) Get(r Reader, key K) (value V, found bool) {
	e, found := m.read(r, false).get(key)
	return e.value, found
}

func (m *sortedMap[K, V]) remove(t *Txn, key K) (V, bool) {
	old, found := m.edit(t).delete(key)
	if found && t.store.log != nil {
		t.edits = append(t.edits, edit{m.index, opDelete, key, nil})
	}
	return old.value, found
}

// Len returns the number of records.
func (m *sortedMap[K, V]) Len(r Reader) int { return m.read(r, false).len() }

// All yields every record in key order. The loop may edit the collection, and does not see its edits.
func (m *sortedMap[K, V]) All(r Reader) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) { m.read(r, true).walk(nil, upward, yield) }
}

// Ascend is All, from the first key at or above from.
func (m *sortedMap[K, V]) Ascend(r Reader, from K) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) { m.read(r, true).walk(&from, upward, yield) }
}

// Glance is Ascend for a loop that does not edit the collection. Unlike Ascend it leaves a Txn's
// private nodes private, so that checks between edits do not make each edit copy its path again.
func (m *sortedMap[K, V]) Glance(r Reader, from K) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) { m.read(r, false).walk(&from, upward, yield) }
}

// Descend is All in reverse, from the last key at or below from.
func (m *sortedMap[K, V]) Descend(r Reader, from K) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) { m.read(r, true).walk(&from, downward, yield) }
}
