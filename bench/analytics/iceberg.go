package analytics

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/bench/harness"
	"github.com/miniyt/miniyt/catalog/lake"
)

// iceberg has miniyt read an Iceberg table that it wrote, and DuckDB the table's Parquet files.
func iceberg(b *harness.B) {
	dir, ctx := b.TempDir(), context.Background()
	c, err := miniyt.Open(lake.Enable(lake.Warehouse(dir)))
	b.Check(err)
	b.Cleanup(func() { _ = c.Close() })
	_, err = c.Exec(ctx, `CREATE TABLE default.facts
		(id BIGINT, account BIGINT, amount DOUBLE, category TEXT, note TEXT, flag BOOLEAN, item BIGINT)`)
	b.Check(err)
	_, err = lake.Append(ctx, c, "facts", facts(b.Size(10_000_000)))
	b.Check(err)

	files := "'" + strings.ReplaceAll(filepath.Join(dir, "default", "facts", "data", "*.parquet"), "'", "''") + "'"
	duck, _ := openPeer(b, "DuckDB", "duckdb", "", fmt.Sprintf("SET threads = %d", runtime.GOMAXPROCS(0)),
		"CREATE VIEW facts AS FROM read_parquet("+files+")")
	engines := []engine{duck, {name: harness.Ours, query: func(text string) ([]record, error) { return queryOurs(c, text) }}}
	for _, q := range parquetQueries {
		q.text = strings.Replace(q.text, "{facts}", "facts", 1)
		measure(b, "iceberg: "+q.name, q, engines).Want(duck.name, 1)
	}
}
