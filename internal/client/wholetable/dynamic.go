package wholetable

import (
	"cmp"
	"context"
	"io"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/client/keyed"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
)

// The columns that a read of an ordered table adds.
const (
	TabletIndex = "$tablet_index"
	RowIndex    = "$row_index"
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
	table, err := keyed.Open(ctx, t.client, t.path.Path)
	if err != nil {
		return nil, err
	}
	pages, err := table.ReadAll(ctx, t.client)
	if err != nil {
		return nil, err
	}
	return &pagedRows{pages: pages, recount: t.Recount && table.Sorted()}, nil
}

type pagedRows struct {
	pages   *keyed.Pages
	recount bool
	rows    int64
	record  row.Record
}

func (p *pagedRows) Next() (*row.Record, error) {
	if p.pages.Next() {
		p.rows++
		return &p.record, p.pages.Scan(&p.record.Row)
	}
	if err := p.pages.Err(); err != nil || !p.recount {
		return nil, cmp.Or(err, io.EOF)
	}
	held, err := p.pages.CountAll()
	if err == nil && held != p.rows {
		err = errs.Generic("The table has %d rows, but reading it gave %d", held, p.rows)
	}
	p.recount = err != nil
	return nil, cmp.Or(err, io.EOF)
}

func (p *pagedRows) Schema() *schema.Schema { return nil }

func (p *pagedRows) Close() error { return p.pages.Close() }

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
			t.record.Row = append(t.record.Row[:0], record.Row...)
			t.record.Row = append(t.record.Row, row.Cell{Name: TabletIndex, Value: row.Int64(t.tablet)})
			return &t.record, nil
		}
	}
}
