package engine

import (
	"context"
	"runtime"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/nodes/sqltables"
	"github.com/miniyt/miniyt/internal/query/exec"
	"github.com/miniyt/miniyt/internal/query/sql"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
)

func init() { handle((*Engine).executeSQL) }

// SQLSource makes the source of further tables, such as files, for one statement. What the source
// asks of the driver, it asks as the user of cmd and in its transaction.
type SQLSource func(d command.Driver, cmd *command.ExecuteSQL) sql.Source

func (e *Engine) executeSQL(ctx context.Context, cmd *command.ExecuteSQL) (err error) {
	if err := errs.Required("query", cmd.Query); err != nil {
		return err
	}
	parsed, err := ast.Parse(cmd.Query)
	switch {
	case err != nil:
		return err
	case cmd.Threads < 0:
		return errs.Generic("Parameter /threads cannot be negative")
	case cmd.ReadOnly && parsed.Writes():
		return errs.Generic("The statement writes to a table, and the query is read-only")
	}
	tables, err := sqltables.NewSource(ctx, sqltables.Config{
		Store: e.store, Tree: e.tree(), Budget: e.budget, Tables: e.tables(), Driver: command.DriverFunc(e.dispatch),
		Caller: requestOf(cmd), Command: cmd,
	})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	unwatch := context.AfterFunc(e.Life(), cancel) // Close stops a statement whose rows nobody has closed
	release := func() {
		unwatch()
		cancel()
		tables.Close()
	}
	defer func() {
		if cmd.Result.Stream == nil {
			release()
		}
	}()
	request := sql.Request{
		Text: cmd.Query, Parsed: parsed, Positional: cmd.Parameters, Named: cmd.NamedParameters,
		Now: e.Clock().Now(), Sources: []sql.Source{tables}, Target: tables.Target(),
		Options: exec.Options{Budget: e.budget, Scratch: e.store.Scratch(), Workers: min(cmd.Threads, runtime.GOMAXPROCS(0))},
	}
	for _, source := range e.config.SQLSources {
		request.Sources = append(request.Sources, source(command.DriverFunc(e.dispatch), cmd))
	}
	planned, err := sql.Plan(ctx, request)
	if err != nil {
		return err
	}
	tables.Planned()
	result, err := planned.Run(ctx, request.Options)
	if err != nil {
		return err
	}
	cmd.Result = command.Rows{Stream: sqlRows{result.Stream, release}, Parameters: map[string]any{"schema": result.Columns}}
	return nil
}

// sqlRows keeps the tables of a statement pinned until its rows are closed.
type sqlRows struct {
	row.Stream
	release func()
}

func (r sqlRows) Close() error {
	defer r.release()
	return r.Stream.Close()
}
