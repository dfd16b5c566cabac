package iceberg

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/miniyt/miniyt/catalog/lake/internal/fileset"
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

// Verify implements [tableformat.Log].
func (t *Table) Verify(dir storage.Dir) error {
	newest := *t
	newest.MetadataURI, newest.Tie = "", nil
	_, files, err := newest.Files(dir, tableformat.AsOf{})
	if err != nil {
		return err
	}
	for _, f := range files {
		file, _, err := dir.OpenRegular(f.Name)
		if err != nil {
			return err
		}
		_ = file.Close() // it was not even read
	}
	return nil
}

// Collect removes what the append of this id left when it was killed. Each file that an append writes,
// but for the numbered metadata, has the id in its name.
func (t *Table) Collect(dir storage.Dir, id string) error {
	m, err := t.load(dir)
	if err != nil {
		return err
	}
	untied := *t // so that a definition that is behind will do
	untied.Tie = nil
	_, files, err := untied.Files(dir, tableformat.AsOf{})
	if err != nil {
		return err
	}
	committed := slices.ContainsFunc(m.Snapshots, func(s Snapshot) bool { return strings.Contains(s.ManifestList, id) }) ||
		slices.ContainsFunc(files, func(f fileset.File) bool { return strings.Contains(f.Name, id) })
	var failure error
	err = dir.WalkAll(func(name string, _ int64) error {
		base := path.Base(name)
		if strings.Contains(base, id) && (!committed || storage.Hidden(base)) {
			failure = errors.Join(failure, dir.Remove(name))
		}
		return nil
	})
	return errors.Join(err, failure)
}
