package protobuf

import (
	"cmp"
	"encoding/binary"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/codec/format"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yson"
)

type encoder struct {
	*options
	schemas []*schema.Schema
	source  int
	layouts map[[2]int]*layout // by the table that describes the message, and the one that the rows come from

	sorted row.Row
	others row.Record
	node   *yson.Writer
}

func (e *encoder) SetSource(table int) { e.source = table }

func (e *encoder) layout(table, source int) (l *layout, err error) {
	key := [2]int{table, source}
	if l = e.layouts[key]; l != nil {
		return l, nil
	}
	var s *schema.Schema
	if source >= 0 && source < len(e.schemas) {
		s = e.schemas[source]
	}
	if l, err = e.newLayout(table, s); err == nil {
		e.layouts[key] = l
	}
	return l, err
}

func (e *encoder) Encode(dst []byte, record *row.Record, table int) ([]byte, error) {
	if record.Type != row.RecordRow {
		return format.AppendLenvalControl(dst, record), nil
	}
	l, err := e.layout(table, e.source)
	if err != nil {
		return dst, err
	}
	e.others.Row = e.others.Row[:0]
	for _, cell := range e.inOrder(l, record.Row) {
		if err := e.cell(l, cell); err != nil {
			return dst, format.Unrepresentable("Error writing value of field %q: %w", cell.Name, err)
		}
	}
	if err := e.otherColumns(l); err != nil {
		return dst, err
	}
	message := l.root.take()
	dst = binary.LittleEndian.AppendUint32(dst, uint32(len(message)))
	return append(dst, message...), nil
}

// inOrder returns the cells of a row in the order of its schema. A row with none has whatever order its writer's
// map had, so its cells go by the numbers of their fields, and equal rows give equal bytes.
func (e *encoder) inOrder(l *layout, cells row.Row) row.Row {
	if len(l.schema.Columns) > 0 {
		return cells
	}
	number := func(cell row.Cell) protowire.Number {
		if c := l.columns[cell.Name]; c.field != nil {
			return c.Number
		}
		return 0
	}
	e.sorted = append(e.sorted[:0], cells...)
	slices.SortStableFunc(e.sorted, func(a, b row.Cell) int { return cmp.Compare(number(a), number(b)) })
	return e.sorted
}

func (e *encoder) cell(l *layout, cell row.Cell) (err error) {
	switch c := l.columns[cell.Name]; {
	case c.field != nil && cell.Value.IsNull():
	case c.field != nil && !c.unmatched:
		c.in.encoded, err = e.appendField(c.in.encoded, c.field, cell.Value)
	case l.other.field != nil:
		e.others.Row = append(e.others.Row, cell)
	case c.field != nil:
		err = l.needsSchema(c.field)
	}
	return err
}

func (e *encoder) otherColumns(l *layout) error {
	c := l.other
	if c.field == nil {
		return nil
	}
	cells, err := l.presenter.Cells(&e.others)
	if err != nil {
		return err
	}
	c.in.encoded = protowire.AppendTag(c.in.encoded, c.Number, protowire.BytesType)
	c.in.encoded, err = e.appendNode(c.in.encoded, cells)
	return err
}

// take returns the bytes of a row or an embedded message, which are valid until the next row.
func (m *message) take() []byte {
	all := m.encoded
	for _, f := range m.members {
		if f.ProtoType == typeEmbedded {
			all = protowire.AppendTag(all, f.Number, protowire.BytesType)
			all = protowire.AppendBytes(all, f.message.take())
		}
	}
	m.encoded = all[:0]
	return all
}

func (e *encoder) appendNode(dst []byte, node yson.StreamMarshaler) ([]byte, error) {
	if e.node == nil {
		e.node = yson.NewWriterFormat(nil, yson.FormatBinary)
	}
	e.node.Reset()
	err := node.MarshalYSON(e.node)
	return protowire.AppendBytes(dst, e.node.Buffer()), err
}

