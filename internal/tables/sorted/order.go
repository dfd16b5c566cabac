package sorted

import (
	"encoding/binary"
	"sort"
	"strings"

	"github.com/tidwall/btree"

	"github.com/miniyt/miniyt/internal/row"
)

const inlineKeySize = 12

// orderItem is a key in the B-tree. Its first bytes are inline, padded with zeros, so that most
// comparisons touch no other memory. Padding keeps the order because no value starts with a zero.
type orderItem struct {
	high uint64
	low  uint32
	slot slot
	rest *string // nil if the key fits
}

func newOrderItem(key string, s slot) orderItem {
	var head [inlineKeySize]byte
	copy(head[:], key)
	item := orderItem{high: binary.BigEndian.Uint64(head[:]), low: binary.BigEndian.Uint32(head[8:]), slot: s}
	if len(key) > inlineKeySize {
		item.rest = new(strings.Clone(key[inlineKeySize:]))
	}
	return item
}

func (a orderItem) less(b orderItem) bool {
	switch {
	case a.high != b.high:
		return a.high < b.high
	case a.low != b.low:
		return a.low < b.low
	default:
		return b.rest != nil && (a.rest == nil || *a.rest < *b.rest)
	}
}

// newOrderIndex keeps nodes small, since an insertion searches and shifts a leaf that is not in the cache.
func newOrderIndex() *btree.BTreeG[orderItem] {
	return btree.NewBTreeGOptions(orderItem.less, btree.Options{Degree: 16, NoLocks: true})
}

// maxUnordered is how many new keys wait before they enter the B-tree together, which costs about
// half as much for each as it would in a commit of its own.
const maxUnordered = 512

// order makes new keys known to range reads.
func (h *Heap) order(items []orderItem) {
	h.orderMu.Lock()
	defer h.orderMu.Unlock()
	if h.unordered = append(h.unordered, items...); len(h.unordered) >= maxUnordered {
		h.settleLocked()
	}
}

func (h *Heap) settleLocked() {
	for _, item := range h.unordered {
		h.byOrder.Set(item)
	}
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
	from, until orderItem
	done        bool
	touched     byte // keeps the compiler from dropping reads that only warm the cache
}

const maxCursorBatch = 256

// Range returns a cursor over the stored keys from lower up to, and without, upper.
func (h *Heap) Range(lower, upper string) Cursor {
	return Cursor{heap: h, from: newOrderItem(lower, 0), until: newOrderItem(upper, 0)}
}

// Next fills some of buffer, which is not empty, with the newest versions of the next keys. The result is
// empty at the end.
func (c *Cursor) Next(buffer []*Version) []*Version {
	if c.done {
		return nil
	}
	var slots [maxCursorBatch]slot
	h, n, limit := c.heap, 0, min(len(buffer), maxCursorBatch)
	h.readOrder()
	defer h.orderMu.RUnlock()
	c.done = true
	h.byOrder.Ascend(c.from, func(item orderItem) bool {
		if !item.less(c.until) {
			return false
		}
		if n == limit {
			c.from, c.done = item, false
			return false
		}
		slots[n] = item.slot
		n++
		return true
	})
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
	until := newOrderItem(bound, 0)
	return sort.Search(h.byOrder.Len(), func(i int) bool {
		item, _ := h.byOrder.GetAt(i)
		return !item.less(until)
	})
}

// KeyAt returns the stored key of a rank, or [row.KeyEnd] if there are too few.
func (h *Heap) KeyAt(rank int) string {
	h.readOrder()
	defer h.orderMu.RUnlock()
	item, found := h.byOrder.GetAt(rank)
	if !found {
		return row.KeyEnd
	}
	return h.slots.head(item.slot).Key()
}
