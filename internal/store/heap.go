package store

import (
	"bufio"
	"iter"

	"github.com/miniyt/miniyt/yt/guid"
)

// Heap is bulk data that commits change in place, such as the rows of a sorted table: copying a
// tree for each commit would cost several times more. H is the implementing type and C its change.
//
// Apply and Clone run under a sequencer. Readers run beside them with no lock from the store.
type Heap[H, C any] interface {
	// Apply makes a committed change, live or on replay. It cannot fail: writers check first.
	Apply(ts Timestamp, change C)
	// Clone returns a heap with the same content, cheaply. The receiver is frozen: it takes no more
	// changes, the clone's must not show in it, and several stores may clone it at once.
	Clone() H
	// Save writes the content of a heap that nothing is changing.
	Save(w *bufio.Writer) error
}

// HeapCodec is the stored form of one kind of heap and of its changes.
type HeapCodec[H, C any] struct {
	// Load reads exactly what Save wrote.
	Load func(r *bufio.Reader) (H, error)
	// AppendChange encodes a change that has not been applied yet.
	AppendChange func(dst []byte, change C) []byte
	// ParseChange decodes one, and keeps no reference to data.
	ParseChange func(data []byte) (C, error)
	// Compare says how a heap that has been stored and loaded differs from the live one, or how either is
	// unsound. Nothing is changing them.
	Compare func(live, restored H) error
}

// Heaps names the heaps of one kind that every store has, by id.
type Heaps[H Heap[H, C], C any] struct {
	slots sortedMap[guid.GUID, heapSlot[H]]
	codec HeapCodec[H, C]
}

// heapSlot is a heap and the generation that may change it. Any other clones it first.
type heapSlot[H any] struct {
	heap       H
	generation uint64
}

type heapChange struct {
	heaps  heapKind
	id     guid.GUID
	change any
}

type heapKind interface {
	declaration
	apply(t *Txn, id guid.GUID, change any)
	writeChange(e *encoder, id guid.GUID, change any) error
}

// NewHeaps declares a kind of heap. Call it only to initialise a package-level variable.
func NewHeaps[H Heap[H, C], C any](name string, codec HeapCodec[H, C]) *Heaps[H, C] {
	h := &Heaps[H, C]{slots: newSortedMap[guid.GUID, heapSlot[H]](name, guid.GUID.Compare), codec: codec}
	h.slots.index = declare(h)
	return h
}

// Name returns the declared name.
func (h *Heaps[H, C]) Name() string { return h.slots.name }

// Get returns a heap for reading. It may be cached for as long as r.Version() stays the same.
func (h *Heaps[H, C]) Get(r Reader, id guid.GUID) (heap H, found bool) {
	slot, found := h.slots.Get(r, id)
	return slot.heap, found
}

// All yields every heap in id order.
func (h *Heaps[H, C]) All(r Reader) iter.Seq2[guid.GUID, H] {
	return func(yield func(guid.GUID, H) bool) {
		for id, slot := range h.slots.All(r) {
			if !yield(id, slot.heap) {
				return
			}
		}
	}
}

// Put stores a new heap under id. The log gets all of its content.
func (h *Heaps[H, C]) Put(t *Txn, id guid.GUID, heap H) {
	h.slots.set(t, id, heapSlot[H]{heap, t.store.generation})
	if t.store.log != nil {
		t.edits = append(t.edits, edit{h.slots.index, opPut, id, heap})
	}
}

func (h *Heaps[H, C]) copyAll(t *Txn, r Reader) {
	for id, heap := range h.All(r) {
		h.Put(t, id, heap.Clone())
	}
}

// Share makes id an independent copy of the heap source, in constant time.
func (h *Heaps[H, C]) Share(t *Txn, id, source guid.GUID) {
	heap, found := h.Get(t, source)
	if !found {
		return
	}
	frozen := heapSlot[H]{heap: heap}
	h.slots.set(t, source, frozen)
	h.slots.set(t, id, frozen)
	if t.store.log != nil {
		t.edits = append(t.edits, edit{h.slots.index, opShare, id, source})
	}
}

// Delete drops a heap.
func (h *Heaps[H, C]) Delete(t *Txn, id guid.GUID) {
	if _, found := h.slots.remove(t, id); found && t.store.log != nil {
		t.store.log.policy.dropped = true
	}
}

// Change queues a change to a heap. Changes apply in order when t commits, after all its edits, so
// t does not see them; those to a heap that is gone by then are dropped.
func (h *Heaps[H, C]) Change(t *Txn, id guid.GUID, change C) {
	t.heapChanges = append(t.heapChanges, heapChange{h, id, change})
}

func (h *Heaps[H, C]) apply(t *Txn, id guid.GUID, change any) {
	slot, found := h.slots.Get(t, id)
	if !found {
		return
	}
	if slot.generation != t.store.generation {
		slot = heapSlot[H]{slot.heap.Clone(), t.store.generation}
		h.slots.set(t, id, slot)
	}
	slot.heap.Apply(t.timestamp, change.(C))
}
