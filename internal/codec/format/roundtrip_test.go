package format_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/miniyt/miniyt/internal/codec/format"
	"github.com/miniyt/miniyt/yt/yson"
)

// generator makes text YSON.
type generator struct{ *rand.Rand }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func literal(v any) string {
	text, _ := yson.Marshal(v)
	return string(text)
}

func (g generator) text() string {
	var s string
	for range g.IntN(6) {
		s += g.pick("a", "0", "n", " ", "\t", "\n", "\r", "\x00", `\`, "=", `"`, "$", "é", string([]byte{byte(g.Uint32()) | 0x80}))
	}
	return literal(s)
}

func (g generator) integer() string { return literal(int64(g.Uint64()) >> g.IntN(64)) }

func (g generator) node(depth int) string {
	if depth > 0 && g.IntN(3) == 0 {
		return fmt.Sprintf(g.pick("[%[2]s;%[3]s]", "{%s=%s;other=%s}", "[<%s=%s>[%s]]"), g.text(), g.node(depth-1), g.node(depth-1))
	}
	double := math.Float64frombits(g.Uint64() &^ (1 << 52)) // never NaN or infinite
	return g.pick("#", "%true", "[]", "3.", literal(double), g.integer(), literal(g.Uint64()|1<<63), g.text())
}

func (g generator) anyRow() string {
	return fmt.Sprintf("{%s=%s;other=%s}", g.text(), g.node(3), g.node(3))
}
func (g generator) textRow() string {
	return fmt.Sprintf("{%s=%s;other=%s}", g.text(), g.text(), g.text())
}
func (g generator) yamrRow() string {
	return fmt.Sprintf("{key=%s;subkey=%s;value=%s}", g.text(), g.text(), g.text())
}

func (g generator) typedRow() string {
	var points string
	for range g.IntN(3) {
		points += fmt.Sprintf("[%s;%s];", g.integer(), g.pick("#", g.text()))
	}
	return fmt.Sprintf("{id=%s;points=[%s];free=%s;%sother=%s}", g.pick("#", g.integer()), points, g.node(2), g.pick("", "rare=1.5;"), g.node(2))
}

const typedColumns = `{name=id;type=int64};
	{name=points;type_v3={type_name=list;item={type_name=struct;members=[{name=x;type=int64};{name=y;type={type_name=optional;item=string}}]}}}`

// subject is a format, and rows that it carries without loss.
type subject struct {
	spec, columns string
	row           func(generator) string
}

var subjects = map[string][]subject{
	"yson": {{"yson", "", generator.anyRow}, {"<format=pretty>yson", "", generator.anyRow}},
	"json": {
		{"json", "", generator.anyRow},
		{"<format=pretty;attributes_mode=always;annotate_with_types=%true;stringify=%true>json", "", generator.anyRow},
	},
	"dsv":           {{"dsv", "", generator.textRow}, {`<line_prefix=tskv;field_separator="$";record_separator=a>dsv`, "", generator.textRow}},
	"schemaful_dsv": {{"<columns=[key;subkey;value];enable_table_index=%true>schemaful_dsv", "", generator.yamrRow}},
	"yamr": {
		{"<has_subkey=%true;enable_escaping=%true;enable_table_index=%true>yamr", "", generator.yamrRow},
		{"<has_subkey=%true;lenval=%true;enable_eom=%true;enable_table_index=%true>yamr", "", generator.yamrRow},
	},
	"yamred_dsv": {
		{"<key_column_names=[key;subkey];enable_table_index=%true>yamred_dsv", "", generator.yamrRow},
		{"<key_column_names=[key];subkey_column_names=[subkey];has_subkey=%true;lenval=%true;enable_table_index=%true>yamred_dsv", "", generator.yamrRow},
	},
	"skiff": {{skiffOf(
		optional("id", field("", "int64")),
		field("points", "repeated_variant8", field("", "tuple", field("x", "int64"), optional("y", field("", "string32")))),
		field("free", "yson32"),
		field("$sparse_columns", "repeated_variant16", field("rare", "double")),
		field("$other_columns", "yson32"),
	), typedColumns, generator.typedRow}},
}

func (s subject) rows(seed uint64) (rows string) {
	g := generator{rand.New(rand.NewPCG(seed, 0))}
	for range 4 {
		rows += s.row(g) + ";"
	}
	return rows
}

func TestRoundTrip(t *testing.T) {
	for _, list := range subjects {
		for _, s := range list {
			c := newCodec(t, s.spec, s.columns)
			for seed := range uint64(100) {
				want, wantErr := render(format.NewResponseReader(strings.NewReader(s.rows(seed))))
				data, writeErr := c.write(want)
				got, err := c.read(strings.NewReader(data))
				if err = errors.Join(wantErr, writeErr, err); got != want || err != nil {
					t.Fatalf("%s, seed %d: %v\n got %s\nwant %s", s.spec, seed, err, got, want)
				}
			}
		}
	}
}

// A stream that fails at any byte, a record's boundary included, is never taken for a whole one.
func TestInputCutShort(t *testing.T) {
	cut := errors.New("cut short")
	for _, list := range subjects {
		for _, s := range list {
			c := newCodec(t, s.spec, s.columns)
			data, _ := c.write(s.rows(0))
			for n := len(data); n >= 0; n -= 1 + len(data)/200 {
				if _, err := c.read(io.MultiReader(strings.NewReader(data[:n]), iotest.ErrReader(cut))); !errors.Is(err, cut) {
					t.Fatalf("%s, cut at %d: %v", s.spec, n, err)
				}
			}
		}
	}
}

// fuzzInput checks that whatever a format accepts it can write, and that this is a fixed point.
func fuzzInput(f *testing.F, name string) {
	var codecs []codec
	for _, s := range subjects[name] {
		c := newCodec(f, s.spec, s.columns)
		for seed := range uint64(6) {
			data, _ := c.write(s.rows(seed))
			f.Add(data)
		}
		codecs = append(codecs, c)
	}
	f.Fuzz(func(t *testing.T, input string) {
		for _, c := range codecs {
			rows, err := c.read(strings.NewReader(input))
			if err != nil {
				continue
			}
			data, err := c.write(rows)
			if err != nil {
				continue // as for NaN in JSON
			}
			if rows, err = c.read(strings.NewReader(data)); err != nil {
				t.Fatalf("own output %q is refused: %v", data, err)
			}
			again, _ := c.write(rows)
			if back, err := c.read(strings.NewReader(again)); back != rows || err != nil {
				t.Fatalf("%s came back as %s, %v", rows, back, err)
			}
		}
	})
}

func FuzzYSON(f *testing.F)         { fuzzInput(f, "yson") }
func FuzzJSON(f *testing.F)         { fuzzInput(f, "json") }
func FuzzDSV(f *testing.F)          { fuzzInput(f, "dsv") }
func FuzzSchemafulDSV(f *testing.F) { fuzzInput(f, "schemaful_dsv") }
func FuzzYAMR(f *testing.F)         { fuzzInput(f, "yamr") }
func FuzzYAMRedDSV(f *testing.F)    { fuzzInput(f, "yamred_dsv") }
func FuzzSkiff(f *testing.F)        { fuzzInput(f, "skiff") }

// FuzzWebJSON checks that the document is JSON whatever the rows and the limit.
func FuzzWebJSON(f *testing.F) {
	for seed := range uint64(20) {
		f.Add(subjects["skiff"][0].rows(seed), uint8(seed*seed))
	}
	f.Fuzz(func(t *testing.T, rows string, limit uint8) {
		for _, mode := range []string{"schemaless", "yql"} {
			spec := fmt.Sprintf("<value_format=%s;field_weight_limit=%d>web_json", mode, limit)
			if data, err := newCodec(t, spec, typedColumns).write(rows); err == nil && !json.Valid([]byte(data)) {
				t.Fatalf("%s wrote %s", spec, data)
			}
		}
	})
}

func TestWebJSONRoundTrip(t *testing.T) {
	web := newCodec(t, "<skip_system_columns=%false>web_json", "")
	for seed := range uint64(100) {
		rows := subject{row: generator.anyRow}.rows(seed)
		data, writeErr := web.write(rows)
		node, readErr := newCodec(t, "json", "").ReadNode(strings.NewReader(data))
		var got struct {
			Rows yson.RawValue `yson:"rows"`
		}
		err := errors.Join(writeErr, readErr, yson.Unmarshal(node, &got))
		if want := literal(yson.RawValue("[" + rows + "]")); err != nil || literal(got.Rows) != want {
			t.Fatalf("seed %d: %v\n got %s\nwant %s", seed, err, literal(got.Rows), want)
		}
	}
}

// FuzzParse checks that any options are either refused or usable.
func FuzzParse(f *testing.F) {
	for _, list := range subjects {
		for _, s := range list {
			f.Add(s.spec)
		}
	}
	f.Add("<column_names=[id];max_selected_column_count=1;string_weight_limit=2;value_format=yql>web_json")
	f.Add("<string_length_limit=1;encode_utf8=%false;plain=%true;skip_null_values=%true;complex_type_mode=positional>json")
	f.Fuzz(func(t *testing.T, spec string) {
		if _, err := format.Parse([]byte(spec)); err != nil {
			return
		}
		c := newCodec(t, spec, typedColumns)
		data, err := c.write("{id=1;points=[[2;a]];free=#;key=k;subkey=s;value=v}")
		if err != nil && data != "" {
			t.Fatalf("wrote %q before %v", data, err)
		}
		_, _ = c.read(strings.NewReader(data + "\x00\x00\x01\x00")) // must not panic
	})
}
