package sorted

import "github.com/miniyt/miniyt/internal/data/row"

// maxUnordered is how many new keys wait before they enter the B-tree together, which costs far less
// for each than it would in a commit of its own.
const maxUnordered = 256

// order makes new keys known to range reads.
func (m *Memtable) order(items []item) {
	m.orderMu.Lock()
	defer m.orderMu.Unlock()
	m.unordered = append(m.unordered, items...)
	if len(m.unordered) >= maxUnordered {
		m.settleLocked()
	}
}

func (m *Memtable) settleLocked() {
	m.byOrder.insert(m.unordered, m.generation)
	clear(m.unordered)
	m.unordered = m.unordered[:0]
}

// readOrder takes orderMu for reading, once the B-tree has every key that was added before the call.
func (m *Memtable) readOrder() {
	m.orderMu.RLock()
	if len(m.unordered) == 0 {
		return
	}
	m.orderMu.RUnlock()
	m.orderMu.Lock()
	m.settleLocked()
	m.orderMu.Unlock()
	m.orderMu.RLock()
}

// Cursor reads the keys of a range in order. It holds no lock between calls, so it may or may not
// meet keys that are added meanwhile.
type Cursor struct {
	memtable    *Memtable
	from, until orderKey
	done        bool
	touched     byte // keeps the compiler from dropping reads that only warm the cache
}

const maxCursorBatch = 256

// Range returns a cursor over the stored keys from lower up to, and without, upper.
func (m *Memtable) Range(lower, upper string) Cursor {
	return Cursor{memtable: m, from: newOrderKey(lower), until: newOrderKey(upper)}
}

// Next fills some of buffer, which is not empty, with the newest versions of the next keys. The result is
// empty at the end.
func (c *Cursor) Next(buffer []*Version) []*Version {
	if c.done {
		return nil
	}
	m := c.memtable
	m.readOrder()
	defer m.orderMu.RUnlock()
	first := m.byOrder.rank(c.from)
	left := max(m.byOrder.rank(c.until)-first, 0)
	n := min(left, len(buffer), maxCursorBatch)
	c.done = n == left
	if !c.done {
		leaf, at := m.byOrder.locate(first + n)
		c.from = leaf.key(at)
	}
	var slots [maxCursorBatch]slot
	m.byOrder.copySlots(slots[:n], first)
	// Rows lie all over memory. Short loops let the processor wait for many of them at once.
	for i, s := range slots[:n] {
		buffer[i] = m.slots.head(s)
	}
	for _, v := range buffer[:n] {
		c.touched += v.lastByte()
	}
	return buffer[:n]
}

// Rank returns the number of stored keys below bound.
func (m *Memtable) Rank(bound string) int {
	m.readOrder()
	defer m.orderMu.RUnlock()
	return m.byOrder.rank(newOrderKey(bound))
}

// KeyAt returns the stored key of a rank, or [row.KeyEnd] if there are too few.
func (m *Memtable) KeyAt(rank int) string {
	m.readOrder()
	defer m.orderMu.RUnlock()
	if rank < 0 || rank >= m.byOrder.len() {
		return row.KeyEnd
	}
	leaf, at := m.byOrder.locate(rank)
	return m.slots.head(leaf.slots[at]).Key()
}
