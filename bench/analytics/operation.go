package analytics

import (
	"cmp"
	"context"
	"reflect"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/bench/harness"
	"github.com/miniyt/miniyt/ops"
)

// OperationWorkloads measures the sort operation beside DuckDB's ORDER BY into a table.
var OperationWorkloads = []harness.Workload{{Name: "operations/sort", Run: sortOperation}}

func sortOperation(b *harness.B) {
	const (
		order = "CREATE TABLE {result} AS SELECT * FROM {facts} ORDER BY amount"
		page  = "SELECT id, note FROM {result} LIMIT 20 OFFSET 1000"
	)
	rows := b.Size(10_000_000)
	tables := []table{newTable("facts", facts(rows))}
	c, err := miniyt.Open(miniyt.MemoryBudget(8 << 30)) // ample, as DuckDB's is
	b.Check(err)
	b.Cleanup(func() { _ = c.Close() })
	b.Check(tables[0].write(c))
	ctx, result := context.Background(), pathOf("result")
	comparison, sort := b.Compare("sort into a table", "ns/row"), ops.Sort("amount").From(pathOf("facts")).To(result)
	var want []record
	for range 3 {
		comparison.Once(harness.Ours, rows, func() error { return sort.Run(ctx, c) })
		want = nil
		for r, err := range miniyt.ReadRows[record](ctx, c, result+"{id,note}[#1000:#1020]") {
			b.Check(err)
			want = append(want, r)
		}
		b.Check(c.RemoveNode(ctx, result, nil))
	}
	for _, peer := range openDuckDB(b, tables) {
		comparison.Want(peer.name, 1.5)
		for range 3 {
			comparison.Once(peer.name, rows, func() error {
				_, err := peer.query(order)
				return err
			})
			got, err := peer.query(page)
			b.Check(cmp.Or(err, peer.drop("result")))
			if !reflect.DeepEqual(got, want) {
				b.Fatalf("%s has the rows %v, and miniyt %v", peer.name, got, want)
			}
		}
	}
}
