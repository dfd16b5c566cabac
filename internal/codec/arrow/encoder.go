package arrow

import (
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/miniyt/miniyt/internal/codec/format"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
)

// A batch is written when it has so many rows, or about so many bytes.
const (
	batchRowsWritten  = 64 << 10
	batchBytesWritten = 256 << 10
)

// encoder writes a stream for each run of rows from one table.
type encoder struct {
	tables  []*layout
	source  int
	indexes []index // those that control records have given so far

	open   *layout // of the stream under way, or nil
	stream *ipc.Writer
	out    appender
	rows   int // that wait in its columns
	weight int // of those
	values []row.Value
}

// layout is the columns of one table: those of its schema, and then one for each index.
type layout struct {
	columns  []*column
	declared int
	position map[string]int
}

// index is a control attribute, which goes in a column.
type index struct {
	record row.RecordType
	name   string
	value  int64
}

type appender struct{ dst []byte }

func (a *appender) Write(p []byte) (int, error) {
	a.dst = append(row.Roomy(a.dst, len(p)), p...)
	return len(p), nil
}

func newEncoder(tables []*schema.Schema, nested bool) (*encoder, error) {
	e := new(encoder)
	for _, s := range tables {
		l, err := newLayout(s, nested)
		if err != nil {
			return nil, err
		}
		e.tables = append(e.tables, l)
	}
	if len(tables) == 0 {
		e.tables = []*layout{{}}
	}
	return e, nil
}

func newLayout(s *schema.Schema, nested bool) (*layout, error) {
	if s == nil {
		return new(layout), nil
	}
	l := &layout{declared: len(s.Columns), position: map[string]int{}}
	for i, declared := range s.Columns {
		c, err := newColumn(declared.Name, declared.LogicalType(), nested)
		if err != nil {
			return nil, format.Unrepresentable("Cannot write column %q as Arrow: %w", declared.Name, err)
		}
		l.columns = append(l.columns, c)
		l.position[declared.Name] = i
	}
	return l, nil
}

func (e *encoder) SetSource(table int) { e.source = table }

func (e *encoder) Encode(dst []byte, record *row.Record, _ int) (_ []byte, err error) {
	e.out.dst = dst
	switch record.Type {
	case row.RecordRow:
		err = e.row(record.Row)
	case row.RecordRowIndex, row.RecordRangeIndex, row.RecordTabletIndex:
		e.setIndex(record)
	}
	return e.out.dst, err
}

func (e *encoder) setIndex(record *row.Record) {
	at := slices.IndexFunc(e.indexes, func(i index) bool { return i.record == record.Type })
	if at < 0 {
		at = len(e.indexes)
		e.indexes = append(e.indexes, index{record: record.Type, name: "$" + record.Control().Name})
	}
	e.indexes[at].value = record.Index
}

func (e *encoder) row(cells row.Row) error {
	if err := e.begin(); err != nil {
		return err
	}
	l := e.open
	e.values = row.Sized(e.values, l.declared)
	clear(e.values)
	for at, c := range cells {
		if at >= l.declared || l.columns[at].field.Name != c.Name {
			var declared bool
			if at, declared = l.position[c.Name]; !declared {
				return format.Unrepresentable("Column %q is not in the table's schema, and Arrow needs the type of every column", c.Name)
			}
		}
		e.values[at] = c.Value
	}
	for i := range e.indexes {
		index := &e.indexes[i]
		e.values = append(e.values, row.Int64(index.value))
		if index.record == row.RecordRowIndex {
			index.value++
		}
	}
	if err := appendRow(l.columns, e.values); err != nil {
		return format.Unrepresentable("Cannot write a row as Arrow: %w", err)
	}
	e.rows++
	e.weight += int(cells.Weight()) + len(l.columns)
	return e.flushIfFull()
}

func (e *encoder) EncodeBatch(dst []byte, names []string, b *row.Batch) ([]byte, error) {
	e.out.dst = dst
	if err := e.begin(); err != nil {
		return dst, err
	}
	if !slices.EqualFunc(e.open.columns, names, func(c *column, name string) bool { return c.field.Name == name }) {
		return dst, format.Unrepresentable("The rows do not have the columns of their schema, and Arrow needs the type of every column")
	}
	e.rows += b.Len
	e.weight = 0
	for i, c := range e.open.columns {
		if err := c.appendVector(&b.Cols[i], b.Len); err != nil {
			return dst, format.Unrepresentable("Cannot write column %q as Arrow: %w", c.field.Name, err)
		}
		e.weight += c.size()
	}
	err := e.flushIfFull()
	return e.out.dst, err
}

// Finish writes a schema even for no rows, since readers refuse a stream without one.
func (e *encoder) Finish(dst []byte) (_ []byte, err error) {
	e.out.dst = dst
	if e.open == nil {
		err = e.begin()
	}
	if err == nil {
		err = e.end()
	}
	return e.out.dst, err
}

// begin starts a stream unless the one under way has the columns of the next row.
func (e *encoder) begin() error {
	if e.source < 0 || e.source >= len(e.tables) {
		return format.Unrepresentable("Arrow format has no schema for table %d", e.source)
	}
	l := e.tables[e.source]
	if l == e.open && len(l.columns) == l.declared+len(e.indexes) {
		return nil
	}
	if err := e.end(); err != nil {
		return err
	}
	for _, index := range e.indexes[len(l.columns)-l.declared:] {
		c, err := newColumn(index.name, schema.Optional{Item: schema.TypeInt64}, false)
		if err != nil {
			return err
		}
		l.columns = append(l.columns, c)
	}
	e.open = l
	e.stream = ipc.NewWriter(&e.out, ipc.WithSchema(e.schema()))
	return nil
}

func (e *encoder) schema() *arrow.Schema {
	var metadata arrow.Metadata
	if len(e.tables) > 1 {
		metadata = arrow.NewMetadata([]string{"TableId"}, []string{strconv.Itoa(slices.Index(e.tables, e.open))})
	}
	return arrow.NewSchema(fieldsOf(e.open.columns), &metadata)
}

func (e *encoder) end() error {
	if e.open == nil {
		return nil
	}
	if err := e.flush(); err != nil {
		return err
	}
	return e.stream.Close()
}

func (e *encoder) flushIfFull() error {
	if e.rows < batchRowsWritten && e.weight < batchBytesWritten {
		return nil
	}
	return e.flush()
}

func (e *encoder) flush() error {
	if e.rows == 0 {
		return nil
	}
	arrays := make([]arrow.Array, len(e.open.columns))
	for i, c := range e.open.columns {
		arrays[i] = array.MakeFromData(c.take())
	}
	batch := array.NewRecordBatch(e.schema(), arrays, int64(e.rows))
	e.rows, e.weight = 0, 0
	return e.stream.Write(batch)
}
