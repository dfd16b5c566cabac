package analytics

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/bench/harness"
	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/lake"
)

var parquetQueries = []query{
	{name: "filter and sum", text: "SELECT count(*) AS n, sum(amount) AS total FROM {facts} WHERE amount < 500 AND flag"},
	{name: "filter and group", text: "SELECT category, count(*) AS n, sum(amount) AS total FROM {facts} WHERE item % 4 = 1 GROUP BY category ORDER BY category"},
}

// parquet has both engines read the same files: one that DuckDB wrote, then one that miniyt wrote.
func parquet(b *harness.B) {
	dir := b.TempDir()
	c, err := miniyt.Open(lake.Enable(lake.Roots(dir)))
	b.Check(err)
	b.Cleanup(func() { _ = c.Close() })
	duck, db := openPeer(b, "DuckDB", "duckdb", "", fmt.Sprintf("SET threads = %d", runtime.GOMAXPROCS(0)))
	quoted := func(path string) string { return "'" + strings.ReplaceAll(path, "'", "''") + "'" }

	theirs := quoted(filepath.Join(dir, "theirs.parquet"))
	execute(b, db, fmt.Sprintf(`COPY (SELECT i AS id, (hash(i) %% 1000000007) / 1000000.007::DOUBLE AS amount, hash(i, 1) >> 63 = 0 AS flag,
		'cat-' || hash(i * 3) %% 100 AS category, (hash(i * 5) %% 100000)::BIGINT AS item FROM range(%d) r(i)) TO %s`, b.Size(10_000_000), theirs))
	ours := quoted(rewrite(b, c, theirs, filepath.Join(dir, "copy")))

	engines := []engine{duck, {name: harness.Ours, query: func(text string) ([]record, error) { return queryOurs(c, text) }}}
	for _, file := range [][2]string{{"DuckDB's file", theirs}, {"miniyt's file", ours}} {
		for _, q := range parquetQueries {
			q.text = strings.Replace(q.text, "{facts}", file[1], 1)
			measure(b, "parquet/"+file[0]+": "+q.name, q, engines).Want(duck.name, 1.2)
		}
	}
}

// rewrite copies a file into a catalog table beneath dir, and returns the pattern of its files.
func rewrite(b *harness.B, c miniyt.Client, source, dir string) string {
	ctx := context.Background()
	_, err := c.Exec(ctx, "CREATE TABLE [//tmp/facts] AS SELECT * FROM "+source)
	b.Check(err)
	b.Check(c.Catalog().CreateLocation(ctx, catalog.Location{ID: "copy", URI: dir}))
	table := catalog.Table{Name: "facts", Type: catalog.Managed, Storage: &catalog.Storage{Format: catalog.Parquet, LocationID: "copy"}}
	for _, column := range []string{"id BIGINT", "amount DOUBLE", "flag BOOLEAN", "category STRING", "item BIGINT"} {
		name, typ, _ := strings.Cut(column, " ")
		table.Columns = append(table.Columns, catalog.Column{Name: name, Type: catalog.ColumnType(typ), Nullable: true})
	}
	b.Check(c.Catalog().CreateTable(ctx, "default", table))
	_, err = lake.CopyFromYT(ctx, c, pathOf("facts"), "facts")
	b.Check(err)
	b.Check(c.RemoveNode(ctx, pathOf("facts"), nil))
	return filepath.Join(dir, "facts", "*.parquet")
}
