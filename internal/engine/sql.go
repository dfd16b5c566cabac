package engine

import (
	"context"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/nodes/sqltables"
	"github.com/miniyt/miniyt/internal/query/sql"
)

func init() { handle((*Engine).executeSQL) }

var sqlPlans = newService(func(*Engine) *sql.Cache { return &sql.Cache{} })

// SQLSource makes the source of further tables, such as files, for one statement. What the source
// asks of the driver, it asks as the user of cmd and in its transaction.
type SQLSource func(d command.Driver, cmd *command.ExecuteSQL) sql.Source

func (e *Engine) executeSQL(ctx context.Context, cmd *command.ExecuteSQL) error {
	if err := errs.Required("query", cmd.Query); err != nil {
		return err
	}
	if cmd.Threads < 0 {
		return errs.Generic("Parameter /threads cannot be negative")
	}
	ctx, cancel := context.WithCancel(ctx)
	unwatch := context.AfterFunc(e.Life(), cancel) // Close stops a statement whose rows nobody has closed
	release := func() {
		unwatch()
		cancel()
	}
	config := &sqltables.Config{
		Store: e.store, Tree: e.tree(), Budget: e.budget, Tables: e.tables(), Driver: command.DriverFunc(e.dispatch),
		Plans: sqlPlans.of(e), Sources: e.sqlSources, Files: e.config.SQLFiles,
	}
	rows, err := sqltables.Run(ctx, config, requestOf(cmd), cmd)
	if err != nil {
		release()
		return err
	}
	rows.Stream = sqlRows{rows.Stream, release}
	cmd.Result = rows
	return nil
}

func (e *Engine) sqlSources(cmd *command.ExecuteSQL) (sources []sql.Source) {
	for _, source := range e.config.SQLSources {
		sources = append(sources, source(command.DriverFunc(e.dispatch), cmd))
	}
	return sources
}

// sqlRows keeps the context of a statement alive until its rows are closed.
type sqlRows struct {
	row.Stream
	release func()
}

func (r sqlRows) Close() error {
	defer r.release()
	return r.Stream.Close()
}
