package parquet_test

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/miniyt/miniyt/internal/codec/datafile"
	"github.com/miniyt/miniyt/internal/codec/field"
	codec "github.com/miniyt/miniyt/internal/codec/parquet"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/test/fieldtest"
	"github.com/miniyt/miniyt/yt/schema"
)

// foreign writes rows with the library, and lets edit give the footer what other writers put there.
func foreign[T any](t *testing.T, edit func(*format.FileMetaData), rows ...T) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := parquet.Write(&out, rows); err != nil {
		t.Fatal(err)
	}
	data := out.Bytes()
	start := len(data) - 8 - int(binary.LittleEndian.Uint32(data[len(data)-8:]))
	var metadata format.FileMetaData
	if _, err := codec.DecodeThrift(data[start:], &metadata); err != nil {
		t.Fatal(err)
	}
	if edit != nil {
		edit(&metadata)
	}
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), &metadata)
	if err != nil {
		t.Fatal(err)
	}
	data = binary.LittleEndian.AppendUint32(append(data[:start], footer...), uint32(len(footer)))
	return append(data, "PAR1"...)
}

func logical(t format.LogicalTypeValue) func(*format.FileMetaData) {
	return func(m *format.FileMetaData) {
		m.Schema[1].LogicalType.Value, m.Schema[1].ConvertedType.Valid = t, false
	}
}

