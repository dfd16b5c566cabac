package row

import (
	"io"
	"unsafe"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/yt/yson"
)

// MaxCells is the most cells that a row read from outside may have.
const MaxCells = 32 << 10

// controlNames holds the attribute that spells each control record in YSON.
var controlNames = [...]string{
	RecordTableIndex:  "table_index",
	RecordRangeIndex:  "range_index",
	RecordRowIndex:    "row_index",
	RecordTabletIndex: "tablet_index",
	RecordKeySwitch:   "key_switch",
	RecordEndOfStream: "end_of_stream",
}

// isMark reports whether a control record has no index.
func (t RecordType) isMark() bool { return t == RecordKeySwitch || t == RecordEndOfStream }

// Control returns the attribute that spells a control record.
func (r *Record) Control() Cell {
	if r.Type.isMark() {
		return Cell{Name: controlNames[r.Type], Value: Boolean(true)}
	}
	return Cell{Name: controlNames[r.Type], Value: Int64(r.Index)}
}

// YSON returns the content of a [KindAny] value without copying it. The caller must not change it.
func (v Value) YSON() []byte { return unsafe.Slice(unsafe.StringData(v.str), len(v.str)) }

// MarshalYSON writes v as one node. Errors are kept by w.
func (v Value) MarshalYSON(w *yson.Writer) error {
	switch v.kind {
	case KindNull:
		w.Entity()
	case KindInt64:
		w.Int64(v.Int64())
	case KindUint64:
		w.Uint64(v.bits)
	case KindDouble:
		w.Float64(v.Double())
	case KindBoolean:
		w.Bool(v.Boolean())
	case KindString:
		w.String(v.str)
	case KindAny:
		w.RawNode(v.YSON())
	}
	return w.Err()
}

// UnmarshalYSON reads one node as [Decoder.Value] does.
func (v *Value) UnmarshalYSON(r *yson.Reader) (err error) {
	var d Decoder
	*v, err = d.Value(r)
	return err
}

// MarshalYSON writes the row as a map, in the order of its cells.
func (r Row) MarshalYSON(w *yson.Writer) error {
	w.BeginMap()
	r.writeCells(w)
	w.EndMap()
	return w.Err()
}

func (r Row) writeCells(w *yson.Writer) {
	for i := range r {
		w.MapKeyString(r[i].Name)
		if r[i].Value.MarshalYSON(w) != nil {
			return
		}
	}
}

// UnmarshalYSON reads a map, keeping the order of its keys. The entity gives nil.
func (r *Row) UnmarshalYSON(in *yson.Reader) error {
	var d Decoder
	record, err := d.Record(in)
	if err == nil {
		*r = record.Row
	}
	return err
}

// MarshalYSON writes the record as an item of a tabular stream.
func (r *Record) MarshalYSON(w *yson.Writer) error {
	attrs := r.Attrs
	if r.Type > RecordMissing {
		attrs = Row{r.Control()}
	}
	if len(attrs) > 0 {
		w.BeginAttrs()
		attrs.writeCells(w)
		w.EndAttrs()
	}
	if r.Type == RecordRow {
		return r.Row.MarshalYSON(w)
	}
	w.Entity()
	return w.Err()
}

// CheckInput refuses the records that only a cluster sends: missing rows and rows with attributes.
func (r *Record) CheckInput() error {
	switch {
	case r.Type == RecordMissing:
		return notAMap("entity")
	case r.Type == RecordRow && len(r.Attrs) > 0:
		return errs.Generic("Invalid control attributes: a row cannot have attributes")
	}
	return nil
}

func notAMap(got string) error {
	return errs.Generic("Invalid row format, map expected, got %s", got)
}

// Literal returns the literal that r has just read.
func Literal(r *yson.Reader) Value {
	switch r.Type() {
	case yson.TypeBool:
		return Boolean(r.Bool())
	case yson.TypeString:
		return String(r.String())
	case yson.TypeInt64:
		return Int64(r.Int64())
	case yson.TypeUint64:
		return Uint64(r.Uint64())
	case yson.TypeFloat64:
		return Double(r.Float64())
	}
	return Value{}
}

