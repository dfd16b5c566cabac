package rpcwire

import (
	"maps"
	"slices"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/proxy/rpcwire/pb"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yson"
)

// Layout is how the columns of a schema go on the wire. It is immutable.
type Layout struct {
	names   []string // by id
	types   []valueType
	ids     map[string]int
	schema  *pb.TableSchema
	encoded []byte // the descriptor of rows that have no other columns
}

// NewLayout returns the layout of a schema, which may be nil.
func NewLayout(s *schema.Schema) *Layout {
	l := &Layout{ids: map[string]int{}, schema: TableSchema(s)}
	if s != nil {
		for _, c := range s.Columns {
			l.add(c.Name, typeOfColumn(c))
		}
	}
	l.encoded = l.describe(kindUnversioned, 0, true)
	return l
}

// Columns returns how many columns the layout has.
func (l *Layout) Columns() int { return len(l.names) }

func (l *Layout) add(name string, typ valueType) {
	l.ids[name] = len(l.names)
	l.names = append(l.names, name)
	l.types = append(l.types, typ)
}

// describe returns a descriptor of the columns from an id on. Java reads only its entries, and needs their types.
func (l *Layout) describe(kind int32, from int, withSchema bool) []byte {
	d := &pb.RowsetDescriptor{Version: new(int32(1)), Kind: &kind}
	for id := from; id < len(l.names); id++ {
		d.Entries = append(d.Entries, &pb.RowsetDescriptor_Entry{Name: &l.names[id], Type: new(int32(l.types[id]))})
	}
	if withSchema {
		d.Schema = l.schema
	}
	return Marshal(d)
}

// RowWriter is a [row.Sink] that makes rowsets of rows in their stored form.
type RowWriter struct {
	// Unpack writes a scalar in a column of any type as what it is, and not as YSON.
	Unpack bool

	layout    *Layout
	ownLayout bool // it has columns beyond the schema's, and is not shared
	described int  // how many of them the descriptors so far have named
	data      []byte
	rows      int
	nodes     *yson.Writer
}

// NewWriter returns a writer of rows of the layout, which may have further columns.
func (l *Layout) NewWriter() *RowWriter {
	return &RowWriter{layout: l, data: make([]byte, 8, 256)}
}

// Size returns the bytes of the rows so far.
func (w *RowWriter) Size() int { return len(w.data) - 8 }

// Write implements [row.Sink]. It drops control records, which a rowset cannot hold.
func (w *RowWriter) Write(record *row.Record) error {
	switch record.Type {
	case row.RecordMissing:
		w.data = le.AppendUint64(w.data, nullRow)
		w.rows++
	case row.RecordRow:
		return w.WriteRow(record.Row, nil)
	}
	return nil
}

// WriteRow adds a row, with further columns of type int64 that say where it is from.
func (w *RowWriter) WriteRow(cells, indexes row.Row) error {
	w.data = le.AppendUint64(row.Roomy(w.data, 8+16*len(cells)), uint64(len(cells)+len(indexes)))
	w.rows++
	if err := w.writeCells(cells, typeAny); err != nil {
		return err
	}
	return w.writeCells(indexes, typeInt64)
}

func (w *RowWriter) writeCells(cells row.Row, typeIfNew valueType) (err error) {
	for i := range cells {
		id, cell := i, &cells[i]
		if names := w.layout.names; id >= len(names) || names[id] != cell.Name {
			if id, err = w.idOf(cell.Name, typeIfNew); err != nil {
				return err
			}
		}
		w.writeValue(id, 0, cell.Value)
	}
	return nil
}

func (w *RowWriter) idOf(name string, typeIfNew valueType) (int, error) {
	l := w.layout
	if id, known := l.ids[name]; known {
		return id, nil
	}
	if len(l.names) == row.MaxCells {
		return 0, errs.Generic("The rows have over %d columns, which the wire format cannot name", row.MaxCells)
	}
	if !w.ownLayout {
		l = &Layout{names: slices.Clone(l.names), types: slices.Clone(l.types), ids: maps.Clone(l.ids), schema: l.schema}
		w.layout, w.ownLayout = l, true
	}
	l.add(name, typeIfNew)
	return len(l.names) - 1, nil
}

func (w *RowWriter) writeValue(id int, flags uint8, v row.Value) {
	typ := typeOfKind[v.Kind()]
	if column := w.layout.types[id]; column >= typeAny && typ != typeNull {
		typ, v = w.respell(id, v)
	}
	head := uint64(id) | uint64(typ)<<16 | uint64(flags)<<24
	w.data = le.AppendUint64(w.data, head|uint64(len(v.Bytes()))<<32)
	switch {
	case typ.hasBytes():
		w.writeBytes(v.Bytes())
	case typ != typeNull:
		w.data = le.AppendUint64(w.data, v.Bits())
	}
}

func (w *RowWriter) writeBytes(content string) {
	var padding [8]byte
	w.data = append(row.Roomy(w.data, len(content)+8), content...)
	w.data = append(w.data, padding[:padded(len(content))-len(content)]...)
}

// respell returns a value that is not null as a column of any or of a composite type has it on the wire.
func (w *RowWriter) respell(id int, v row.Value) (valueType, row.Value) {
	column := w.layout.types[id]
	declared := id < len(w.layout.schema.Columns)
	switch {
	case column == typeAny && (w.Unpack || !declared):
		v = row.Unwrapped(v)
		return typeOfKind[v.Kind()], v
	case v.Kind() == row.KindAny:
		return column, v
	}
	if w.nodes == nil {
		w.nodes = yson.NewWriterFormat(nil, yson.FormatBinary)
	}
	w.nodes.Reset()
	_ = v.MarshalYSON(w.nodes) // a scalar cannot fail
	return column, row.Any(row.Freeze(w.nodes.Buffer()))
}

// Rowset returns the rows so far. It is valid until [RowWriter.Reset].
func (w *RowWriter) Rowset() []byte {
	le.PutUint64(w.data, uint64(w.rows))
	return w.data
}

// Reset starts the next rowset of a stream.
func (w *RowWriter) Reset() { w.data, w.rows = w.data[:8], 0 }

// Descriptor returns the descriptor of a rowset that stands alone. It is read-only.
func (w *RowWriter) Descriptor() []byte {
	if w.ownLayout {
		return w.layout.describe(kindUnversioned, 0, true)
	}
	return w.layout.encoded
}

// NextDescriptor returns the descriptor of a rowset in a stream, which names only the columns that are new.
func (w *RowWriter) NextDescriptor() []byte {
	from := w.described
	w.described = len(w.layout.names)
	return w.layout.describe(kindUnversioned, from, false)
}
