package dynamic

import (
	"context"
	"io"
	"runtime"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
)

// Stream is read_table of a dynamic table: a scan of each range of the path in turn. Its control
// records have no row indexes for a sorted table, and those within each tablet for an ordered one.
type Stream struct {
	ctx     context.Context
	view    View
	pin     *Pin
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

	last    tabletPass // of the row before
	pending []row.Record
	record  row.Record
}

// tabletPass names rows that need no control record between them.
type tabletPass struct {
	begun  int
	tablet int64
}

// Open returns the rows as records, with the control records that were asked for. The stream takes
// over the pin, and a failure releases it. table is the index that control records give the table.
func (s *Selection) Open(ctx context.Context, asked yt.ControlAttributes, table int64) (*Stream, error) {
	d := &Stream{ctx: ctx, view: s.View, pin: s.Pin, schema: s.Selected, ranges: s.Ranges, asked: asked, table: table}
	runtime.AddCleanup(d, (*Pin).Release, d.pin) // for a reader that is dropped unclosed
	d.columns = AnyColumns(s.withPlace(s.Columns))
	d.fill()
	if err := d.err; err != nil && err != io.EOF {
		_ = d.Close() // it cannot fail
		return nil, err
	}
	return d, nil
}

// NextIndex returns the index of the next row in its tablet, which is 0 in a sorted table.
func (d *Stream) NextIndex() (index int64, more bool) {
	d.fill()
	if d.err != nil {
		return 0, false
	}
	_, index = d.place()
	return index, true
}

// AnyColumns asks a scan for columns, whatever their kinds.
func AnyColumns(names []string) []row.Column {
	columns := make([]row.Column, len(names))
	for i, name := range names {
		columns[i] = row.Column{Name: name, Kind: row.KindAny}
	}
	return columns
}

// fill makes sure of a next row, or sets err.
func (d *Stream) fill() {
	for d.err == nil && (d.batch == nil || d.at == d.batch.Len) {
		switch {
		case d.scan != nil:
			d.at = 0
			d.batch, d.err = d.scan.Next()
			if d.err == io.EOF {
				d.err = d.scan.Close()
				d.batch, d.scan = nil, nil
			}
		case d.begun == len(d.ranges):
			d.err = io.EOF
			d.pin.Release()
		default:
			d.beginRange()
		}
	}
}

func (d *Stream) beginRange() {
	req := &scan.Request{Columns: d.columns, Ranges: d.ranges[d.begun : d.begun+1], Splits: 1}
	splits, err := d.view.Scan(d.ctx, req)
	if err != nil {
		d.err = err
		return
	}
	d.scan = splits[0]
	d.begun++
}

// place returns the tablet and the index of the next row, which are 0 in a sorted table.
func (d *Stream) place() (tablet, index int64) {
	if d.view.Sorted() {
		return 0, 0
	}
	place := d.batch.Cols[len(d.schema.Columns):]
	return place[0].Value(d.at).Int64(), place[1].Value(d.at).Int64()
}

// announce queues the control records that the next row needs.
func (d *Stream) announce() {
	tablet, index := d.place()
	last := d.last
	d.last = tabletPass{d.begun, tablet}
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

// Next implements [row.Stream].
func (d *Stream) Next() (*row.Record, error) {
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
		d.record.Row = append(d.record.Row, row.Cell{
			Name: d.schema.Columns[i].Name, Value: d.batch.Cols[i].Value(d.at),
		})
	}
	d.at++
	return &d.record, nil
}

// Schema implements [row.Stream].
func (d *Stream) Schema() *schema.Schema { return d.schema }

// Close implements [row.Stream].
func (d *Stream) Close() (err error) {
	if d.scan != nil {
		err = d.scan.Close()
	}
	d.scan, d.err = nil, io.EOF
	d.pin.Release()
	return err
}
