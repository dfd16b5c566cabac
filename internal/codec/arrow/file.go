package arrow

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
)

// maxFileBatch bounds a batch of a file with its dictionaries, unpacked. Some writers make only one.
const maxFileBatch = 1 << 30

// File is a [field.RowReader] of an Arrow file, also known as Feather 2, or of a stream kept in a file.
type File struct {
	fields  []field.Field
	schema  *arrow.Schema
	batches batches

	batch    arrow.RecordBatch
	columns  []getter // of the batch, each made when first needed
	at, rows int
	room     room
}

// Survey returns the columns of a file, with types that hold all its values. To find out, it reads the
// columns that count nanoseconds; notice is told where the type is not the usual one.
func Survey(ctx context.Context, data io.ReaderAt, size int64, notice func(string)) ([]field.Field, error) {
	f, err := Open(data, size, nil)
	if err != nil {
		return nil, err
	}
	fields := f.fields
	for i, from := range f.schema.Fields() {
		whole, err := fieldOf(from, true)
		if err != nil {
			return nil, err
		}
		if whole.String() == fields[i].String() {
			continue
		}
		if err := readColumn(ctx, data, size, i); errors.Is(err, errTooFine) {
			fields[i] = whole
			notice(fmt.Sprintf("column %q is read as %v, because it has a value finer than a microsecond", from.Name, &whole))
		} else if err != nil {
			return nil, err
		}
	}
	return fields, nil
}

func readColumn(ctx context.Context, data io.ReaderAt, size int64, column int) error {
	f, err := Open(data, size, nil)
	columns, values := []int{column}, make([]row.Value, 1)
	for err == nil {
		if err = ctx.Err(); err == nil {
			err = f.ReadRow(columns, values)
		}
	}
	if err == io.EOF {
		return nil
	}
	return err
}

// Open starts to read a file as the columns that [Survey] gave, or if those are nil with the usual types.
func Open(data io.ReaderAt, size int64, fields []field.Field) (_ *File, err error) {
	defer guard(&err)
	whole := io.NewSectionReader(data, 0, size)
	source := &messages{next: func() io.Reader { return whole }, limit: maxFileBatch, hold: func(int) error { return nil }}
	head := make([]byte, len(ipc.Magic))
	_, _ = whole.ReadAt(head, 0) // the next read meets any error again
	if source.listed = bytes.Equal(head, ipc.Magic); source.listed {
		if source.next, err = messagesOf(whole); err != nil {
			return nil, err
		}
	}
	f := &File{fields: fields, batches: batches{source: source}}
	if err := f.batches.open(); err == io.EOF {
		return nil, errors.New("it has no Arrow schema")
	} else if err != nil {
		return nil, err
	}
	f.schema = f.batches.stream.Schema()
	if fields == nil {
		f.fields, err = partsOf(f.schema.Fields(), false)
	}
	return f, err
}

// messagesOf returns where each message of a file lies, in the order of a stream. Its footer lists them:
//
//	"ARROW1" | messages in any order | footer | its size, u32 LE | "ARROW1"
func messagesOf(data *io.SectionReader) (next func() io.Reader, _ error) {
	const blockSize = 24
	footer, err := readFooter(data)
	if err != nil {
		return nil, err
	}
	all := []io.Reader{bytes.NewReader(schemaMessage(footer))}
	blocks := slices.Concat(footer.vector(footerDictionaries, blockSize), footer.vector(footerBatches, blockSize))
	for block := range slices.Chunk(blocks, blockSize) {
		offset := int64(binary.LittleEndian.Uint64(block))
		if offset < 0 || offset >= data.Size() {
			return nil, errors.New("its footer points outside of it")
		}
		all = append(all, io.NewSectionReader(data, offset, data.Size()-offset))
	}
	return func() io.Reader {
		if len(all) == 0 {
			return bytes.NewReader(nil)
		}
		first := all[0]
		all = all[1:]
		return first
	}, nil
}

// schemaMessage makes a message of the footer's copy of the schema. The one at the start of a file
// will not do: writers pad before it as they like, and polars leaves out its size.
func schemaMessage(footer table) []byte {
	b := flatbuffers.NewBuilder(len(footer.Bytes))
	start := b.CreateByteVector(footer.Bytes) - flatbuffers.SizeUOffsetT // a builder counts from the end
	b.StartObject(messageHeader + 1)
	b.PrependUOffsetTSlot(messageHeader, start-footer.child(footerSchema).Pos, 0)
	b.PrependByteSlot(messageKind, byte(ipc.MessageSchema), 0)
	b.FinishSizePrefixed(b.EndObject())
	return b.FinishedBytes()
}

func readFooter(data *io.SectionReader) (table, error) {
	tail := make([]byte, 4+len(ipc.Magic))
	end := data.Size() - int64(len(tail))
	if _, err := data.ReadAt(tail, max(0, end)); err != nil && err != io.EOF {
		return table{}, err
	}
	size := int64(binary.LittleEndian.Uint32(tail))
	if !bytes.HasSuffix(tail, ipc.Magic) || size > min(end, maxMetadata) {
		return table{}, errors.New("it has no Arrow footer; it may be cut short")
	}
	footer, err := readBytes(io.NewSectionReader(data, end-size, size), int(size))
	if err != nil {
		return table{}, err
	}
	return rootOf(footer), nil
}

