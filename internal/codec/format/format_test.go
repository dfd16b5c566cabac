package format_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/miniyt/miniyt/internal/codec/format"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yson"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// codec is a format and the schema of a table. Its methods take and give rows as text YSON.
type codec struct {
	*format.Format
	schema *schema.Schema
}

func newCodec(t testing.TB, spec, columns string) codec {
	t.Helper()
	f, err := format.Parse([]byte(spec))
	c := codec{Format: f}
	if columns != "" {
		err = errors.Join(err, yson.Unmarshal([]byte("["+columns+"]"), &c.schema))
	}
	if err != nil {
		t.Fatalf("%s: %v", spec, err)
	}
	return c
}

func (c codec) write(rows string) (string, error) {
	var out bytes.Buffer
	w, err := c.NewWriter(&out, c.schema)
	if err == nil {
		err = errors.Join(row.Copy(w, format.NewResponseReader(strings.NewReader(rows))), w.Close())
	}
	return out.String(), err
}

func (c codec) read(in io.Reader) (string, error) {
	r, err := c.NewReader(in)
	if err != nil {
		return "", err
	}
	r.BindSchema(c.schema)
	return render(r)
}

func render(source row.Source) (text string, _ error) {
	for {
		record, err := source.Next()
		if err == io.EOF {
			return text, nil
		}
		if err != nil {
			return text, err
		}
		item, err := yson.Marshal(record)
		if text += string(item) + ";"; err != nil {
			return text, err
		}
	}
}

// sample says that data in a format and rows stand for each other, one way or both. In place of
// what is expected, "!phrase" asks for an error.
type sample struct{ spec, columns, rows, data string }

func check(t *testing.T, s sample, got string, err error, want string) {
	t.Helper()
	if phrase, refused := strings.CutPrefix(want, "!"); refused {
		if err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("%q:\n got %q, %v\nwant an error with %q", s, got, err, phrase)
		}
	} else if got != want || err != nil {
		t.Errorf("%q:\n got %q, %v\nwant %q", s, got, err, want)
	}
}

func checkWrites(t *testing.T, samples ...sample) {
	t.Helper()
	for _, s := range samples {
		got, err := newCodec(t, s.spec, s.columns).write(s.rows)
		check(t, s, got, err, s.data)
	}
}

func checkReads(t *testing.T, samples ...sample) {
	t.Helper()
	for _, s := range samples {
		want := s.rows
		if !strings.HasPrefix(want, "!") {
			want, _ = render(format.NewResponseReader(strings.NewReader(want)))
		}
		for _, in := range []io.Reader{strings.NewReader(s.data), iotest.OneByteReader(strings.NewReader(s.data))} {
			got, err := newCodec(t, s.spec, s.columns).read(in)
			check(t, s, got, err, want)
		}
	}
}

func checkBothWays(t *testing.T, samples ...sample) {
	t.Helper()
	checkWrites(t, samples...)
	checkReads(t, samples...)
}

func TestInvalidFormats(t *testing.T) {
	for spec, phrase := range map[string]string{
		"morse":                                    `Invalid format name "morse"`,
		"protobuf":                                 `"protobuf" is not linked`,
		"arrow":                                    `"arrow" is not linked`,
		"[yson]":                                   "from a string",
		"<format=fancy>yson":                       `"fancy"`,
		"<time_mode=late>json":                     `"late"`,
		"<plain=5>json":                            `"plain"`,
		"<field_separator=ab>dsv":                  "length 1",
		"schemaful_dsv":                            `"columns"`,
		"<columns=[a;a]>schemaful_dsv":             "Duplicate column",
		"<enable_eom=%true>yamr":                   "EOM",
		"<key=value>yamr":                          "different columns",
		"yamred_dsv":                               "key_column_names",
		"<field_weight_limit=-1>web_json":          "negative",
		"skiff":                                    "table_skiff_schemas",
		`<table_skiff_schemas=["$a"]>skiff`:        "Cannot resolve",
		"<table_skiff_schemas=[#]>skiff":           "expected a map",
		skiffOf("{wire_type=int64}"):               "must have a name",
		skiffOf("{name=a;wire_type=int7}"):         "Invalid wire type",
		skiffOf("{name=a;wire_type=tuple}"):        "lacks children",
		skiffOf(field("$other_columns", "double")): "Special column",
		`<table_skiff_schemas=["$a"];skiff_schema_registry={a={wire_type=tuple;children=["$a";"$a"]}}>skiff`: "recursive",
	} {
		if _, err := format.Parse([]byte(spec)); err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("Parse(%s) = %v; want %q", spec, err, phrase)
		}
	}
}

