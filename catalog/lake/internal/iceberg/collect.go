package iceberg

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/catalog/lake/internal/disk"
	"github.com/miniyt/miniyt/catalog/lake/internal/fileset"
)

// Version returns the number of the newest metadata, without reading it, and whether there is any.
func (t *Table) Version(dir *disk.Dir) (version int, exists bool, err error) {
	v, err := listVersions(dir)
	if t.MetadataURI != "" {
		return v.number, true, nil // reading that file tells
	}
	return v.number, v.newest != "", err
}

// Collect removes what the append of this id left when it was killed. Each file that an append writes,
// but for the numbered metadata, has the id in its name.
func (t *Table) Collect(dir *disk.Dir, id string) error {
	snapshots, _, err := t.Snapshots(dir)
	if err != nil {
		return err
	}
	_, files, err := t.Files(dir, AsOf{})
	if err != nil {
		return err
	}
	committed := slices.ContainsFunc(snapshots, func(s Snapshot) bool { return strings.Contains(s.ManifestList, id) }) ||
		slices.ContainsFunc(files, func(f fileset.File) bool { return strings.Contains(f.Name, id) })
	var failure error
	err = dir.WalkAll(func(name string, _ int64) error {
		base := path.Base(name)
		if strings.Contains(base, id) && (!committed || disk.Hidden(base)) {
			failure = errors.Join(failure, dir.Remove(name))
		}
		return nil
	})
	return errors.Join(err, failure)
}
