package engine

import (
	"cmp"
	"context"
	"runtime"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/query/exec"
	"github.com/miniyt/miniyt/internal/query/sql"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
	"github.com/miniyt/miniyt/yt/schema"
)

func init() { handle((*Engine).executeSQL) }

// sqlLifetime ends with the instance, and stops the statements whose rows nobody has closed.
type sqlLifetime struct {
	watch func(stop func()) (unwatch func() bool)
	end   context.CancelFunc
}

func (l sqlLifetime) Close() { l.end() }

var sqlLifetimes = newService(func(*Engine) sqlLifetime {
	ctx, end := context.WithCancel(context.Background())
	return sqlLifetime{func(stop func()) func() bool { return context.AfterFunc(ctx, stop) }, end}
})

// SQLSource makes the source of further tables, such as files, for one statement. What the source
// asks of the driver, it asks as the user of cmd and in its transaction.
type SQLSource func(d command.Driver, cmd *command.ExecuteSQL) sql.Source

func (e *Engine) executeSQL(ctx context.Context, cmd *command.ExecuteSQL) (err error) {
	if err := required("query", cmd.Query); err != nil {
		return err
	}
	parsed, err := ast.Parse(cmd.Query)
	switch {
	case err != nil:
		return err
	case cmd.Threads < 0:
		return errs.Generic("Parameter /threads cannot be negative")
	case cmd.ReadOnly && parsed.Action != ast.Read && !parsed.Explain:
		return errs.Generic("The statement writes to a table, and the query is read-only")
	}
	s := &sqlStatement{e: e, cmd: cmd, parsed: parsed}
	if s.tables, err = e.newCypressSource(ctx, cmd); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	unwatch := sqlLifetimes.of(e).watch(cancel)
	release := func() {
		unwatch()
		cancel()
		s.tables.Close()
	}
	defer func() {
		if cmd.Result.Stream == nil {
			release()
		}
	}()
	rows, err := s.run(ctx)
	if err != nil {
		return err
	}
	cmd.Result = command.Rows{Stream: sqlRows{rows, release}, Parameters: map[string]any{"schema": cmp.Or(s.described, rows.Schema())}}
	return nil
}

// sqlStatement is one call of execute_sql.
type sqlStatement struct {
	e      *Engine
	cmd    *command.ExecuteSQL
	parsed *ast.Statement
	tables *cypressSource
	// described has the types of a query's columns, which say more than those of its stream.
	described *schema.Schema
}

func (s *sqlStatement) run(ctx context.Context) (row.Stream, error) {
	request := sql.Request{
		Text: s.cmd.Query, Parsed: s.parsed, Positional: s.cmd.Parameters, Named: s.cmd.NamedParameters,
		Now: s.e.Clock().Now(), Sources: []sql.Source{s.tables},
	}
	for _, source := range s.e.config.SQLSources {
		request.Sources = append(request.Sources, source(command.DriverFunc(s.e.dispatch), s.cmd))
	}
	target, err := s.target()
	if err != nil {
		return nil, err
	}
	request.Into = target.schema
	planned, err := sql.Plan(ctx, request)
	switch {
	case err != nil:
		return nil, err
	case s.parsed.Explain:
		return planned.Explain(), nil
	}
	s.tables.planned()
	start := func() (row.Stream, error) {
		workers := min(s.cmd.Threads, runtime.GOMAXPROCS(0))
		return planned.Run(ctx, exec.Options{Budget: s.e.budget, Scratch: s.e.store.Scratch(), Workers: workers})
	}
	if s.parsed.Action == ast.Read {
		s.described = planned.Schema
		return start()
	}
	return s.write(ctx, target, planned.Schema, start)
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
