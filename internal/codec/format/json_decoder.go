package format

import (
	"bytes"
	"errors"
	"io"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/yson"
)

// jsonDecoder turns parsed JSON into YSON, giving $value, $attributes and $type their meaning.
type jsonDecoder struct {
	parser  jsonParser
	out     *yson.Writer
	in      *yson.Reader // over out
	records row.Decoder
}

func newJSONDecoder(o *jsonOptions, in io.Reader) *jsonDecoder {
	return &jsonDecoder{
		parser: jsonParser{jsonOptions: o, in: in},
		out:    yson.NewWriterFormat(nil, yson.FormatBinary),
		in:     yson.NewReaderFromBytes(nil),
	}
}

func (d *jsonDecoder) Decode() (*row.Record, error) {
	node, err := d.next()
	if err != nil {
		return nil, err
	}
	d.in.Reset(node)
	record, err := d.records.Record(d.in)
	return record, d.relocate(err)
}

// relocate gives an error in the YSON, which the sender never saw, its place in the JSON.
func (d *jsonDecoder) relocate(err error) error {
	if syntax, ok := errors.AsType[*yson.SyntaxError](err); ok {
		return d.parser.errorf("%s in the value that ends", syntax.Message)
	}
	return err
}

// next returns the next value as binary YSON, which is valid until the next call and may repeat keys.
func (d *jsonDecoder) next() ([]byte, error) {
	if err := d.parser.parse(); err != nil {
		return nil, err
	}
	d.out.Reset()
	if err := d.node(0); err != nil {
		return nil, err
	}
	return d.out.Buffer(), d.out.Finish()
}

func (d *jsonDecoder) text(at int32) []byte {
	token := &d.parser.tokens[at]
	return d.parser.text[token.start:token.end]
}

func (d *jsonDecoder) node(at int32) error {
	tokens := d.parser.tokens
	switch token := &tokens[at]; {
	case token.bracket == '{':
		return d.object(at)
	case token.bracket == '[':
		d.out.BeginList()
		for item := at + 1; item < token.next; item = tokens[item].next {
			if err := d.node(item); err != nil {
				return err
			}
		}
		d.out.EndList()
	case token.kind == row.KindString:
		d.out.Bytes(d.text(at))
	default:
		return row.FromBits(token.kind, token.bits).MarshalYSON(d.out)
	}
	return nil
}

// wrapper holds the tokens of an object's special members, or 0 for those it lacks.
type wrapper struct{ value, attrs, typ int32 }

func (d *jsonDecoder) findWrapper(at int32) (w wrapper, err error) {
	tokens := d.parser.tokens
	for key := at + 1; key < tokens[at].next && !d.parser.Plain; key = tokens[key+1].next {
		var member *int32
		switch string(d.text(key)) {
		case "$value":
			member = &w.value
		case "$attributes":
			member = &w.attrs
		case "$type":
			member = &w.typ
		default:
			continue
		}
		if *member != 0 {
			return w, errs.Generic("Duplicate key %q", d.text(key))
		}
		*member = key + 1
	}
	switch {
	case w.attrs != 0 && w.value == 0:
		err = errs.Generic(`Found key "$attributes" without key "$value"`)
	case w.attrs != 0 && tokens[w.attrs].bracket != '{':
		err = errs.Generic(`Value of "$attributes" must be a map`)
	}
	return w, err
}

func (d *jsonDecoder) object(at int32) error {
	w, err := d.findWrapper(at)
	if err != nil {
		return err
	}
	if w.value == 0 {
		d.out.BeginMap()
		defer d.out.EndMap()
		return d.members(at)
	}
	// Empty attributes, which attributes_mode=always puts everywhere, are none.
	if w.attrs != 0 && d.parser.tokens[w.attrs].next > w.attrs+1 {
		d.out.BeginAttrs()
		if err := d.members(w.attrs); err != nil {
			return err
		}
		d.out.EndAttrs()
	}
	if w.typ == 0 {
		return d.node(w.value)
	}
	v, err := d.typed(w)
	if err != nil {
		return err
	}
	return v.MarshalYSON(d.out)
}

func (d *jsonDecoder) members(at int32) error {
	tokens := d.parser.tokens
	for key := at + 1; key < tokens[at].next; key = tokens[key+1].next {
		name := d.text(key)
		if len(name) > 0 && name[0] == '$' && !d.parser.Plain && d.parser.AttributesMode != attrsNever {
			if !bytes.HasPrefix(name, []byte("$$")) {
				return errs.Generic(`Key %q starts with single "$"; use "$%s" to encode this key in JSON format`, name, name)
			}
			name = name[1:]
		}
		d.out.MapKeyBytes(name)
		if err := d.node(key + 1); err != nil {
			return err
		}
	}
	return nil
}

// typed returns the $value as its $type says.
func (d *jsonDecoder) typed(w wrapper) (row.Value, error) {
	if d.parser.tokens[w.typ].kind != row.KindString {
		return row.Value{}, errs.Generic(`Value of "$type" must be a string`)
	}
	want := row.KindInt64
	for ; want.String() != string(d.text(w.typ)); want++ {
		if want == row.KindString {
			return row.Value{}, errs.Generic(`Unexpected "$type" value %q`, d.text(w.typ))
		}
	}
	switch token := d.parser.tokens[w.value]; {
	case token.kind == row.KindString:
		if v, ok := row.ParseText(want, string(d.text(w.value))); ok {
			return v, nil
		}
		return row.Value{}, errs.Generic("Invalid %s string %.64q", want, d.text(w.value))
	case token.kind == want, token.kind == row.KindInt64 && want == row.KindUint64 && int64(token.bits) >= 0:
		return row.FromBits(want, token.bits), nil
	case token.kind == row.KindInt64 && want == row.KindDouble:
		return row.Double(float64(int64(token.bits))), nil
	case token.kind == row.KindUint64 && want == row.KindDouble:
		return row.Double(float64(token.bits)), nil
	}
	return row.Value{}, errs.Generic(`Type mismatch in JSON: "$value" is not of type %q`, want)
}
