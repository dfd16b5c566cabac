package sorted

import (
	"math"
	"time"

	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/tables/packed"
)

// OlderThan returns the newest timestamp that is at least age milliseconds old. Timestamps count
// whole seconds, so an age under one is none.
func OlderThan(age int64, now time.Time) store.Timestamp {
	seconds := age / 1000
	if seconds == 0 {
		return math.MaxUint64
	}
	return max(store.TimestampAt(time.Unix(now.Unix()-seconds, 0)), 1) - 1
}

// Lifetimes lets each row have an expiry of its own, by a cell that holds its lifetime in milliseconds.
type Lifetimes struct {
	Cell   int             // one above the cell's storage position; 0 if rows have none
	Now    store.Timestamp // what ages are counted up to
	Newest store.Timestamp // no later version expires, however short its row's lifetime
}

// ForRow returns r with the Expiry of the row whose newest version is head.
func (r Retention) ForRow(head *Version) Retention {
	if r.Lifetimes.Cell == 0 || !head.Live() {
		return r
	}
	var lifetime packed.Cell
	_, cells := head.Content()
	for range r.Lifetimes.Cell {
		lifetime, cells = packed.CutCell(cells)
	}
	if !lifetime.Value.IsNull() {
		age := int64(min(lifetime.Value.Uint64(), math.MaxInt64))
		r.Expiry = min(OlderThan(age, r.Lifetimes.Now.Time()), r.Lifetimes.Newest)
	}
	return r
}
