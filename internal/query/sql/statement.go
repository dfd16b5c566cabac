package sql

import (
	"context"
	"strings"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/exec"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
	"github.com/miniyt/miniyt/yt/schema"
)

// Statement is a planned statement.
type Statement struct {
	program *exec.Prepared
	tables  []scan.Table
	explain bool
	// columns describes the rows of the program, whose values are spelt as [Spelling] says.
	columns *schema.Schema
	// write hands those rows to the target. It is nil in a query.
	write func(context.Context, Rows) error
}

// Result is the answer of a statement. The caller closes it.
type Result struct {
	row.Stream
	// Columns has the types of the columns, which say more than those of the stream.
	Columns *schema.Schema
}

// Plan binds a statement to its tables and prepares it.
func Plan(ctx context.Context, r Request) (s *Statement, err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case refusal:
			err = cause.error
		default:
			panic(cause)
		}
	}()
	b := &binder{ctx: ctx, Request: r, logical: map[*expr.Expr]schema.ComplexType{}}
	b.numerals = map[*expr.Expr]bool{}
	if want, got := b.Parsed.Positional, len(b.Positional); want != got {
		b.failf(0, "The query takes %d positional parameters, and %d were given", want, got)
	}
	s = &Statement{explain: r.Parsed.Explain}
	q := b.action(s, r.Parsed.Action)
	s.tables = b.tables
	s.program, err = exec.Prepare(q, exec.Samples(ctx, b.tables))
	return s, err
}

// action fills in what a statement does with its rows, and returns the query that gives them.
func (b *binder) action(s *Statement, action ast.Action) plan.Query {
	var r relation
	switch a := action.(type) {
	case *ast.Query:
		r = b.result(a)
		s.columns = b.present(r.columns)
	case *ast.Insert:
		name := NameOf(a.Table)
		into, err := b.Target.Schema(b.ctx, name)
		if err != nil {
			panic(refusal{err})
		}
		r = b.result(a.Query)
		s.columns = b.store(r.columns, b.insertColumns(a, into, r.columns))
		s.write = func(ctx context.Context, rows Rows) error { return b.Target.Insert(ctx, name, rows) }
	case *ast.CreateTable:
		r = b.result(a.Query)
		s.columns = b.store(r.columns, b.createColumns(r.columns))
		s.write = func(ctx context.Context, rows Rows) error {
			return b.Target.Create(ctx, NameOf(a.Table), a.Existing, s.columns, rows)
		}
	}
	return r.plan()
}

// result binds the query of a statement, whose columns need names of their own.
func (b *binder) result(q *ast.Query) relation {
	r := b.query(q, environment{})
	distinguish(r.columns)
	return r
}

// Run runs the statement. The options need no tables. A query gives its rows, a write their number,
// and EXPLAIN the plan, a line to a row.
func (s *Statement) Run(ctx context.Context, o exec.Options) (Result, error) {
	switch {
	case s.explain:
		var lines []row.Value
		for line := range strings.Lines(s.program.Explain()) {
			lines = append(lines, row.String(strings.TrimSuffix(line, "\n")))
		}
		return oneColumn("plan", schema.TypeBytes, lines...), nil
	case s.write == nil:
		rows, err := s.start(ctx, o)
		return Result{rows, s.columns}, err
	}
	var counted countedRows
	err := s.write(ctx, func(store func(row.BatchSource) error) error {
		rows, err := s.start(ctx, o)
		if err != nil {
			return err
		}
		defer rows.Close()
		counted.BatchSource = rows.(row.BatchSource)
		return store(&counted)
	})
	return oneColumn("rows_written", schema.TypeInt64, row.Int64(counted.count)), err
}

func (s *Statement) start(ctx context.Context, o exec.Options) (row.Stream, error) {
	o.Tables = s.tables
	batches, err := s.program.Run(ctx, o)
	if err != nil {
		return nil, err
	}
	names := make([]string, len(s.columns.Columns))
	for i, c := range s.columns.Columns {
		names[i] = c.Name
	}
	return row.Unbatch(batches, names, asSpelt(s.columns)), nil
}

func oneColumn(name string, t schema.Type, values ...row.Value) Result {
	rows := make([]row.Row, len(values))
	for i, v := range values {
		rows[i] = row.Row{{Name: name, Value: v}}
	}
	columns := &schema.Schema{Columns: []schema.Column{{Name: name, Type: t}}}
	return Result{row.StreamOf(columns, rows...), columns}
}
