package chunk_test

import (
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/miniyt/miniyt/internal/base/budget"
	"github.com/miniyt/miniyt/internal/base/cache"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/store/chunklist"
	"github.com/miniyt/miniyt/tables/chunk"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/schema"
)

var key = []schema.SortColumn{{Name: "k", SortOrder: schema.SortAscending}}

// generators each provoke one encoding.
var generators = []func(*rand.Rand) row.Value{
	func(*rand.Rand) row.Value { return row.Value{} },
	func(*rand.Rand) row.Value { return row.Int64(-7) },
	func(r *rand.Rand) row.Value { return row.Int64(r.Int64N(200) - 100) },
	func(r *rand.Rand) row.Value { return row.Int64(math.MinInt64 + r.Int64N(1<<16)) },
	func(r *rand.Rand) row.Value { return row.Uint64(math.MaxUint64 - r.Uint64N(1<<30)) },
	func(r *rand.Rand) row.Value { return row.Int64(int64(r.Uint64())) },
	func(r *rand.Rand) row.Value { return row.Double([]float64{math.NaN(), -1, 2, math.Inf(1)}[r.IntN(4)]) },
	func(r *rand.Rand) row.Value { return row.Boolean(r.IntN(2) == 0) },
	func(r *rand.Rand) row.Value { return row.String(strings.Repeat("ab", r.IntN(3))) },
	func(r *rand.Rand) row.Value { return row.String(strings.Repeat(fmt.Sprint(r.Int()), 1+r.IntN(4))) },
	func(r *rand.Rand) row.Value { return row.Any([]string{"[]", "{}"}[r.IntN(2)]) },
}

// randomRows returns rows that ascend by k, have f next, and then others in varying shapes.
func randomRows(r *rand.Rand) []row.Row {
	columns := make([]func() row.Value, 4)
	for i := range columns {
		often, seldom := generators[r.IntN(len(generators))], generators[r.IntN(len(generators))]
		seldom = []func(*rand.Rand) row.Value{often, generators[0], seldom}[r.IntN(3)]
		columns[i] = func() row.Value { return []func(*rand.Rand) row.Value{seldom, often, often}[r.IntN(3)](r) }
	}
	rows, varied := make([]row.Row, 1+r.IntN(600)), r.IntN(2) == 0
	for i := range rows {
		rows[i] = row.Row{{Name: "k", Value: row.Int64(int64(i / 3))}, {Name: "f", Value: columns[0]()}}
		others := []int{1, 2, 3}
		if varied && i > 5 {
			r.Shuffle(3, func(a, b int) { others[a], others[b] = others[b], others[a] })
			others = others[:r.IntN(4)]
		}
		for _, c := range others {
			rows[i] = append(rows[i], row.Cell{Name: fmt.Sprint("c", c), Value: columns[c]()})
		}
	}
	return rows
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, r *rand.Rand, rows []row.Row) chunklist.List {
	w := chunk.NewWriter(chunk.Config{
		Columns: []string{"k", "f"}, Key: key, Compress: r.IntN(2) == 0, NewID: guid.New,
		BlockBytes: 1 + r.Int64N(20_000), ChunkBytes: 1 + r.Int64N(30_000),
	})
	var weight int64
	for _, cells := range rows {
		check(t, w.Append([]row.Value{cells[0].Value, cells[1].Value}, cells[2:]))
		weight += cells.Weight()
	}
	list, err := w.Finish()
	if stats := list.Stats(); err != nil || stats.Rows != int64(len(rows)) || stats.DataWeight != weight {
		t.Fatalf("wrote %+v, %v; want %d rows of weight %d", stats, err, len(rows), weight)
	}
	return list
}

func TestEveryReadAgreesWithTheWrittenRows(t *testing.T) {
	for seed := range uint64(150) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 0))
			rows := randomRows(r)
			list, memory := write(t, r, rows), budget.New(16<<10)
			cache := cache.New(memory)
			from := r.IntN(len(rows))
			to := from + r.IntN(len(rows)-from+1)
			checkRows(t, list, cache, rows, chunk.Span{To: int64(len(rows))})
			checkRows(t, list, cache, rows, chunk.Span{From: int64(from), To: int64(to)})
			for _, name := range []string{"f", "c1", "absent"} {
				checkScan(t, list, cache, rows, chunk.Span{From: int64(from), To: int64(to)}, name)
			}
			target := r.Int64N(250)
			at, err := chunk.Search(list, cache, key, func(key []row.Value) bool { return key[0].Int64() >= target })
			if want := min(3*target, int64(len(rows))); err != nil || at != want {
				t.Errorf("Search = %d, %v; want %d", at, err, want)
			}
			if used := memory.Used(); used > memory.Limit()/2 || !memory.Reserve(memory.Limit()) {
				t.Errorf("the cache took %d bytes, or would not give them back", used)
			}
		})
	}
}

