package sql

import (
	"context"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
	"github.com/miniyt/miniyt/yt/schema"
)

// Target changes the tables of one statement, as a [Source] reads them. Each change is whole or absent.
type Target interface {
	// Schema returns the columns of a table that is to be written.
	Schema(ctx context.Context, name Name) (*schema.Schema, error)
	// Insert adds rows to a table.
	Insert(ctx context.Context, name Name, rows Rows) error
	// Create makes a table of rows.
	Create(ctx context.Context, name Name, existing ast.Existing, columns *schema.Schema, rows Rows) error
}

// Rows runs the query of a statement, and hands its rows to store. A target calls it at most once.
type Rows func(store func(row.BatchSource) error) error

// countedRows feeds the rows of a query to a writer.
type countedRows struct {
	row.BatchSource
	count int64
}

func (r *countedRows) Next() (*row.Record, error) {
	record, err := r.BatchSource.Next()
	if err == nil {
		r.count++
	}
	return record, err
}

func (r *countedRows) NextBatch() ([]string, *row.Batch, error) {
	names, batch, err := r.BatchSource.NextBatch()
	if err == nil {
		r.count += int64(batch.Len)
	}
	return names, batch, err
}

// TypeOptions tells the writer how the values are spelled.
func (*countedRows) TypeOptions() typecheck.Options { return Spelling() }
