package format

import (
	"io"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/structured"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yson"
)

// The values of attributes_mode.
const (
	attrsOnDemand = "on_demand"
	attrsAlways   = "always"
	attrsNever    = "never"
)

// maxJSONDepth allows two levels of JSON to each of YSON: the node, and the object around it.
const maxJSONDepth = 2*yson.MaxDepth + 2

type jsonOptions struct {
	Format                  string `yson:"format"`
	AttributesMode          string `yson:"attributes_mode"`
	Plain                   bool   `yson:"plain"`
	EncodeUTF8              bool   `yson:"encode_utf8"`
	StringLengthLimit       *uint  `yson:"string_length_limit"`
	Stringify               bool   `yson:"stringify"`
	AnnotateWithTypes       bool   `yson:"annotate_with_types"`
	SupportInfinity         bool   `yson:"support_infinity"`
	StringifyNaNAndInfinity bool   `yson:"stringify_nan_and_infinity"`
	SkipNullValues          bool   `yson:"skip_null_values"`
	MemoryLimit             int    `yson:"memory_limit"`
	NestingLevelLimit       int    `yson:"nesting_level_limit"`

	// tagUnsafeIntegers writes the integers that a double cannot hold as typed strings.
	tagUnsafeIntegers bool
}

func defaultJSON() *jsonOptions {
	return &jsonOptions{
		Format: "text", AttributesMode: attrsOnDemand, EncodeUTF8: true,
		MemoryLimit: MaxRecordSize, NestingLevelLimit: maxJSONDepth,
	}
}

func (o *jsonOptions) Check() error {
	if o.SupportInfinity && o.StringifyNaNAndInfinity {
		return errs.Generic(`"support_infinity" and "stringify_nan_and_infinity" cannot be specified simultaneously`)
	}
	if o.NestingLevelLimit <= 0 || o.NestingLevelLimit > maxJSONDepth {
		o.NestingLevelLimit = maxJSONDepth
	}
	o.MemoryLimit = min(o.MemoryLimit, MaxRecordSize)
	if err := checkEnum("format", o.Format, "text", "pretty"); err != nil {
		return err
	}
	return checkEnum("attributes_mode", o.AttributesMode, attrsOnDemand, attrsAlways, attrsNever)
}

func (*jsonOptions) presents() bool { return true }

func (o *jsonOptions) ReadNode(in io.Reader) (yson.RawValue, error) {
	d := newJSONDecoder(o, in)
	d.parser.maxItems = structured.MaxValues
	node, err := d.next()
	if err == io.EOF {
		err = d.parser.unexpected(endOfInput, "a value")
	}
	if err == nil {
		err = d.parser.checkEnd()
	}
	if err != nil {
		return nil, err
	}
	return node, d.relocate(checkNode(node))
}

func (o *jsonOptions) AppendNode(dst []byte, node yson.RawValue) ([]byte, error) {
	w := newJSONWriter(o)
	w.Buf = dst
	w.rawNode(node)
	if w.Pretty {
		w.Buf = append(w.Buf, '\n')
	}
	return w.Buf, w.Err
}

func (o *jsonOptions) NewDecoder(in io.Reader, _ *Target) (Decoder, error) {
	return newJSONDecoder(o, in), nil
}

type jsonEncoder struct {
	*jsonWriter
	kept row.Record
}

func (o *jsonOptions) NewEncoder([]*schema.Schema) (Encoder, error) {
	return &jsonEncoder{jsonWriter: newJSONWriter(o)}, nil
}

func (e *jsonEncoder) Encode(dst []byte, record *row.Record, _ int) ([]byte, error) {
	if e.SkipNullValues {
		record = withoutNulls(&e.kept, record)
	}
	attrs := record.Attrs
	if record.Type > row.RecordMissing {
		attrs = row.Row{record.Control()}
	}
	e.Restart(dst)
	wrapped := len(attrs) > 0 && e.AttributesMode != attrsNever
	if wrapped {
		e.Open('{')
		e.Key("$attributes")
		e.cells(attrs)
	}
	if record.Type == row.RecordRow {
		wrapped = e.beginValue(wrapped)
		e.cells(record.Row)
		e.endValue(wrapped)
	} else {
		e.scalar(row.Value{}, wrapped, false)
	}
	return append(e.Buf, '\n'), e.Err
}

func (e *jsonEncoder) cells(cells row.Row) {
	e.Open('{')
	for i := range cells {
		e.userKey(cells[i].Name)
		e.value(cells[i].Value)
	}
	e.Close('}')
}
