// Package analytics measures queries over files, and the sort operation, beside DuckDB, on the same rows and the same SQL, and
// checks that the answers agree. It needs cgo.
package analytics

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"iter"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime"
	"strings"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/bench/harness"
	"github.com/miniyt/miniyt/yt/ypath"
)

// record is a row of an answer.
type record = map[string]any

// engine runs SQL in which tables are written {name}.
type engine struct {
	name  string
	query func(text string) ([]record, error)
	drop  func(table string) error
}

var tableName = regexp.MustCompile(`\{(\w+)\}`)

// table is generated rows, in the form that each engine loads.
type table struct {
	name    string
	columns []string // as in CREATE TABLE
	values  iter.Seq[[]driver.Value]
	write   func(miniyt.Client) error
}

func pathOf(table string) ypath.Path { return ypath.Path("//tmp").Child(table) }

// newTable describes rows of a struct type.
func newTable[T any](name string, rows iter.Seq[T]) table {
	t := table{name: name}
	for field := range reflect.TypeFor[T]().Fields() {
		sqlType := map[string]string{"int64": "BIGINT", "float64": "DOUBLE", "string": "VARCHAR", "bool": "BOOLEAN"}
		t.columns = append(t.columns, field.Tag.Get("yson")+" "+sqlType[field.Type.Name()])
	}
	t.write = func(c miniyt.Client) error { return miniyt.WriteRows(context.Background(), c, pathOf(name), rows) }
	t.values = func(yield func([]driver.Value) bool) {
		values := make([]driver.Value, len(t.columns))
		for r := range rows {
			fields := reflect.ValueOf(r)
			for i := range values {
				values[i] = fields.Field(i).Interface()
			}
			if !yield(values) {
				return
			}
		}
	}
	return t
}

func (t table) createSQL() string {
	return fmt.Sprintf("CREATE TABLE %s (%s)", t.name, strings.Join(t.columns, ", "))
}

func queryOurs(c miniyt.Client, text string) (records []record, _ error) {
	for r, err := range miniyt.Query[record](context.Background(), c, tableName.ReplaceAllString(text, "[//tmp/$1]")) {
		if err != nil {
			return nil, err
		}
		records = append(records, r)
	}
	return records, nil
}

func openPeer(b *harness.B, name, driverName, source string, setup ...string) (engine, *sql.DB) {
	db, err := sql.Open(driverName, source)
	b.Check(err)
	b.Cleanup(func() { _ = db.Close() })
	db.SetMaxOpenConns(1)
	e := engine{name: name}
	e.query = func(text string) ([]record, error) { return queryPeer(db, tableName.ReplaceAllString(text, "$1")) }
	e.drop = func(table string) error {
		_, err := db.Exec("DROP TABLE " + table)
		return err
	}
	execute(b, db, setup...)
	return e, db
}

func execute(b *harness.B, db *sql.DB, statements ...string) {
	for _, statement := range statements {
		_, err := db.Exec(statement)
		b.Check(err)
	}
}

func queryPeer(db *sql.DB, text string) (records []record, err error) {
	rows, err := db.Query(text)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	names, err := rows.Columns()
	for err == nil && rows.Next() {
		values, targets := make([]any, len(names)), make([]any, len(names))
		for i := range targets {
			targets[i] = &values[i]
		}
		err = rows.Scan(targets...)
		r := record{}
		for i, name := range names {
			r[name] = values[i]
		}
		records = append(records, r)
	}
	return records, errors.Join(err, rows.Err())
}

// openDuckDB returns two engines, as neither is always the faster: one over a checkpointed file,
// which is compressed, and one over plain tables in memory. Both create tables in memory.
func openDuckDB(b *harness.B, tables []table) []engine {
	threads, file := fmt.Sprintf("SET threads = %d", runtime.GOMAXPROCS(0)), filepath.Join(b.TempDir(), "tables.duckdb")
	attach := "ATTACH '" + strings.ReplaceAll(file, "'", "''") + "' AS disk"
	inMemory, db := openPeer(b, "DuckDB in memory", "duckdb", "", threads, attach)
	for _, t := range tables {
		execute(b, db, t.createSQL())
		b.Check(appendToDuckDB(db, t))
		execute(b, db, fmt.Sprintf("CREATE TABLE disk.%s AS FROM %[1]s", t.name))
	}
	execute(b, db, "CHECKPOINT disk", "DETACH disk")
	onFile, _ := openPeer(b, "DuckDB on a file", "duckdb", "", threads, attach, "SET search_path = 'memory,disk'")
	return []engine{inMemory, onFile}
}

func appendToDuckDB(db *sql.DB, t table) error {
	conn, err := db.Conn(context.Background())
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Raw(func(raw any) error {
		appender, err := duckdb.NewAppenderFromConn(raw.(driver.Conn), "", t.name)
		if err != nil {
			return err
		}
		for values := range t.values {
			if err = appender.AppendRow(values...); err != nil {
				break
			}
		}
		return errors.Join(err, appender.Close())
	})
}