// Decoder reads values and records from YSON, reusing its buffers. The zero value is ready.
type Decoder struct {
	nested *yson.Writer
	record Record
	built  int // bytes of the record's finished composite values
}

// Size returns how many bytes the composite values of the record under way have taken so far.
func (d *Decoder) Size() int {
	if d.nested == nil {
		return 0
	}
	return d.built + len(d.nested.Buffer())
}

// Value reads one node. A list, a map or a node with attributes becomes [KindAny].
func (d *Decoder) Value(r *yson.Reader) (Value, error) {
	event, err := r.Next(false)
	if err != nil {
		return Value{}, err
	}
	if event == yson.EventLiteral {
		return Literal(r), nil
	}
	r.Undo(event)
	if d.nested == nil {
		d.nested = yson.NewWriterFormat(nil, yson.FormatBinary)
	}
	defer d.nested.Reset()
	d.nested.Copy(r)
	d.built += len(d.nested.Buffer())
	return Any(string(d.nested.Buffer())), d.nested.Err()
}

// Record reads one item of a tabular stream, or gives io.EOF at its end. The record is valid until
// the next call.
func (d *Decoder) Record(r *yson.Reader) (*Record, error) {
	d.built = 0
	record := &d.record
	*record = Record{Row: record.Row[:0], Attrs: record.Attrs[:0]}
	event, err := r.Next(false)
	if event == yson.EventBeginAttrs {
		if record.Attrs, err = d.cells(r, record.Attrs); err == nil {
			event, err = r.Next(false)
		}
	}
	switch {
	case err != nil:
	case event == yson.EventEOF:
		err = io.EOF
	case event == yson.EventBeginMap:
		record.Row, err = d.cells(r, record.Row)
	case event != yson.EventLiteral:
		err = notAMap(event.String())
	case r.Type() != yson.TypeEntity:
		err = notAMap(r.Type().String())
	default:
		err = record.parseControl()
	}
	if err != nil {
		return nil, err
	}
	return record, nil
}

// cells appends the items of a map that has been opened, and closes it.
func (d *Decoder) cells(r *yson.Reader, cells Row) (Row, error) {
	for {
		event, err := r.Next(false)
		if event != yson.EventKey {
			return cells, err
		}
		if len(cells) == MaxCells {
			return cells, errs.Generic("Too many columns in a row: the limit is %d", MaxCells)
		}
		name := cells.nextName(r.Bytes())
		value, err := d.Value(r)
		if err != nil {
			return cells, err
		}
		cells = append(cells, Cell{Name: name, Value: value})
	}
}

// nextName returns name as a string, for the cell about to be appended. A reused row mostly had the
// same name in that place, which saves allocating it again.
func (r Row) nextName(name []byte) string {
	if n := len(r); n < cap(r) {
		if old := r[:n+1][n].Name; old == string(name) {
			return old
		}
	}
	return string(name)
}

// parseControl gives an entity the type that its attributes spell.
func (r *Record) parseControl() error {
	if len(r.Attrs) == 0 {
		r.Type = RecordMissing
		return nil
	}
	if len(r.Attrs) > 1 {
		return errs.Generic("Too many control attributes per record: at most one attribute is allowed")
	}
	name, value := r.Attrs[0].Name, r.Attrs[0].Value
	r.Attrs = r.Attrs[:0]
	for t := RecordTableIndex; t <= RecordEndOfStream; t++ {
		if controlNames[t] != name {
			continue
		}
		r.Type, r.Index = t, value.Int64()
		if t.isMark() {
			r.Index = 0
		}
		if want := r.Control().Value; value != want && (t.isMark() || value.kind != KindUint64) {
			return errs.Generic("Invalid %s value of control attribute %q", value.kind, name)
		}
		return nil
	}
	return errs.Generic("Unsupported control attribute %q", name)
}
