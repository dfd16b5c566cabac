package static_test

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/miniyt/miniyt/internal/base/budget"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/tables/static"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/ypath"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// sortedTable returns a table of some chunks with the key (a ascending, b descending), and its
// keys. Column n is the row's index.
func sortedTable(t *testing.T, r *rand.Rand) (*static.Table, [][2]int64) {
	table := must(static.Weak().Alter(schema.Schema{Columns: []schema.Column{
		{Name: "a", Type: schema.TypeInt64, SortOrder: schema.SortAscending},
		{Name: "b", Type: schema.TypeInt64, SortOrder: schema.SortDescending},
		{Name: "n", Type: schema.TypeInt64},
	}}))
	keys := make([][2]int64, r.IntN(60))
	for i := range keys {
		keys[i] = [2]int64{r.Int64N(8), r.Int64N(4)}
	}
	slices.SortFunc(keys, func(x, y [2]int64) int { return comparePrefix(x, y[:]) })
	memory, n := budget.New(budget.Default), int64(0)
	for part := range slices.Chunk(keys, 1+r.IntN(20)) {
		upload := must(table.PlanUpload(*ypath.NewRich("").SetAppend()))
		w := must(static.NewWriter(static.Storage{Budget: memory, NewID: guid.New}, upload.Schema, static.Limits{}))
		var batch row.Batch
		batch.Reset(slices.Repeat([]row.Column{{Kind: row.KindInt64}}, 3))
		for _, key := range part {
			batch.AppendRow([]row.Value{row.Int64(n), row.Int64(key[0]), row.Int64(key[1])})
			n++
		}
		if err := w.WriteBatch([]string{"n", "a", "b"}, &batch); err != nil {
			t.Fatal(err)
		}
		table = must(table.Append(upload.Content(must(w.Finish()))))
		w.Close()
	}
	if memory.Used() != 0 {
		t.Errorf("closed writers hold %d bytes", memory.Used())
	}
	return table, keys
}

func comparePrefix(key [2]int64, prefix []int64) int {
	for i, v := range prefix {
		if key[i] != v {
			return int(key[i]-v) * (1 - 2*i)
		}
	}
	return 0
}

// randomLimit returns a limit, and a test of whether a row lies at or past it.
func randomLimit(r *rand.Rand, relations [2]string) (ypath.ReadLimit, func(n int, key [2]int64) bool) {
	prefix := []int64{r.Int64N(10) - 1, r.Int64N(5)}[:r.IntN(3)]
	values := []any{}
	for _, v := range prefix {
		values = append(values, v)
	}
	switch after := r.IntN(2); r.IntN(3) {
	case 0:
		index := r.IntN(70) - 5
		return ypath.RowIndex(int64(index)), func(n int, _ [2]int64) bool { return n >= index }
	case 1:
		return ypath.Key(values...), func(_ int, key [2]int64) bool { return comparePrefix(key, prefix) >= 0 }
	default:
		return ypath.ReadLimit{KeyBound: &ypath.KeyBound{Relation: relations[after], Prefix: values}},
			func(_ int, key [2]int64) bool { return comparePrefix(key, prefix) >= after }
	}
}

func indexes(t *testing.T, s *static.Selection) (all []int64) {
	rows := s.Open(t.Context(), static.Control{})
	for {
		record, err := rows.Next()
		if errors.Is(err, io.EOF) {
			return must(all, rows.Close())
		}
		n, _ := must(record, err).Row.Get("n")
		all = append(all, n.Int64())
	}
}

func TestRangesAgreeWithAFilter(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		table, keys := sortedTable(t, r)
		var path ypath.Rich
		var want []int64
		for range 1 + r.IntN(3) {
			lower, pastLower := randomLimit(r, [2]string{">=", ">"})
			upper, pastUpper := randomLimit(r, [2]string{"<", "<="})
			path.AddRange(ypath.Interval(lower, upper))
			for n, key := range keys {
				if pastLower(n, key) && !pastUpper(n, key) {
					want = append(want, int64(n))
				}
			}
		}
		selection := must(table.Select(nil, path))
		if got := indexes(t, selection); !slices.Equal(got, want) || selection.Rows() != int64(len(want)) {
			t.Fatalf("seed %d: %v gives %v, want %v", seed, path, got, want)
		}
		var parts []int64
		for _, p := range static.PartitionInOrder([]*static.Selection{selection}, 1+r.Int64N(200)) {
			parts = append(parts, indexes(t, p[0])...)
		}
		if !slices.Equal(parts, want) {
			t.Fatalf("seed %d: the partitions of %v give %v, want %v", seed, path, parts, want)
		}
	}
}

func TestScanSeeksKeyRangesUnderRenamedColumns(t *testing.T) {
	for seed := range uint64(50) {
		r := rand.New(rand.NewPCG(seed, 1))
		table, keys := sortedTable(t, r)
		var got, want []int64
		for n, key := range keys {
			if key[0] == 1 || key[0] > 5 {
				want = append(want, int64(n))
			}
		}
		source := must(table.Select(nil, ypath.Rich{RenameColumns: map[string]string{"n": "b", "b": "n"}})).Source()
		for _, split := range must(source.Scan(t.Context(), &scan.Request{
			Columns: []row.Column{{Name: "b", Kind: row.KindInt64}}, Splits: 2,
			Ranges: []scan.Range{scan.Point([]row.Value{row.Int64(1)}), {Lower: scan.Bound{Prefix: []row.Value{row.Int64(5)}, Exclusive: true}}},
		})) {
			for batch, err := split.Next(); !errors.Is(err, io.EOF); batch, err = split.Next() {
				got = append(got, row.As[int64](must(batch, err).Cols[0].Bits)...)
			}
		}
		if fmt.Sprint(got) != fmt.Sprint(want) {
			t.Fatalf("seed %d: scanned %v, want %v", seed, got, want)
		}
	}
}
