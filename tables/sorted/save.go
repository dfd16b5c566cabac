package sorted

import (
	"bufio"
	"errors"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/tables/packed"
)

// A saved memtable is its retained timestamp and its number of keys, then the versions of each key in
// key order, newest first: flags, timestamp, data. This flag says that an older version follows.
const savedMore = 0x40

// Save implements [store.Memtable].
func (m *Memtable) Save(out *bufio.Writer) error {
	w := packed.Writer{Writer: out}
	w.Uint(m.retained.Load(), uint64(m.stats.Keys))
	cursor, buffer := m.Range("", row.KeyEnd), make([]*Version, min(m.stats.Keys+1, 256))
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

// Load reads what [Memtable.Save] wrote.
func Load(in *bufio.Reader) (*Memtable, error) {
	m, r := New(), packed.NewReader(in)
	m.retained.Store(r.Uint())
	var (
		unhashed hashBatch
		leaves   []*node
		previous string
	)
	for range r.Count {
		head := m.loadChain(r)
		if head == nil {
			break
		}
		key := head.Key()
		if leaves != nil && key <= previous {
			return nil, errors.New("the keys of a sorted table are out of order")
		}
		s := m.slots.take(m.generation)
		m.setHead(s, head)
		leaves = appendItem(leaves, newItem(key, s), m.generation)
		unhashed.add(m.byHash.hash(key), s)
		previous, m.stats.LastWrite = key, max(m.stats.LastWrite, head.timestamp)
	}
	m.byOrder.stack(leaves)
	m.byHash.fill(&unhashed, m.slots.count, m.generation)
	m.publishStats()
	return m, r.Err()
}

// loadChain returns nil after an error of r.
func (m *Memtable) loadChain(r *packed.Reader) (head *Version) {
	var tail *Version
	for more := true; more; {
		flags, ts, data := r.Row()
		if r.Err() != nil {
			return nil
		}
		v := m.newVersion(store.Timestamp(ts), versionFlags(flags&^savedMore), row.Freeze(data))
		m.count(v, 1)
		if head == nil {
			head = v
		} else {
			tail.older.Store(v)
			m.sweeper.waste += int64(len(v.data()))
		}
		tail, more = v, flags&savedMore != 0
	}
	return head
}
