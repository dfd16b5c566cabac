package engine

import (
	"context"
	"io"
	"runtime"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/tables/dynamic"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/ypath"
)

// dynamicRows is read_table of a dynamic table: a scan of each range of the path in turn. Its control
// records have no row indexes for a sorted table, and those within each tablet for an ordered one.
type dynamicRows struct {
	ctx     context.Context
	view    dynamic.View
	pin     *dynamic.Pin
	schema  *schema.Schema
	columns []row.Column // those of schema, by their names in the table; then the place of an ordered row
	asked   yt.ControlAttributes
	table   int64

	ranges []scan.Range
	begun  int             // how many of them
	scan   row.BatchStream // of the last begun, or nil
	batch  *row.Batch      // holds the next row, unless err is set
	at     int
	err    error

	last    run // of the row before
	pending []row.Record
	record  row.Record
}

// run names rows that need no control record between them.
type run struct {
	begun  int
	tablet int64
}

// openDynamic returns the rows of the ranges of a path, with the columns that r selects.
func (e *Engine) openDynamic(ctx context.Context, r tableRead, path ypath.Rich, control readControl) (o openedTable, err error) {
	d := &dynamicRows{ctx: ctx, schema: r.Schema(), asked: control.asked, table: control.table}
	if d.view, d.pin, err = e.pinChunks(r.tableNode, path, false); err != nil {
		return o, err
	}
	runtime.AddCleanup(d, (*dynamic.Pin).Release, d.pin) // for a reader that is dropped unclosed
	names := r.SchemaColumns()
	if !d.view.Sorted() {
		names = append(names, dynamic.TabletIndexColumn, dynamic.RowIndexColumn)
	}
	d.columns = anyColumns(names)
	if d.ranges, d.err = dynamic.KeyRanges(d.view.Schema(), path.Ranges); d.err == nil {
		d.fill()
	}
	if d.err != nil && d.err != io.EOF {
		err = d.err
		_ = d.Close() // it cannot fail
		return o, err
	}
	o.Stream = d
	if d.err == nil {
		_, first := d.place()
		o.first = &first
		for _, keys := range d.ranges {
			o.rows += d.view.EstimateRange(keys)
		}
	}
	return o, nil
}

func anyColumns(names []string) []row.Column {
	columns := make([]row.Column, len(names))
	for i, name := range names {
		columns[i] = row.Column{Name: name, Kind: row.KindAny}
	}
	return columns
}

// fill makes sure of a next row, or sets err.
func (d *dynamicRows) fill() {
	for d.err == nil && (d.batch == nil || d.at == d.batch.Len) {
		switch {
		case d.scan != nil:
			d.at = 0
			d.batch, d.err = d.scan.Next()
			if d.err == io.EOF {
				d.batch, d.scan, d.err = nil, nil, d.scan.Close()
			}
		case d.begun == len(d.ranges):
			d.err = io.EOF
			d.pin.Release()
		default:
			var splits []row.BatchStream
			req := &scan.Request{Columns: d.columns, Ranges: d.ranges[d.begun : d.begun+1], Splits: 1}
			if splits, d.err = d.view.Scan(d.ctx, req); d.err == nil {
				d.scan, d.begun = splits[0], d.begun+1
			}
		}
	}
}

// place returns the tablet and the index of the next row, which are 0 in a sorted table.
func (d *dynamicRows) place() (tablet, index int64) {
	if d.view.Sorted() {
		return 0, 0
	}
	place := d.batch.Cols[len(d.schema.Columns):]
	return place[0].Value(d.at).Int64(), place[1].Value(d.at).Int64()
}

// announce queues the control records that the next row needs.
func (d *dynamicRows) announce() {
	tablet, index := d.place()
	last := d.last
	d.last = (run{d.begun, tablet})
	if d.last == last {
		return
	}
	add := func(due bool, kind row.RecordType, index int64) {
		if due {
			d.pending = append(d.pending, row.Record{Type: kind, Index: index})
		}
	}
	add(d.asked.EnableTableIndex && last.begun == 0, row.RecordTableIndex, d.table)
	add(d.asked.EnableRangeIndex && last.begun != d.begun, row.RecordRangeIndex, int64(d.begun-1))
	add(d.asked.EnableTabletIndex && !d.view.Sorted(), row.RecordTabletIndex, tablet)
	add(d.asked.EnableRowIndex && !d.view.Sorted(), row.RecordRowIndex, index)
}

func (d *dynamicRows) Next() (*row.Record, error) {
	d.fill()
	if d.err != nil {
		return nil, d.err
	}
	d.announce()
	if len(d.pending) > 0 {
		record := &d.pending[0]
		d.pending = d.pending[1:]
		return record, nil
	}
	d.record.Row = d.record.Row[:0]
	for i := range d.schema.Columns {
		d.record.Row = append(d.record.Row, row.Cell{Name: d.schema.Columns[i].Name, Value: d.batch.Cols[i].Value(d.at)})
	}
	d.at++
	return &d.record, nil
}

func (d *dynamicRows) Schema() *schema.Schema { return d.schema }

func (d *dynamicRows) Close() (err error) {
	if d.scan != nil {
		err = d.scan.Close()
	}
	d.scan, d.err = nil, io.EOF
	d.pin.Release()
	return err
}
