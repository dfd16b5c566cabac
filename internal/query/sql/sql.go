// Package sql plans the statements of Query: standard SQL, over whatever a [Source] opens.
package sql

import (
	"context"
	"strings"

	"github.com/miniyt/miniyt/internal/base/clock"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/query/exec"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
	"github.com/miniyt/miniyt/yt/schema"
)

// Name is a table as a query names it. One of Path, File and Parts is set.
type Name struct {
	Path  string   // [//path] or `//path`, or a bare name that is of a node
	File  string   // 'file.csv'
	Parts []string // table, or database.table

	// Numbered asks a table that is not dynamic for one more column, [RowNumber].
	Numbered bool
	// Reading is how to read File, if the statement says. Into has the columns that COPY reads it for.
	Reading *ast.File
	Into    *schema.Schema
}

// RowNumber is the column that numbers the rows of a table, in their order. A static one has no gaps.
const RowNumber = "$row_number"

// String returns the name for a message.
func (n Name) String() string { return n.Path + n.File + strings.Join(n.Parts, ".") }

// Source opens the tables of one statement.
type Source interface {
	// Open returns a snapshot of a table, which must declare its columns, or nil if the name is not
	// of a kind that the source knows. It is called once for each name.
	Open(ctx context.Context, name Name) (scan.Table, error)
}

// Reordered is a table that has its columns in another order than that in which they were defined,
// as one with a key does.
type Reordered struct {
	scan.Table
	Order []string
}

// Unwrap is as [scan.As] asks.
func (r Reordered) Unwrap() scan.Table { return r.Table }

// Request is what a statement is planned against.
type Request struct {
	Text   string
	Parsed *ast.Statement
	// Script, which has the statement, keeps its plan for the next request.
	Script *Script
	// Folder holds the tables that bare names mean.
	Folder string
	// Positional and Named are the parameters. One of type date, timestamp or interval is an
	// integer with that attribute, as in <type=date>19782.
	Positional []row.Value
	Named      row.Row
	Clock      *clock.Clock
	Source     Source
	Target     Target
	// Options are also for the queries that planning itself runs, to find the columns of a PIVOT.
	Options exec.Options
}

// NameOf returns the name that a table in a statement has.
func NameOf(t *ast.Table) (name Name) {
	if len(t.Parts) == 1 && t.Parts[0].Quoted && strings.ContainsAny(t.Parts[0].Name[:1], "/#<") {
		return Name{Path: t.Parts[0].Name}
	}
	for _, part := range t.Parts {
		name.Parts = append(name.Parts, part.Name)
	}
	name.File, name.Reading = t.File, t.Reading
	return name
}
