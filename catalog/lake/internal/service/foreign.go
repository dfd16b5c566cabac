package service

import (
	"context"
	"errors"
	"io/fs"

	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/lake/internal/delta"
	"github.com/miniyt/miniyt/catalog/lake/internal/foreign"
	"github.com/miniyt/miniyt/catalog/lake/internal/hive"
	"github.com/miniyt/miniyt/catalog/lake/internal/hudi"
	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/catalog/lake/internal/tableformat"
	"github.com/miniyt/miniyt/yt"
)

func (t *table) asDelta() *delta.Table {
	// A folder in object storage gets its keys after the table is described.
	return &delta.Table{Folder: func() storage.Folder { return t.folder }, Columns: t.fields}
}

func (t *table) asHudi() (tableformat.Table, error) {
	mergeOnRead := t.Table.Storage.HudiTableType == "MOR"
	if mergeOnRead && t.Table.Storage.HudiQueryTableType != "RO" {
		return nil, hudi.ErrMergeOnRead
	}
	return &hudi.Table{Columns: t.fields, ReadOptimized: mergeOnRead}, nil
}

// withoutFolder says why a table that has no folder cannot be read, or is nil if it is merely empty.
func (t *table) withoutFolder() error {
	switch t.Table.Storage.DataLakeType {
	case catalog.DeltaLake:
		return delta.ErrNoLog
	case catalog.Hudi:
		return hudi.ErrNoTimeline
	}
	return nil
}

// snapshotID returns the id of the snapshot that a caller names by a number, or 0 for the current one.
func (c caller) snapshotID(ctx context.Context, name string, number *int64) int64 {
	if number == nil {
		return 0
	}
	if *number == 0 {
		// If there is no such table, opening it says so.
		if t, err := c.definition(ctx, name); err == nil && t.Table.Storage != nil && t.Table.Storage.DataLakeType == catalog.DeltaLake {
			return delta.FirstSnapshot
		}
	}
	return *number
}

// checkForeign keeps a write out of a Delta Lake or Hudi table before it makes a folder, and refuses a
// plain table that is a part of one with a log, as one partition is.
func (s *Service) checkForeign(ctx context.Context, t *table, use yt.Permission) error {
	switch kept := t.Table.Storage; {
	case kept.DataLakeType == catalog.DeltaLake, kept.DataLakeType == catalog.Hudi:
		if use == yt.PermissionWrite {
			return foreign.ErrReadOnly
		}
	case kept.DataLakeType == "" && (kept.Format == catalog.Parquet || kept.Format == catalog.ORC) && t.Table.Type == catalog.External:
		return s.checkNoLogAbove(ctx, t)
	}
	return nil
}

// checkNoLogAbove passes over a folder that the table's keys may not list, since they are often for one prefix only.
func (s *Service) checkNoLogAbove(ctx context.Context, t *table) error {
	for child, folder := range s.space.Above(ctx, t.Folder, s.storageUser(t)) {
		dir, err := folder.Open()
		if err == nil {
			err = errors.Join(hive.CheckAbove(dir, child), dir.Close())
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	return nil
}
