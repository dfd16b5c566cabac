// Package cache keeps blocks that were read from disk within an instance's memory budget.
//
// A kept block hangs in a [Slot] of whatever describes it, so a hit takes no lock. The cache only chooses, by
// the clock algorithm, which slots to empty.
//
// A full cache takes a block only if it was last wanted later than the one that would go. So a table that is
// larger than the cache keeps a part of itself there from scan to scan, and flushes nothing.
package cache

import (
	"math"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/miniyt/miniyt/internal/base/budget"
)

// Cache takes up to half of a memory budget, and gives that memory back whenever another holder needs it.
// Forks share slots, and a block is charged to the one that read it. It is safe for concurrent use. A nil
// Cache keeps nothing.
type Cache struct {
	budget *budget.Budget
	misses atomic.Int64 // the cache's measure of time

	mu      sync.Mutex // never held while calling Reserve, which may call evict
	entries []entry    // oldest first
	size    int64
	closed  bool
}

type entry struct {
	slot evictable
	size int64
	seen int64 // when the slot had last been wanted, as the cache last looked
}

type evictable interface {
	// lastWanted returns 0 for a slot that is empty or gone.
	lastWanted() int64
	Empty()
}

// New returns an empty cache that draws on b.
func New(b *budget.Budget) *Cache {
	c := &Cache{budget: b}
	b.OnPressure(c.evict)
	return c
}

// Slot is the place of one block. The zero value is empty.
type Slot[T any] struct {
	block  atomic.Pointer[T]
	wanted atomic.Int64 // when last
}

// Get returns the block, or nil.
func (s *Slot[T]) Get(c *Cache) *T {
	block := s.block.Load()
	if block != nil && c != nil {
		if now := c.misses.Load(); s.wanted.Load() != now {
			s.wanted.Store(now)
		}
	}
	return block
}

// Set puts a block that costs no memory of its own in the slot, for good.
func (s *Slot[T]) Set(block *T) { s.block.Store(block) }

// Keep puts a block of the given size in the slot, if c has room.
func (s *Slot[T]) Keep(c *Cache, block *T, size int64) {
	if now, admitted := c.admit(size, &s.wanted); admitted {
		s.keep(c, block, entry{s, size, now})
	}
}

// KeepWeakly is [Slot.Keep], except that the block is freed with the slot's owner. It costs more.
func (s *Slot[T]) KeepWeakly(c *Cache, block *T, size int64) {
	if now, admitted := c.admit(size, &s.wanted); admitted {
		s.keep(c, block, entry{weakSlot[T]{weak.Make(s)}, size, now})
	}
}

// admit notes a miss, and reserves room for the block if it is worth that.
func (c *Cache) admit(size int64, wanted *atomic.Int64) (now int64, admitted bool) {
	if c == nil || size > c.budget.Limit()/4 {
		return 0, false
	}
	now = c.misses.Add(2) - 1 // a hit from here on is later
	c.mu.Lock()
	fits := c.evictLocked(c.size+size-c.budget.Limit()/2, wanted.Swap(now))
	c.mu.Unlock()
	return now, fits && c.budget.Reserve(size)
}

func (s *Slot[T]) keep(c *Cache, block *T, e entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed || !s.block.CompareAndSwap(nil, block) {
		c.budget.Release(e.size)
		return
	}
	c.entries = append(c.entries, e)
	c.size += e.size
	c.evictLocked(c.size-c.budget.Limit()/2, math.MaxInt64) // others may have taken the room
}

// Empty frees the block. It stays charged until its turn to go.
func (s *Slot[T]) Empty() { s.block.Store(nil) }

func (s *Slot[T]) lastWanted() int64 {
	if s == nil || s.block.Load() == nil {
		return 0
	}
	return s.wanted.Load()
}

type weakSlot[T any] struct{ weak.Pointer[Slot[T]] }

func (w weakSlot[T]) lastWanted() int64 { return w.Value().lastWanted() }

func (w weakSlot[T]) Empty() {
	if s := w.Value(); s != nil {
		s.Empty()
	}
}

func (c *Cache) evict(bytes int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.evictLocked(bytes, math.MaxInt64)
}

// evictLocked reports whether it has freed so many bytes before it met a block that was wanted after some time.
func (c *Cache) evictLocked(bytes, until int64) bool {
	// Readers mark slots all the while, so each gets at most one more chance.
	for chances := len(c.entries); bytes > 0 && len(c.entries) > 0; chances-- {
		oldest := c.entries[0]
		wanted := oldest.slot.lastWanted()
		spared := wanted != 0 && wanted != oldest.seen && chances > 0
		if !spared && wanted > until {
			return false
		}
		c.entries[0] = entry{}
		c.entries = c.entries[1:]
		if spared {
			oldest.seen = wanted
			c.entries = append(c.entries, oldest)
			continue
		}
		oldest.slot.Empty()
		c.size -= oldest.size
		bytes -= oldest.size
		c.budget.Release(oldest.size)
	}
	return true
}

// Usage returns the bytes that the cache holds, and how many blocks it has been offered.
func (c *Cache) Usage() (bytes, misses int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.size, c.misses.Load() / 2
}

// Close empties the cache for good.
func (c *Cache) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	c.evictLocked(c.size, math.MaxInt64)
}
