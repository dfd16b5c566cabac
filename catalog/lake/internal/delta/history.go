package delta

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/miniyt/miniyt/catalog/lake/internal/foreign"
	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/catalog/lake/internal/tableformat"
)

// FirstSnapshot is the id of version 0, since an id of 0 means the current snapshot. Any other version is its own id.
const FirstSnapshot = -1

func idOf(version int64) int64 {
	if version == 0 {
		return FirstSnapshot
	}
	return version
}

// Snapshots implements [tableformat.Log]. It gives the versions that can still be replayed.
func (t *Table) Snapshots(dir storage.Dir) (all []tableformat.Snapshot, current int64, err error) {
	log, err := listLog(dir, t.Folder().URI())
	if err != nil {
		return nil, 0, err
	}
	all, err = log.snapshots()
	return all, idOf(log.newest), err
}

// pick returns the version that at names.
func (l *log) pick(at tableformat.AsOf) (int64, error) {
	if at == (tableformat.AsOf{}) {
		return l.newest, nil
	}
	if at.ID == 0 {
		all, err := l.snapshots()
		if err != nil {
			return 0, err
		}
		i, err := foreign.Pick(all, at)
		if err != nil {
			return 0, err
		}
		at.ID = all[i].ID
	}
	version := max(at.ID, 0)
	if at.ID < FirstSnapshot || len(l.starts(version)) == 0 {
		return 0, tableformat.ErrNoSnapshot
	}
	return version, nil
}

func (l *log) snapshots() ([]tableformat.Snapshot, error) {
	starts := l.starts(l.newest)
	if len(starts) == 0 {
		return nil, l.gapBefore(l.newest)
	}
	first := max(starts[len(starts)-1].version, l.firstOfRun(l.newest))
	var names []string
	var all []tableformat.Snapshot
	for version := first; version <= l.newest; version++ {
		s := tableformat.Snapshot{ID: idOf(version), Summary: map[string]string{"version": strconv.FormatInt(version, 10)}}
		if version > 0 {
			s.ParentID = idOf(version - 1)
		}
		names, all = append(names, logFile(version, "json")), append(all, s)
	}
	err := foreign.ReadEach(l.dir, names, maxLogFile, func(i int, in io.Reader) error {
		if err := l.describe(&all[i], first+int64(i), in); err != nil {
			return err
		}
		if i > 0 && !all[i].Time.After(all[i-1].Time) { // writers' clocks differ
			all[i].Time = all[i-1].Time.Add(time.Millisecond)
		}
		return nil
	})
	return all, err
}

var errFound = errors.New("found")

// describe gives a snapshot its operation and its time. The time of the file is the last resort, since
// copying a table changes it.
func (l *log) describe(s *tableformat.Snapshot, version int64, commit io.Reader) error {
	var info commitInfo
	err := readActions(commit, func(a *action) error {
		if a.CommitInfo == nil {
			return nil
		}
		info = *a.CommitInfo
		return errFound
	})
	if err != nil && err != errFound {
		return err
	}
	if operation, ok := info.Operation.(string); ok {
		s.Summary["operation"] = fmt.Sprintf("%.64s", operation)
	}
	const yearTenThousand = 253402300800000
	for _, stamp := range []any{info.InCommitTimestamp, info.Timestamp} {
		if millis, ok := stamp.(float64); ok && millis > 0 && millis < yearTenThousand {
			s.Time = time.UnixMilli(int64(millis)).UTC()
			return nil
		}
	}
	file, err := l.commits[version].Info()
	if err != nil {
		return err
	}
	s.Time = file.ModTime().Truncate(time.Millisecond).UTC()
	return nil
}
