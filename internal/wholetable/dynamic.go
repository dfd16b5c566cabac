package wholetable

import (
	"context"
	"io"
	"iter"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/row"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
)

// The columns that a read of an ordered table adds.
const (
	TabletIndex = "$tablet_index"
	rowIndex    = "$row_index"
)

// dynamicRows reads every row of a dynamic table. Those of an ordered one have a tablet index.
func (t *Table) dynamicRows(ctx context.Context) (row.Stream, error) {
	if t.State == yt.TabletUnmounted {
		control := &yt.ControlAttributes{EnableTabletIndex: t.Schema.KeyCount() == 0}
		rows, err := t.storedRows(ctx, yt.ReadTableOptions{ControlAttributes: control})
		if err != nil || !control.EnableTabletIndex {
			return rows, err
		}
		return &tabletRows{Stream: rows}, nil
	}
	table, err := miniyt.OpenTable[row.Row](ctx, t.client, t.path.Path)
	if err != nil {
		return nil, err
	}
	rows := &pagedRows{}
	rows.next, rows.stop = iter.Pull2(table.All(ctx))
	return rows, nil
}

type pagedRows struct {
	next   func() (row.Row, error, bool)
	stop   func()
	record row.Record
}

func (p *pagedRows) Next() (*row.Record, error) {
	r, err, ok := p.next()
	if !ok {
		return nil, io.EOF
	}
	p.record.Row = r
	return &p.record, err
}

func (p *pagedRows) Schema() *schema.Schema { return nil }

func (p *pagedRows) Close() error {
	p.stop()
	return nil
}

// tabletRows turns the tablet indexes of control records into cells.
type tabletRows struct {
	row.Stream
	tablet int64
	record row.Record
}

func (t *tabletRows) Next() (*row.Record, error) {
	for {
		record, err := t.Stream.Next()
		switch {
		case err != nil:
			return nil, err
		case record.Type == row.RecordTabletIndex:
			t.tablet = record.Index
		case record.Type == row.RecordRow:
			t.record.Row = append(append(t.record.Row[:0], record.Row...), row.Cell{Name: TabletIndex, Value: row.Int64(t.tablet)})
			return &t.record, nil
		}
	}
}
