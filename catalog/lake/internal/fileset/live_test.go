package fileset

import (
	"bytes"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	library "github.com/parquet-go/parquet-go"

	"github.com/miniyt/miniyt/internal/codec/parquet"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
)

func TestDeletedRowsUnderSplitsAndSkippedGroups(t *testing.T) {
	const rows, perGroup = 30_000, 5000
	type record struct{ N int64 }
	var data bytes.Buffer
	w := library.NewGenericWriter[record](&data, library.MaxRowsPerRowGroup(perGroup))
	random, deleted := rand.New(rand.NewPCG(1, 2)), roaring64.New()
	deleted.AddRange(14_000, 21_000)
	for n := range int64(rows) {
		if _, err := w.Write([]record{{n}}); err != nil {
			t.Fatal(err)
		}
		if random.IntN(5) == 0 {
			deleted.Add(uint64(n))
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	file, err := parquet.Open(bytes.NewReader(data.Bytes()), int64(data.Len()))
	if err != nil {
		t.Fatal(err)
	}
	read := func(req *scan.Request) (values []uint64, count int) {
		streams, err := liveRows{deleted: deleted}.scan(t.Context(), file, file.Columns(), nil, req)
		if err != nil {
			t.Fatal(err)
		}
		for _, s := range streams {
			for b, err := s.Next(); err != io.EOF; b, err = s.Next() {
				if err != nil {
					t.Fatal(err)
				}
				count += b.Len
				for _, c := range b.Cols {
					values = append(values, c.Bits...)
				}
			}
		}
		return values, count
	}
	want := roaring64.Flip(deleted, 0, rows)
	if _, count := read(&scan.Request{Splits: 3}); count != int(want.GetCardinality()) {
		t.Errorf("with no columns there are %d rows, want %d", count, want.GetCardinality())
	}
	want.RemoveRange(perGroup, 2*perGroup)
	skipSecond := func(block []scan.Stats) bool { return block[0].Min.Int64() == perGroup }
	for splits := 1; splits <= 6; splits++ {
		got, _ := read(&scan.Request{Columns: []row.Column{{Name: "N", Kind: row.KindInt64}}, Splits: splits, Skip: skipSecond})
		if !slices.Equal(got, want.ToArray()) {
			t.Errorf("in %d splits: got %d rows, which are not the %d wanted", splits, len(got), want.GetCardinality())
		}
	}
}
