package lake

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	_ "github.com/duckdb/duckdb-go/v2" // registers the driver

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/bench/harness"
	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/lake"
	"github.com/miniyt/miniyt/yt/ypath"
)

// The tables, which all have the same rows. Each lies in a folder of its name.
const (
	plainTable   = "in_parquet"
	icebergTable = "in_iceberg"
	orcTable     = "in_orc"
	deltaTable   = "in_delta"
)

const facts = `SELECT i AS id, (hash(i) %% 1000000007) / 1000000.007::DOUBLE AS amount, hash(i, 1) >> 63 = 0 AS flag,
	'cat-' || hash(i * 3) %% 100 AS category, (hash(i * 5) %% 100000)::BIGINT AS item FROM range(%d) r(i)`

var columns = []struct {
	name  string
	typ   catalog.ColumnType
	delta string
}{
	{"id", catalog.BigInt, "long"}, {"amount", catalog.Double, "double"}, {"flag", catalog.Boolean, "boolean"},
	{"category", catalog.String, "string"}, {"item", catalog.BigInt, "long"},
}

// trial has both engines, with as many threads each, and a table of one Parquet file that DuckDB wrote.
type trial struct {
	*harness.B
	duck      *sql.DB
	ours      miniyt.Client
	dir, file string
}

func newTrial(b *harness.B) *trial {
	t := &trial{B: b, dir: b.TempDir()}
	var err error
	t.duck, err = sql.Open("duckdb", fmt.Sprintf("?threads=%d", runtime.GOMAXPROCS(0)))
	b.Check(err)
	b.Cleanup(func() { _ = t.duck.Close() })
	t.ours, err = miniyt.Open(lake.Enable(lake.Roots(t.dir)))
	b.Check(err)
	b.Cleanup(func() { _ = t.ours.Close() })
	b.Check(t.ours.Catalog().CreateLocation(context.Background(), catalog.Location{ID: "bench", URI: t.dir}))

	t.file = filepath.Join(t.dir, plainTable, "facts.parquet")
	b.Check(os.Mkdir(filepath.Dir(t.file), 0o700))
	_, err = t.duck.Exec("COPY (" + fmt.Sprintf(facts, b.Size(10_000_000)) + ") TO " + quoted(t.file))
	b.Check(err)
	t.create(plainTable, catalog.External, catalog.Storage{Format: catalog.Parquet})
	return t
}

func quoted(path string) string { return "'" + strings.ReplaceAll(path, "'", "''") + "'" }

func (t *trial) create(name string, kind catalog.TableType, storage catalog.Storage) {
	storage.LocationID = "bench"
	table := catalog.Table{Name: name, Type: kind, Storage: &storage}
	for _, c := range columns {
		table.Columns = append(table.Columns, catalog.Column{Name: c.name, Type: c.typ, Nullable: true})
	}
	t.Check(t.ours.Catalog().CreateTable(context.Background(), "default", table))
}

// rewrite has miniyt write the rows to a new table.
func (t *trial) rewrite(name string, storage catalog.Storage) {
	const staged = ypath.Path("//tmp/facts")
	ctx := context.Background()
	t.create(name, catalog.Managed, storage)
	t.Check(lake.CopyToYT(ctx, t.ours, plainTable, staged, nil))
	_, err := lake.CopyFromYT(ctx, t.ours, staged, name)
	t.Check(err)
	t.Check(t.ours.RemoveNode(ctx, staged, nil))
}

// addIceberg returns the pattern of the table's data files.
func (t *trial) addIceberg() string {
	t.rewrite(icebergTable, catalog.Storage{Format: catalog.Parquet, DataLakeType: catalog.Iceberg})
	return filepath.Join(t.dir, icebergTable, "data", "*.parquet")
}

func (t *trial) addORC() { t.rewrite(orcTable, catalog.Storage{Format: catalog.ORC}) }

// addDelta writes a log of one commit, which adds DuckDB's file.
func (t *trial) addDelta() {
	type object = map[string]any
	folder, name := filepath.Join(t.dir, deltaTable), filepath.Base(t.file)
	t.Check(os.MkdirAll(filepath.Join(folder, "_delta_log"), 0o700))
	t.Check(os.Link(t.file, filepath.Join(folder, name)))
	info, err := os.Stat(t.file)
	t.Check(err)

	var fields []object
	for _, c := range columns {
		fields = append(fields, object{"name": c.name, "type": c.delta, "nullable": true, "metadata": object{}})
	}
	actions := []object{
		{"protocol": object{"minReaderVersion": 1, "minWriterVersion": 2}},
		{"metaData": object{
			"id": "00000000-0000-4000-8000-000000000000", "format": object{"provider": "parquet"},
			"schemaString": t.encode(object{"type": "struct", "fields": fields}), "partitionColumns": []string{}, "configuration": object{},
		}},
		{"add": object{"path": name, "size": info.Size(), "partitionValues": object{}, "modificationTime": 0, "dataChange": true}},
	}
	log := ""
	for _, action := range actions {
		log += t.encode(action) + "\n"
	}
	t.Check(os.WriteFile(filepath.Join(folder, "_delta_log", "00000000000000000000.json"), []byte(log), 0o600))
	t.create(deltaTable, catalog.External, catalog.Storage{Format: catalog.Parquet, DataLakeType: catalog.DeltaLake})
}

func (t *trial) encode(v any) string {
	text, err := json.Marshal(v)
	t.Check(err)
	return string(text)
}
