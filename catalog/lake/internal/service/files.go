package service

import (
	"context"
	"errors"

	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/lake/internal/disk"
	"github.com/miniyt/miniyt/catalog/lake/internal/fileset"
	"github.com/miniyt/miniyt/catalog/lake/internal/hive"
	"github.com/miniyt/miniyt/catalog/lake/internal/iceberg"
	"github.com/miniyt/miniyt/catalog/lake/internal/register"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// files returns the data of a table as it now is, or was at a snapshot.
func (c caller) files(ctx context.Context, name string, at iceberg.AsOf) (*view, error) {
	t, err := c.open(ctx, name, yt.PermissionRead)
	if err != nil {
		return nil, err
	}
	set, err := c.list(ctx, t, at)
	if errors.Is(err, iceberg.ErrNoSnapshot) {
		return nil, yterrors.Errorf(yterrors.CodeResolveError, "%v", iceberg.ErrNoSnapshot)
	}
	return &view{Table: set, reader: c, table: t}, t.discreet(err)
}

func (c caller) list(ctx context.Context, t *table, at iceberg.AsOf) (*fileset.Table, error) {
	set := &fileset.Table{Folder: t.folder, Columns: t.fields}
	if t.tentative && t.entry.Order == 0 && t.Table.Type == catalog.Managed {
		// The transaction may have deleted the table whose files are still there.
		if pending, err := c.folders.Pending(ctx, c.client(""), t.Folder); pending || err != nil {
			return set, err
		}
	}
	hasSnapshots := false
	err := c.viewFolder(t, func(dir *disk.Dir) error {
		if !t.isIceberg() {
			return c.listHive(t, dir, set)
		}
		hasSnapshots = true
		return c.listIceberg(t, dir, set, at)
	})
	if err == nil && !hasSnapshots && at != (iceberg.AsOf{}) {
		err = iceberg.ErrNoSnapshot
	}
	return set, err
}

func (s *Service) listHive(t *table, dir *disk.Dir, set *fileset.Table) error {
	format, _, err := t.hive()
	if err != nil {
		return err
	}
	if set.Files, err = hive.Files(dir, t.keys(), format); err != nil {
		return err
	}
	set.Files = s.ownFiles(set.Files)
	var found register.Tally
	for _, f := range set.Files {
		count(&found, f.Name, f.Size)
	}
	return s.reconcile(t, found)
}

func (s *Service) listIceberg(t *table, dir *disk.Dir, set *fileset.Table, at iceberg.AsOf) (err error) {
	if err := s.recount(t, dir); err != nil {
		return err
	}
	if set.Columns, set.Files, err = t.iceberg().Files(dir, at); err != nil {
		return err
	}
	// Appends only add files, so those that are left make the fork's snapshot.
	set.Files = s.ownFiles(set.Files)
	return nil
}
