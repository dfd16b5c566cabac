// Package sqltables runs SQL on the tables of the tree. A [Source] reads them, a [Target] changes them, and
// [Run] takes a script through its statements and transactions.
package sqltables

import (
	"context"
	"slices"

	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/nodes/table"
	"github.com/miniyt/miniyt/internal/query/sql"
	"github.com/miniyt/miniyt/internal/store/blob"
	"github.com/miniyt/miniyt/tables/dynamic"
	"github.com/miniyt/miniyt/tables/static"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/ypath"
)

// Source opens the tables that a statement names by path, all from one snapshot, and keeps them
// readable until it is closed.
type Source struct {
	config  *Config
	caller  tree.Request
	lease   *blob.Lease   // of the chunks of static tables
	read    *table.Reader // of the versions of dynamic ones
	session *tree.Session
}

// newSource takes the snapshot of a statement. Its dynamic tables are as a tablet transaction, which may
// be nil, has left them. The caller closes the source.
func newSource(ctx context.Context, config *Config, caller tree.Request, tx *dynamic.Tx) (*Source, error) {
	var options table.ReadOptions
	if tx != nil {
		options = table.ReadOptions{Tx: optionsOf(tx.ID()), Own: true}
	}
	lease := config.Store.Lease()
	read, err := config.Tables.BeginRead(ctx, caller.User, options)
	if err != nil {
		lease.Close()
		return nil, err
	}
	lease.Narrow()
	c := &Source{config: config, caller: caller, lease: lease, read: read}
	c.session, err = config.Tree.Session(read.Snapshot(), caller)
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// optionsOf returns the options that name a transaction, or nil for none.
func optionsOf(tx guid.GUID) *yt.TransactionOptions {
	if tx.IsZero() {
		return nil
	}
	return &yt.TransactionOptions{TransactionID: yt.TxID(tx)}
}

// Close releases the tables. It may be called again.
func (c *Source) Close() {
	c.read.Close()
	c.lease.Close()
}

// Open implements [sql.Source].
func (c *Source) Open(ctx context.Context, name sql.Name) (scan.Table, error) {
	if name.Path == "" {
		return nil, nil
	}
	path, err := ypath.Parse(name.Path)
	if err != nil {
		return nil, err
	}
	t, err := table.Resolve(c.session, *path, tree.Read)
	if err != nil {
		return nil, err
	}
	if err := t.AuthorizeRanges(path.Ranges); err != nil {
		return nil, err
	}
	if t.Dynamic {
		return c.openDynamic(t, *path)
	}
	opened, err := c.openStatic(ctx, t, *path)
	if err != nil || !name.Numbered {
		return opened, err
	}
	return numberedTable{opened}, nil
}

func (c *Source) openDynamic(t table.Handle, path ypath.Rich) (scan.Table, error) {
	opened, err := c.read.Query(t, path)
	if err != nil {
		return nil, err
	}
	d, err := definitionOf(t)
	if d.Order != nil {
		opened = sql.Reordered{Table: opened, Order: d.Order}
	}
	return opened, err
}

func (c *Source) openStatic(ctx context.Context, t table.Handle, path ypath.Rich) (scan.Table, error) {
	selection, err := t.Select(c.config.Tables.Cache(), path)
	if err != nil {
		return nil, err
	}
	t.Session.Touch(t.Node)
	source := selection.Source()
	if path.RenameColumns != nil {
		if err := t.Session.AuthorizeColumns(t.Node, selection.SchemaColumns()); err != nil {
			return nil, err
		}
	}
	if closed := t.Session.ClosedColumns(t.Node); len(closed) > 0 {
		source = guardedTable{source, closed, t}
	}
	if selection.Schema().IsStrict() {
		return source, nil
	}
	rows := selection.Open(ctx, static.Control{})
	defer rows.Close()
	return sql.WithInferredColumns(source, rows)
}

// guardedTable refuses to read the columns that its user may not, and lets a query use the others.
type guardedTable struct {
	scan.Table
	denied []string
	of     table.Handle
}

func (t guardedTable) Scan(ctx context.Context, req *scan.Request) ([]row.BatchStream, error) {
	for _, column := range req.Columns {
		if slices.Contains(t.denied, column.Name) {
			return nil, t.of.Session.AuthorizeColumns(t.of.Node, []string{column.Name})
		}
	}
	return t.Table.Scan(ctx, req)
}
