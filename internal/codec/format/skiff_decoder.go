package format

import (
	"io"
	"slices"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/yson"
)

// skiffDecoder reads the rows of one table: each output of a job has a stream of its own.
type skiffDecoder struct {
	*skiffOptions
	target *Target
	table  *skiffTable // matched at the first row
	in     *binaryReader

	record row.Record
	names  NameChecker
	out    *yson.Writer // gathers a composite value
	nodes  NodeParser   // reads a yson32
	built  int          // bytes of the record's finished composite values
}

func (o *skiffOptions) NewDecoder(in io.Reader, to *Target) (Decoder, error) {
	return &skiffDecoder{
		skiffOptions: o, target: to, in: newBinaryReader(in),
		out: yson.NewWriterFormat(nil, yson.FormatBinary),
	}, nil
}

func (d *skiffDecoder) matchTarget() error {
	index := d.target.Index
	if index < 0 || index >= len(d.layouts) {
		return errs.Generic("Skiff format config does not describe table #%d", index)
	}
	table, err := skiffMatcher{schema: d.schemaOf(index, d.target.Schema), parsing: true}.table(d.layouts[index])
	if err != nil {
		return errs.Generic("Cannot create Skiff parser for table #%d: %w", index, err)
	}
	d.table = &table
	return nil
}

func (d *skiffDecoder) Decode() (*row.Record, error) {
	end := d.in.beginRecord()
	// An empty stream is matched too, unless it is of an output that the format leaves out.
	if d.table == nil && (end == nil || end == io.EOF && d.target.Index < len(d.layouts)) {
		if err := d.matchTarget(); err != nil {
			return nil, err
		}
	}
	if end != nil {
		return nil, end
	}
	t := d.table
	if tag := d.in.unsigned(2); tag != 0 {
		return nil, errs.Generic("Unknown table index variant16 tag %d", tag)
	}
	d.record.Row, d.built = d.record.Row[:0], 0
	for i := range t.dense {
		d.cell(&t.columns[i])
	}
	d.sparse(t.columns[t.dense:])
	if t.hasOther {
		d.other()
	}
	if d.in.err != nil {
		return nil, d.in.err
	}
	return &d.record, d.names.Check(d.record.Row)
}

// decoded implements [grower].
func (d *skiffDecoder) decoded() int { return d.built + len(d.out.Buffer()) }

// tag reads the tag of a variant of n alternatives. After an error it gives 0.
func (d *skiffDecoder) tag(size, n int) int {
	tag := int(d.in.unsigned(size))
	if tag >= n {
		d.in.fail(errs.Generic("Found bad variant%d tag %d", 8*size, tag))
		return 0
	}
	return tag
}

func (d *skiffDecoder) sparse(columns []skiffColumn) {
	for n := 0; len(columns) > 0; n++ {
		tag := int(d.in.unsigned(2))
		if tag == sparseEnd || d.in.err != nil {
			return
		}
		if max(tag, n) >= len(columns) {
			d.in.fail(errs.Generic("Bad or repeated sparse field index %d, total sparse field count %d", tag, len(columns)))
			return
		}
		d.cell(&columns[tag])
	}
}

func (d *skiffDecoder) other() {
	cells, err := d.nodes.Cells(skiffOtherColumns, d.in.string32())
	d.in.fail(err)
	d.record.Row = append(d.record.Row, cells...)
}

func (d *skiffDecoder) cell(c *skiffColumn) {
	var v row.Value
	switch {
	case c.special: // a job that copies its input sends these back
		if c.typ.isSimple() {
			d.scalar(c.typ)
		} else if d.tag(1, len(c.typ.Children)) == 1 {
			d.in.take(8)
		}
		return
	case c.optional && d.tag(1, 2) == 0:
	case c.scalar:
		v = d.scalar(c.typ)
	default:
		d.composite(c.typ)
		d.in.fail(d.out.Finish())
		v = row.Any(string(d.out.Buffer()))
		d.built += len(d.out.Buffer())
		d.out.Reset()
		if isMissing(v) {
			v = row.Value{}
		}
	}
	d.record.Row = append(d.record.Row, row.Cell{Name: c.name, Value: v})
}

func (d *skiffDecoder) scalar(t *skiffType) row.Value {
	if t.sort != skiffPlain {
		data := slices.Clone(d.in.take(t.size))
		slices.Reverse(data)
		if t.sort == skiffDecimal && len(data) > 0 {
			data[0] ^= 0x80
		}
		return row.String(string(data))
	}
	switch t.kind {
	case row.KindNull:
		return row.Value{}
	case row.KindInt64:
		return row.Int64(d.in.signed(t.size))
	case row.KindBoolean:
		b := d.in.unsigned(1)
		if b > 1 {
			d.in.fail(errs.Generic("Invalid boolean value %d", b))
		}
		return row.Boolean(b == 1)
	case row.KindString:
		return row.String(d.in.string32())
	case row.KindAny:
		v, err := d.nodes.Value(d.in.string32())
		d.in.fail(err)
		return v
	}
	return row.FromBits(t.kind, d.in.unsigned(t.size))
}

// composite copies a value to d.out in its stored form.
func (d *skiffDecoder) composite(t *skiffType) {
	switch t.sort {
	case skiffUnsent:
		d.out.Entity()
	case skiffOptional, skiffNested:
		if d.tag(1, 2) == 0 {
			d.out.Entity()
		} else if t.sort == skiffNested {
			d.sequence(t.parts)
		} else {
			d.composite(t.parts[0])
		}
	case skiffList:
		d.list(t)
	case skiffSequence:
		d.sequence(t.parts)
	case skiffVariant:
		if index := d.tag(t.size, len(t.parts)); d.in.err == nil {
			d.out.BeginList()
			d.out.Int64(int64(index))
			d.composite(t.parts[index])
			d.out.EndList()
		}
	default:
		d.in.fail(d.scalar(t).MarshalYSON(d.out))
	}
}

func (d *skiffDecoder) list(t *skiffType) {
	d.out.BeginList()
	for tag := d.in.unsigned(t.size); tag != t.endTag() && d.in.err == nil; tag = d.in.unsigned(t.size) {
		if tag != 0 {
			d.in.fail(errs.Generic("Found bad %s tag %d", t.Type, tag))
		}
		// One byte of input may stand for a whole struct of nulls.
		d.composite(t.parts[0])
		if d.decoded() > MaxRecordSize {
			d.in.fail(errLongRecord())
		}
	}
	d.out.EndList()
}

func (d *skiffDecoder) sequence(parts []*skiffType) {
	d.out.BeginList()
	for _, part := range parts {
		d.composite(part)
	}
	d.out.EndList()
}
