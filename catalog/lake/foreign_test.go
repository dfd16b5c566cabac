package lake_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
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

// outsideTables are those of an archive that interop/lake/make_delta_hudi.py wrote, in a warehouse.
type outsideTables struct {
	c    miniyt.Client
	root string
}

// outsideState is a snapshot of such a table, as its writer reads it. The present one has the id 0.
type outsideState struct {
	Snapshot int64
	Table    catalog.Table
	Rows     []object
}

// unpackTables takes the tables whose names start with prefix.
func unpackTables(t testing.TB, archive, prefix string) outsideTables {
	t.Helper()
	warehouse := t.TempDir()
	c, err := miniyt.Open(lake.Enable(lake.Warehouse(warehouse)))
	check(t, err)
	t.Cleanup(func() { check(t, c.Close()) })
	o := outsideTables{c, filepath.Join(warehouse, "default")}
	packed, err := os.ReadFile(filepath.Join("testdata", archive+".tar.gz"))
	check(t, err)
	plain, err := gzip.NewReader(bytes.NewReader(packed))
	check(t, err)
	for entries := tar.NewReader(plain); ; {
		entry, err := entries.Next()
		if err == io.EOF {
			return o
		}
		check(t, err)
		if entry.Typeflag == tar.TypeReg && strings.HasPrefix(entry.Name, prefix) {
			data, err := io.ReadAll(entries)
			check(t, err)
			name := filepath.Join(o.root, entry.Name)
			check(t, os.MkdirAll(filepath.Dir(name), 0o777))
			check(t, os.WriteFile(name, data, 0o666))
		}
	}
}

// find returns the files that match a pattern, of which there must be some.
func (o outsideTables) find(t testing.TB, pattern string) []string {
	t.Helper()
	names, err := filepath.Glob(filepath.Join(o.root, pattern))
	if err != nil || len(names) == 0 {
		t.Fatalf("%s matches %q, %v", pattern, names, err)
	}
	return names
}

func (o outsideTables) remove(t *testing.T, pattern string) {
	t.Helper()
	for _, name := range o.find(t, pattern) {
		check(t, os.RemoveAll(name))
	}
}

func contentOf(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	check(t, err)
	return string(data)
}

func (o outsideTables) replace(t *testing.T, pattern, old, replacement string) {
	t.Helper()
	name := o.find(t, pattern)[0]
	if !strings.Contains(contentOf(t, name), old) {
		t.Fatalf("%s has no %q", name, old)
	}
	put(t, name, strings.ReplaceAll(contentOf(t, name), old, replacement))
}

// states returns the present state of a table, and then earlier ones.
func (o outsideTables) states(t testing.TB, name string) (states []outsideState) {
	t.Helper()
	check(t, json.Unmarshal([]byte(contentOf(t, filepath.Join(o.root, name+".json"))), &states))
	for i := range states {
		states[i].Table.Name = fmt.Sprint(name, i)
	}
	states[0].Table.Name = name
	return states
}

// declare creates the table with its present columns.
func (o outsideTables) declare(t testing.TB, name string) outsideState {
	t.Helper()
	state := o.states(t, name)[0]
	create(t, o.c, state.Table)
	return state
}

