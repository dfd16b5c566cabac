// Package sorted holds the rows of a sorted dynamic table: a chain of versions for each key, found
// by a hash index for point reads and by a B-tree for ranges. It knows keys and cells as bytes, and
// nothing of schemas or tablets.
//
// This package is miniyt's own, and may change in any release.
package sorted

import (
	"hash/maphash"
	"iter"
	"sync"
	"sync/atomic"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/store"
)

// Heap is a [store.Heap]: one goroutine applies changes while any number read.
//
// Invariants:
//  1. Timestamps fall strictly along a chain, and each version holds its whole row.
//  2. A key is in both indexes exactly while its slot has a version.
//  3. Pages, nodes and versions of another generation are shared with a frozen heap, and never change.
//  4. retained rises, and held shrinks, before anything is freed. So a read at ts was right if, after
//     it, ts is still Readable.
//  5. Held versions end their chains, and lie below retained.
//
// [Heap.Check] verifies them.
type Heap struct {
	generation uint32 // one above that of the heap it was cloned from
	slots      slotTable
	byHash     hashIndex
	retained   atomic.Uint64
	held       atomic.Pointer[[]store.Timestamp] // at which reads are right below retained, ascending

	statsMu   sync.Mutex // guards published
	published Stats

	orderMu   sync.RWMutex // guards the two below; taken for a batch of keys at a time
	byOrder   tree
	unordered []item // keys on their way into byOrder, which even a frozen heap moves there

	sweeper sweeper // the fields from here on are the writer's alone
	stats   Stats
	scratch []byte
	added   []item // reused by each group of writes
}

// Stats describes a heap as of its last change.
type Stats struct {
	Keys      int64 // those of deleted rows included
	Versions  int64 // deletions included
	Deletions int64
	Bytes     int64 // of the data of all versions
	HeadBytes int64 // of the data of each key's newest version

	// The timestamps of the first and the last write, as far as the heap knows.
	FirstWrite, LastWrite store.Timestamp
}

// Settled reports whether the heap holds nothing but one version of each live row.
func (s Stats) Settled() bool { return s.Versions == s.Keys && s.Deletions == 0 }

// Sizes returns about how much memory the newest versions take, and how much all the others.
func (s Stats) Sizes() (newest, older int64) {
	const header = int64(headerSize)
	return s.HeadBytes + s.Keys*header, s.Bytes - s.HeadBytes + (s.Versions-s.Keys)*header
}

// New returns an empty heap.
func New() *Heap {
	return &Heap{byHash: hashIndex{seed: maphash.MakeSeed()}}
}

// Clone implements [store.Heap]. It copies the lists of pages, about a byte for every eight rows.
func (h *Heap) Clone() *Heap {
	c := &Heap{generation: h.generation + 1, byHash: hashIndex{seed: h.byHash.seed}, sweeper: h.sweeper}
	h.slots.cloneInto(&c.slots)
	c.byHash.resize(h.byHash.list(), len(h.byHash.list()), 0)
	c.retained.Store(h.retained.Load())
	c.held.Store(h.held.Load())
	c.stats, c.published = h.stats, h.stats
	h.orderMu.Lock()
	defer h.orderMu.Unlock()
	h.settleLocked()
	c.byOrder = h.byOrder
	return c
}

// Head returns the newest version of a stored key, or nil.
func (h *Heap) Head(key string) *Version {
	_, v := h.find(key, h.byHash.hash(key))
	return v
}

// HeadOf is [Heap.Head] for a key in a buffer.
func (h *Heap) HeadOf(key []byte) *Version { return h.Head(row.Freeze(key)) }

// Retained returns the timestamp from which on all reads are right.
func (h *Heap) Retained() store.Timestamp { return store.Timestamp(h.retained.Load()) }

// Stats returns the heap's statistics.
func (h *Heap) Stats() Stats {
	h.statsMu.Lock()
	defer h.statsMu.Unlock()
	return h.published
}

func (h *Heap) publishStats() {
	h.stats.Keys = int64(h.slots.count - len(h.slots.free))
	h.statsMu.Lock()
	defer h.statsMu.Unlock()
	h.published = h.stats
}

// Chains yields the newest version of each key from lower up to, and without, upper.
func (h *Heap) Chains(lower, upper string) iter.Seq[*Version] {
	return func(yield func(*Version) bool) {
		cursor, buffer := h.Range(lower, upper), make([]*Version, 256)
		for batch := cursor.Next(buffer); len(batch) > 0; batch = cursor.Next(buffer) {
			for _, v := range batch {
				if !yield(v) {
					return
				}
			}
		}
	}
}

// AppendKey appends the stored form of a key or of a prefix: its encoding without trailing nulls,
// so that adding key columns changes no stored key. As a bound it is just below all that start with it.
func AppendKey(dst []byte, key []row.Value) []byte {
	for len(key) > 0 && key[len(key)-1].IsNull() {
		key = key[:len(key)-1]
	}
	return row.AppendKey(dst, key...)
}

// Below returns the bound just below the keys that start with prefix.
func Below(prefix []row.Value) string {
	var room [64]byte
	return string(AppendKey(room[:0], prefix))
}

// Above returns the bound just above the keys that start with prefix.
func Above(prefix []row.Value) string {
	var room [64]byte
	return string(append(row.AppendKey(room[:0], prefix...), row.KeyEnd...))
}

// count adds v to the statistics, or with sign -1 takes it out.
func (h *Heap) count(v *Version, sign int64) {
	h.stats.FirstWrite = earliest(h.stats.FirstWrite, v.timestamp)
	h.stats.Versions += sign
	h.stats.Bytes += sign * int64(len(v.data()))
	if v.Deleted() {
		h.stats.Deletions += sign
	}
}

// setHead makes v the newest version of a slot, and notes when the chain will have something to free.
func (h *Heap) setHead(s slot, v *Version) {
	page := h.slots.own(int(s/slotsPerPage), h.generation)
	if old := page.heads[s%slotsPerPage].Swap(v); old != nil {
		h.stats.HeadBytes -= int64(len(old.data()))
	}
	if v == nil {
		return
	}
	h.stats.HeadBytes += int64(len(v.data()))
	if v.Deleted() || v.Older() != nil {
		page.due = earliest(page.due, v.timestamp)
	}
}

// earliest returns the lesser timestamp, where zero stands for never.
func earliest(a, b store.Timestamp) store.Timestamp {
	if a == 0 || (b != 0 && b < a) {
		return b
	}
	return a
}

// addKey gives the key of v a slot. The caller puts the result into the B-tree.
func (h *Heap) addKey(v *Version, hash uint32) item {
	s := h.slots.take(h.generation)
	h.setHead(s, v)
	h.byHash.insert(hash, s, h.generation)
	return newItem(v.Key(), s)
}

func (h *Heap) removeKey(s slot, key string) {
	h.orderMu.Lock()
	h.settleLocked()
	h.byOrder.remove(newOrderKey(key), h.generation)
	h.orderMu.Unlock()
	h.byHash.remove(h.byHash.hash(key), s, h.generation)
	h.setHead(s, nil)
	h.slots.free = append(h.slots.free, s)
}

// Unpadded returns the stored form of a key that [row.AppendKey] encoded.
func Unpadded(key string) string {
	end := 0
	for rest := key; rest != ""; {
		var v row.Value
		v, rest = row.CutKeyValue(rest)
		if !v.IsNull() {
			end = len(key) - len(rest)
		}
	}
	return key[:end]
}
