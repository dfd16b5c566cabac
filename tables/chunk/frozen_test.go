package chunk_test

import (
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/store/blob"
	"github.com/miniyt/miniyt/internal/store/chunklist"
	"github.com/miniyt/miniyt/tables/chunk"
)

// frozenRows are those of the chunk in testdata. They take every width of number, every kind, nulls,
// a dictionary, mixed kinds, varying shapes, compression and several blocks.
func frozenRows() []row.Row {
	rows := make([]row.Row, 60)
	for i := range rows {
		n := int64(i)
		kinds := []row.Value{{}, row.Int64(-n), row.Uint64(1 << i), row.Double(1 / float64(n)), row.Boolean(i%2 == 0), row.String("s"), row.Any("[#]")}
		rows[i] = row.Row{
			{Name: "k", Value: row.Int64(n - 30)}, {Name: "f", Value: kinds[i%len(kinds)]}, {Name: "null"},
			{Name: "same", Value: row.Uint64(math.MaxUint64)}, {Name: "short", Value: row.Int64(n << 8)}, {Name: "wide", Value: row.Uint64(uint64(n) << 20)},
			{Name: "double", Value: kinds[3]}, {Name: "flag", Value: kinds[i%2*4]}, {Name: "any", Value: kinds[6]},
			{Name: "word", Value: row.String(strings.Repeat("ab", i%3))}, {Name: "text", Value: row.String(strings.Repeat(fmt.Sprint(i), 20))},
		}
		if i > 40 {
			rows[i] = rows[i][:2+i%9]
		}
	}
	return rows
}

// The files are never written anew: what a release has stored stays readable.
func TestChunkOfTheFirstReleaseIsRead(t *testing.T) {
	meta, err := os.ReadFile("testdata/v1.meta")
	check(t, err)
	data, err := os.ReadFile("testdata/v1.blob")
	check(t, err)
	rows := frozenRows()
	list, all := chunklist.Of(&chunklist.Chunk{Rows: int64(len(rows)), Meta: meta, Blob: blob.FromBytes(data)}), chunk.Span{To: int64(len(rows))}
	checkRows(t, list, nil, rows, all)
	for _, cell := range rows[0] {
		checkScan(t, list, nil, rows, all, cell.Name)
	}
	if at, err := chunk.Search(list, nil, key, func(key []row.Value) bool { return key[0].Int64() >= 15 }); at != 45 || err != nil {
		t.Errorf("Search = %d, %v; want 45", at, err)
	}
}
