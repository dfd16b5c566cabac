package chunk

import (
	"math"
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
//
// A full cache takes a segment only if it was last wanted later than the one that would go. So a table
// that is larger than the cache keeps a part of itself there from scan to scan, and flushes nothing.
type Cache struct {
	budget *budget.Budget
	misses atomic.Int64 // the cache's measure of time

	mu      sync.Mutex // never held while calling Reserve, which may call evict
	entries []cached   // oldest first
	size    int64
	closed  bool
}

type cached struct {
	slot weak.Pointer[slot]
	size int64
	seen int64 // when the slot had last been wanted, as the cache last looked
}

// slot is where a column holds a segment.
type slot struct {
	segment atomic.Pointer[segment]
	wanted  atomic.Int64 // when last
}

// get returns the segment of a slot, or nil.
func (c *Cache) get(place *slot) *segment {
	kept := place.segment.Load()
	if kept != nil && c != nil {
		if now := c.misses.Load(); place.wanted.Load() != now {
			place.wanted.Store(now)
		}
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
	if c == nil || size > c.budget.Limit()/4 {
		return
	}
	now := c.misses.Add(2) - 1 // a hit from here on is later
	if !c.makeRoom(size, place.wanted.Swap(now)) || !c.budget.Reserve(size) {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed || !place.segment.CompareAndSwap(nil, s) {
		c.budget.Release(size)
		return
	}
	c.entries, c.size = append(c.entries, cached{weak.Make(place), size, now}), c.size+size
	c.evictLocked(c.size-c.budget.Limit()/2, math.MaxInt64) // others may have taken the room
}

// makeRoom lets go of segments that were last wanted before some time, and reports whether size more bytes fit.
func (c *Cache) makeRoom(size, before int64) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.evictLocked(c.size+size-c.budget.Limit()/2, before)
}

func (c *Cache) evict(bytes int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.evictLocked(bytes, math.MaxInt64)
}

// evictLocked reports whether it has freed so many bytes before it met a segment that was wanted at some time or later.
func (c *Cache) evictLocked(bytes, before int64) bool {
	// Readers mark columns all the while, so each gets at most one more chance.
	for chances := len(c.entries); bytes > 0 && len(c.entries) > 0; chances-- {
		oldest := c.entries[0]
		if place := oldest.slot.Value(); place != nil {
			wanted := place.wanted.Load()
			if wanted != oldest.seen && chances > 0 {
				oldest.seen = wanted
				c.entries = append(c.entries[1:], oldest)
				continue
			}
			if wanted >= before {
				return false
			}
			place.segment.Store(nil)
		}
		c.entries = c.entries[1:]
		c.size -= oldest.size
		bytes -= oldest.size
		c.budget.Release(oldest.size)
	}
	return true
}

// Close empties the cache for good.
func (c *Cache) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	c.evictLocked(c.size, math.MaxInt64)
}
