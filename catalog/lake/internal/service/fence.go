package service

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"

	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/internal/stored"
	"github.com/miniyt/miniyt/yt"
)

// This file orders the commits to a table with the changes of its definition.

var errRedefined = &catalog.Error{Code: catalog.ErrVersionConflict, Detail: "the table changed while the rows were written, and none was added"}

// fenced runs commit while nobody can change or delete the table, provided that the files which were
// written under t fit it. commit gets the table as it then is, which is t unless its shape has changed.
func (c caller) fenced(ctx context.Context, name string, t *table, commit func(now *table) error) error {
	locked := func(now *table) error {
		c.commits.RLock()
		defer c.commits.RUnlock()
		t.folder.Lock().Lock()
		defer t.folder.Lock().Unlock()
		return commit(now)
	}
	if t.tentative { // the transaction that is making the table has its node
		return locked(t)
	}
	return stored.Patiently(ctx, func() error {
		// A caller that gives up must not take the lock away from a commit under way.
		tx, err := c.client(c.user).BeginTx(context.WithoutCancel(ctx), nil)
		if err != nil {
			return err
		}
		defer func() { _ = tx.Abort() }() // it only holds the lock, which else times out
		_, lockErr := tx.LockNode(ctx, t.node, yt.LockShared, nil)
		now, err := c.definition(ctx, name)
		if err = cmp.Or(err, lockErr); err != nil {
			return err
		}
		if reflect.DeepEqual(now.shape(), t.shape()) {
			return locked(t)
		}
		if now, err = c.reopen(ctx, name, t); err != nil {
			return err
		}
		return locked(now)
	})
}

// reopen returns a table for writing under its present definition, if that takes the rows of t.
func (c caller) reopen(ctx context.Context, name string, t *table) (*table, error) {
	now, err := c.open(ctx, name, yt.PermissionWrite)
	if now != nil && !now.extends(t) {
		return nil, errRedefined
	}
	return now, err
}

// shape returns the parts of the definition that the files depend on.
func (t *table) shape() []any {
	return []any{t.ID, t.Folder, t.Table.Storage, t.Table.Columns, t.Table.Partitions, t.Table.PrimaryKey, t.Table.Properties}
}

// extends reports whether the files of an earlier definition mean the same under t. That is so if t only has
// more nullable columns at the end, other descriptions, or other properties that do not say how text is spelt.
func (t *table) extends(earlier *table) bool {
	columns, kept := t.Table.Columns, len(earlier.Table.Columns)
	if len(columns) < kept || slices.ContainsFunc(columns[kept:], func(c catalog.Column) bool { return !c.Nullable }) {
		return false
	}
	isText := t.Table.Storage.DataLakeType == "" && t.Table.Storage.Format == catalog.TextFile
	if isText && !maps.Equal(t.Table.Properties, earlier.Table.Properties) {
		return false
	}
	return reflect.DeepEqual(t.essence(kept), earlier.essence(kept))
}

// essence is the shape with only the first columns, and with no descriptions or properties.
func (t *table) essence(columns int) []any {
	bare := table{Record: t.Record}
	bare.Table.Properties = nil
	bare.Table.Columns = slices.Clone(t.Table.Columns[:columns])
	for i := range bare.Table.Columns {
		bare.Table.Columns[i].Description = ""
	}
	return bare.shape()
}
