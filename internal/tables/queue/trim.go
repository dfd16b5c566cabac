package queue

import (
	"time"

	"github.com/miniyt/miniyt/internal/tables/dynamic"
)

// AutoTrim is a queue's @auto_trim_config.
type AutoTrim struct {
	Enable       bool  `yson:"enable"`
	RetainedRows int64 `yson:"retained_rows"`
	// RetainedLifetime is in milliseconds.
	RetainedLifetime int64 `yson:"retained_lifetime_duration"`
}

// Count returns how many rows of a partition may go, now that its vital consumers have read up to
// offset, and when to ask again if only their age keeps some.
func (a AutoTrim) Count(queue *dynamic.View, partition int, offset int64, now time.Time) (count int64, again time.Duration) {
	count = min(offset, queue.Stats(partition).Total-a.RetainedRows)
	old := queue.RowsUpTo(partition, dynamic.OlderThan(a.RetainedLifetime, now))
	if young, found := queue.StoredRow(partition, old); found && old < count {
		const longestWait = 24 * 60 * 60 * 1000
		wait := young.Timestamp.Time().Add(time.Duration(min(a.RetainedLifetime, longestWait)) * time.Millisecond).Sub(now)
		return old, max(wait, 0) + time.Second
	}
	return count, 0
}