// printed returns the rows of a folder of files in JSON or else the error, and then the notices.
func printed(t *testing.T, files ...[]byte) string {
	t.Helper()
	dir := t.TempDir()
	for i, data := range files {
		if err := os.WriteFile(filepath.Join(dir, string(rune('a'+i))), data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var out, notices strings.Builder
	f, err := datafile.OpenNamed(t.Context(), datafile.Host{}, dir, datafile.Options{Notice: func(m string) { notices.WriteString(m) }})
	if err != nil {
		return err.Error()
	}
	defer f.Close()
	rows := f.Rows(t.Context())
	defer rows.Close()
	if _, err := (datafile.Output{Format: datafile.JSON}).Write(&out, f.Schema(), rows); err != nil {
		return err.Error()
	}
	return strings.ReplaceAll(out.String(), "\n", "") + strings.ReplaceAll(notices.String(), dir+string(filepath.Separator), " ")
}

type one[T any] struct {
	V T `parquet:"v"`
}

// arrowSchema is a int64, d list<duration[ms]>, s duration[s].
const arrowSchema = "" +
	"/////wABAAAQAAAAAAAKAAwABgAFAAgACgAAAAABBAAMAAAACAAIAAAABAAIAAAABAAAAAMAAACcAAAANAAAAAQAAACA////AAAB" +
	"EhAAAAAYAAAABAAAAAAAAAABAAAAcwAGAAgABgAGAAAAAAAAAKz///8AAAEMFAAAABgAAAAEAAAAAQAAABAAAAABAAAAZAAAANj/" +
	"///U////AAABEhAAAAAcAAAABAAAAAAAAAAEAAAAaXRlbQAAAAAEAAQABAAAABAAFAAIAAYABwAMAAAAEAAQAAAAAAABAhAAAAAc" +
	"AAAABAAAAAAAAAABAAAAYQAAAAgADAAIAAcACAAAAAAAAAFAAAAA"

func TestTypesOfOtherWriters(t *testing.T) {
	nanos := format.TimeUnit{Value: new(format.NanoSeconds)}
	millis := format.TimeUnit{Value: new(format.MilliSeconds)}
	stamps := func(n int64) []byte { return foreign(t, logical(&format.TimestampType{Unit: nanos}), one[int64]{n}) }
	interval := func(months byte) []byte {
		return foreign(t, func(m *format.FileMetaData) {
			m.Schema[1].ConvertedType.V, m.Schema[1].ConvertedType.Valid = deprecated.Interval, true
		}, one[[12]byte]{[12]byte{0: months, 4: 1, 8: 5}})
	}
	type durations struct {
		A int64   `parquet:"a"`
		D []int64 `parquet:"d,list"`
		S int64   `parquet:"s"`
	}
	withArrow := func(m *format.FileMetaData) {
		m.KeyValueMetadata = append(m.KeyValueMetadata, format.KeyValue{Key: "ARROW:schema", Value: arrowSchema})
	}
	type wider struct {
		W string  `parquet:"w"`
		V float32 `parquet:"v"`
	}
	type x struct{ X int32 }
	type y struct{ X, Y int64 }
	for _, c := range []struct {
		want  string
		files [][]byte
	}{
		{`{"v":"10:30:00.5"}`, [][]byte{foreign(t, logical(&format.TimeType{Unit: millis}), one[int32]{37_800_500})}},
		{`{"v":"00:00:00.000000001"}`, [][]byte{foreign(t, logical(&format.TimeType{Unit: nanos}), one[int64]{1})}},
		{`{"v":-1.5}{"v":"Infinity"}{"v":5.960464477539063e-08}`, [][]byte{foreign(t, logical(new(format.Float16Type)),
			one[[2]byte]{[2]byte{0, 0xbe}}, one[[2]byte]{[2]byte{0, 0x7c}}, one[[2]byte]{[2]byte{1, 0}})}},
		{`{"a":1,"d":[2000],"s":3000000}`, [][]byte{foreign(t, withArrow, durations{1, []int64{2}, 3})}},
		{`{"v":86400005000}`, [][]byte{interval(0)}},
		{`{"v":"2 months 1 day 00:00:00.005"} a: column "v" is read as text, because it has an interval of months, which have no fixed length`,
			[][]byte{interval(2)}},
		{`{"v":"1970-01-01 00:00:00.000001"}`, [][]byte{stamps(1000)}},
		{`{"v":"1970-01-01 00:00:00.000001000"}{"v":"1969-12-31 23:59:59.999999999"} b: column "v" is read as text, ` +
			`because it has a value finer than a microsecond`, [][]byte{stamps(1000), stamps(-1)}},
		{`{"v":1,"w":null}{"v":0.5,"w":"x"}`, [][]byte{foreign(t, nil, one[int64]{1}), foreign(t, nil, wider{"x", 0.5})}},
		{`{"v":null}{"v":"x"}{"v":null}`, [][]byte{foreign(t, nil, one[*int32]{}), foreign(t, nil, one[string]{"x"}), foreign(t, nil, one[*bool]{})}},
		{`{"v":-1}{"v":18446744073709551615}`, [][]byte{foreign(t, nil, one[int32]{-1}), foreign(t, nil, one[uint64]{1<<64 - 1})}},
		{`{"v":{"X":1,"Y":null}}{"v":{"X":2,"Y":3}}`, [][]byte{foreign(t, nil, one[x]{x{1}}), foreign(t, nil, one[y]{y{2, 3}})}},
	} {
		if got := printed(t, c.files...); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
	for want, files := range map[string][][]byte{
		`column "v" is int64 in`:       {foreign(t, nil, one[int64]{1}), foreign(t, nil, one[string]{"x"})},
		"too many digits for a double": {foreign(t, nil, one[int64]{1<<53 + 1}), foreign(t, nil, one[float64]{0.5})},
		"out of the range":             {foreign(t, withArrow, durations{S: 1 << 60})},
		"VARIANT":                      {foreign(t, logical(new(format.VariantType)), one[y]{})},
	} {
		if got := printed(t, files...); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestMetadataNeedsNoValue(t *testing.T) {
	data := foreign(t, func(m *format.FileMetaData) {
		m.KeyValueMetadata = append(m.KeyValueMetadata, format.KeyValue{Key: "key", Value: ""})
	}, one[int32]{7})
	// The key takes over the two bytes of the empty value.
	edited := bytes.Replace(data, []byte("\x03key\x18\x00"), []byte("\x05key12"), 1)
	if got := printed(t, edited); got != `{"v":7}` || bytes.Equal(data, edited) {
		t.Errorf("got %s", got)
	}
}

func TestMapWithARepeatedKeyPrintsAsPairs(t *testing.T) {
	text := field.Field{Name: "key", Type: schema.TypeString}
	number := field.Field{Name: "value", Type: schema.TypeInt64, Nullable: true}
	var file bytes.Buffer
	w, err := codec.NewWriter(&file, []field.Field{{Name: "m", Type: field.Map, Parts: []field.Field{text, number}}})
	pair := func(key string, value int64) row.Value { return field.Join(row.String(key), row.Int64(value)) }
	fieldtest.Write(t, w, err, [][]row.Value{
		{field.Join(pair("a", 1), pair("a", 2))},
		{field.Join(pair("a", 1), pair("b", 2))},
	})
	f, err := datafile.Open(t.Context(), &file, "m.parquet", datafile.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	rows := f.Rows(t.Context())
	defer rows.Close()
	var out strings.Builder
	_, err = datafile.Output{Format: datafile.JSON}.Write(&out, f.Schema(), rows)
	if want := `{"m":[["a",1],["a",2]]}` + "\n" + `{"m":{"a":1,"b":2}}` + "\n"; out.String() != want || err != nil {
		t.Errorf("printed %s, %v; want %s", out.String(), err, want)
	}
}
