package sql

import (
	"cmp"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/yt/schema"
)

// WithInferredColumns returns t with the further columns that [typecheck.InferColumns] finds in its rows.
func WithInferredColumns(t scan.Table, rows row.Source) (scan.Table, error) {
	declared := cmp.Or(t.Schema(), &schema.Schema{})
	found, err := typecheck.InferColumns(declared, rows)
	return inferredTable{t, new(declared.Append(found...))}, err
}

type inferredTable struct {
	scan.Table
	schema *schema.Schema
}

func (t inferredTable) Schema() *schema.Schema { return t.schema }
