package sqltables

import (
	"cmp"
	"context"
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/query/sql"
	"github.com/miniyt/miniyt/yt/schema"
)

// numberedTable is a static table with the column [sql.RowNumber].
type numberedTable struct{ scan.Table }

func (t numberedTable) Schema() *schema.Schema {
	s := cmp.Or(t.Table.Schema(), &schema.Schema{})
	return new(s.Append(schema.Column{Name: sql.RowNumber, Type: schema.TypeInt64}))
}

// Scan reads every row, since it has to count them.
func (t numberedTable) Scan(ctx context.Context, req *scan.Request) ([]row.BatchStream, error) {
	at := slices.IndexFunc(req.Columns, func(c row.Column) bool { return c.Name == sql.RowNumber })
	if at < 0 {
		return t.Table.Scan(ctx, req)
	}
	splits, err := t.Table.Scan(ctx, &scan.Request{Columns: slices.Delete(slices.Clone(req.Columns), at, at+1), Splits: 1})
	for i, split := range splits {
		splits[i] = &numberedRows{BatchStream: split, at: at}
	}
	return splits, err
}

type numberedRows struct {
	row.BatchStream
	at      int // the position of the column
	next    int64
	numbers row.Vector
	out     row.Batch
}

func (r *numberedRows) Next() (*row.Batch, error) {
	b, err := r.BatchStream.Next()
	if err != nil {
		return nil, err
	}
	r.numbers.Reset(row.KindInt64)
	for range b.Len {
		r.numbers.Append(row.Int64(r.next))
		r.next++
	}
	r.out.Len = b.Len
	r.out.Cols = slices.Insert(append(r.out.Cols[:0], b.Cols...), r.at, r.numbers)
	return &r.out, nil
}
