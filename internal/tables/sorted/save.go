package sorted

import (
	"bufio"

	"github.com/miniyt/miniyt/internal/row"
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/internal/tables/packed"
)

// A saved heap is its retained timestamp and its number of keys, then the versions of each key in
// key order, newest first: flags, timestamp, data. This flag says that an older version follows.
const savedMore = 0x40

// Save implements [store.Heap].
func (h *Heap) Save(out *bufio.Writer) error {
	w := packed.Writer{Writer: out}
	w.Uint(h.retained.Load(), uint64(h.stats.Keys))
	for v := range h.Chains("", row.KeyEnd) {
		for ; v != nil; v = v.Older() {
			flags := uint64(v.flags)
			if v.Older() != nil {
				flags |= savedMore
			}
			w.Uint(flags, uint64(v.timestamp))
			w.String(v.data())
		}
	}
	return w.Err()
}

// Load reads what [Heap.Save] wrote.
func Load(in *bufio.Reader) (*Heap, error) {
	h, r := New(), packed.NewReader(in)
	h.retained.Store(r.Uint())
	for range r.Count {
		head := h.loadChain(r)
		if r.Err() != nil {
			break
		}
		h.byOrder.Load(h.addKey(head, h.byHash.hash(head.Key())))
		h.stats.LastWrite = max(h.stats.LastWrite, head.timestamp)
	}
	h.publishStats()
	return h, r.Err()
}

func (h *Heap) loadChain(r *packed.Reader) (head *Version) {
	var tail *Version
	for more := true; more; {
		flags, ts := r.Uint(), store.Timestamp(r.Uint())
		v := h.newVersion(ts, versionFlags(flags&^savedMore), borrow(r.Bytes()))
		if r.Err() != nil {
			return nil
		}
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
