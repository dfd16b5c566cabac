package format

import (
	"io"
	"strings"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yson"
)

// dsvSyntax is a line of key=value fields, which dsv and yamred_dsv share.
type dsvSyntax struct {
	escaping
	RecordSeparator      char    `yson:"record_separator"`
	FieldSeparator       char    `yson:"field_separator"`
	KeyValueSeparator    char    `yson:"key_value_separator"`
	LinePrefix           *string `yson:"line_prefix"`
	EscapeCarriageReturn bool    `yson:"escape_carriage_return"`

	keys, values *escaper
}

func defaultDSVSyntax() dsvSyntax {
	return dsvSyntax{
		escaping:        escaping{EnableEscaping: true, EscapingSymbol: '\\'},
		RecordSeparator: '\n', FieldSeparator: '\t', KeyValueSeparator: '=', EscapeCarriageReturn: true,
	}
}

func (s *dsvSyntax) prepare() {
	special := []char{s.RecordSeparator, s.FieldSeparator, 0}
	if s.EscapeCarriageReturn {
		special = append(special, '\r')
	}
	s.values = s.escaper(special...)
	s.keys = s.escaper(append(special, s.KeyValueSeparator)...)
}

// appendFields appends the prefix and the cells that are not null, with no record separator. A list or a map
// is refused, unless it is to be skipped. Then, as on a cluster, plain DSV leaves an empty field.
func (s *dsvSyntax) appendFields(dst []byte, cells row.Row, skipUnsupported, leaveField bool) (_ []byte, err error) {
	separate := s.LinePrefix != nil
	if separate {
		dst = append(dst, *s.LinePrefix...)
	}
	for _, c := range cells {
		skipped := skipUnsupported && c.Value.Kind() == row.KindAny
		if isMissing(c.Value) || skipped && !leaveField {
			continue
		}
		if separate {
			dst = append(dst, byte(s.FieldSeparator))
		}
		separate = true
		if skipped {
			continue
		}
		dst = append(s.keys.append(dst, c.Name), byte(s.KeyValueSeparator))
		if dst, err = s.values.appendValue(dst, c); err != nil {
			break
		}
	}
	return dst, err
}

// parseFields appends the fields of a line to cells.
func (s *dsvSyntax) parseFields(cells row.Row, line string) (row.Row, error) {
	if s.EnableEscaping && strings.IndexByte(line, 0) >= 0 && s.FieldSeparator != 0 && s.KeyValueSeparator != 0 {
		return nil, errs.Generic(`Unescaped \0 symbol in DSV`)
	}
	var field string
	if s.LinePrefix != nil {
		field, line, _ = s.cut(line, s.FieldSeparator)
		if field != *s.LinePrefix {
			return nil, errs.Generic("Malformed line prefix in DSV: expected %q, found %.64q", *s.LinePrefix, field)
		}
	}
	for line != "" {
		field, line, _ = s.cut(line, s.FieldSeparator)
		if name, value, found := s.cut(field, s.KeyValueSeparator); found {
			cells = append(cells, row.Cell{Name: s.unescape(name), Value: row.String(s.unescape(value))})
		}
		if len(cells) > row.MaxCells {
			return nil, errs.Generic("Too many columns in a row: the limit is %d", row.MaxCells)
		}
	}
	return cells, nil
}

type dsvOptions struct {
	dsvSyntax
	TableIndexColumn     string `yson:"table_index_column"`
	SkipUnsupportedTypes bool   `yson:"skip_unsupported_types"`
}

func defaultDSV() *dsvOptions {
	return &dsvOptions{dsvSyntax: defaultDSVSyntax(), TableIndexColumn: "@table_index"}
}

func (o *dsvOptions) Check() error {
	if o.TableIndexColumn == "" {
		return errs.Generic(`"table_index_column" must not be empty`)
	}
	o.prepare()
	return nil
}

type dsvEncoder struct {
	*dsvOptions
	indexed row.Row
}

func (o *dsvOptions) NewEncoder([]*schema.Schema) (Encoder, error) {
	return &dsvEncoder{dsvOptions: o}, nil
}

func (e *dsvEncoder) Encode(dst []byte, record *row.Record, table int) ([]byte, error) {
	if record.Type != row.RecordRow {
		return dst, nil
	}
	cells := record.Row
	if e.EnableTableIndex {
		e.indexed = append(append(e.indexed[:0], cells...), row.Cell{Name: e.TableIndexColumn, Value: row.Int64(int64(table))})
		cells = e.indexed
	}
	dst, err := e.appendFields(dst, cells, e.SkipUnsupportedTypes, true)
	return append(dst, byte(e.RecordSeparator)), err
}

// appendNode writes a scalar, a map of scalars as one line, or a list of those as a line each.
func (o *dsvOptions) AppendNode(dst []byte, node yson.RawValue) ([]byte, error) {
	var items []yson.RawValue
	if yson.Unmarshal(node, &items) != nil || items == nil {
		return o.appendFlatNode(dst, node)
	}
	for _, item := range items {
		line, err := o.appendFlatNode(dst, item)
		if err != nil {
			return nil, err
		}
		dst = append(line, byte(o.RecordSeparator))
	}
	return dst, nil
}

func (o *dsvOptions) appendFlatNode(dst []byte, node yson.RawValue) ([]byte, error) {
	var v row.Value
	if err := yson.Unmarshal(node, &v); err != nil {
		return nil, err
	}
	if v.Kind().Fixed() || v.Kind() == row.KindString {
		return o.values.appendValue(dst, row.Cell{Value: v})
	}
	var cells row.Row
	if !strings.HasPrefix(v.Bytes(), "{") || yson.Unmarshal(node, &cells) != nil {
		return nil, Unrepresentable("Entities, attributes and embedded lists are not supported by DSV")
	}
	return o.appendFields(dst, cells, o.SkipUnsupportedTypes, false)
}

type dsvDecoder struct {
	*dsvOptions
	in     *lineReader
	names  NameChecker
	record row.Record
}

func (o *dsvOptions) NewDecoder(in io.Reader, _ *Target) (Decoder, error) {
	return &dsvDecoder{dsvOptions: o, in: o.lines(in, o.RecordSeparator)}, nil
}

func (d *dsvDecoder) Decode() (*row.Record, error) {
	line, _, err := d.in.next()
	if err == nil {
		d.record.Row, err = d.parseFields(d.record.Row[:0], line)
	}
	if err != nil {
		return nil, err
	}
	return &d.record, d.names.Check(d.record.Row)
}