func TestTypeOptionsReachTheSource(t *testing.T) {
	r, _ := newCodec(t, `<enable_string_to_all_conversion="true";enable_integral_type_conversion=#>dsv`, "").NewReader(nil)
	if o := r.TypeOptions(); !o.StringToAll || o.Integral != nil {
		t.Errorf("TypeOptions = %+v", o)
	}
}

func TestStructuredData(t *testing.T) {
	for _, s := range []sample{
		{"<format=text>yson", "", "<a=1>[x]", `<"a"=1;>["x";]`},
		{"<format=pretty>yson", "", "{a=[]}", "{\n    \"a\" = [];\n}"},
		{"json", "", "<a=1>[x;2.]", `{"$attributes":{"a":1},"$value":["x",2.0]}`},
		{"<format=pretty>json", "", "{a=[1;{}]}", "{\n    \"a\": [\n        1,\n        {}\n    ]\n}\n"},
		{"web_json", "", "[1;9007199254740992]", `[1,{"$type":"int64","$value":"9007199254740992"}]`},
		{"dsv", "", "[x;{a=1;b=%true}]", "x\na=1\tb=true\n"},
		{"dsv", "", "[[x]]", "!not supported by DSV"},
		{"yamr", "", "1", "!Unsupported output format"},
		{"json", "", "%nan", "!NaN"},
	} {
		c := newCodec(t, s.spec, "")
		var out bytes.Buffer
		err := c.WriteNode(&out, []byte(s.rows))
		if check(t, s, out.String(), err, s.data); err != nil || s.spec == "dsv" {
			continue
		}
		node, err := c.ReadNode(&out)
		got, _ := yson.Marshal(node)
		want, _ := yson.Marshal(yson.RawValue(s.rows))
		check(t, s, string(got), err, string(want))
	}
	for _, s := range []sample{
		{"json", "", "!Premature end", " "},
		{"json", "", "!end of the stream", "1 2"},
		{"json", "", "!duplicate key", `{"a":1,"a":2}`},
		{"yson", "", "!duplicate key", "{a=1;a=2}"},
		{"dsv", "", "!Unsupported input format", "a=1"},
	} {
		node, err := newCodec(t, s.spec, "").ReadNode(strings.NewReader(s.data))
		check(t, s, string(node), err, s.rows)
	}
}

func TestRowsetFormats(t *testing.T) {
	if _, err := newCodec(t, "dsv", "").NewRowsetWriter(io.Discard, nil); err == nil {
		t.Error("dsv is allowed for a rowset")
	}
	var out bytes.Buffer
	w, _ := newCodec(t, "web_json", "").NewRowsetWriter(&out, nil)
	err := errors.Join(w.Write(&row.Record{Row: row.Row{{Name: "$row_index"}}}), w.Close())
	if !strings.HasPrefix(out.String(), `{"rows":[{"$$row_index":null}]`) {
		t.Errorf("web_json hides system columns of a rowset: %s, %v", &out, err)
	}
}

func TestSmallTableFailsBeforeAnyOutput(t *testing.T) {
	out, err := newCodec(t, "dsv", "").write("{a=1};{a=[]}")
	if out != "" || !errors.Is(err, yterrors.CodeFormatCannotRepresentRow) {
		t.Errorf("wrote %q, %v", out, err)
	}
}

type endless byte

func (b endless) Read(p []byte) (int, error) {
	return copy(p, bytes.Repeat([]byte{byte(b)}, len(p))), nil
}

func TestOversizedInputIsRefused(t *testing.T) {
	var wideYSON, wideDSV strings.Builder
	for i := range row.MaxCells + 1 {
		fmt.Fprintf(&wideYSON, "c%d=1;", i)
		fmt.Fprintf(&wideDSV, "c%d=1\t", i)
	}
	for _, c := range []struct {
		spec   string
		in     io.Reader
		phrase string
	}{
		{"json", endless('['), "Depth limit"},
		{"json", strings.NewReader(`{"a":` + strings.Repeat("[", 300) + strings.Repeat("]", 300) + "}"), "depth limit"},
		{"<memory_limit=100>json", strings.NewReader(`{"a":[1,2,3,4,5]}`), "Memory limit"},
		{"<lenval=%true>yamr", endless(0x7f), "too long"},
		{"yson", strings.NewReader("{" + wideYSON.String() + "}"), "Too many columns"},
		{"dsv", strings.NewReader(wideDSV.String()), "Too many columns"},
	} {
		got, err := newCodec(t, c.spec, "").read(c.in)
		check(t, sample{spec: c.spec}, got, err, "!"+c.phrase)
	}
}
