package catalog

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/miniyt/miniyt/internal/base/ptr"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/ypath"
)

// CreateTable adds a table, at version 0.
func (c *Catalog) CreateTable(ctx context.Context, database string, table Table) error {
	return c.changeDatabase(ctx, database, func(tx yt.Tx, database string, parent ypath.Path) error {
		c := c.In(tx)
		t, err := table.normalized()
		if err != nil {
			return err
		}
		node := parent.Child(t.Name)
		b, err := c.create(ctx, node, yt.NodeMap)
		if exists(err) {
			return fail(ErrTableAlreadyExist, "%q in database %q", t.Name, database)
		} else if err != nil {
			return err
		}
		t.Creator, t.CreateTime, t.Version = b.Owner, b.Time, 0
		r := &record{Table: t, ID: guid.New().String(), Order: b.Revision}
		return firstError(
			func() error { return r.numberColumns(nil) },
			func() error { return c.place(ctx, tx, database, r) },
			func() error { return c.addVersion(ctx, node, r) },
		)
	})
}

// UpdateTableOptions are the options of [Catalog.UpdateTable].
type UpdateTableOptions struct {
	// IfVersion makes the update fail with [ErrVersionConflict] unless the table is at this version.
	IfVersion *int
	// Database, if not empty, moves the table there. Its files stay where they are.
	Database string
}

// UpdateTable replaces the definition of a table and adds a version; another name renames it. What
// the new definition omits is cleared, except the type, which cannot change, the relative path and
// the credentials (empty ones, as opposed to nil, clear them). Files are never rewritten, so once a
// MANAGED table has data its format, folder and Hive partitions are fixed.
func (c *Catalog) UpdateTable(ctx context.Context, database, name string, table Table, options *UpdateTableOptions) error {
	var next *record
	home := strings.ToLower(cmp.Or(ptr.Value(options).Database, database))
	err := c.changeTable(ctx, database, name, func(c *Catalog, tx yt.Tx, node ypath.Path, old *record) (err error) {
		if next, err = old.successor(table); err != nil {
			return err
		}
		if want := ptr.Value(options).IfVersion; want != nil && *want != old.Table.Version {
			return fail(ErrVersionConflict, "the table is at version %d, not %d", old.Table.Version, *want)
		}
		if home != strings.ToLower(database) {
			if _, err := c.GetDatabase(ctx, home); err != nil {
				return err
			}
		}
		target := c.databases().Child(home).Child(next.Table.Name)
		return firstError(
			// First, as in a creation: a taken name is a conflict even if its folder is taken too.
			func() error { return rename(ctx, tx, node, target, next.Table.Name) },
			func() error { return c.replace(ctx, tx, home, old, next) },
			func() error { return c.addVersion(ctx, target, next) },
			// Last, so that a lack of rights is the first reason given.
			func() error { return c.checkData(ctx, target, old, next) },
		)
	})
	if err != nil || next.Table.lakeType() != Iceberg {
		return err
	}
	return afterChange(c.files.Redefine(ctx, home, next.Table.Name))
}

// successor returns the version that follows r, still in r's folder.
func (r *record) successor(table Table) (*record, error) {
	table.Type = cmp.Or(table.Type, r.Table.Type)
	t, err := table.normalized()
	if err != nil {
		return nil, err
	}
	if t.Type != r.Table.Type {
		return nil, badRequest("tableType cannot change from %s to %s", r.Table.Type, t.Type)
	}
	if t.Storage != nil && r.Table.Storage != nil {
		t.Storage.RelativePath = cmp.Or(t.Storage.RelativePath, r.Table.Storage.RelativePath)
	}
	t.Creator, t.CreateTime, t.Version = r.Table.Creator, r.Table.CreateTime, r.Table.Version+1
	next := *r
	next.Table = t
	return &next, next.numberColumns(r.Table.Columns)
}

// replace places next anew if its storage names another place than old's.
func (c *Catalog) replace(ctx context.Context, tx yt.Tx, database string, old, next *record) error {
	from, to := old.Table.Storage, next.Table.Storage
	if from != nil && to != nil && from.LocationID == to.LocationID && from.RelativePath == to.RelativePath {
		return nil
	}
	if err := c.vacate(ctx, tx, old); err != nil {
		return err
	}
	return c.place(ctx, tx, database, next)
}

