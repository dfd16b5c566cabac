package rpcwire

import (
	"bytes"
	"io"
	"math"
	"slices"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/internal/proxy/rpcwire/pb"
	"github.com/miniyt/miniyt/yt/yson"
)

// A rowset is laid out thus, with each item padded to 8 bytes.
//
//	rowset  count:8, rows
//	row     count:8, values; or nullRow
//	value   id:2 type:1 flags:1 length:4, then nothing for null, 8 bytes for a number, or length bytes
const (
	nullRow       = math.MaxUint64
	aggregateFlag = 1

	// maxNames is what the id of a value can tell apart.
	maxNames = 1 << 16
)

// The kinds and formats of a rowset.
const (
	kindUnversioned = 1
	kindVersioned   = 2

	FormatWire  = 0
	FormatBytes = 2 // of a format that the request names
)

var errRowsetCutShort = Malformed("A rowset is cut short")

func padded(size int) int { return (size + 7) &^ 7 }

// AppendNames appends the names of the columns that a descriptor of unversioned rows adds.
func AppendNames(names []string, d *pb.RowsetDescriptor) ([]string, error) {
	if d.GetVersion() != 1 || d.GetKind() != kindUnversioned || d.GetFormat() != FormatWire {
		return nil, errs.Generic("miniyt does not support rows of version %d, kind %d and format %d here",
			d.GetVersion(), d.GetKind(), d.GetFormat())
	}
	before := len(names)
	for _, entry := range d.GetEntries() {
		names = append(names, entry.GetName())
	}
	if len(names) == 0 {
		for _, column := range d.GetSchema().GetColumns() {
			names = append(names, column.GetName())
		}
	}
	if len(names) > maxNames {
		return nil, errs.Generic("A rowset has over %d columns", maxNames)
	}
	if len(names) > before && len(slices.Compact(slices.Sorted(slices.Values(names)))) < len(names) {
		return nil, errs.Generic("A rowset names a column twice")
	}
	return names, nil
}

// Place is a place between the rows of a rowset.
type Place struct {
	names []string // by id
	data  []byte
	left  int
}

type place = Place

// Reader returns a reader of the rows from the place on.
func (p Place) Reader() *RowReader { return &RowReader{place: p} }

// RowReader is a [row.Source] of the rows of a rowset.
type RowReader struct {
	place

	// Positional takes values whatever their ids, and gives them no names.
	Positional bool

	record  row.Record
	flagged []string
	seenIn  []int // by id, the value of left at the last row that had it
	decoder row.Decoder
	nodes   *yson.Reader
}

// NewRowReader returns a reader of the rowset that the attachments hold together.
func NewRowReader(names []string, attachments ...[]byte) (*RowReader, error) {
	data := Join(attachments)
	if len(data) < 8 || le.Uint64(data) > uint64(len(data)/8-1) {
		return nil, errRowsetCutShort
	}
	return Place{names, data[8:], int(le.Uint64(data))}.Reader(), nil
}

// Join returns attachments as one. It copies them only if several have bytes.
func Join(attachments [][]byte) []byte {
	for len(attachments) > 0 && len(attachments[0]) == 0 {
		attachments = attachments[1:]
	}
	if len(attachments) == 1 {
		return attachments[0]
	}
	return bytes.Join(attachments, nil)
}

// Len returns how many rows are left.
func (r *RowReader) Len() int { return r.left }

// TypeOptions says that the values are in their stored form.
func (*RowReader) TypeOptions() typecheck.Options { return StoredForm() }

// StoredForm returns the options of wire rows. Conversions belong to formats, and so to the client.
func StoredForm() typecheck.Options {
	options := typecheck.Stored()
	options.Integral, options.NullToEntity = &off, &off
	return options
}

var off = false

// Flagged returns the columns whose values in the last row have the aggregate flag, until the next is read.
func (r *RowReader) Flagged() []string { return r.flagged }

// Next implements [row.Source].
func (r *RowReader) Next() (*row.Record, error) {
	if r.left == 0 {
		if len(r.data) > 0 {
			return nil, Malformed("A rowset has bytes after its last row")
		}
		return nil, io.EOF
	}
	if len(r.data) < 8 {
		return nil, errRowsetCutShort
	}
	count := le.Uint64(r.data)
	r.data = r.data[8:]
	r.record = row.Record{Row: r.record.Row[:0]}
	r.flagged = r.flagged[:0]
	switch {
	case count == nullRow:
		r.record.Type = row.RecordMissing
	case count > row.MaxCells:
		return nil, errs.Generic("A row has %d values, and the limit is %d", count, row.MaxCells)
	default:
		if err := r.readCells(int(count)); err != nil {
			return nil, err
		}
	}
	r.left--
	return &r.record, nil
}

func (r *RowReader) readCells(count int) error {
	if r.seenIn == nil {
		r.seenIn = make([]int, len(r.names))
	}
	for range count {
		if len(r.data) < 8 {
			return errRowsetCutShort
		}
		id, flags := int(le.Uint16(r.data)), r.data[3]
		value, err := r.readValue()
		if err != nil {
			return err
		}
		cell := row.Cell{Value: value}
		switch {
		case r.Positional:
		case id >= len(r.names):
			return errs.Generic("A value has the id %d, and its rowset names %d columns", id, len(r.names))
		case r.seenIn[id] == r.left:
			return errs.Generic("Duplicate column %.256q in row", r.names[id])
		default:
			r.seenIn[id] = r.left
			cell.Name = r.names[id]
		}
		if flags&aggregateFlag != 0 {
			r.flagged = append(r.flagged, cell.Name)
		}
		r.record.Row = append(r.record.Row, cell)
	}
	return nil
}

func (r *RowReader) readValue() (row.Value, error) {
	typ, length := valueType(r.data[2]), uint64(le.Uint32(r.data[4:]))
	switch {
	case typ == typeNull:
		length = 0
	case !typ.hasBytes():
		length = 8
	}
	data, size := r.data[8:], (length+7)&^7
	switch {
	case typ == typeMin || typ == typeMax:
		return row.Value{}, errs.Generic("A row cannot hold the least or the greatest value")
	case size > uint64(len(data)):
		return row.Value{}, errRowsetCutShort
	}
	r.data = data[size:]
	switch typ {
	case typeNull:
		return row.Value{}, nil
	case typeInt64:
		return row.FromBits(row.KindInt64, le.Uint64(data)), nil
	case typeUint64:
		return row.FromBits(row.KindUint64, le.Uint64(data)), nil
	case typeDouble:
		return row.FromBits(row.KindDouble, le.Uint64(data)), nil
	case typeBoolean:
		return row.Boolean(data[0] != 0), nil
	case typeString:
		return row.String(row.Freeze(data[:length])), nil
	case typeAny, typeComposite:
		return r.readNode(data[:length])
	}
	return row.Value{}, errs.Generic("Unknown type of value 0x%02x", uint8(typ))
}

// readNode brings YSON of any spelling to the stored one. The entity stays apart from null.
func (r *RowReader) readNode(node []byte) (row.Value, error) {
	if r.nodes == nil {
		r.nodes = yson.NewReaderFromBytes(nil)
	}
	r.nodes.Reset(node)
	value, err := r.decoder.Value(r.nodes)
	if err == nil {
		err = r.nodes.CheckFinish()
	}
	if err != nil {
		return value, errs.Generic("A value of a row is not YSON: %w", err)
	}
	if value.IsNull() {
		return row.Any("#"), nil
	}
	return value, nil
}

// Place returns the place before the next row.
func (r *RowReader) Place() Place { return r.place }
