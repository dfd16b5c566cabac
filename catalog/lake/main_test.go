package lake_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/lake"
	"github.com/miniyt/miniyt/internal/test/suite"
)

type object = map[string]any

var check = suite.Check

// define returns a MANAGED table of a format, or "iceberg". A column is "name TYPE", or "name TYPE<...>";
// after a "/" come the partitions, as "name TYPE [function]".
func define(name, format string, columns ...string) catalog.Table {
	t := catalog.Table{Name: name, Type: catalog.Managed, Storage: &catalog.Storage{Format: catalog.Format(format), LocationID: "w", FieldDelimiter: "|"}}
	if format == "iceberg" {
		t.Storage.Format, t.Storage.DataLakeType = catalog.Parquet, catalog.Iceberg
	}
	for i, text := range columns {
		words := append(strings.Fields(text), "", "")
		typ, _, complex := strings.Cut(words[1], "<")
		c := catalog.Column{Name: words[0], Type: catalog.ColumnType(typ), Nullable: true}
		if complex {
			c.ComplexTypeDetail = words[1]
		} else if typ == "DECIMAL" {
			c.Precision, c.Scale = new(20), new(2)
		}
		if slices.Contains(columns[:i], "/") {
			t.Partitions = append(t.Partitions, catalog.Partition{Name: c.Name, Type: c.Type, Function: catalog.Transform(words[2])})
		} else if text != "/" {
			t.Columns = append(t.Columns, c)
		}
	}
	return t
}

// create makes the table in the default database, and returns its folder.
func create(t testing.TB, c miniyt.Client, table catalog.Table) string {
	t.Helper()
	check(t, c.Catalog().CreateTable(t.Context(), "default", table))
	got, err := c.Catalog().GetTable(t.Context(), "default", table.Name, nil)
	check(t, err)
	return strings.TrimPrefix(got.Storage.LocationURI, "file://")
}

func tryAppend(t testing.TB, c miniyt.Client, table string, rows ...object) error {
	_, err := lake.Append(t.Context(), c, table, slices.Values(rows))
	return err
}

func add(t testing.TB, c miniyt.Client, table string, rows ...object) {
	t.Helper()
	check(t, tryAppend(t, c, table, rows...))
}

// sorted returns rows in text, in order.
func sorted[T any](rows func(func(T, error) bool)) (string, error) {
	var lines []string
	for r, err := range rows {
		if err != nil {
			return "", err
		}
		lines = append(lines, strings.TrimPrefix(fmt.Sprint(r), "map"))
	}
	slices.Sort(lines)
	return strings.Join(lines, ""), nil
}

func scanError(t *testing.T, c miniyt.Client, table string) error {
	_, err := sorted(lake.Scan[object](t.Context(), c, table, nil))
	return err
}

func wantScan(t *testing.T, c miniyt.Client, table string, options *lake.ScanOptions, want string) {
	t.Helper()
	if got, err := sorted(lake.Scan[object](t.Context(), c, table, options)); got != want || err != nil {
		t.Fatalf("%s has %s, %v; want %s", table, got, err, want)
	}
}

func wantQuery(t *testing.T, c miniyt.Client, sql, want string) {
	t.Helper()
	if got, err := sorted(miniyt.Query[[]any](t.Context(), c, sql)); got != want || err != nil {
		t.Fatalf("%s gives %s, %v; want %s", sql, got, err, want)
	}
}

func wantError(t *testing.T, err error, phrase string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) {
		t.Fatalf("error = %v, want one with %q", err, phrase)
	}
}

// filesIn returns the paths of all files beneath dir, hidden ones too.
func filesIn(dir string) (paths []string) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

func wantFiles(t *testing.T, dir string, n int) {
	t.Helper()
	if got := filesIn(dir); len(got) != n {
		t.Fatalf("%s holds %q, want %d files", dir, got, n)
	}
}

func put(t *testing.T, path, content string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o777))
	check(t, os.WriteFile(path, []byte(content), 0o666))
}
