package iceberg

import (
	"cmp"
	"slices"
	"time"

	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/catalog/lake/internal/tableformat"
)

// Version returns the number of the newest metadata, without reading it, and whether there is any.
func (t *Table) Version(dir storage.Dir) (version int, exists bool, err error) {
	v, err := listVersions(dir)
	if t.MetadataURI != "" {
		return v.number, true, nil // reading that file tells
	}
	return v.number, v.newest != "", err
}

// Snapshots returns the snapshots of the table, oldest first, and the id of the current one.
func (t *Table) Snapshots(dir storage.Dir) ([]tableformat.Snapshot, int64, error) {
	m, err := t.load(dir)
	if err != nil {
		return nil, 0, err
	}
	slices.SortStableFunc(m.Snapshots, func(a, b Snapshot) int {
		return cmp.Or(cmp.Compare(a.Sequence, b.Sequence), cmp.Compare(a.Time, b.Time))
	})
	all := make([]tableformat.Snapshot, len(m.Snapshots))
	for i, s := range m.Snapshots {
		all[i] = tableformat.Snapshot{ID: s.ID, ParentID: s.ParentID, Time: time.UnixMilli(s.Time).UTC(), Summary: s.Summary}
	}
	return all, m.CurrentSnapshot, nil
}
