package engine

import (
	"context"
	"runtime"
	"slices"

	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/query/sql"
	"github.com/miniyt/miniyt/internal/store/blob"
	"github.com/miniyt/miniyt/tables/dynamic"
	"github.com/miniyt/miniyt/tables/static"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
)

// cypressSource opens the tables that a statement names by path, all from one snapshot, and keeps
// them readable until it is closed.
type cypressSource struct {
	e       *Engine
	lease   *blob.Lease  // of the chunks of static tables
	read    *dynamicRead // of the versions of dynamic ones
	session *tree.Session
}

func (e *Engine) newCypressSource(ctx context.Context, cmd *command.ExecuteSQL) (_ *cypressSource, err error) {
	c := &cypressSource{e: e, lease: e.store.Lease()}
	if c.read, err = e.beginRead(ctx, cmd.User, readOptions{}); err != nil {
		c.lease.Close()
		return nil, err
	}
	c.lease.Narrow()
	if c.session, err = e.tree().Session(c.read.snapshot, requestOf(cmd)); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// planned says that no more tables will be opened. A statement's rows may be read slowly, or dropped unclosed.
func (c *cypressSource) planned() {
	c.read.narrow()
	if len(c.read.opened) > 0 {
		runtime.AddCleanup(c, (*dynamic.Pin).Release, c.read.pin)
	}
}

// Close releases the tables. It may be called again.
func (c *cypressSource) Close() {
	c.read.Close()
	c.lease.Close()
}

// Open implements [sql.Source].
func (c *cypressSource) Open(ctx context.Context, name sql.Name) (scan.Table, error) {
	if name.Path == "" {
		return nil, nil
	}
	path, err := ypath.Parse(name.Path)
	if err != nil {
		return nil, err
	}
	t, err := resolveTable(c.session, *path, tree.Read)
	if err != nil {
		return nil, err
	}
	if err := t.authorizeRanges(path.Ranges); err != nil {
		return nil, err
	}
	if t.Dynamic {
		return c.read.queryTable(t, *path)
	}
	return c.openStatic(ctx, t, *path)
}

func (c *cypressSource) openStatic(ctx context.Context, t tableNode, path ypath.Rich) (scan.Table, error) {
	selection, err := t.Select(blockCache.of(c.e), path)
	if err != nil {
		return nil, err
	}
	t.session.Touch(t.node)
	table := selection.Source()
	if path.RenameColumns != nil {
		if err := t.session.AuthorizeColumns(t.node, selection.SchemaColumns()); err != nil {
			return nil, err
		}
	}
	if closed := t.session.ClosedColumns(t.node); len(closed) > 0 {
		table = guardedTable{table, closed, t}
	}
	if selection.Schema().IsStrict() {
		return table, nil
	}
	rows := selection.Open(ctx, static.Control{})
	defer rows.Close()
	return sql.WithInferredColumns(table, rows)
}

// guardedTable refuses to read the columns that its user may not, and lets a query use the others.
type guardedTable struct {
	scan.Table
	denied []string
	node   tableNode
}

func (t guardedTable) Scan(ctx context.Context, req *scan.Request) ([]row.BatchStream, error) {
	for _, column := range req.Columns {
		if slices.Contains(t.denied, column.Name) {
			return nil, t.node.session.AuthorizeColumns(t.node.node, []string{column.Name})
		}
	}
	return t.Table.Scan(ctx, req)
}

// queryTable returns a dynamic table for an SQL query, which sees every committed row.
func (r *dynamicRead) queryTable(t tableNode, path ypath.Rich) (scan.Table, error) {
	table, _ := dynamic.Get(r.snapshot, t.node.ID())
	plain := path.Columns == nil && path.Ranges == nil && path.RenameColumns == nil && len(path.Attributes) == 0
	if table != nil && plain && (table.Replicated || table.State() == yt.TabletMounted || table.State() == yt.TabletFrozen) {
		a, err := r.tables.accessPlain(r.snapshot, r.user, "#"+t.node.ID().String(), tree.Read)
		if err != nil {
			return nil, err
		}
		return r.scannable(a)
	}
	selection, _, err := r.tables.engine.selectDynamic(t, path, true, nil)
	if err != nil {
		return nil, err
	}
	return selection.Source(), t.session.AuthorizeColumns(t.node, selection.SchemaColumns())
}
