package format

import (
	"io"
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/structured"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yson"
)

type ysonOptions struct {
	Format         string `yson:"format"`
	SkipNullValues bool   `yson:"skip_null_values"`
}

func (o *ysonOptions) Check() error { return checkEnum("format", o.Format, "binary", "text", "pretty") }

func (*ysonOptions) presents() bool { return true }

func (o *ysonOptions) newWriter(kind yson.StreamKind) *yson.Writer {
	config := yson.WriterConfig{Kind: kind, ClusterStyle: true}
	switch o.Format {
	case "text":
		config.Format = yson.FormatText
	case "pretty":
		config.Format = yson.FormatPretty
	}
	return yson.NewWriterConfig(nil, config)
}

func (*ysonOptions) ReadNode(in io.Reader) (yson.RawValue, error) {
	node, err := io.ReadAll(in)
	if err != nil {
		return nil, err
	}
	return node, checkNode(node)
}

// checkNode looks at the limits first, since the search for repeated keys takes memory.
func checkNode(node []byte) error {
	if err := structured.Check(node); err != nil {
		return err
	}
	return yson.Valid(node)
}

func (o *ysonOptions) AppendNode(dst []byte, node yson.RawValue) ([]byte, error) {
	w := o.newWriter(yson.StreamNode)
	w.RawNode(node)
	return append(dst, w.Buffer()...), w.Finish()
}

type ysonDecoder struct {
	in      *yson.Reader
	records row.Decoder
}

func (*ysonOptions) NewDecoder(in io.Reader, _ *Target) (Decoder, error) {
	return &ysonDecoder{in: yson.NewReaderKind(in, yson.StreamListFragment)}, nil
}

// decoded implements [grower].
func (d *ysonDecoder) decoded() int { return d.records.Size() }

func (d *ysonDecoder) Decode() (*row.Record, error) { return d.records.Record(d.in) }

// Next implements [row.Source].
func (d *ysonDecoder) Next() (*row.Record, error) { return d.Decode() }

type ysonEncoder struct {
	out       *yson.Writer
	skipNulls bool
	kept      row.Record
}

func (o *ysonOptions) NewEncoder([]*schema.Schema) (Encoder, error) {
	return &ysonEncoder{out: o.newWriter(yson.StreamListFragment), skipNulls: o.SkipNullValues}, nil
}

func (e *ysonEncoder) Encode(dst []byte, record *row.Record, _ int) ([]byte, error) {
	if e.skipNulls {
		record = withoutNulls(&e.kept, record)
	}
	e.out.Reset()
	err := record.MarshalYSON(e.out)
	return append(dst, e.out.Buffer()...), err
}

// withoutNulls makes dst a copy of record that lacks the null cells.
func withoutNulls(dst, record *row.Record) *row.Record {
	cells := append(dst.Row[:0], record.Row...)
	*dst = *record
	dst.Row = slices.DeleteFunc(cells, func(c row.Cell) bool { return c.Value.IsNull() })
	return dst
}
