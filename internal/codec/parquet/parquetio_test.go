package parquet

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go/format"

	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/test/fieldtest"
	"github.com/miniyt/miniyt/yt/schema"
)

func written(t *testing.T, columns []field.Field, rows [][]row.Value) []byte {
	t.Helper()
	var out bytes.Buffer
	w, err := NewWriter(&out, columns)
	fieldtest.Write(t, w, err, rows)
	return out.Bytes()
}

func opened(t *testing.T, data []byte) *File {
	t.Helper()
	f, err := Open(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestRandomRowsComeBack(t *testing.T) {
	for seed := range uint64(40) {
		r := rand.New(rand.NewPCG(seed, 0))
		columns := fieldtest.Columns(r, 6, 3)
		rows := fieldtest.Rows(r, columns, []int{0, 1, 40, 600}[seed%4])
		f := opened(t, written(t, columns, rows))
		if got, want := f.Schema(), field.Schema(columns); !got.Equal(*want) {
			t.Fatalf("seed %d: schema %v, want %v", seed, got, want)
		}
		fieldtest.Expect(t, f, columns, rows)
	}
}

// The distinct values outgrow the dictionaries, so chunks mix pages with and without one.
func TestLargeFileIsSplitAndPruned(t *testing.T) {
	columns := []field.Field{{Name: "n", Type: schema.TypeInt64}, {Name: "s", Type: schema.TypeString, Nullable: true}}
	rows := make([][]row.Value, groupRows+1000)
	for i := range rows {
		if rows[i] = []row.Value{row.Int64(int64(i)), {}}; i%7 > 0 {
			rows[i][1] = row.String(fmt.Sprint(i))
		}
	}
	f := opened(t, written(t, columns, rows))
	fieldtest.Expect(t, f, columns, rows)

	early := func(block []scan.Stats) bool {
		return block[0].Max == row.Int64(groupRows-1) && block[0].Min == row.Int64(0)
	}
	splits, _ := f.Scan(t.Context(), &scan.Request{Columns: field.Columns(columns), Splits: 1, Skip: early})
	defer splits[0].Close()
	if b, err := splits[0].Next(); err != nil || b.Cols[0].Value(0) != row.Int64(groupRows) {
		t.Fatalf("the first row group was not skipped: %v", err)
	}
}

func TestTypesThatOnlyYTHas(t *testing.T) {
	s := &schema.Schema{Columns: []schema.Column{
		{Name: "u", Type: schema.TypeUint32}, {Name: "big", Type: schema.TypeUint64}, {Name: "at", Type: schema.TypeDatetime},
		{Name: "any", Type: schema.TypeAny}, {Name: "id", Type: schema.TypeUUID},
	}}
	in := []row.Value{row.Uint64(1<<32 - 1), row.Uint64(1 << 63), row.Uint64(2), field.Join(row.Int64(1)), row.String("0123456789abcdef")}
	var cells row.Row
	for i, v := range in {
		cells = append(cells, row.Cell{Name: s.Columns[i].Name, Value: v})
	}
	var out bytes.Buffer
	if n, err := Write(&out, s, row.StreamOf(s, cells)); n != 1 || err != nil {
		t.Fatal(n, err)
	}
	f := opened(t, out.Bytes())
	fieldtest.Expect(t, f, f.Columns(), [][]row.Value{{in[0], in[1], row.Int64(2_000_000), row.String("[1;]"), in[4]}})
}

func TestDamagedFilesDoNotPanic(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	columns := fieldtest.Columns(r, 5, 2)
	whole := written(t, columns, fieldtest.Rows(r, columns, 30))
	refused := 0
	for range 300 {
		data := bytes.Clone(whole)
		data[r.IntN(len(data))] ^= 1 << r.IntN(7)
		f, err := Open(bytes.NewReader(data), int64(len(data)))
		if err == nil {
			_, err = fieldtest.Read(t, f, f.Fields())
		}
		if err != nil {
			refused++
		}
	}
	if refused < 100 {
		t.Fatalf("only %d of 300 damaged files were refused", refused)
	}
}

// Each of these made the library's own reader exhaust memory or the stack.
func TestFalseSizesAreRefused(t *testing.T) {
	framed := func(footer string) error {
		data := binary.LittleEndian.AppendUint32([]byte("PAR1"+footer), uint32(len(footer)))
		_, err := Open(bytes.NewReader(append(data, "PAR1"...)), int64(len(data)+4))
		return err
	}
	_, run := firstRuns([]byte("\xfe\xff\xff\xff\x0f\x01"), 1, 10)
	_, deltas := skipDeltas([]byte("\x80\x01\x04\xff\xff\xff\xff\x07\x00"), format.Int64, 10)
	for name, err := range map[string]error{
		"a list": framed("\x49\xfc\xff\xff\xff\xff\x07\x00"), "nesting": framed(strings.Repeat("\xfc", 1000)), "a run": run, "deltas": deltas,
		"LZ4":    decompress(format.Lz4Raw, make([]byte, 10), []byte("\x10a\xff\xff\x00")),
		"Snappy": decompress(format.Snappy, make([]byte, 10), []byte("\xff\xff\xff\xff\x0f")),
	} {
		if err == nil || !strings.Contains(err.Error(), "is damaged") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestRepeatedNamesAreRefused(t *testing.T) {
	columns := []field.Field{{Name: "first", Type: schema.TypeInt64}, {Name: "other", Type: schema.TypeString}}
	data := bytes.ReplaceAll(written(t, columns, nil), []byte("other"), []byte("first"))
	data = bytes.Replace(data, []byte("crc32"), []byte("other"), 1) // so that the footer has no seal
	if _, err := Open(bytes.NewReader(data), int64(len(data))); err == nil || !strings.Contains(err.Error(), "first") {
		t.Fatalf("Open = %v", err)
	}
}
