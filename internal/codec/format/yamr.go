package format

import (
	"io"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
)

type yamrOptions struct {
	escaping
	yamrFrame
	Key             string `yson:"key"`
	Subkey          string `yson:"subkey"`
	Value           string `yson:"value"`
	FieldSeparator  char   `yson:"fs"`
	RecordSeparator char   `yson:"rs"`

	names    yamrFields[string]
	escapers [3]*escaper
}

func defaultYAMR() *yamrOptions {
	return &yamrOptions{
		escaping: escaping{EscapingSymbol: '\\'},
		Key:      "key", Subkey: "subkey", Value: "value", FieldSeparator: '\t', RecordSeparator: '\n',
	}
}

func (o *yamrOptions) Check() error {
	if o.Key == o.Value || o.HasSubkey && (o.Subkey == o.Key || o.Subkey == o.Value) {
		return errs.Generic(`"key", "subkey" and "value" must name different columns`)
	}
	o.EnableEscaping = o.EnableEscaping && !o.Lenval
	keys := o.escaper(o.FieldSeparator, o.RecordSeparator, 0, '\r')
	o.names = yamrFields[string]{o.Key, o.Subkey, o.Value}
	o.escapers = [3]*escaper{keys, keys, o.escaper(o.RecordSeparator, 0, '\r')}
	return o.prepare(&o.escaping, o.FieldSeparator, o.RecordSeparator)
}

func (o *yamrOptions) NewEncoder([]*schema.Schema) (Encoder, error) {
	return &yamrEncoder{yamrFrame: &o.yamrFrame, split: o.split}, nil
}

func (o *yamrOptions) split(fields *yamrFields[[]byte], cells row.Row) error {
	for i, name := range o.names {
		switch v, _ := cells.Get(name); {
		case i == yamrSubkey && (!o.HasSubkey || v.IsNull()):
		case v.IsNull():
			return Unrepresentable("Missing column %q in YAMR record", name)
		case v.Kind() != row.KindString:
			return Unrepresentable("Wrong type %q of column %q in YAMR record", v.Kind(), name)
		default:
			fields[i] = o.escapers[i].append(fields[i], v.Bytes())
		}
	}
	return nil
}

func (o *yamrOptions) NewDecoder(in io.Reader, _ *Target) (Decoder, error) {
	return o.decoder(in, o.join), nil
}

func (o *yamrOptions) join(cells row.Row, fields yamrFields[string]) (row.Row, error) {
	for i, field := range fields {
		if i != yamrSubkey || o.HasSubkey {
			cells = append(cells, row.Cell{Name: o.names[i], Value: row.String(o.unescape(field))})
		}
	}
	return cells, nil
}
