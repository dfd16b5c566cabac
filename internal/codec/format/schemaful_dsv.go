package format

import (
	"io"
	"slices"
	"strconv"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
)

// The values of missing_value_mode.
const (
	missingFails    = "fail"
	missingSkipsRow = "skip_row"
	missingSentinel = "print_sentinel"
)

type schemafulOptions struct {
	escaping
	RecordSeparator         char     `yson:"record_separator"`
	FieldSeparator          char     `yson:"field_separator"`
	Columns                 []string `yson:"columns"`
	MissingValueMode        string   `yson:"missing_value_mode"`
	MissingValueSentinel    string   `yson:"missing_value_sentinel"`
	EnableColumnNamesHeader bool     `yson:"enable_column_names_header"`

	index  map[string]int
	values *escaper
}

func defaultSchemafulDSV() *schemafulOptions {
	return &schemafulOptions{
		escaping:        escaping{EnableEscaping: true, EscapingSymbol: '\\'},
		RecordSeparator: '\n', FieldSeparator: '\t', MissingValueMode: missingFails,
	}
}

func (o *schemafulOptions) Check() (err error) {
	if len(o.Columns) == 0 {
		return errs.Generic(`Missing "columns" attribute in schemaful DSV format`)
	}
	if o.index, err = indexNames("columns", o.Columns); err != nil {
		return err
	}
	o.values = o.escaper(o.RecordSeparator, o.FieldSeparator)
	return checkEnum("missing_value_mode", o.MissingValueMode, missingFails, missingSkipsRow, missingSentinel)
}

type schemafulEncoder struct {
	*schemafulOptions
	started bool
	fields  []row.Value
}

func (o *schemafulOptions) NewEncoder([]*schema.Schema) (Encoder, error) {
	return &schemafulEncoder{schemafulOptions: o, fields: make([]row.Value, len(o.Columns))}, nil
}

// start appends the header, if one is due.
func (e *schemafulEncoder) start(dst []byte) []byte {
	if e.started || !e.EnableColumnNamesHeader {
		return dst
	}
	e.started = true
	if e.EnableTableIndex {
		dst = append(append(dst, "$table_index"...), byte(e.FieldSeparator))
	}
	for _, name := range e.Columns {
		dst = append(e.values.append(dst, name), byte(e.FieldSeparator))
	}
	return append(dst[:len(dst)-1], byte(e.RecordSeparator))
}

func (e *schemafulEncoder) Finish(dst []byte) ([]byte, error) { return e.start(dst), nil }

func (e *schemafulEncoder) Encode(dst []byte, record *row.Record, table int) (_ []byte, err error) {
	dst = e.start(dst)
	if record.Type > row.RecordMissing {
		return dst, nil
	}
	gather(e.fields, e.index, record.Row)
	if at := slices.IndexFunc(e.fields, isMissing); at >= 0 && e.MissingValueMode != missingSentinel {
		if e.MissingValueMode == missingFails {
			err = Unrepresentable("Column %q is in schema but missing", e.Columns[at])
		}
		return dst, err
	}
	if e.EnableTableIndex {
		dst = append(strconv.AppendInt(dst, int64(table), 10), byte(e.FieldSeparator))
	}
	for i, v := range e.fields {
		if isMissing(v) {
			dst = append(dst, e.MissingValueSentinel...)
		} else if dst, err = e.values.appendValue(dst, row.Cell{Name: e.Columns[i], Value: v}); err != nil {
			return dst, err
		}
		dst = append(dst, byte(e.FieldSeparator))
	}
	return append(dst[:len(dst)-1], byte(e.RecordSeparator)), nil
}

type schemafulDecoder struct {
	*schemafulOptions
	in     *lineReader
	tables tableSwitcher
	record row.Record
}

func (o *schemafulOptions) NewDecoder(in io.Reader, _ *Target) (Decoder, error) {
	if o.EnableColumnNamesHeader {
		return nil, errs.Generic(`Parameter "enable_column_names_header" must not be specified in schemaful DSV parser`)
	}
	return &schemafulDecoder{schemafulOptions: o, in: o.lines(in, o.RecordSeparator)}, nil
}

func (d *schemafulDecoder) Decode() (*row.Record, error) {
	if held := d.tables.release(); held != nil {
		return held, nil
	}
	line, ended, err := d.in.next()
	if err != nil {
		return nil, err
	}
	if !ended {
		return nil, errs.Generic("Row is not finished: it lacks the record separator")
	}
	table, more := int64(0), true
	if d.EnableTableIndex {
		var field string
		field, line, more = d.cut(line, d.FieldSeparator)
		if table, err = strconv.ParseInt(field, 10, 32); err != nil {
			return nil, errs.Generic("Invalid table index %.64q", field)
		}
	}
	d.record.Row = d.record.Row[:0]
	for i, name := range d.Columns {
		if !more {
			return nil, errs.Generic("Row is incomplete: expected %d fields but found %d", len(d.Columns), i)
		}
		var field string
		field, line, more = d.cut(line, d.FieldSeparator)
		cell := row.Cell{Name: name}
		if d.MissingValueMode != missingSentinel || field != d.MissingValueSentinel {
			cell.Value = row.String(d.unescape(field))
		}
		d.record.Row = append(d.record.Row, cell)
	}
	if more {
		return nil, errs.Generic("Too many fields in row: expected %d but found more", len(d.Columns))
	}
	return d.tables.route(&d.record, table), nil
}

// tableSwitcher turns a table index on every row into a control record at every change.
type tableSwitcher struct {
	control row.Record
	held    *row.Record
}

// route returns the row, or else a control record; then the row is held until release.
func (s *tableSwitcher) route(record *row.Record, table int64) *row.Record {
	if table == s.control.Index {
		return record
	}
	s.control, s.held = row.Record{Type: row.RecordTableIndex, Index: table}, record
	return &s.control
}

func (s *tableSwitcher) release() (held *row.Record) {
	held, s.held = s.held, nil
	return held
}
