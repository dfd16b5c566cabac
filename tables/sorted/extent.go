package sorted

import (
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/store"
)

// Extent returns bounds, within lower and upper, for the keys that have a version after a timestamp. The
// first is not below the second if there are none. It visits at most so many keys of a memtable, and takes the
// others to have such a version, as it does those of a run that is new enough.
func (l *Layers) Extent(lower, upper string, after store.Timestamp, most int) (from, to string) {
	from, to = upper, lower
	include := func(start, end string) { from, to = min(from, start), max(to, end) }
	for m := range l.memtables {
		if m.Stats().LastWrite <= after {
			continue
		}
		visited := 0
		for head := range m.Chains(lower, upper) {
			if visited == most {
				include(head.Key(), upper)
				break
			}
			visited++
			if head.timestamp > after {
				include(head.Key(), min(head.Key()+row.KeyEnd, upper))
			}
		}
	}
	for _, r := range l.runs() {
		if r.Stats.LastWrite > after && r.Rank(lower) < r.Rank(upper) {
			include(lower, upper)
		}
	}
	return from, to
}
