package format

import (
	"io"
	"slices"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
)

type yamredOptions struct {
	dsvSyntax
	yamrFrame
	KeyColumnNames              []string `yson:"key_column_names"`
	SubkeyColumnNames           []string `yson:"subkey_column_names"`
	KeysSeparator               char     `yson:"yamr_keys_separator"`
	SkipUnsupportedTypesInValue bool     `yson:"skip_unsupported_types_in_value"`

	keyed    map[string]int // the columns that the value leaves out
	keyParts *escaper       // for a key of several columns
}

func defaultYAMRedDSV() *yamredOptions {
	return &yamredOptions{dsvSyntax: defaultDSVSyntax(), KeysSeparator: ' '}
}

func (o *yamredOptions) Check() (err error) {
	if o.KeyColumnNames == nil {
		return errs.Generic(`Missing required parameter "key_column_names"`)
	}
	if o.keyed, err = indexNames("key_column_names", slices.Concat(o.KeyColumnNames, o.SubkeyColumnNames)); err != nil {
		return err
	}
	o.dsvSyntax.prepare()
	o.keyParts = new(*o.values)
	o.keyParts.special[o.KeysSeparator] = o.EnableEscaping
	return o.yamrFrame.prepare(&o.escaping, o.FieldSeparator, o.RecordSeparator)
}

// keyNames returns the columns of the key and, if there is one, of the subkey.
func (o *yamredOptions) keyNames() [2][]string {
	if o.HasSubkey {
		return [2][]string{o.KeyColumnNames, o.SubkeyColumnNames}
	}
	return [2][]string{o.KeyColumnNames}
}

func (o *yamredOptions) NewEncoder([]*schema.Schema) (Encoder, error) {
	var rest row.Row
	split := func(fields *yamrFields[[]byte], cells row.Row) (err error) {
		for i, names := range o.keyNames() {
			if fields[i], err = o.appendKey(fields[i], names, cells); err != nil {
				return err
			}
		}
		rest = slices.DeleteFunc(append(rest[:0], cells...), func(c row.Cell) bool {
			_, keyed := o.keyed[c.Name]
			return keyed
		})
		fields[yamrValue], err = o.appendFields(fields[yamrValue], rest, o.SkipUnsupportedTypesInValue, false)
		return err
	}
	return &yamrEncoder{yamrFrame: &o.yamrFrame, split: split}, nil
}

func (o *yamredOptions) appendKey(dst []byte, names []string, cells row.Row) (_ []byte, err error) {
	parts := o.values
	if len(names) > 1 {
		parts = o.keyParts
	}
	for i, name := range names {
		v, _ := cells.Get(name)
		if isMissing(v) {
			return dst, Unrepresentable("Key column %q is missing", name)
		}
		if i > 0 {
			dst = append(dst, byte(o.KeysSeparator))
		}
		if dst, err = parts.appendValue(dst, row.Cell{Name: name, Value: v}); err != nil {
			break
		}
	}
	return dst, err
}

func (o *yamredOptions) NewDecoder(in io.Reader, _ *Target) (Decoder, error) {
	var checker NameChecker
	return o.decoder(in, func(cells row.Row, fields yamrFields[string]) (_ row.Row, err error) {
		for i, names := range o.keyNames() {
			if cells, err = o.parseKey(cells, names, fields[i]); err != nil {
				return nil, err
			}
		}
		if cells, err = o.parseFields(cells, fields[yamrValue]); err != nil {
			return nil, err
		}
		return cells, checker.Check(cells)
	}), nil
}

// parseKey appends the columns that a key holds. A key of one column is never split.
func (o *yamredOptions) parseKey(cells row.Row, names []string, key string) (row.Row, error) {
	for i, name := range names {
		field, more := key, false
		if len(names) > 1 {
			field, key, more = o.cut(key, o.KeysSeparator)
		}
		if more != (i < len(names)-1) {
			return nil, errs.Generic("Invalid number of key fields in YAMRed DSV: expected %d", len(names))
		}
		cells = append(cells, row.Cell{Name: name, Value: row.String(o.unescape(field))})
	}
	return cells, nil
}
