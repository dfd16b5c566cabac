package orc

import (
	"bytes"
	"io"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/test/fieldtest"
	"github.com/miniyt/miniyt/yt/schema"
)

func write(t testing.TB, columns []field.Field, rows [][]row.Value) []byte {
	t.Helper()
	var out bytes.Buffer
	w, err := NewWriter(&out, columns)
	fieldtest.Write(t, w, err, rows)
	return out.Bytes()
}

func TestRandomRowsComeBack(t *testing.T) {
	for seed := range uint64(40) {
		r := rand.New(rand.NewPCG(seed, 0))
		columns := fieldtest.Columns(r, 1+r.IntN(5), 3)
		rows := fieldtest.Rows(r, columns, []int{0, 1, 9, 600, 2500}[seed%5])
		f := open(t, write(t, columns, rows))
		fieldtest.Expect(t, f, columns, rows)
		checkBounds(t, f)
	}
}

func TestEdgesComeBack(t *testing.T) {
	columns := []field.Field{{Name: "n", Type: schema.TypeInt64}, {Name: "x", Type: schema.TypeFloat64}, {Name: "at", Type: schema.TypeTimestamp64}}
	rows := [][]row.Value{
		{row.Int64(math.MaxInt64), row.Double(1), row.Int64(-1_000_001)},
		{row.Int64(math.MinInt64), row.Double(math.NaN()), row.Int64(-999_001)},
		{row.Int64(math.MinInt64 + 1), row.Double(math.Inf(-1)), row.Int64(100_000)},
	}
	f := open(t, write(t, columns, rows))
	fieldtest.Expect(t, f, columns, rows)
	checkBounds(t, f)

	w, err := NewWriter(io.Discard, columns[2:])
	if err != nil {
		t.Fatal(err)
	}
	wantError(t, w.WriteRow([]row.Value{row.Int64(-1)}), "1969-12-31 23:59:59")
}

func TestLargeValuesEndBatchesAndStripes(t *testing.T) {
	text := field.Field{Name: "text", Type: schema.TypeBytes, Nullable: true}
	columns := []field.Field{text, {Name: "list", Type: field.List, Nullable: true, Parts: []field.Field{text}}}
	var rows [][]row.Value
	for i := range 30 {
		large := row.String(strings.Repeat(string(rune('a'+i)), 600<<10))
		rows = append(rows, []row.Value{large, field.Join(row.Value{}, large)})
		rows[i][i%2] = []row.Value{{}, rows[i][i%2], rows[i][i%2]}[i%3]
	}
	f := open(t, write(t, columns, rows))
	fieldtest.Expect(t, f, columns, rows)
	b, err := f.Read(t.Context(), []int{0}, &scan.Request{Splits: 1})[0].Next()
	if err != nil || len(f.stripes) < 2 || int64(b.Len) >= f.stripes[0].rows {
		t.Errorf("the stripes are %v, and reading gives %v", f.stripes, err)
	}
}

func TestNarrowDecimalsMayBeGivenAsDigits(t *testing.T) {
	price := field.Field{Name: "price", Type: field.Decimal, Precision: 18, Scale: 2, Nullable: true}
	v, _ := price.ParseDecimal("-1.5")
	f := open(t, write(t, []field.Field{price}, [][]row.Value{{{}}, {v}}))
	splits, err := f.Scan(t.Context(), &scan.Request{Columns: []row.Column{{Name: "price", Kind: row.KindString, Digits: 18}}})
	if err != nil {
		t.Fatal(err)
	}
	if b, err := splits[0].Next(); err != nil || !b.Cols[0].IsNull(0) || b.Cols[0].Value(1) != row.Int64(-150) {
		t.Errorf("got %v, %v", b, err)
	}
}