func itemsOf(buf []row.Value, v row.Value) ([]row.Value, error) {
	items, isList := row.AppendItems(buf[:0], v)
	if !isList {
		return nil, errs.Generic("Expected a composite value, got %q", v.Kind())
	}
	return items, nil
}

// appendField appends all that a column or member puts on the wire.
func (e *encoder) appendField(dst []byte, f *field, v row.Value) (_ []byte, err error) {
	switch {
	case f == nil, v.IsNull() && (f.Repeated || f.ProtoType != typeAny):
		return dst, nil
	case f.ProtoType == typeOneof:
		return e.appendAlternative(dst, f.message, v)
	case !f.Repeated:
		return e.appendValue(dst, f, v)
	}
	if f.values, err = itemsOf(f.values, v); err != nil {
		return dst, err
	}
	start := len(dst)
	for _, item := range f.values {
		if dst, err = e.appendValue(dst, f, item); err != nil {
			return dst, err
		}
	}
	if f.Packed && len(dst) > start {
		dst = enclose(dst, start, f.Number)
	}
	return dst, nil
}

// enclose makes the bytes from start on a field of their own.
func enclose(dst []byte, start int, number protowire.Number) []byte {
	var buf [2 * binary.MaxVarintLen64]byte
	head := protowire.AppendTag(buf[:0], number, protowire.BytesType)
	head = protowire.AppendVarint(head, uint64(len(dst)-start))
	return slices.Insert(dst, start, head...)
}

func (e *encoder) appendAlternative(dst []byte, m *message, v row.Value) (_ []byte, err error) {
	if m.items, err = itemsOf(m.items, v); err != nil {
		return dst, err
	}
	if len(m.items) != 2 || m.items[0].Kind() != row.KindInt64 || m.items[0].Uint64() >= uint64(len(m.members)) {
		return dst, errs.Generic("Variant has no such alternative")
	}
	return e.appendField(dst, m.members[m.items[0].Int64()], m.items[1])
}

// appendValue appends one value, with its tag unless the field is packed.
func (e *encoder) appendValue(dst []byte, f *field, v row.Value) (_ []byte, err error) {
	if f.scalar == nil {
		return e.appendStruct(dst, f, v)
	}
	if f.ProtoType == typeEnumInt || f.ProtoType == typeEnumString {
		number, known := f.enumNumber(v)
		if !known && f.EnumWritingMode == skipUnknown && (f.optional || f.Repeated) {
			return dst, nil
		} else if !known {
			return dst, errs.Generic("Invalid value for enum %q: %.64q", f.Enumeration, row.Text(v))
		}
		v = row.Int64(int64(number))
	}
	if !f.Packed {
		dst = protowire.AppendTag(dst, f.Number, f.scalar.wire)
	}
	if f.ProtoType == typeAny {
		return e.appendNode(dst, v)
	}
	return f.scalar.append(dst, v)
}

// enumNumber takes a label of the enumeration, or any number that fits.
func (f *field) enumNumber(v row.Value) (number int32, known bool) {
	switch v.Kind() {
	case row.KindInt64:
		return int32(v.Int64()), int64(int32(v.Int64())) == v.Int64()
	case row.KindUint64:
		return int32(v.Uint64()), v.Uint64() < 1<<31
	case row.KindString:
		if f.enum != nil {
			number, known = f.enum.numbers[v.Bytes()]
		}
	}
	return number, known
}

func (e *encoder) appendStruct(dst []byte, f *field, v row.Value) (_ []byte, err error) {
	m, start := f.message, len(dst)
	if m.items, err = itemsOf(m.items, v); err != nil {
		return dst, err
	}
	for i := range min(len(m.items), len(m.members)) {
		if dst, err = e.appendField(dst, m.members[i], m.items[i]); err != nil {
			return dst, err
		}
	}
	return enclose(dst, start, f.Number), nil
}
