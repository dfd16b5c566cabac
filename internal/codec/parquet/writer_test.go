package parquet

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go/format"

	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/test/fieldtest"
	"github.com/miniyt/miniyt/yt/schema"
)

func TestSpellingsForHive(t *testing.T) {
	columns := []field.Field{{Name: "at", Type: schema.TypeTimestamp64}, {Name: "d", Type: field.Decimal, Precision: 9, Scale: 2}}
	for seed := range uint64(20) {
		rows := fieldtest.Rows(rand.New(rand.NewPCG(seed, 0)), columns, 20)
		var out bytes.Buffer
		w, err := Options{FixedDecimals: true, Int96Timestamps: true}.NewWriter(&out, columns)
		fieldtest.Write(t, w, err, rows)
		f := opened(t, out.Bytes())
		fieldtest.Expect(t, f, columns, rows)
		if at, d := f.columns[0].physical, f.columns[1].physical; at != format.Int96 || d != format.FixedLenByteArray {
			t.Fatalf("the columns are %v and %v", at, d)
		}
		slices.SortFunc(rows, func(a, b []row.Value) int { return row.Compare(a[0], b[0]) })
		stats := f.columns[0].stats(&f.footer.RowGroups[0].Columns[0].MetaData)
		if stats.Min != rows[0][0] || stats.Max != rows[len(rows)-1][0] {
			t.Fatalf("bounds %v, want %v and %v", stats, rows[0][0], rows[len(rows)-1][0])
		}
	}
}

func TestNoFlippedBitChangesARow(t *testing.T) {
	columns := []field.Field{
		{Name: "n", Type: schema.TypeInt64}, {Name: "s", Type: schema.TypeString, Nullable: true}, {Name: "x", Type: schema.TypeFloat64},
	}
	rows := [][]row.Value{{row.Int64(7), row.String("a"), row.Double(1)}, {row.Int64(9), {}, row.Double(2)}}
	data := written(t, columns, rows)
	for bit := range 8 * len(data) {
		changed := slices.Clone(data)
		changed[bit/8] ^= 1 << (bit % 8)
		f, err := Open(bytes.NewReader(changed), int64(len(changed)))
		if err != nil {
			continue
		}
		if got, err := fieldtest.Read(t, f, columns); err == nil && !reflect.DeepEqual(got, rows) {
			t.Errorf("bit %d of byte %d gives %v", bit%8, bit/8, got)
		}
	}
}
