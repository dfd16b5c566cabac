package orc

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/test/fieldtest"
	"github.com/miniyt/miniyt/yt/schema"
)

// fixture returns a file that interop/lake/orc_fixtures.py has written.
func fixture(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name + ".orc")
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func open(t testing.TB, data []byte) *File {
	t.Helper()
	f, err := Open(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// plainText returns the rows of a file, each in brackets.
func plainText(t testing.TB, f *File) (text string, _ error) {
	rows, err := fieldtest.Read(t, f, f.Fields())
	for _, values := range rows {
		text += fmt.Sprint(fieldtest.Plain(&field.Field{Type: field.Struct, Parts: f.Fields()}, field.Join(values...)))
	}
	return text, err
}

func wantRows(t *testing.T, f *File, want string) {
	t.Helper()
	if got, err := plainText(t, f); got != want || err != nil {
		t.Errorf("got %s, %v\nwant %s", got, err, want)
	}
}

func wantError(t *testing.T, err error, phrase string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) {
		t.Errorf("error = %v, want one with %q", err, phrase)
	}
}

var mixedFixtures = []string{"pyarrow-0.11", "pyarrow-0.12", "spark-snappy", "spark-lz4", "spark-lzo", "iceberg"}

func TestEveryTypeOfOtherWriters(t *testing.T) {
	for _, name := range mixedFixtures {
		t.Run(name, func(t *testing.T) {
			f := open(t, fixture(t, name))
			fieldtest.ExpectPlain(t, f, fieldtest.Mixed, "testdata/mixed.jsonl")
			if name != "iceberg" && !reflect.DeepEqual(f.Fields(), fieldtest.Mixed) {
				t.Errorf("the columns are %v", f.Schema())
			}
		})
	}
}

func TestIcebergsAttributesAreFieldIDs(t *testing.T) {
	seen := map[int]bool{}
	fields := field.Rewrite(open(t, fixture(t, "iceberg")).Fields(), func(f *field.Field) {
		if f.ID == 0 || seen[f.ID] {
			t.Errorf("%s has the id %d", f.Name, f.ID)
		}
		seen[f.ID] = true
	})
	if fields[2].ID != 3 {
		t.Errorf("the third column has the id %d", fields[2].ID)
	}
}

func TestAttributesGiveTypes(t *testing.T) {
	attribute := func(k kind, key, value string) message {
		pair := message{}.bytes(attributeKey, []byte(key)).bytes(attributeValue, []byte(value))
		return message{}.number(typeKind, uint64(k)).bytes(typeAttributes, pair)
	}
	for _, c := range []struct {
		written field.Field
		value   row.Value
		as      message
		want    string
	}{
		{field.Field{Type: schema.TypeInt64}, row.Int64(3_600_000_001), attribute(kindLong, icebergLong, "TIME"), "01:00:00.000001"},
		{field.Field{Type: schema.TypeBytes}, row.String("0123456789abcdef"), attribute(kindBinary, icebergBinary, "UUID"),
			"30313233-3435-3637-3839-616263646566"},
	} {
		c.written.Name = "x"
		f := open(t, write(t, []field.Field{c.written}, [][]row.Value{{c.value}}))
		var err error
		if f.columns, err = parseSchema([][]byte{f.types[0], c.as}); err != nil {
			t.Fatal(err)
		}
		f.listFields()
		fieldtest.Expect(t, f, []field.Field{{Name: "x", Type: schema.TypeString, Nullable: true}}, [][]row.Value{{row.String(c.want)}})
	}
}

func TestTimestampsAreTheWritersWallClock(t *testing.T) {
	want := ""
	for _, moment := range []string{
		"0001-01-01 00:00:00.000000", "1500-02-28 12:00:00.250000", "1582-10-15 00:00:00.000000", "1850-06-01 01:02:03.000000",
		"1969-12-31 23:59:58.500000", "1969-12-31 23:59:58.000001", "2021-03-14 01:59:59.000000", "2021-03-14 03:00:00.000000",
		"2100-07-01 12:00:00.123456",
	} {
		want += fmt.Sprint([]string{moment, moment, moment[:10]})
	}
	for _, name := range []string{"utc", "la", "fixed", "iceberg"} {
		t.Run(name, func(t *testing.T) { wantRows(t, open(t, fixture(t, "moments-"+name)), want) })
	}
	for _, name := range []string{"Mars/Olympus", "Local", "localtime", "../zoneinfo/UTC", "Etc/./UTC"} {
		_, err := loadZone(name, true)
		wantError(t, err, name)
	}
}

func TestASurveyKeepsNanoseconds(t *testing.T) {
	data := fixture(t, "nanos")
	var notes []string
	f, err := Survey(t.Context(), bytes.NewReader(data), int64(len(data)), func(note string) { notes = append(notes, note) })
	if err != nil || len(notes) != 1 || !strings.Contains(notes[0], `"fine"`) {
		t.Fatal(notes, err)
	}
	again, err := f.Reopener()(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	wantRows(t, again.(*File), "[1969-12-31 23:59:59.500000 1969-12-31 23:59:59.999999999]"+
		"[1969-12-31 23:59:58.000001 <nil>][1970-01-01 00:00:00.000001 1970-01-01 00:00:00.000000001]")
}

func TestCharLosesItsPadding(t *testing.T) { wantRows(t, open(t, fixture(t, "char")), "[é ab ]") }

func TestWhatCannotBeReadIsNamed(t *testing.T) {
	acid := fixture(t, "acid")
	_, err := Open(bytes.NewReader(acid), int64(len(acid)))
	wantError(t, err, "ACID")

	union := open(t, fixture(t, "union"))
	_, err = plainText(t, union)
	wantError(t, err, "UNION")
	fieldtest.Expect(t, union, union.Fields()[:1], [][]row.Value{{row.Int64(1)}, {row.Int64(2)}})

	_, err = parseFooter(message{}.bytes(footerEncryption, nil), 0)
	wantError(t, err, "encrypted")
	for phrase, postscript := range map[string]message{
		"BROTLI":         message{}.number(postscriptCompression, brotliCompression),
		"version [2 0]":  message{}.bytes(postscriptVersion, []byte{2, 0}),
		"chunks claim":   message{}.number(postscriptCompression, snappyCompression).number(postscriptChunkSize, 1<<40),
		"than the file":  message{}.number(postscriptStatsSize, math.MaxUint64),
		"does not end a": {0xff},
	} {
		postscript = postscript.number(postscriptFooterSize, 1)
		data := slices.Concat([]byte("ORC\x00"), postscript, []byte{byte(len(postscript))})
		_, err := Open(bytes.NewReader(data), int64(len(data)))
		wantError(t, err, phrase)
	}
}

// runsRow is a row of runs_table in interop/lake/orc_data.py.
func runsRow(i int64) []row.Value {
	patched, sparse := i*7%13-5, row.Boolean(i%5 == 0)
	if i%100 == 99 {
		patched = 1<<40 + i
	}
	if i%3 == 0 || i/1000 == 2 {
		sparse = row.Value{}
	}
	pairs := field.Join(slices.Repeat([]row.Value{row.Int64(i % 4)}, int(i%3))...)
	return []row.Value{row.Int64(i), row.Int64(i / 7), row.Int64(-i * i), row.Int64(patched), sparse, row.String(fmt.Sprint("c", i/900)), pairs}
}

// readRuns checks each row against its position, and returns the positions.
func readRuns(t *testing.T, f *File, req *scan.Request) (positions []int64) {
	t.Helper()
	for _, s := range f.Read(t.Context(), []int{0, 1, 2, 3, 4, 5, 6}, req) {
		b, err := s.Next()
		for ; err == nil; b, err = s.Next() {
			for i := range b.Len {
				at := s.(field.Positioned).Position() + int64(i)
				for j, want := range runsRow(at) {
					if got := b.Cols[j].Value(i); got != want {
						t.Fatalf("row %d, column %d: got %#v, want %#v", at, j, got, want)
					}
				}
				positions = append(positions, at)
			}
		}
		if err != io.EOF || s.Close() != nil {
			t.Fatal(err)
		}
	}
	return positions
}

func between(from, to int64) (positions []int64) {
	for i := from; i < to; i++ {
		positions = append(positions, i)
	}
	return positions
}

func TestSplitsAndSkipsKeepPositions(t *testing.T) {
	for _, name := range []string{"runs-pyarrow", "runs-spark", "runs-0.11"} {
		f := open(t, fixture(t, name))
		for _, splits := range []int{1, 2, 3, 100} {
			if got := readRuns(t, f, &scan.Request{Splits: splits}); !slices.Equal(got, between(0, 5000)) {
				t.Errorf("%s in %d splits has %d rows", name, splits, len(got))
			}
		}
		if n := len(f.Read(t.Context(), nil, &scan.Request{Splits: 100})); n <= len(f.stripes) {
			t.Errorf("%s has %d splits of %d stripes", name, n, len(f.stripes))
		}
		for _, id := range []int64{0, 1200, 2400, 2600, 4999, 5000} {
			got := readRuns(t, f, &scan.Request{Splits: 1, Skip: func(block []scan.Stats) bool {
				return block[0].NoNulls && (id < block[0].Min.Int64() || id > block[0].Max.Int64())
			}})
			if slices.Contains(got, id) != (id < 5000) || len(got) > 1000 {
				t.Errorf("%s gives %d rows for the id %d", name, len(got), id)
			}
		}
	}
}

func TestTheIndexOfEveryWriterCanBeFollowed(t *testing.T) {
	for _, name := range slices.Concat(mixedFixtures, []string{"runs-pyarrow", "runs-spark", "runs-0.11"}) {
		f := open(t, fixture(t, name))
		s := &split{ctx: t.Context(), file: f, request: &scan.Request{}, at: 1}
		for i := range f.columns {
			s.columns = append(s.columns, i)
		}
		if err := s.openStripe(&f.stripes[0]); err != nil {
			t.Fatal(err)
		}
		if moved, err := s.index.seek(); !moved || err != nil {
			t.Errorf("%s: seek = %v, %v", name, moved, err)
		}
	}
}

func TestAnIndexWithoutPositionsIsDoneWithout(t *testing.T) {
	f := open(t, fixture(t, "runs-spark"))
	s := f.Read(t.Context(), []int{0}, &scan.Request{Splits: 5})[2].(*split)
	start := s.at
	if err := s.openStripe(&f.stripes[0]); err != nil {
		t.Fatal(err)
	}
	s.readers[0].index = nil
	if b, err := s.Next(); err != nil || start == 0 || b.Cols[0].Value(0) != row.Int64(start) {
		t.Fatalf("the split from row %d gives %v, %v", start, b, err)
	}
}

// checkBounds reads a file with a Skip that never skips, and checks the rows against what it was last told.
func checkBounds(t *testing.T, f *File) (bounded map[string]bool) {
	t.Helper()
	bounded = map[string]bool{}
	for c, column := range f.Fields() {
		var told []scan.Stats
		s := f.Read(t.Context(), []int{c}, &scan.Request{Splits: 1, Skip: func(block []scan.Stats) bool {
			told = block
			return false
		}})[0]
		b, err := s.Next()
		for ; err == nil; b, err = s.Next() {
			stats := told[0]
			bounded[column.Name] = !stats.Min.IsNull() && !stats.Max.IsNull()
			for i := range b.Len {
				v := b.Cols[0].Value(i)
				below, above := row.Compare(v, stats.Min) < 0, !stats.Max.IsNull() && row.Compare(v, stats.Max) > 0
				if v.IsNull() && stats.NoNulls || !v.IsNull() && (stats.AllNulls || below || above) {
					t.Fatalf("column %s has %#v, against %#v", column.Name, v, stats)
				}
			}
		}
		if err != io.EOF {
			t.Fatal(err)
		}
	}
	return bounded
}

func TestStatisticsBoundTheRows(t *testing.T) {
	for _, name := range []string{"nan", "nanos", "char", "moments-la", "moments-iceberg", "runs-spark", "runs-pyarrow", "pyarrow-0.11", "iceberg"} {
		checkBounds(t, open(t, fixture(t, name)))
	}
	bounded := checkBounds(t, open(t, fixture(t, "spark-lz4")))
	for _, name := range []string{"tiny", "big", "single", "word", "price", "huge", "born", "seen"} {
		if !bounded[name] {
			t.Errorf("column %s has no bounds", name)
		}
	}
}

// The examples of the specification.
func TestRunsOfIntegers(t *testing.T) {
	patched := []uint64{2030, 2000, 2020, 1000000}
	for n := uint64(2040); n <= 2190; n += 10 {
		patched = append(patched, n)
	}
	for run, want := range map[string][]uint64{
		"\x0a\x27\x10": {10000, 10000, 10000, 10000, 10000},
		"\x5e\x03\x5c\xa1\xab\x1e\xde\xad\xbe\xef": {23713, 43806, 57005, 48879},
		"\xc6\x09\x02\x02\x22\x42\x42\x46":         {2, 3, 5, 7, 11, 13, 17, 19, 23, 29},
		"\x8e\x13\x2b\x21\x07\xd0\x1e\x00\x14\x70\x28\x32\x3c\x46\x50\x5a\x64\x6e\x78\x82\x8c\x96\xa0\xaa\xb4\xbe\xfc\xe8": patched,
	} {
		data := slices.Grow([]byte(run), slack)
		if got, size := unsigned.runV2(make([]uint64, 0, maxRun), data); !slices.Equal(got, want) || size != len(run) {
			t.Errorf("%x gives %v in %d bytes", run, got, size)
		}
		for cut := 1; cut < len(run); cut++ {
			if _, size := unsigned.runV2(make([]uint64, 0, maxRun), data[:cut]); size != 0 {
				t.Errorf("%x passes", data[:cut])
			}
		}
	}
}
