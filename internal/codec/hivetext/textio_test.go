package hivetext

import (
	"bytes"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/test/fieldtest"
	"github.com/miniyt/miniyt/yt/schema"
)

func dialect(t *testing.T, columns []field.Field, delimiters [3]string, properties map[string]string) *Dialect {
	t.Helper()
	d, err := NewDialect(columns, delimiters, properties)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestRandomRowsComeBackWhenEscaped(t *testing.T) {
	for seed := range uint64(60) {
		r := rand.New(rand.NewPCG(seed, 0))
		columns := fieldtest.Columns(r, 6, 3)
		rows := fieldtest.Rows(r, columns, 30)
		d := dialect(t, columns, [][3]string{{}, {`\t`, "-", ":"}}[seed%2], map[string]string{"escape.delim": `\`, "skip.header.line.count": "2"})
		// Text cannot tell a list of one null from a null, or one of an empty item from an empty one.
		probe, _ := d.NewWriter(io.Discard)
		rows = slices.DeleteFunc(rows, func(values []row.Value) bool {
			err := probe.WriteRow(values)
			return err != nil && strings.Contains(err.Error(), "would read as")
		})
		var out bytes.Buffer
		w, err := d.NewWriter(&out)
		fieldtest.Write(t, w, err, rows)
		in, err := d.NewReader("f", &out, seed%4 < 2)
		if err != nil {
			t.Fatal(err)
		}
		fieldtest.Expect(t, field.Sequential(in), columns, rows)
	}
}

var (
	text    = field.Field{Name: "s", Type: schema.TypeString, Nullable: true}
	integer = field.Field{Name: "n", Type: schema.TypeInt8, Nullable: true}
	mixed   = []field.Field{integer, {Name: "m", Type: field.Map, Nullable: true, Parts: []field.Field{text, text}}, text}
)

func TestReadsAsHiveDoesOnRequest(t *testing.T) {
	none, s := row.Value{}, row.String
	in, err := dialect(t, mixed, [3]string{",", ";", ":"}, map[string]string{"miniyt.strict": "false"}).
		NewReader("f", strings.NewReader("\xEF\xBB\xBF1,a:b:c;d,x,extra\r\n 2.0 ,,\r300,\\N\n\n1.5"), false)
	if err != nil {
		t.Fatal(err)
	}
	fieldtest.Expect(t, field.Sequential(in), mixed, [][]row.Value{
		{row.Int64(1), field.Join(field.Join(s("a"), s("b:c")), field.Join(s("d"), none)), s("x")},
		{row.Int64(2), field.Join(), s("")}, {none, none, none}, {none, none, none}, {none, none, none},
	})
}

func TestStrictReadNamesWhatIsWrong(t *testing.T) {
	for content, phrase := range map[string]string{
		"\xFF\xFE1\x00": "UTF-16", "1\x00,\x00a\x00": "UTF-16", "1,,caf\xE9": "line 1, column s", "PAR1\x15\x04": "Parquet",
		"1,,a\n\n \n2;;b": "line 4 does not have 3 fields", "1,,a,b": "line 1 does not", "n/a,,a": `"n/a" is not a value`,
		"1,": "column s is missing", `"1",,a`: "line 1, column n", "1,k=v,a": "does not have 2 parts", "1,\\N\x03v,a": "has no key",
	} {
		in, err := dialect(t, mixed, [3]string{","}, nil).NewReader("f", strings.NewReader(content), false)
		if err == nil {
			_, err = fieldtest.Read(t, field.Sequential(in), mixed)
		}
		if err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("%q gives %v, want %q", content, err, phrase)
		}
	}
}

func TestValueThatWouldChangeIsRefused(t *testing.T) {
	for _, value := range []string{"a,b", "a\nb", "a\rb", "a\x02b", `\N`} {
		w, _ := dialect(t, mixed, [3]string{","}, nil).NewWriter(io.Discard)
		if err := w.WriteRow([]row.Value{{}, {}, row.String(value)}); err == nil {
			t.Errorf("%q was written", value)
		}
	}
}
