package sorted

import (
	"bufio"
	"errors"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/tables/packed"
)

// A saved heap is its retained timestamp and its number of keys, then the versions of each key in
// key order, newest first: flags, timestamp, data. This flag says that an older version follows.
const savedMore = 0x40

// Save implements [store.Heap].
func (h *Heap) Save(out *bufio.Writer) error {
	w := packed.Writer{Writer: out}
	w.Uint(h.retained.Load(), uint64(h.stats.Keys))
	cursor, buffer := h.Range("", row.KeyEnd), make([]*Version, min(h.stats.Keys+1, 256))
	older := make([]*Version, len(buffer))
	for heads := cursor.Next(buffer); len(heads) > 0; heads = cursor.Next(buffer) {
		// Versions lie all over memory. In a loop this tight their cache misses overlap.
		for i, v := range heads {
			older[i] = v.Previous()
		}
		for i, v := range heads {
			saveChain(w, v, older[i])
		}
	}
	return w.Err()
}

func saveChain(w packed.Writer, v, older *Version) {
	for ; older != nil; v, older = older, older.Previous() {
		w.Uint(uint64(v.flags)|savedMore, uint64(v.timestamp))
		w.String(v.data())
	}
	w.Uint(uint64(v.flags), uint64(v.timestamp))
	w.String(v.data())
}

// Load reads what [Heap.Save] wrote.
func Load(in *bufio.Reader) (*Heap, error) {
	h, r := New(), packed.NewReader(in)
	h.retained.Store(r.Uint())
	var (
		unhashed hashBatch
		leaves   []*node
		previous string
	)
	for range r.Count {
		head := h.loadChain(r)
		if head == nil {
			break
		}
		key := head.Key()
		if leaves != nil && key <= previous {
			return nil, errors.New("the keys of a sorted table are out of order")
		}
		s := h.slots.take(h.generation)
		h.setHead(s, head)
		leaves = appendItem(leaves, newItem(key, s), h.generation)
		unhashed.add(h.byHash.hash(key), s)
		previous, h.stats.LastWrite = key, max(h.stats.LastWrite, head.timestamp)
	}
	h.byOrder.stack(leaves)
	h.byHash.fill(&unhashed, h.slots.count, h.generation)
	h.publishStats()
	return h, r.Err()
}

// loadChain returns nil after an error of r.
func (h *Heap) loadChain(r *packed.Reader) (head *Version) {
	var tail *Version
	for more := true; more; {
		flags, ts, data := r.Row()
		if r.Err() != nil {
			return nil
		}
		v := h.newVersion(store.Timestamp(ts), versionFlags(flags&^savedMore), row.Freeze(data))
		h.count(v, 1)
		if head == nil {
			head = v
		} else {
			tail.older.Store(v)
			h.sweeper.waste += int64(len(v.data()))
		}
		tail, more = v, flags&savedMore != 0
	}
	return head
}
