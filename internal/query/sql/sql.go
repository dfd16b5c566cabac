// Package sql plans the statements of Query: standard SQL, over whatever a [Source] opens.
package sql

import (
	"context"
	"strings"
	"time"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/query/exec"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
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
	Target  Target
	// Options are for the queries that planning itself runs, to find the columns of a PIVOT.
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
	name.File = t.File
	return name
}
