// Package budget accounts for the working memory of one instance: its block cache, writers,
// queries and operations draw on one limit.
package budget

import "sync/atomic"

// Default is the limit of an instance that sets none.
const Default = 1 << 30

// Budget counts reserved bytes against a limit. It never blocks: a holder that is refused spills,
// evicts or fails, so holders cannot deadlock. It is safe for concurrent use.
type Budget struct {
	limit   int64
	used    atomic.Int64
	reclaim atomic.Pointer[func(bytes int64)]
}

// New returns a budget of limit bytes.
func New(limit int64) *Budget { return &Budget{limit: limit} }

// Limit returns the size of the budget.
func (b *Budget) Limit() int64 { return b.limit }

// Used returns the bytes now reserved.
func (b *Budget) Used() int64 { return b.used.Load() }

// OnPressure names the cache that gives memory back, by calling Release, before a reservation is
// refused. The cache must not hold its own lock while it calls Reserve.
func (b *Budget) OnPressure(reclaim func(bytes int64)) { b.reclaim.Store(&reclaim) }

// Reserve takes n bytes and reports whether they fitted.
func (b *Budget) Reserve(n int64) bool {
	over := b.used.Add(n) - b.limit
	if reclaim := b.reclaim.Load(); over > 0 && reclaim != nil {
		(*reclaim)(over)
		over = b.used.Load() - b.limit
	}
	if over > 0 {
		b.used.Add(-n)
	}
	return over <= 0
}

// Release gives back n reserved bytes.
func (b *Budget) Release(n int64) { b.used.Add(-n) }

// Charge takes n bytes that are in use already, whether or not they fit. A negative n gives bytes back.
func (b *Budget) Charge(n int64) {
	over := b.used.Add(n) - b.limit
	if reclaim := b.reclaim.Load(); n > 0 && over > 0 && reclaim != nil {
		(*reclaim)(over)
	}
}
