package rcfile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/test/fieldtest"
	"github.com/miniyt/miniyt/yt/schema"
)

var (
	asText   = map[string]string{serdeProperty: "org.apache.hadoop.hive.serde2.columnar." + textSerde}
	asBinary = map[string]string{serdeProperty: binarySerde}
)

// fixture returns a file that interop/lake/orc_fixtures.py has written.
func fixture(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name + ".rc")
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func open(data []byte, columns []field.Field, properties map[string]string) (field.File, error) {
	layout, err := NewLayout(columns, properties)
	if err != nil {
		return nil, err
	}
	r, err := layout.NewReader(bytes.NewReader(data), int64(len(data)))
	return field.Sequential(r), err
}

func read(t testing.TB, data []byte, columns []field.Field, properties map[string]string) ([][]row.Value, error) {
	file, err := open(data, columns, properties)
	if err != nil {
		return nil, err
	}
	return fieldtest.Read(t, file, field.Optional(columns))
}

func wantError(t *testing.T, err error, phrase string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) {
		t.Errorf("error = %v, want one with %q", err, phrase)
	}
}

var codecs = []string{"plain", "zlib", "gzip", "bzip2", "snappy", "lz4"}

func TestEveryTypeAndCodecOfHive(t *testing.T) {
	cases := map[string]map[string]string{"text-plain": asText}
	for _, codec := range codecs {
		cases["binary-"+codec] = nil
	}
	for name, properties := range cases {
		t.Run(name, func(t *testing.T) {
			file, err := open(fixture(t, name), fieldtest.Mixed, properties)
			if err != nil {
				t.Fatal(err)
			}
			fieldtest.ExpectPlain(t, file, fieldtest.Mixed, "testdata/mixed.jsonl")
		})
	}
}

func TestAncientDaysNeedACalendar(t *testing.T) {
	columns := []field.Field{{Name: "moment", Type: schema.TypeTimestamp64}, {Name: "day", Type: schema.TypeDate32}}
	_, err := read(t, fixture(t, "moments"), columns, nil)
	wantError(t, err, calendarProperty)
	for calendar, want := range map[string]string{
		hybridCalendar: "1500-02-28 12:00:00.250000 1500-02-28", gregorianCalendar: "1500-03-09 12:00:00.250000 1500-03-09",
	} {
		rows, err := read(t, fixture(t, "moments"), columns, map[string]string{calendarProperty: calendar})
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(fieldtest.Plain(&columns[0], rows[1][0]), " ", fieldtest.Plain(&columns[1], rows[1][1])); got != want {
			t.Errorf("%s gives %s", calendar, got)
		}
	}
}

// oneColumn returns a file of one short group, with a marker before it.
func oneColumn(codec string, pack func([]byte) []byte, cells ...string) []byte {
	const marker = "0123456789abcdef"
	text := func(s string) string { return string(rune(len(s))) + s }
	header := magic + "\x00"
	if codec != "" {
		header = magic + "\x01" + text(codec)
	}
	header += "\x00\x00\x00\x01" + text("hive.io.rcfile.column.number") + text("1") + marker + "\xff\xff\xff\xff" + marker
	plain := []byte(strings.Join(cells, ""))
	key := []byte{byte(len(cells)), byte(len(pack(plain))), byte(len(plain)), byte(len(cells))}
	for _, cell := range cells {
		key = append(key, byte(len(cell)))
	}
	data := []byte(header)
	for _, size := range []int{len(key) + len(pack(plain)), len(key), len(pack(key))} {
		data = binary.BigEndian.AppendUint32(data, uint32(size))
	}
	return slices.Concat(data, pack(key), pack(plain))
}

func TestCodecsThatSparkCannotWriteAlone(t *testing.T) {
	encoder, err := zstd.NewWriter(nil)
	if err != nil {
		t.Fatal(err)
	}
	for codec, pack := range map[string]func([]byte) []byte{
		"ZStandardCodec": func(plain []byte) []byte { return encoder.EncodeAll(plain, nil) },
		"LzoCodec": func(plain []byte) []byte { // literals, and the end
			size := byte(len(plain))
			return slices.Concat([]byte{0, 0, 0, size, 0, 0, 0, size + 4, 17 + size}, plain, []byte{17, 0, 0})
		},
	} {
		rows, err := read(t, oneColumn(codec, pack, "one", "two"), []field.Field{{Name: "s", Type: schema.TypeString}}, nil)
		if err != nil || len(rows) != 2 || rows[1][0] != row.String("two") {
			t.Errorf("%s gives %v, %v", codec, rows, err)
		}
	}
	_, err = read(t, oneColumn("com.example.OtherCodec", slices.Clone), fieldtest.Mixed, nil)
	wantError(t, err, "OtherCodec")
}

func TestCellsOfTheOtherEncodingAreRefused(t *testing.T) {
	_, err := read(t, fixture(t, "text-plain"), fieldtest.Mixed, nil)
	wantError(t, err, serdeProperty)
	_, err = read(t, fixture(t, "binary-plain"), fieldtest.Mixed, asText)
	wantError(t, err, "is not a value of type")

	digits := oneColumn("", slices.Clone, "5", "7")
	columns := []field.Field{{Name: "n", Type: schema.TypeInt32}, {Name: "added", Type: schema.TypeString}}
	_, err = read(t, digits, columns, nil)
	wantError(t, err, "may be text")
	for want, properties := range map[int64]map[string]string{5: asText, '5': asBinary} {
		rows, err := read(t, digits, columns, properties)
		if err != nil || rows[0][0] != row.Int64(want) || !rows[0][1].IsNull() {
			t.Errorf("%v gives %v, %v", properties, rows, err)
		}
	}
	_, err = NewLayout(columns, map[string]string{serdeProperty: "OtherSerDe"})
	wantError(t, err, "OtherSerDe")
}

func TestAFileThatIsCutShortGivesNoPartOfAGroup(t *testing.T) {
	data := fixture(t, "binary-plain")
	for size := range data {
		if rows, err := read(t, data[:size], fieldtest.Mixed, asBinary); err == nil && len(rows)%10 != 0 || len(rows) == 16 {
			t.Fatalf("%d bytes of %d give %d rows", size, len(data), len(rows))
		}
	}
}

func TestClaimsPastTheLimitsAreRefused(t *testing.T) {
	data := oneColumn("DefaultCodec", slices.Clone, "a")
	copy(data[len(data)-14:], "\x7f\xff\xff\xff") // the size of the key
	_, err := read(t, data, fieldtest.Mixed, nil)
	wantError(t, err, "over the limit of 256 MiB")

	list := field.Field{Type: field.List, Parts: fieldtest.Mixed[:1]}
	_, err = new(Layout).parseBinary(&list, "\x8d\x50\x00\x00"+strings.Repeat("\x00", 0x500000/8))
	wantError(t, err, "items")
}

func FuzzRead(f *testing.F) {
	for _, codec := range codecs {
		f.Add(fixture(f, "binary-"+codec))
	}
	f.Add(fixture(f, "text-plain"))
	f.Fuzz(func(_ *testing.T, data []byte) { // it must only not panic or hang
		for _, properties := range []map[string]string{nil, asText} {
			layout, _ := NewLayout(fieldtest.Mixed, properties)
			columns, values := []int{0, 8, 11, 13, 14, 15, 16}, make([]row.Value, 7)
			r, err := layout.NewReader(bytes.NewReader(data), int64(len(data)))
			for i := 0; err == nil && i < 100; i++ {
				err = r.ReadRow(columns, values)
			}
		}
	})
}
