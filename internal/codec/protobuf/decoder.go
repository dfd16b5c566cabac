package protobuf

import (
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/miniyt/miniyt/internal/base/errs"
	composite "github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/codec/format"
	"github.com/miniyt/miniyt/internal/data/row"
)

// valueCost is the memory that a decoded value takes besides its bytes.
const valueCost = 32

type decoder struct {
	*options
	target  *format.Target
	in      format.LenvalReader
	layouts map[int]*layout

	layout *layout // of the row under way
	held   int     // bytes that its values take
	record row.Record
	names  format.NameChecker
	nodes  format.NodeParser
}

func (d *decoder) Decode() (_ *row.Record, err error) {
	index := d.target.Index
	if d.layout = d.layouts[index]; d.layout == nil {
		if d.layout, err = d.newLayout(index, d.target.Schema); err != nil {
			return nil, err
		}
		d.layouts[index] = d.layout
	}
	d.record = row.Record{Row: d.record.Row[:0]}
	data, err := d.in.Next(&d.record)
	if err != nil || d.record.Type != row.RecordRow {
		return &d.record, err
	}
	d.held = len(data)
	if err := d.columns(d.layout.root, row.Any(data).YSON()); err != nil { // the bytes, without a copy
		return nil, err
	}
	return &d.record, d.names.Check(d.record.Row)
}

// columns adds the cells of a row or an embedded message.
func (d *decoder) columns(m *message, data []byte) error {
	if err := d.scan(m, data, true); err != nil {
		return err
	}
	for _, f := range m.members {
		v, present := f.take()
		var err error
		switch {
		case f.ProtoType == typeEmbedded:
			err = d.columns(f.message, row.Any(v.Bytes()).YSON())
		case !present:
		case f.ProtoType == typeOther:
			err = d.otherColumns(f, v.Bytes())
		default:
			d.record.Row = append(d.record.Row, row.Cell{Name: f.Name, Value: v})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// otherColumns brings the values to their stored form, which the fields beside them have.
func (d *decoder) otherColumns(f *field, node string) error {
	cells, err := d.nodes.Cells(f.Name, node)
	if err != nil {
		return err
	}
	for _, cell := range cells {
		if at := d.layout.checker.Index(cell.Name); at >= 0 {
			if cell.Value, err = d.layout.checker.Column(at).Check(cell.Value, d.Options); err != nil {
				return err
			}
		}
		d.record.Row = append(d.record.Row, cell)
	}
	return nil
}

// take returns the value that a field had in the message just scanned, and forgets it.
func (f *field) take() (v row.Value, present bool) {
	if f == nil {
		return v, false
	}
	values := f.values
	f.values = values[:0]
	switch {
	case f.Repeated && (len(values) > 0 || !f.optional):
		return composite.Join(values...), true
	case len(values) > 0:
		return values[0], true
	}
	return v, false
}

// scan gives each field of a message its values. ofRow says that they are columns.
func (d *decoder) scan(m *message, data []byte, ofRow bool) error {
	for len(data) > 0 {
		number, wire, n := protowire.ConsumeTag(data)
		if n < 0 {
			return malformed(n)
		}
		bits, bytes, rest, err := consume(wire, data[n:])
		if err != nil {
			return err
		}
		data = rest
		f := m.byNumber[number]
		switch {
		case f == nil:
			return errs.Generic("Unexpected field number %d", number)
		case f.unmatched && ofRow:
			err = d.layout.needsSchema(f)
		case f.unmatched:
		case wire == f.wire():
			err = d.add(f, bits, bytes)
		case wire == protowire.BytesType && f.Repeated:
			err = d.addPacked(f, bytes)
		default:
			err = errs.Generic("Expected wire type %d, got %d", f.wire(), wire)
		}
		if err != nil {
			return errs.Generic("Error parsing field %q: %w", f.Name, err)
		}
	}
	return nil
}

func (d *decoder) addPacked(f *field, data []byte) error {
	for len(data) > 0 {
		bits, _, rest, err := consume(f.wire(), data)
		if err != nil {
			return err
		}
		if err := d.add(f, bits, nil); err != nil {
			return err
		}
		data = rest
	}
	return nil
}

func (d *decoder) add(f *field, bits uint64, bytes []byte) error {
	before := d.held
	v, err := d.value(f, bits, bytes)
	if err != nil {
		return err
	}
	if f.oneof != nil {
		f, v = f.oneof, composite.Join(row.Int64(int64(f.position)), v)
	}
	if len(f.values) > 0 && !f.Repeated {
		return errs.Generic("Found several entries for non-repeated field or oneof %q", f.Name)
	}
	f.values = append(f.values, v)
	// Two bytes of input may stand for a whole struct of nulls, or for a long label.
	d.held = before + valueCost
	if v.Kind() == row.KindAny || f.asLabel {
		d.held += len(v.Bytes())
	}
	if step := 1 << 20; d.held/step > before/step {
		return d.target.Hold(d.held)
	}
	return nil
}

func (d *decoder) value(f *field, bits uint64, bytes []byte) (row.Value, error) {
	switch {
	case f.ProtoType == typeStructured:
		return d.structure(f.message, bytes)
	case f.ProtoType == typeAny:
		return d.nodes.Value(row.Freeze(bytes))
	case f.wire() == protowire.BytesType:
		return row.String(row.Freeze(bytes)), nil
	case f.asLabel:
		label, known := f.enum.labels[int32(bits)]
		if !known {
			return row.Value{}, errs.Generic("Invalid value for enum %q: %d", f.enum.name, int32(bits))
		}
		return row.String(label), nil
	}
	return f.scalar.number(bits), nil
}

func (d *decoder) structure(m *message, data []byte) (row.Value, error) {
	if err := d.scan(m, data, false); err != nil {
		return row.Value{}, err
	}
	m.items = m.items[:0]
	for _, f := range m.members {
		v, _ := f.take()
		m.items = append(m.items, v)
	}
	return composite.Join(m.items...), nil
}
