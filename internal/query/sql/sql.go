// Package sql plans the statements of Query: standard SQL, over whatever a [Source] opens.
package sql

import (
	"context"
	"strings"
	"time"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/exec"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
	"github.com/miniyt/miniyt/yt/schema"
)

// Name is a table as a query names it. Exactly one field is set.
type Name struct {
	Path  string   // [//path] or `//path`
	File  string   // 'file.csv'
	Parts []string // table, or database.table
}

// String returns the name for a message.
func (n Name) String() string { return n.Path + n.File + strings.Join(n.Parts, ".") }

// Source opens the tables of one statement.
type Source interface {
	// Open returns a snapshot of a table, which must declare its columns, or nil if the name is not
	// of a kind that the source knows. It is called once for each name.
	Open(ctx context.Context, name Name) (scan.Table, error)
}

// Request is what a statement is planned against.
type Request struct {
	Text   string
	Parsed *ast.Statement
	// Positional and Named are the parameters. One of type date, timestamp or interval is an
	// integer with that attribute, as in <type=date>19782.
	Positional []row.Value
	Named      row.Row
	Now        time.Time
	// Sources are asked in turn.
	Sources []Source
	// Into is the schema of the table that an INSERT writes to.
	Into *schema.Schema
}

// Statement is a planned statement.
type Statement struct {
	program *exec.Prepared
	tables  []scan.Table
	// Schema describes the columns of the rows, whose values are spelt as [Spelling] says. Those of a
	// statement that writes are the target's.
	Schema *schema.Schema
}

// Plan binds a statement to its tables and prepares it.
func Plan(ctx context.Context, r Request) (_ *Statement, err error) {
	b := &binder{ctx: ctx, Request: r, logical: map[*expr.Expr]schema.ComplexType{}}
	q, s, err := b.statement()
	if err != nil {
		return nil, err
	}
	program, err := exec.Prepare(q, b.tables)
	return &Statement{program: program, tables: b.tables, Schema: s}, err
}

// Run starts the statement's query. The options need no tables. The caller closes the rows, which
// are a [row.BatchSource] too.
func (s *Statement) Run(ctx context.Context, o exec.Options) (row.Stream, error) {
	o.Tables = s.tables
	batches, err := s.program.Run(ctx, o)
	if err != nil {
		return nil, err
	}
	names := make([]string, len(s.Schema.Columns))
	for i, c := range s.Schema.Columns {
		names[i] = c.Name
	}
	return row.Unbatch(batches, names, asSpelt(s.Schema)), nil
}

// Explain returns the plan, a line to a row.
func (s *Statement) Explain() row.Stream {
	var lines []row.Row
	for line := range strings.Lines(s.program.Explain()) {
		lines = append(lines, row.Row{{Name: "plan", Value: row.String(strings.TrimSuffix(line, "\n"))}})
	}
	return row.StreamOf(&schema.Schema{Columns: []schema.Column{{Name: "plan", Type: schema.TypeBytes}}}, lines...)
}

func (b *binder) statement() (q plan.Query, s *schema.Schema, err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case refusal:
			err = cause.error
		default:
			panic(cause)
		}
	}()
	if want, got := b.Parsed.Positional, len(b.Positional); want != got {
		b.failf(0, "The query takes %d positional parameters, and %d were given", want, got)
	}
	result := b.query(b.Parsed.Query, environment{})
	distinguish(result.columns)
	switch b.Parsed.Action {
	case ast.Read:
		s = b.present(result.columns)
	case ast.Insert:
		s = b.store(result.columns, b.insertColumns(result.columns))
	default:
		s = b.store(result.columns, b.createColumns(result.columns))
	}
	return result.plan(), s, nil
}

// NameOf returns the name that a table in a statement has.
func NameOf(t *ast.Table) (name Name) {
	if len(t.Parts) == 1 && t.Parts[0].Quoted && strings.ContainsAny(t.Parts[0].Name[:1], "/#<") {
		return Name{Path: t.Parts[0].Name}
	}
	for _, part := range t.Parts {
		name.Parts = append(name.Parts, part.Name)
	}
	name.File = t.File
	return name
}
