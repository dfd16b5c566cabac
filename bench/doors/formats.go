package doors

import (
	"bytes"
	"io"
	"slices"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/bench/harness"
	"github.com/miniyt/miniyt/yt/ypath"
)

const (
	skiff = `<table_skiff_schemas=[{wire_type=tuple;children=[{name=id;wire_type=int64};{name=title;wire_type=string32};` +
		`{name=body;wire_type=string32};{name=owner;wire_type=int64};{name=estimate;wire_type=double};{name=closed;wire_type=boolean}]}]>skiff`
	protobuf = `<tables=[{columns=[{name=id;field_number=1;proto_type=int64};{name=title;field_number=2;proto_type=string};` +
		`{name=body;field_number=3;proto_type=string};{name=owner;field_number=4;proto_type=int64};` +
		`{name=estimate;field_number=5;proto_type=double};{name=closed;field_number=6;proto_type=bool}]}]>protobuf`
)

// formats moves a table over HTTP as bytes that the client does not parse. The baseline only converts the same rows.
func formats(b *harness.B) {
	const baseline = "encoding/json, in memory"
	c, rows := open(b), tickets(b.Size(300_000))
	b.Check(miniyt.WriteRows(ctx, c, ypath.Path(staticPath), slices.Values(rows)))
	_, root := serve(b, c)
	boxedRows := boxed(rows, whole)
	text := jsonLines(boxedRows)
	for _, f := range [][2]string{
		{"JSON", "json"}, {"binary YSON", "<format=binary>yson"}, {"text YSON", "<format=text>yson"},
		{"DSV", "<enable_string_to_all_conversion=%true>dsv"}, {"Skiff", skiff}, {"protobuf", protobuf}, {"Arrow", "arrow"},
	} {
		var data bytes.Buffer
		read, write := b.Compare("read_table as "+f[0], "ns/row"), b.Compare("write_table as "+f[0], "ns/row")
		read.Time(harness.Ours, len(rows), func() error {
			data.Reset()
			return send(root+"/api/v4/read_table?path="+staticPath, f[1], nil, func(in io.Reader) error {
				_, err := data.ReadFrom(in)
				return err
			})
		})
		read.Time(baseline, len(rows), func() error {
			text = jsonLines(boxedRows)
			return nil
		})
		write.Time(harness.Ours, len(rows), func() error {
			return send(root+"/api/v3/write_table?path="+staticPath, f[1], data.Bytes(), func(io.Reader) error { return nil })
		})
		var got, want digest
		write.Time(baseline, len(rows), func() error {
			want = 0
			return eachLine(bytes.NewReader(text), want.add)
		})
		b.Check(got.addAll(miniyt.ReadRows[ticket](ctx, c, ypath.Path(staticPath))))
		if got != want {
			b.Fatalf("the rows have changed in %s", f[0])
		}
		read.Want(baseline, 2)
		write.Want(baseline, 2)
	}
}
