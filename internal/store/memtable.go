package store

import (
	"bufio"
	"iter"

	"github.com/miniyt/miniyt/yt/guid"
)

// Memtable is bulk data that commits change in place, such as the rows of a sorted table: copying a
// tree for each commit would cost several times more. M is the implementing type and C its change.
//
// Apply and Clone run under a sequencer. Readers run beside them with no lock from the store.
type Memtable[M, C any] interface {
	// Apply makes a committed change, live or on replay. It cannot fail: writers check first.
	Apply(ts Timestamp, change C)
	// Clone returns a memtable with the same content, cheaply. The receiver is frozen: it takes no more
	// changes, the clone's must not show in it, and several stores may clone it at once.
	Clone() M
	// Save writes the content of a memtable that nothing is changing.
	Save(w *bufio.Writer) error
	// Size returns about how much memory the memtable takes. Only Apply changes it.
	Size() int64
}

// MemtableCodec is the stored form of one kind of memtable and of its changes.
type MemtableCodec[M, C any] struct {
	// Load reads exactly what Save wrote.
	Load func(r *bufio.Reader) (M, error)
	// AppendChange encodes a change that has not been applied yet.
	AppendChange func(dst []byte, change C) []byte
	// ParseChange decodes one, and keeps no reference to data.
	ParseChange func(data []byte) (C, error)
	// Compare says how a memtable that has been stored and loaded differs from the live one, or how either is
	// unsound. Nothing is changing them.
	Compare func(live, restored M) error
}

// Memtables names the memtables of one kind that every store has, by id.
type Memtables[M Memtable[M, C], C any] struct {
	slots sortedMap[guid.GUID, memtableSlot[M]]
	codec MemtableCodec[M, C]
}

// memtableSlot is a memtable and the generation that may change it. Any other clones it first.
type memtableSlot[M any] struct {
	memtable   M
	generation uint64
}

type memtableChange struct {
	memtables memtableKind
	id        guid.GUID
	change    any
}

type memtableKind interface {
	declaration
	apply(t *Txn, id guid.GUID, change any)
	writeChange(e *encoder, id guid.GUID, change any) error
}

// NewMemtables declares a kind of memtable. Call it only to initialise a package-level variable.
func NewMemtables[M Memtable[M, C], C any](name string, codec MemtableCodec[M, C]) *Memtables[M, C] {
	m := &Memtables[M, C]{slots: newSortedMap[guid.GUID, memtableSlot[M]](name, guid.GUID.Compare), codec: codec}
	m.slots.index = declare(m)
	return m
}

// Name returns the declared name.
func (m *Memtables[M, C]) Name() string { return m.slots.name }

// Get returns a memtable for reading. It may be cached for as long as r.Version() stays the same.
func (m *Memtables[M, C]) Get(r Reader, id guid.GUID) (memtable M, found bool) {
	slot, found := m.slots.Get(r, id)
	return slot.memtable, found
}

// All yields every memtable in id order.
func (m *Memtables[M, C]) All(r Reader) iter.Seq2[guid.GUID, M] {
	return func(yield func(guid.GUID, M) bool) {
		for id, slot := range m.slots.All(r) {
			if !yield(id, slot.memtable) {
				return
			}
		}
	}
}

// Put stores a new memtable under id. The log gets all of its content.
func (m *Memtables[M, C]) Put(t *Txn, id guid.GUID, memtable M) {
	m.set(t, id, memtableSlot[M]{memtable, t.store.generation})
	if t.store.log != nil {
		t.edits = append(t.edits, edit{m.slots.index, opPut, id, memtable})
	}
}

func (m *Memtables[M, C]) set(t *Txn, id guid.GUID, slot memtableSlot[M]) {
	if old, found := m.Get(t, id); found {
		t.growth -= old.Size()
	}
	t.growth += slot.memtable.Size()
	m.slots.set(t, id, slot)
}

func (m *Memtables[M, C]) copyAll(t *Txn, r Reader) {
	for id, memtable := range m.All(r) {
		m.Put(t, id, memtable.Clone())
	}
}

// Share makes id an independent copy of the memtable source, in constant time. Earlier snapshots see no later
// change to either, which is all that it does if they are the same.
func (m *Memtables[M, C]) Share(t *Txn, id, source guid.GUID) {
	memtable, found := m.Get(t, source)
	if !found {
		return
	}
	frozen := memtableSlot[M]{memtable: memtable}
	m.slots.set(t, source, frozen)
	m.set(t, id, frozen)
	if t.store.log != nil {
		t.edits = append(t.edits, edit{m.slots.index, opShare, id, source})
	}
}

// Delete drops a memtable.
func (m *Memtables[M, C]) Delete(t *Txn, id guid.GUID) {
	old, found := m.slots.remove(t, id)
	if !found {
		return
	}
	t.growth -= old.memtable.Size()
	if t.store.log != nil {
		t.store.log.policy.dropped = true
	}
}

// Change queues a change to a memtable. Changes apply in order when t commits, after all its edits, so
// t does not see them; those to a memtable that is gone by then are dropped.
func (m *Memtables[M, C]) Change(t *Txn, id guid.GUID, change C) {
	t.memtableChanges = append(t.memtableChanges, memtableChange{m, id, change})
}

func (m *Memtables[M, C]) apply(t *Txn, id guid.GUID, change any) {
	slot, found := m.slots.Get(t, id)
	if !found {
		return
	}
	if slot.generation != t.store.generation {
		slot = memtableSlot[M]{slot.memtable.Clone(), t.store.generation}
		m.slots.set(t, id, slot)
	}
	before := slot.memtable.Size()
	slot.memtable.Apply(t.timestamp, change.(C))
	t.growth += slot.memtable.Size() - before
}
