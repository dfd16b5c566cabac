package service

import (
	"context"
	"errors"

	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/lake/internal/fileset"
	"github.com/miniyt/miniyt/catalog/lake/internal/register"
	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/catalog/lake/internal/tableformat"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// files returns the data of a table as it now is, or was at a snapshot.
func (c caller) files(ctx context.Context, name string, at tableformat.AsOf) (*view, error) {
	t, err := c.open(ctx, name, yt.PermissionRead)
	if err != nil {
		return nil, err
	}
	set, err := c.list(ctx, t, at)
	if c.overtaken(ctx, t, err) {
		return c.files(ctx, name, at)
	}
	if errors.Is(err, tableformat.ErrNoSnapshot) {
		return nil, yterrors.Errorf(yterrors.CodeResolveError, "%v", tableformat.ErrNoSnapshot)
	}
	return &view{Table: set, reader: c, table: t}, t.discreet(err)
}

func (c caller) list(ctx context.Context, t *table, at tableformat.AsOf) (*fileset.Table, error) {
	set := &fileset.Table{Folder: t.folder, Columns: t.fields}
	if t.tentative && t.entry.Order == 0 && t.Table.Type == catalog.Managed {
		// The transaction may have deleted the table whose files are still there.
		if pending, err := c.folders.Pending(ctx, c.client(""), t.Folder); pending || err != nil {
			return set, err
		}
	}
	found := false
	err := c.viewFolder(t, func(dir storage.Dir) error {
		found = true
		return c.fill(set, t, dir, at)
	})
	if err == nil && !found && at != (tableformat.AsOf{}) {
		err = tableformat.ErrNoSnapshot
	}
	return set, err
}

// fill gives set the files of t, and fails if some have gone.
func (s *Service) fill(set *fileset.Table, t *table, dir storage.Dir, at tableformat.AsOf) (err error) {
	if t.log() != nil {
		if err := s.recount(t, dir); err != nil {
			return err
		}
	}
	if editable, ok := t.format.(tableformat.Editable); ok {
		return s.fillLeased(set, t, editable, dir, at)
	}
	if set.Columns, set.Files, err = t.format.Files(dir, at); err != nil {
		return err
	}
	// Appends only add files, so those that are left are a fork's table.
	set.Files = s.ownFiles(set.Files)
	if t.log() != nil {
		return nil
	}
	var found register.Tally // the listing is the census, so it need not be made twice
	for _, f := range set.Files {
		count(&found, f.Name, f.Size)
	}
	return s.reconcile(t, found)
}
