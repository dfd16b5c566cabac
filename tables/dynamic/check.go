package dynamic

import (
	"errors"
	"fmt"

	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/tables/run"
	"github.com/miniyt/miniyt/yt/guid"
)

// CheckRuns reads every run of a store, and verifies it against its indexes and its table.
func CheckRuns(s *store.Store) error {
	lease := s.Lease()
	defer lease.Close()
	snapshot := s.View()
	lease.Narrow()
	for id, l := range layersOf.All(snapshot) {
		if err := l.check(snapshot, id); err != nil {
			return fmt.Errorf("the runs of table %v: %w", id, err)
		}
	}
	return nil
}

func (l *layers) check(r store.Reader, id guid.GUID) error {
	t, found := Get(r, id)
	if !found {
		return errors.New("there is no such table")
	}
	for _, c := range l.Runs.From(0) {
		if err := run.Check(c); err != nil {
			return fmt.Errorf("run %v: %w", c.ID, err)
		}
	}
	if !t.hasSortedMemtable() {
		return orderedRows(r, id).CheckPlaces()
	}
	rows, _ := sortedRows(r, id)
	if rows.Frozen == nil && !l.Frozen.IsZero() {
		return errors.New("its frozen memtable is missing")
	}
	for _, stored := range rows.Disk.Runs {
		if err := stored.Check(); err != nil {
			return fmt.Errorf("run %v: %w", stored.Chunk.ID, err)
		}
	}
	return nil
}
