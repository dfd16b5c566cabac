package dynamic

import (
	"math"
	"slices"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/tables/ordered"
	"github.com/miniyt/miniyt/tables/sorted"
)

// A cluster numbers the rows of the log of each tablet. Ours is one list of commits, so this file counts
// their rows, which it can only while none has been trimmed.

// countLog adds the rows of commit after commit to the counts of their tablets, while more allows. It returns
// the counts and the position that it has reached.
func (v *View) countLog(more func(position int64, counts []int64) bool) (counts []int64, position int64, err error) {
	if v.ordered.Info(0, v.visible).Trimmed > 0 {
		return nil, 0, errs.Generic("miniyt does not number the rows of replicated table %s, since its log has been trimmed", v.Path)
	}
	counts = make([]int64, len(v.Tablets))
	for {
		commits, err := v.appended(0, position, math.MaxInt64, stretchRows)
		if err != nil || len(commits.rows) == 0 {
			return counts, position, err
		}
		for _, commit := range commits.rows {
			if !more(position, counts) {
				return counts, position, nil
			}
			v.countCommit(counts, commit.Cells)
			position++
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

// ReplicatedRows returns how many rows of each tablet's log a replica has.
func (v *View) ReplicatedRows(r *Replica) ([]int64, error) {
	counts, _, err := v.countLog(func(position int64, _ []int64) bool { return position < r.Position })
	return counts, err
}

// LogPosition returns the position in the log that has so many rows of each tablet before it.
func (v *View) LogPosition(rows []int64) (int64, error) {
	if len(rows) != len(v.Tablets) {
		return 0, errs.Generic("Invalid size of start replication row indexes: expected %d, got %d", len(v.Tablets), len(rows))
	}
	counts, position, err := v.countLog(func(_ int64, counts []int64) bool { return !slices.Equal(counts, rows) })
	if err == nil && !slices.Equal(counts, rows) {
		err = errs.Generic("miniyt starts a replica only between two commits of the log, and the row indexes %v are not there", rows)
	}
	return position, err
}
