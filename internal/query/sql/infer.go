package sql

import (
	"cmp"
	"context"
	"io"

	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/fn"
	"github.com/miniyt/miniyt/internal/row"
	"github.com/miniyt/miniyt/internal/scan"
	"github.com/miniyt/miniyt/yt/schema"
)

// maxInferred is how many undeclared columns a table may have.
const maxInferred = 32 << 10

// WithInferredColumns returns t with the columns that its rows have and its schema lacks. One whose
// values are all of one kind gets that type, and any other the type any. It reads every row.
func WithInferredColumns(ctx context.Context, t scan.Table, rows row.Source) (scan.Table, error) {
	var declared schema.Schema
	if s := t.Schema(); s != nil {
		declared = *s
	}
	kinds := map[string]row.Kind{}
	var order []string
	for {
		record, err := rows.Next()
		if err == io.EOF {
			break
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		for _, cell := range record.Row {
			switch known, seen := kinds[cell.Name]; {
			case !seen:
				kinds[cell.Name], order = cell.Value.Kind(), append(order, cell.Name)
			case known == row.KindNull:
				kinds[cell.Name] = cell.Value.Kind()
			case known != cell.Value.Kind() && !cell.Value.IsNull():
				kinds[cell.Name] = row.KindAny
			}
		}
		if len(order) > maxInferred {
			return nil, fn.Errorf("The table has over %d columns: name those to read, as in [//table{a,b}]", maxInferred)
		}
	}
	s := declared.Copy()
	for _, name := range order {
		if declared.Index(name) < 0 {
			s.Columns = append(s.Columns, schema.Column{Name: name, Type: storedTypes[expr.Type(kinds[name])]})
		}
	}
	return inferredTable{t, &s}, nil
}

type inferredTable struct {
	scan.Table
	schema *schema.Schema
}

func (t inferredTable) Schema() *schema.Schema { return t.schema }