func checkRows(t *testing.T, list chunklist.List, cache *chunk.Cache, rows []row.Row, span chunk.Span) {
	reader := chunk.NewRows(list, cache, func(name string) (string, bool) { return name, name != "c2" })
	reader.Seek(span)
	for _, want := range rows[span.From:span.To] {
		want = slices.DeleteFunc(slices.Clone(want), func(c row.Cell) bool { return c.Name == "c2" })
		if got, err := reader.Next(); err != nil || !slices.Equal(got, want) {
			t.Fatalf("read %v, %v; want %v", got, err, want)
		}
	}
	if _, err := reader.Next(); !errors.Is(err, io.EOF) {
		t.Fatalf("after the span: %v", err)
	}
	check(t, reader.Close())
}

func checkScan(t *testing.T, list chunklist.List, cache *chunk.Cache, rows []row.Row, span chunk.Span, name string) {
	var want []row.Value
	kind := row.KindNull
	for _, cells := range rows[span.From:span.To] {
		v, _ := cells.Get(name)
		if want = append(want, v); kind == row.KindNull {
			kind = v.Kind()
		} else if v.Kind() != kind && !v.IsNull() {
			kind = row.KindAny
		}
	}
	var stats scan.Stats
	stream := chunk.Scan(t.Context(), list, cache, []chunk.Span{span}, &scan.Request{
		Columns: []row.Column{{Name: name, Kind: kind}},
		Skip:    func(block []scan.Stats) bool { stats = block[0]; return false },
	})
	for len(want) > 0 {
		batch, err := stream.Next()
		check(t, err)
		for i := range batch.Len {
			if got := batch.Cols[0].Value(i); got != want[i] || !admits(stats, got) {
				t.Fatalf("%s: scanned %v in a block of %+v, want %v", name, got, stats, want[i])
			}
		}
		want = want[batch.Len:]
	}
	if _, err := stream.Next(); !errors.Is(err, io.EOF) {
		t.Fatalf("after the span: %v", err)
	}
	check(t, stream.Close())
}

func admits(s scan.Stats, v row.Value) bool {
	if v.IsNull() {
		return !s.NoNulls
	}
	return !s.AllNulls && row.Compare(v, s.Min) >= 0 && (s.Max.IsNull() || row.Compare(v, s.Max) <= 0)
}

func TestRepeatedStringsShareADictionaryAndSkippedBlocksGiveNoRows(t *testing.T) {
	w := chunk.NewWriter(chunk.Config{Columns: []string{"n", "s"}, BlockBytes: 1 << 30, ChunkBytes: 1 << 30, NewID: guid.New})
	const rows = 100_000
	for i := range rows {
		check(t, w.Append([]row.Value{row.Int64(int64(i)), row.String([]string{"north", "south"}[i%2])}, nil))
	}
	list, err := w.Finish()
	if check(t, err); list.Stats().Compressed > 4*rows {
		t.Errorf("%d rows take %d bytes", rows, list.Stats().Compressed)
	}
	stream := chunk.Scan(t.Context(), list, nil, []chunk.Span{{To: rows}}, &scan.Request{
		Columns: []row.Column{{Name: "n", Kind: row.KindInt64}, {Name: "s", Kind: row.KindString}},
		Skip:    func(block []scan.Stats) bool { return block[0].Max.Int64() < rows-1 },
	})
	batch, err := stream.Next()
	if check(t, err); batch.Cols[0].Bits[0] != 3<<15 || len(batch.Cols[1].Dict.Strs) != 2 {
		t.Errorf("the first batch starts at %d with the dictionary %v", batch.Cols[0].Bits[0], batch.Cols[1].Dict)
	}
}

func TestAColumnNamedTwiceIsRefused(t *testing.T) {
	w := chunk.NewWriter(chunk.Config{BlockBytes: 1 << 20})
	if err := w.Append(nil, row.Row{{Name: "a"}, {Name: "b"}, {Name: "a"}}); err == nil {
		t.Error("the row was taken")
	}
}

func TestWideRowsWithNoSchemaShareABlock(t *testing.T) {
	wide := make(row.Row, 5000)
	for i := range wide {
		wide[i] = row.Cell{Name: fmt.Sprint(i), Value: row.Int64(1)}
	}
	size := func(rows int) int {
		w := chunk.NewWriter(chunk.Config{NewID: guid.New, BlockBytes: 1 << 20, ChunkBytes: 1 << 20})
		for range rows {
			check(t, w.Append(nil, wide))
		}
		list, err := w.Finish()
		check(t, err)
		return int(list.At(0).Blob.Size()) + len(list.At(0).Meta)
	}
	if one, ten := size(1), size(10); ten > 2*one {
		t.Errorf("one row takes %d bytes, and ten of the same %d", one, ten)
	}
}
