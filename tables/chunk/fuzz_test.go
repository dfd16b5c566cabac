package chunk_test

import (
	"bytes"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/store/blob"
	"github.com/miniyt/miniyt/internal/store/chunklist"
	"github.com/miniyt/miniyt/tables/chunk"
	"github.com/miniyt/miniyt/yt/guid"
)

// FuzzChunk reads in every way a chunk that its checksums vouch for wrongly. No read may panic, and
// one that succeeds gives the stated number of rows.
func FuzzChunk(f *testing.F) {
	for seed := range uint64(12) {
		rows := randomRows(rand.New(rand.NewPCG(seed, 0)))
		w := chunk.NewWriter(chunk.Config{Columns: []string{"k", "f"}, Key: key, Compress: true, NewID: guid.New, BlockBytes: 600 << (seed % 4), ChunkBytes: 1 << 20})
		for _, cells := range rows[:min(len(rows), 14)] {
			check(f, w.Append([]row.Value{cells[0].Value, cells[1].Value}, cells[2:]))
		}
		list, err := w.Finish()
		check(f, err)
		var data bytes.Buffer
		_, err = list.At(0).Blob.WriteTo(&data)
		check(f, err)
		f.Add(uint16(list.Stats().Rows), list.At(0).Meta, data.Bytes())
	}
	f.Fuzz(func(t *testing.T, rows uint16, meta, data []byte) {
		c := &chunklist.Chunk{Rows: int64(rows), Meta: meta, Blob: blob.FromBytes(data)}
		list, span := chunklist.Of(c), chunk.Span{From: int64(rows / 8), To: int64(rows)}
		_, _ = chunk.Search(list, nil, key, func(key []row.Value) bool { return row.Compare(key[0], row.Int64(2)) >= 0 })
		_ = chunk.AddStats(map[string]*chunk.ColumnStats{"f": {}, "c1": {}}, c)

		reader := chunk.NewRows(list, nil, func(name string) (string, bool) { return name, name != "c2" })
		reader.Seek(span)
		wantRows(t, span, func() (int, error) {
			_, err := reader.Next()
			return 1, err
		})
		for _, column := range []row.Column{{Name: "k", Kind: row.KindInt64}, {Name: "f", Kind: row.KindString}, {Name: "c1", Kind: row.KindAny}, {Name: "c3", Kind: row.KindString}} {
			batches := chunk.Scan(t.Context(), list, nil, []chunk.Span{span}, &scan.Request{Columns: []row.Column{column}})
			wantRows(t, span, func() (int, error) {
				batch, err := batches.Next()
				if err != nil {
					return 0, err
				}
				for i := range batch.Len {
					_ = batch.Cols[0].Value(i)
				}
				return batch.Len, nil
			})
		}
	})
}

func wantRows(t *testing.T, span chunk.Span, next func() (rows int, err error)) {
	for at := span.From; ; {
		rows, err := next()
		if (err == io.EOF) != (at == span.To) || at > span.To {
			t.Fatalf("at row %d of %v: %v", at, span, err)
		}
		if at += int64(rows); err != nil {
			return
		}
	}
}