// Fields implements [field.RowReader].
func (f *File) Fields() []field.Field { return f.fields }

// ReadRow implements [field.RowReader].
func (f *File) ReadRow(columns []int, values []row.Value) (err error) {
	defer guard(&err)
	for f.at == f.rows {
		if err := f.nextBatch(); err != nil {
			return err
		}
	}
	f.room.reset()
	for i, c := range columns {
		if values[i], err = f.value(c); err != nil {
			return inColumn(f.fields[c].Name, err)
		}
	}
	f.at++
	return nil
}

func (f *File) value(column int) (_ row.Value, err error) {
	if f.columns[column] == nil {
		f.columns[column], err = f.room.getter(f.schema.Field(column), f.batch.Column(column), &f.fields[column])
		if err != nil {
			return row.Value{}, err
		}
	}
	return f.columns[column](f.at)
}

func (f *File) nextBatch() (err error) {
	if f.batch, err = f.batches.next(); err != nil {
		return err
	}
	if !f.batch.Schema().Equal(f.schema) {
		return errors.New("it holds several Arrow streams, with different schemas")
	}
	f.columns = make([]getter, len(f.fields))
	f.at, f.rows = 0, int(f.batch.NumRows())
	return nil
}

// fileTypes are the types of columns, by the Arrow types that have no parameters to look at.
var fileTypes = map[arrow.Type]schema.Type{
	arrow.NULL: schema.TypeNull, arrow.BOOL: schema.TypeBoolean,
	arrow.INT8: schema.TypeInt8, arrow.INT16: schema.TypeInt16, arrow.INT32: schema.TypeInt32, arrow.INT64: schema.TypeInt64,
	arrow.UINT8: schema.TypeUint8, arrow.UINT16: schema.TypeUint16, arrow.UINT32: schema.TypeUint32, arrow.UINT64: schema.TypeUint64,
	arrow.FLOAT16: schema.TypeFloat32, arrow.FLOAT32: schema.TypeFloat32, arrow.FLOAT64: schema.TypeFloat64,
	arrow.STRING: schema.TypeString, arrow.LARGE_STRING: schema.TypeString, arrow.STRING_VIEW: schema.TypeString,
	arrow.BINARY: schema.TypeBytes, arrow.LARGE_BINARY: schema.TypeBytes, arrow.BINARY_VIEW: schema.TypeBytes,
	arrow.FIXED_SIZE_BINARY: schema.TypeBytes,
	arrow.DATE32:            schema.TypeDate32, arrow.DATE64: schema.TypeDate32,
	arrow.TIME32: field.Time, arrow.TIME64: field.Time,
	arrow.TIMESTAMP: schema.TypeTimestamp64, arrow.DURATION: schema.TypeInterval64,
}

// fieldOf describes an Arrow field. With whole set, counts of nanoseconds get types that lose none.
// Every part is nullable but a map's key, because Arrow does not enforce that mark.
func fieldOf(from arrow.Field, whole bool) (f field.Field, err error) {
	if dictionary, ok := from.Type.(*arrow.DictionaryType); ok {
		from.Type = dictionary.ValueType
	}
	f = field.Field{Name: from.Name, Type: fileTypes[from.Type.ID()], Nullable: true}
	switch t := from.Type.(type) {
	case *arrow.TimestampType:
		if whole && t.Unit == arrow.Nanosecond {
			f.Type = field.FineTimestamp
		}
	case *arrow.DurationType:
		if whole && t.Unit == arrow.Nanosecond {
			f.Type = schema.TypeInt64
		}
	case arrow.DecimalType:
		f.Type, f.Scale = field.Decimal, max(0, int(t.GetScale()))
		f.Precision = max(f.Scale, int(t.GetPrecision())-min(0, int(t.GetScale())))
		if f.Precision < 1 || f.Precision > field.MaxPrecision {
			err = fmt.Errorf("no column can hold %v", t)
		}
	case *arrow.MapType:
		f.Type = field.Map
		if f.Parts, err = partsOf([]arrow.Field{t.KeyField(), t.ItemField()}, whole); err == nil {
			f.Parts[0].Nullable = false
		}
	case arrow.ListLikeType:
		f.Type = field.List
		f.Parts, err = partsOf([]arrow.Field{t.ElemField()}, whole)
	case *arrow.StructType:
		f.Type = field.Struct
		f.Parts, err = partsOf(t.Fields(), whole)
	}
	switch {
	case f.Type == "":
		err = unsupported(from.Type)
	case isUUID(from):
		f.Type = schema.TypeUUID
	case metadataOf(from, typeKey) != "", f.Type == field.Struct && len(f.Parts) == 0:
		f.Type, f.Parts = schema.TypeAny, nil
	}
	return f, err
}

func partsOf(fields []arrow.Field, whole bool) (parts []field.Field, _ error) {
	for _, from := range fields {
		f, err := fieldOf(from, whole)
		if err != nil {
			return nil, fmt.Errorf("field %.256q: %w", from.Name, err)
		}
		parts = append(parts, f)
	}
	return parts, nil
}
