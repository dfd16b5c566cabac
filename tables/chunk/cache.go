package chunk

import (
	"sync"
	"sync/atomic"
	"weak"

	"github.com/miniyt/miniyt/internal/base/budget"
)

// Cache keeps segments that were read from disk, in up to half of a memory budget, and gives that
// memory back whenever another holder needs it. It is safe for concurrent use. A nil Cache keeps
// nothing.
//
// A kept segment hangs on its column, so a hit takes no lock; the cache only chooses, by the clock
// algorithm, which to let go. Forks share columns, and a segment is charged to the one that read it.
// The cache holds columns weakly, so the segments of a deleted chunk are freed with it, though they stay
// charged until their turn to go.
type Cache struct {
	budget *budget.Budget

	mu      sync.Mutex // never held while calling Reserve, which may call evict
	entries []cached   // oldest first
	size    int64
	closed  bool
}

type cached struct {
	slot weak.Pointer[slot]
	size int64
}

// slot is where a column holds a segment.
type slot struct {
	segment atomic.Pointer[segment]
	used    atomic.Bool // since the cache last looked
}

// get returns the segment, or nil.
func (s *slot) get() *segment {
	kept := s.segment.Load()
	if kept != nil && !s.used.Load() {
		s.used.Store(true)
	}
	return kept
}

// NewCache returns an empty cache that draws on b.
func NewCache(b *budget.Budget) *Cache {
	c := &Cache{budget: b}
	b.OnPressure(c.evict)
	return c
}

// keep hangs a segment of the given size on its column, if there is room.
func (c *Cache) keep(place *slot, s *segment, size int64) {
	if c == nil || size > c.budget.Limit()/4 || !c.budget.Reserve(size) {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed || !place.segment.CompareAndSwap(nil, s) {
		c.budget.Release(size)
		return
	}
	c.entries, c.size = append(c.entries, cached{weak.Make(place), size}), c.size+size
	c.evictLocked(c.size - c.budget.Limit()/2)
}

func (c *Cache) evict(bytes int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.evictLocked(bytes)
}

func (c *Cache) evictLocked(bytes int64) {
	// Readers mark columns all the while, so each gets at most one more chance.
	for chances := len(c.entries); bytes > 0 && len(c.entries) > 0; chances-- {
		oldest := c.entries[0]
		c.entries[0], c.entries = cached{}, c.entries[1:]
		if place := oldest.slot.Value(); place != nil {
			if place.used.Swap(false) && chances > 0 {
				c.entries = append(c.entries, oldest)
				continue
			}
			place.segment.Store(nil)
		}
		c.size, bytes = c.size-oldest.size, bytes-oldest.size
		c.budget.Release(oldest.size)
	}
}

// Close empties the cache for good.
func (c *Cache) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	c.evictLocked(c.size)
}
