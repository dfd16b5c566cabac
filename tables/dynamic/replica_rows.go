package dynamic

import (
	"errors"
	"math"
	"slices"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/tables/ordered"
	"github.com/miniyt/miniyt/tables/sorted"
	"github.com/miniyt/miniyt/yt/guid"
)

// A cluster numbers the rows of the log of each tablet. Ours is one list of commits, so this file counts
// their rows on demand, from a record of those that have been trimmed.

// LogMark is a place between two commits of a log.
type LogMark struct {
	Position int64           `yson:"position"`
	Rows     []int64         `yson:"rows"` // before it, by tablet
	Last     store.Timestamp `yson:"last"` // of the commit before it, or 0
}

// logStarts has the mark up to which each log is trimmed. An older release has trimmed logs without one.
var logStarts = store.NewCollection[guid.GUID, *LogMark]("dynamic.log_starts", guid.GUID.Compare)

var errUncounted = errors.New("the start of the log is trimmed")

// walkLog calls more at each mark of the log, while it allows, and returns the last of them. The timestamp
// is that of the commit that follows.
func (v *View) walkLog(more func(LogMark, store.Timestamp) bool) (LogMark, error) {
	mark := LogMark{Rows: make([]int64, len(v.Tablets))}
	if start, found := logStarts.Get(v.reader, v.ID); found {
		mark.Position, mark.Last = start.Position, start.Last
		copy(mark.Rows, start.Rows)
	}
	for {
		commits, err := v.appended(0, mark.Position, math.MaxInt64, stretchRows)
		if err != nil {
			return mark, err
		}
		if len(commits.rows) == 0 && v.ordered.Info(0, v.visible).Trimmed <= mark.Position {
			return mark, nil
		}
		if len(commits.rows) == 0 || commits.first != mark.Position {
			return mark, errUncounted
		}
		for _, commit := range commits.rows {
			if !more(mark, commit.Timestamp) {
				return mark, nil
			}
			v.countCommit(mark.Rows, commit.Cells)
			mark.Position, mark.Last = mark.Position+1, commit.Timestamp
		}
	}
}

func (v *View) countCommit(counts []int64, encoded string) {
	if !v.Sorted() {
		for a := range ordered.Appends(encoded).All() {
			counts[min(a.Tablet, len(counts)-1)]++
		}
		return
	}
	for write := range sorted.Writes(encoded).All() {
		key, _ := write.Content()
		counts[v.tabletOf(key)]++
	}
}

// noteLogStart records that txn trims the log up to a position.
func (v *View) noteLogStart(txn *store.Txn, position int64) {
	if start, err := v.walkLog(func(m LogMark, _ store.Timestamp) bool { return m.Position < position }); err == nil {
		logStarts.Put(txn, v.ID, &start)
	}
}

// LogCounts numbers the rows of a log as a cluster does.
type LogCounts struct {
	Trimmed, Flushed, Total []int64               // by tablet
	Replicas                map[guid.GUID]LogMark // how far each has got
}

// CountLog reads the whole log of a replicated table. It returns nil if an older release has trimmed that, or if
// it cannot be read.
func (v *View) CountLog() *LogCounts {
	counts, err := v.countLog()
	if _, locked := v.reader.(*store.Txn); errors.Is(err, errUncounted) && !locked {
		// A trim may have overtaken the view, and none can under the sequencer. Failing the update commits nothing.
		_ = v.store.Update(func(txn *store.Txn) error {
			if t, found := Get(txn, v.ID); found && len(t.Tablets) == len(v.Tablets) {
				counts, err = new(t.View(txn)).countLog()
			}
			return errUncounted
		})
	}
	if err != nil {
		return nil
	}
	return counts
}

func (v *View) countLog() (*LogCounts, error) {
	counts := &LogCounts{Flushed: make([]int64, len(v.Tablets)), Replicas: map[guid.GUID]LogMark{}}
	waiting := v.ReplicaList(v.reader)
	var flushes []store.Timestamp
	for i := range v.Tablets {
		flushes = append(flushes, v.flushed(i))
	}
	var nextFlush store.Timestamp
	note := func(mark LogMark, next store.Timestamp) bool {
		if counts.Trimmed == nil {
			counts.Trimmed = slices.Clone(mark.Rows)
		}
		waiting = slices.DeleteFunc(waiting, func(r *Replica) bool {
			reached := r.Position <= mark.Position || next == math.MaxUint64
			if reached {
				counts.Replicas[r.ID] = LogMark{mark.Position, slices.Clone(mark.Rows), max(mark.Last, r.Start)}
			}
			return reached
		})
		if next > nextFlush {
			nextFlush = counts.noteFlushed(flushes, mark, next)
		}
		return true
	}
	end, err := v.walkLog(note)
	note(end, math.MaxUint64)
	counts.Total = end.Rows
	return counts, err
}

// noteFlushed takes the counts of the tablets whose flushes came before the next commit, and marks them as taken.
// It returns the earliest flush that is left.
func (c *LogCounts) noteFlushed(flushes []store.Timestamp, mark LogMark, next store.Timestamp) store.Timestamp {
	for i, flushed := range flushes {
		if flushed < next {
			c.Flushed[i], flushes[i] = mark.Rows[i], math.MaxUint64
		}
	}
	return slices.Min(flushes)
}

// LogPosition returns the position in the log that has so many rows of each tablet before it.
func (v *View) LogPosition(rows []int64) (int64, error) {
	if len(rows) != len(v.Tablets) {
		return 0, errs.Generic("Invalid size of start replication row indexes: expected %d, got %d", len(v.Tablets), len(rows))
	}
	mark, err := v.walkLog(func(m LogMark, _ store.Timestamp) bool { return !slices.Equal(m.Rows, rows) })
	if err != nil {
		return 0, errs.Generic("Cannot number the rows of replicated table %s: %w", v.Path, err)
	}
	if !slices.Equal(mark.Rows, rows) {
		return 0, errs.Generic("miniyt starts a replica only between two commits of the log, and the row indexes %v are not there", rows)
	}
	return mark.Position, nil
}