func jsonLines(t testing.TB, rows []object) string {
	lines := make([]string, len(rows))
	for i, r := range rows {
		line, err := json.Marshal(r)
		check(t, err)
		lines[i] = string(line)
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

func (s outsideState) read(t testing.TB, c miniyt.Client, where object) (string, error) {
	var rows []object
	for r, err := range lake.Scan[object](t.Context(), c, s.Table.Name, &lake.ScanOptions{SnapshotID: s.Snapshot, Where: where}) {
		if err != nil {
			return "", err
		}
		rows = append(rows, r)
	}
	return jsonLines(t, rows), nil
}

func (s outsideState) want(t *testing.T, c miniyt.Client) {
	t.Helper()
	if got, err := s.read(t, c, nil); got != jsonLines(t, s.Rows) || err != nil {
		t.Fatalf("%s has\n%s, %v; want\n%s", s.Table.Name, got, err, jsonLines(t, s.Rows))
	}
}

// wantEachValue looks for each text in the rows, which is how decimals and moments are spelt too.
func (s outsideState) wantEachValue(t *testing.T, c miniyt.Client) {
	t.Helper()
	for _, r := range s.Rows[:min(len(s.Rows), 4)] {
		for column, value := range r {
			if _, isText := value.(string); !isText && value != nil {
				continue
			}
			want := slices.DeleteFunc(slices.Clone(s.Rows), func(other object) bool {
				return value == nil && other[column] != nil || value != nil && other[column] != value
			})
			if got, err := s.read(t, c, object{column: value}); got != jsonLines(t, want) || err != nil {
				t.Fatalf("%s has for %s = %v\n%s, %v", s.Table.Name, column, value, got, err)
			}
		}
	}
}

func TestTablesOfOutsideWriters(t *testing.T) {
	for _, archive := range []string{"delta", "hudi"} {
		o := unpackTables(t, archive, "")
		for _, described := range o.find(t, "*.json") {
			name := strings.TrimSuffix(filepath.Base(described), ".json")
			t.Run(name, func(t *testing.T) {
				states := o.states(t, name)
				for _, state := range states {
					create(t, o.c, state.Table)
					state.want(t, o.c)
				}
				states[0].wantEachValue(t, o.c)
				wantQuery(t, o.c, "SELECT count(*) FROM "+name, fmt.Sprintf("[%d]", len(states[0].Rows)))
				wantError(t, tryAppend(t, o.c, name, object{"id": 1}), "can be read, but not written")
			})
		}
	}
}

// wantRightOrError removes each file of a table in turn, and then cuts it short.
func wantRightOrError(t *testing.T, o outsideTables, name string, harmless func(file string) bool) {
	state := o.declare(t, name)
	failures := 0
	for _, file := range filesIn(filepath.Join(o.root, name)) {
		content := contentOf(t, file)
		for _, keep := range []int{-1, 0, len(content) / 2} {
			if keep < 0 && !harmless(file) {
				continue
			} else if keep < 0 {
				check(t, os.Remove(file))
			} else {
				put(t, file, content[:keep])
			}
			got, err := state.read(t, o.c, nil)
			if err != nil {
				failures++
			} else if got != jsonLines(t, state.Rows) {
				t.Errorf("with %d bytes of %s, the table has\n%s", keep, file, got)
			}
		}
		put(t, file, content)
	}
	if failures == 0 {
		t.Error("no damage mattered")
	}
}

// fuzzTableFile replaces one of the files that match the patterns, and reads its table.
func fuzzTableFile(f *testing.F, archive string, patterns ...string) {
	o := unpackTables(f, archive, "")
	var files, tables []string
	for _, pattern := range patterns {
		name, _, _ := strings.Cut(pattern, "/")
		if !slices.Contains(tables, name) {
			o.declare(f, name)
		}
		for _, file := range o.find(f, pattern) {
			f.Add(uint8(len(files)), []byte(contentOf(f, file)))
			files, tables = append(files, file), append(tables, name)
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		file, table := files[int(which)%len(files)], tables[int(which)%len(files)]
		defer put(t, file, contentOf(t, file))
		put(t, file, string(data))
		_, queryErr := sorted(miniyt.Query[[]any](t.Context(), o.c, "SELECT * FROM "+table+" WHERE id > 1"))
		snapshots, listErr := lake.Snapshots(t.Context(), o.c, table)
		var pastErr error
		if len(snapshots) > 0 {
			_, pastErr = sorted(lake.Scan[object](t.Context(), o.c, table, &lake.ScanOptions{SnapshotID: snapshots[0].ID}))
		}
		if text := fmt.Sprintf("%+v %+v %+v", queryErr, listErr, pastErr); strings.Contains(text, "Internal error") {
			t.Fatal(text)
		}
	})
}

func TestFolderOfALogIsNoPlainTable(t *testing.T) {
	for lakeType, log := range map[string]string{"deltalake": "_delta_log/00000000000000000000.json", "hudi": ".hoodie/hoodie.properties"} {
		root := t.TempDir()
		c := suite.Open(t, lake.Enable(lake.Warehouse(filepath.Join(root, "w")), lake.Roots(root)))
		for _, table := range []string{filepath.Join(root, "w", "default", "all", "t"), filepath.Join(root, "t")} {
			put(t, filepath.Join(table, log), "{}")
			writeNumbers(t, filepath.Join(table, "k=1", "a.parquet"), 1)
		}
		for i, folder := range []string{"all", "all/t", "all/t/k=1"} {
			plain := define(fmt.Sprint("t", i), "PARQUET", "n BIGINT")
			plain.Type, plain.Storage.RelativePath = catalog.External, folder
			create(t, c, plain)
			wantError(t, scanError(t, c, plain.Name), "EXTERNAL table with dataLakeType "+lakeType)
		}
		for _, name := range []string{"t", "t/k=1", "t/*/*.parquet", "t/**/*.parquet"} {
			_, err := sorted(miniyt.Query[[]any](t.Context(), c, "SELECT * FROM '"+filepath.Join(root, name)+"'"))
			wantError(t, err, "with dataLakeType "+lakeType)
		}
		wantQuery(t, c, "SELECT n FROM '"+filepath.Join(root, "t/k=1/a.parquet")+"'", "[1]")
	}
}
