package sorted

import "github.com/miniyt/miniyt/internal/data/row"

// maxUnordered is how many new keys wait before they enter the B-tree together, which costs far less
// for each than it would in a commit of its own.
const maxUnordered = 256

// order makes new keys known to range reads.
func (h *Heap) order(items []item) {
	h.orderMu.Lock()
	defer h.orderMu.Unlock()
	h.unordered = append(h.unordered, items...)
	if len(h.unordered) >= maxUnordered {
		h.settleLocked()
	}
}

func (h *Heap) settleLocked() {
	h.byOrder.insert(h.unordered, h.generation)
	clear(h.unordered)
	h.unordered = h.unordered[:0]
}

// readOrder takes orderMu for reading, once the B-tree has every key that was added before the call.
func (h *Heap) readOrder() {
	h.orderMu.RLock()
	if len(h.unordered) == 0 {
		return
	}
	h.orderMu.RUnlock()
	h.orderMu.Lock()
	h.settleLocked()
	h.orderMu.Unlock()
	h.orderMu.RLock()
}

// Cursor reads the keys of a range in order. It holds no lock between calls, so it may or may not
// meet keys that are added meanwhile.
type Cursor struct {
	heap        *Heap
	from, until orderKey
	done        bool
	touched     byte // keeps the compiler from dropping reads that only warm the cache
}

const maxCursorBatch = 256

// Range returns a cursor over the stored keys from lower up to, and without, upper.
func (h *Heap) Range(lower, upper string) Cursor {
	return Cursor{heap: h, from: newOrderKey(lower), until: newOrderKey(upper)}
}

// Next fills some of buffer, which is not empty, with the newest versions of the next keys. The result is
// empty at the end.
func (c *Cursor) Next(buffer []*Version) []*Version {
	if c.done {
		return nil
	}
	h := c.heap
	h.readOrder()
	defer h.orderMu.RUnlock()
	first := h.byOrder.rank(c.from)
	left := max(h.byOrder.rank(c.until)-first, 0)
	n := min(left, len(buffer), maxCursorBatch)
	c.done = n == left
	if !c.done {
		leaf, at := h.byOrder.locate(first + n)
		c.from = leaf.key(at)
	}
	var slots [maxCursorBatch]slot
	h.byOrder.copySlots(slots[:n], first)
	// Rows lie all over memory. Short loops let the processor wait for many of them at once.
	for i, s := range slots[:n] {
		buffer[i] = h.slots.head(s)
	}
	for _, v := range buffer[:n] {
		c.touched += v.lastByte()
	}
	return buffer[:n]
}

// Rank returns the number of stored keys below bound.
func (h *Heap) Rank(bound string) int {
	h.readOrder()
	defer h.orderMu.RUnlock()
	return h.byOrder.rank(newOrderKey(bound))
}

// KeyAt returns the stored key of a rank, or [row.KeyEnd] if there are too few.
func (h *Heap) KeyAt(rank int) string {
	h.readOrder()
	defer h.orderMu.RUnlock()
	if rank < 0 || rank >= h.byOrder.len() {
		return row.KeyEnd
	}
	leaf, at := h.byOrder.locate(rank)
	return h.slots.head(leaf.slots[at]).Key()
}
