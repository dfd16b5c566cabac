package queue

import (
	"cmp"
	"time"

	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/tables/dynamic"
	"github.com/miniyt/miniyt/tables/sorted"
	"github.com/miniyt/miniyt/yt"
)

// AutoTrim is a queue's @auto_trim_config.
type AutoTrim struct {
	Enable       bool  `yson:"enable"`
	RetainedRows int64 `yson:"retained_rows"`
	// RetainedLifetime is in milliseconds.
	RetainedLifetime int64 `yson:"retained_lifetime_duration"`
}

// Trim drops the rows of a queue that all its vital consumers have read. It returns when to try again
// if only their age keeps some, or 0.
func (a AutoTrim) Trim(txn *store.Txn, t *dynamic.Table, ref Ref, consumers []Consumer) (again time.Duration, err error) {
	rows := t.View(txn)
	for partition, tablet := range t.Tablets {
		if tablet.State != yt.TabletMounted && tablet.State != yt.TabletFrozen {
			continue
		}
		count := rows.Stats(partition).Total - a.RetainedRows
		for i := range consumers {
			offset, err := passed(consumers[i], &rows, ref, partition)
			if err != nil {
				return 0, err
			}
			count = min(count, offset)
		}
		old, err := rows.RowsUpTo(partition, sorted.OlderThan(a.RetainedLifetime, txn.Now()))
		if err != nil {
			return 0, err
		}
		young, err := rows.StoredRow(partition, old)
		if err != nil {
			return 0, err
		}
		if young != nil && old < count {
			wait := a.timeLeft(young.Timestamp, txn.Now())
			count, again = old, min(cmp.Or(again, wait), wait)
		}
		if err := t.Trim(txn, partition, count); err != nil {
			return 0, err
		}
	}
	return again, nil
}

// timeLeft returns how long to wait before asking again about a row of this timestamp.
func (a AutoTrim) timeLeft(ts store.Timestamp, now time.Time) time.Duration {
	const longestWait = time.Hour
	left := a.RetainedLifetime - now.Sub(ts.Time()).Milliseconds()
	return time.Duration(min(max(left, 0), longestWait.Milliseconds()))*time.Millisecond + time.Second
}
