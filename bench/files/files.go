// Package files measures a query over, an import of and an export to CSV, JSON Lines and Parquet beside
// DuckDB, and checks that the results agree. It needs cgo.
package files

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	_ "github.com/duckdb/duckdb-go/v2" // registers the driver

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/bench/harness"
	"github.com/miniyt/miniyt/transfer"
	"github.com/miniyt/miniyt/yt/ypath"
)

// Workloads are the comparisons of this package.
var Workloads = workloads()

// format is the name that an export takes, and the extension of its files.
type format struct{ name, extension string }

func workloads() (all []harness.Workload) {
	for _, f := range []format{{"csv", "csv"}, {"json", "jsonl"}, {"parquet", "parquet"}} {
		add := func(work string, durable bool, run func(*trial)) {
			name := "files/" + work + " " + f.extension
			all = append(all, harness.Workload{Name: name, Run: func(b *harness.B) { run(newTrial(b, name, f, durable)) }})
		}
		add("query", false, (*trial).query)
		add("import", true, (*trial).load)
		add("import in memory", false, (*trial).load)
		add("export", true, (*trial).export)
	}
	return all
}

const (
	peer   = "DuckDB"
	rounds = 5
	floor  = 1.2
	table  = ypath.Path("//tmp/orders")
)

// trial has both engines, in memory or else on disk, with as many threads each, and a file that DuckDB wrote.
type trial struct {
	*harness.B
	format
	times     *harness.Comparison
	duck      *sql.DB
	ours      miniyt.Client
	dir, file string
}

func newTrial(b *harness.B, name string, f format, durable bool) *trial {
	t := &trial{B: b, format: f, times: b.Compare(name, "ms"), dir: b.TempDir()}
	t.times.Want(peer, floor)
	var err error
	database, options := "", []miniyt.Option{miniyt.MemoryBudget(8 << 30), transfer.QueryFiles(nil, t.dir)}
	if durable {
		database, options = filepath.Join(b.TempDir(), "duckdb"), append(options, miniyt.Dir(b.TempDir()))
	}
	t.duck, err = sql.Open("duckdb", fmt.Sprintf("%s?threads=%d", database, runtime.GOMAXPROCS(0)))
	b.Check(err)
	b.Cleanup(func() { _ = t.duck.Close() })
	t.ours, err = miniyt.Open(options...)
	b.Check(err)
	b.Cleanup(func() { _ = t.ours.Close() })
	t.file = t.path("orders." + f.extension)
	b.Check(t.exec("CREATE TABLE orders AS " + fmt.Sprintf(orders, b.Size(1_000_000))))
	b.Check(t.exec("COPY orders TO " + quoted(t.file)))
	return t
}

func (t *trial) path(name string) string { return filepath.Join(t.dir, name) }

func quoted(path string) string { return "'" + strings.ReplaceAll(path, "'", "''") + "'" }

func (t *trial) exec(statement string) error {
	_, err := t.duck.Exec(statement)
	return err
}

// round times each engine once, in turn, so that a slow spell of the machine hits both alike.
func (t *trial) round(theirs, ours func() error) {
	t.times.Once(peer, 1, theirs)
	t.times.Once(harness.Ours, 1, ours)
}

func (t *trial) query() {
	text := report + quoted(t.file) + reportEnd
	for range rounds {
		var theirs, ours []total
		t.round(func() (err error) {
			theirs, err = duckTotals(t.duck, text)
			return err
		}, func() (err error) {
			ours, err = ourTotals(t.ours, text)
			return err
		})
		t.Check(compareTotals(ours, theirs))
	}
}

func (t *trial) load() {
	for range rounds {
		t.round(func() error { return t.exec("CREATE OR REPLACE TABLE loaded AS FROM " + quoted(t.file)) },
			func() error { return t.importFile(t.file) })
	}
	written := t.path("imported.parquet")
	t.Check(t.exportFile(written, "parquet"))
	t.checkRows(written)
}

func (t *trial) export() {
	source, written := t.path("source.parquet"), t.path("ours."+t.extension)
	t.Check(t.exec("COPY orders TO " + quoted(source)))
	t.Check(t.importFile(source))
	theirs := t.path("theirs." + t.extension)
	for range rounds {
		t.Check(errors.Join(os.RemoveAll(theirs), os.RemoveAll(written)))
		t.round(func() error { return t.exec("COPY orders TO " + quoted(theirs)) },
			func() error { return t.exportFile(written, t.name) })
	}
	t.checkRows(written)
}

func (t *trial) importFile(name string) error {
	_, err := transfer.ImportFiles(context.Background(), t.ours, name, table, &transfer.ImportOptions{Overwrite: true})
	return err
}

func (t *trial) exportFile(name, format string) error {
	file, err := os.Create(name)
	if err != nil {
		return err
	}
	_, err = transfer.Export(context.Background(), t.ours, table, file, &transfer.ExportOptions{Format: format})
	return errors.Join(err, file.Close())
}

// checkRows has DuckDB compare every value in a file with the generated one.
func (t *trial) checkRows(name string) {
	t.Check(t.exec("CREATE TABLE found AS FROM orders LIMIT 0; INSERT INTO found FROM " + quoted(name)))
	const differing = `SELECT count(*)
		FROM ((FROM found EXCEPT ALL FROM orders) UNION ALL (FROM orders EXCEPT ALL FROM found))`
	var rows int64
	t.Check(t.duck.QueryRow(differing).Scan(&rows))
	if rows != 0 {
		t.Fatalf("%d rows are in only one of %s and the generated table", rows, name)
	}
}
