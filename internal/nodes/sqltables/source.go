// Package sqltables gives SQL the tables of the tree: a [Source] reads them, and a [Target] changes them.
package sqltables

import (
	"context"
	"slices"

	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/internal/base/budget"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/nodes/table"
	"github.com/miniyt/miniyt/internal/query/sql"
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/internal/store/blob"
	"github.com/miniyt/miniyt/tables/static"
	"github.com/miniyt/miniyt/yt/ypath"
)

// Config is the instance and the caller of a statement.
type Config struct {
	Store  *store.Store
	Tree   *tree.Tree
	Budget *budget.Budget
	Tables *table.Service
	// Driver runs the commands that write.
	Driver command.Driver

	// Caller is the user, the transaction and the prerequisites of Command.
	Caller  tree.Request
	Command *command.ExecuteSQL
}

// Source opens the tables that a statement names by path, all from one snapshot, and keeps them
// readable until it is closed.
type Source struct {
	config  Config
	lease   *blob.Lease   // of the chunks of static tables
	read    *table.Reader // of the versions of dynamic ones
	session *tree.Session
}

// NewSource takes the snapshot of a statement. The caller closes the source.
func NewSource(ctx context.Context, config Config) (*Source, error) {
	lease := config.Store.Lease()
	read, err := config.Tables.BeginRead(ctx, config.Caller.User, table.ReadOptions{})
	if err != nil {
		lease.Close()
		return nil, err
	}
	lease.Narrow()
	c := &Source{config: config, lease: lease, read: read}
	c.session, err = config.Tree.Session(read.Snapshot(), config.Caller)
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Target returns the target of the statement, which finds tables in the same snapshot.
func (c *Source) Target() *Target { return &Target{Config: c.config, session: c.session} }

// Planned says that no more tables will be opened.
func (c *Source) Planned() { c.read.Narrow() }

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
		return c.read.Query(t, *path)
	}
	return c.openStatic(ctx, t, *path)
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