func rename(ctx context.Context, tx yt.Tx, from, to ypath.Path, name string) error {
	if from == to {
		return nil
	}
	// An entry of the ACL may name the owner, so a new one would change who has access.
	_, err := tx.MoveNode(ctx, from, to, &yt.MoveNodeOptions{PreserveOwner: new(true)})
	if exists(err) {
		return fail(ErrTableAlreadyExist, "%q", name)
	}
	return err
}

// addVersion stores r as the newest version of the table at node.
func (c *Catalog) addVersion(ctx context.Context, node ypath.Path, r *record) error {
	t := &r.Table
	document := node.Child(strconv.Itoa(t.Version))
	b, err := c.create(ctx, document, yt.NodeDocument)
	if err != nil {
		return err
	}
	t.LastModifyTime = b.Time
	if t.Version == 0 {
		t.LastModifyTime = t.CreateTime
	}
	version := summary[TableVersion]{TableVersion{t.Version, b.Owner, t.LastModifyTime}, uint64(t.Version)}
	listed := summary[TableSummary]{TableSummary{t.Name, t.Type, t.Description, t.Creator, t.CreateTime}, r.Order}
	err = firstError(
		func() error { return c.cypress.SetNode(ctx, document, r, nil) },
		func() error { return c.cypress.SetNode(ctx, document.Attr(summaryAttribute), version, nil) },
		func() error { return c.cypress.SetNode(ctx, node.Attr(recordAttribute), r, nil) },
		func() error { return c.cypress.SetNode(ctx, node.Attr(summaryAttribute), listed, nil) },
	)
	if err != nil || t.AuthProperties == nil {
		return err
	}
	return c.writeSecrets(ctx, r.ID, t.AuthProperties)
}

// DeleteTable removes a table with its history and credentials. The folder of a MANAGED table is
// then erased, but for what an EXTERNAL table reads in it.
func (c *Catalog) DeleteTable(ctx context.Context, database, name string) error {
	var deleted *record
	err := c.changeTable(ctx, database, name, func(c *Catalog, tx yt.Tx, node ypath.Path, r *record) error {
		deleted = r
		if err := c.remove(ctx, tx, node, r); err != nil || r.Table.Type != Managed {
			return err
		}
		return c.folders.Discard(ctx, tx, r.Folder, r.ID)
	})
	if err != nil || deleted.Table.Type != Managed {
		return err
	}
	return afterChange(c.files.Sweep(ctx, deleted.Folder))
}

// DetachTable is [Catalog.DeleteTable], but leaves the files even of a MANAGED table.
func (c *Catalog) DetachTable(ctx context.Context, database, name string) error {
	return c.changeTable(ctx, database, name, func(c *Catalog, tx yt.Tx, node ypath.Path, r *record) error {
		return c.remove(ctx, tx, node, r)
	})
}

func (c *Catalog) remove(ctx context.Context, tx yt.Tx, node ypath.Path, r *record) error {
	return firstError(
		func() error { return tx.RemoveNode(ctx, node, &yt.RemoveNodeOptions{Recursive: true}) },
		func() error { return c.writeSecrets(ctx, r.ID, nil) },
		func() error { return c.vacate(ctx, tx, r) },
	)
}

// afterChange reports that the files failed to follow a change, without denying the change.
func afterChange(err error) error {
	if err != nil {
		return &Error{Code: ErrInternal, Detail: "the change is made, but the files do not yet follow it", Cause: err}
	}
	return nil
}

// changeTable is change on a table, which it locks before it reads, so that no update is lost.
func (c *Catalog) changeTable(ctx context.Context, database, name string, fn func(*Catalog, yt.Tx, ypath.Path, *record) error) error {
	return c.change(ctx, func(c *Catalog, tx yt.Tx) error {
		return c.atTable(ctx, database, name, func(node ypath.Path) error {
			if _, err := tx.LockNode(ctx, node, yt.LockExclusive, nil); err != nil {
				return err
			}
			var r record
			if err := tx.GetNode(ctx, node.Attr(recordAttribute), &r, nil); err != nil {
				return err
			}
			return fn(c, tx, node, &r)
		})
	})
}
