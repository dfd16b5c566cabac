package lake_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/lake"
	"github.com/miniyt/miniyt/internal/test/suite"
)

// newExternal makes the EXTERNAL table t, and returns its folder.
func newExternal(t *testing.T, format string, properties map[string]string, columns ...string) (miniyt.Client, string) {
	c := suite.Open(t, lake.Enable())
	table := define("t", format, columns...)
	table.Type, table.Properties = catalog.External, properties
	return c, create(t, c, table)
}

func putParquet[T any](t *testing.T, path string, rows ...T) {
	check(t, os.MkdirAll(filepath.Dir(path), 0o777))
	check(t, parquet.WriteFile(path, rows))
}

func TestTextThatDoesNotParseIsRefusedUnlessAskedFor(t *testing.T) {
	for line, want := range map[string][2]string{
		"1|31/01/2024|1":          {"line 2, column day", "[1 1 0]"},
		`"1"|"2024-01-31"|"1"`:    {"line 2, column id", "[1 0 0]"},
		"1;2024-01-31;1":          {"column day is missing", "[1 0 0]"},
		"1|2024-01-31 10:00:00|1": {"line 2, column day", "[1 1 1]"},
		"1|2024-01-31|1.005":      {"line 2, column price", "[1 1 1]"},
	} {
		properties := map[string]string{"skip.header.line.count": "1"}
		c, folder := newExternal(t, "TEXTFILE", properties, "id INT", "day DATE", "price DECIMAL")
		put(t, folder+"/part.csv", "header\n"+line+"\n")
		wantError(t, scanError(t, c, "t"), "part.csv: line 2")
		wantError(t, scanError(t, c, "t"), want[0])

		properties["miniyt.strict"] = "false"
		c, folder = newExternal(t, "TEXTFILE", properties, "id INT", "day DATE", "price DECIMAL")
		put(t, folder+"/part.csv", "header\n"+line+"\n")
		wantQuery(t, c, "SELECT count(*), count(id), count(day) FROM t", want[1])
	}
	c, folder := newExternal(t, "TEXTFILE", map[string]string{"quoteChar": `"`}, "s STRING")
	put(t, folder+"/part.csv", "\"a\"\n")
	wantError(t, scanError(t, c, "t"), "quoteChar")
	c, folder = newExternal(t, "TEXTFILE", map[string]string{"skip.header.line.count": "1"}, "first STRING", "last STRING")
	put(t, folder+"/part.csv", "Last|First\nLee|Ann\n")
	wantError(t, scanError(t, c, "t"), "line 1 names last where the table has column first")
}

func TestOurBlankLineStaysARowUnderMoreColumns(t *testing.T) {
	c := suite.Open(t, lake.Enable())
	create(t, c, define("t", "TEXTFILE", "s STRING"))
	add(t, c, "t", object{"s": ""})
	check(t, redefine(t, c, "TEXTFILE", "s STRING", "n INT"))
	wantScan(t, c, "t", nil, "[n:<nil> s:]")
}

func TestChangeThatWouldMisreadOldFilesIsRefused(t *testing.T) {
	for _, step := range []struct {
		format, phrase string
		columns        []string
	}{
		{"TEXTFILE", "order of columns", []string{"b INT", "s STRUCT<x:int,y:int>"}},
		{"TEXTFILE", "order of columns", []string{"a INT", "b INT", "s STRUCT<y:int,x:int>"}},
		{"TEXTFILE", "", []string{"renamed INT", "b INT", "s STRUCT<x:int,y:int,z:int>"}},
		{"PARQUET", "names of columns", []string{"renamed INT", "b INT", "s STRUCT<x:int,y:int>"}},
		{"AVRO", "names of columns", []string{"a INT", "b INT", "s STRUCT<x:int,z:int>"}},
		{"AVRO", "", []string{"s STRUCT<y:int,x:int>", "b INT", "more INT"}},
	} {
		c := suite.Open(t, lake.Enable())
		create(t, c, define("t", step.format, "a INT", "b INT", "s STRUCT<x:int,y:int>"))
		add(t, c, "t", object{"a": 1, "b": 2})
		if err := redefine(t, c, step.format, step.columns...); step.phrase != "" {
			wantError(t, err, step.phrase)
		} else {
			check(t, err)
		}
		wantQuery(t, c, "SELECT b FROM t", "[2]")
	}
	c := suite.Open(t, lake.Enable())
	table := define("t", "TEXTFILE", "a INT")
	create(t, c, table)
	add(t, c, "t", object{"a": 1})
	table.Properties = map[string]string{"skip.header.line.count": "1"}
	wantError(t, c.Catalog().UpdateTable(t.Context(), "default", "t", table, nil), "skip.header.line.count")
}

func TestParquetColumnsThatTheTableDoesNotName(t *testing.T) {
	type result struct {
		First  int32  `parquet:"_col0"`
		Second string `parquet:"_col1"`
	}
	type named struct {
		ID int32 `parquet:"id"`
	}
	c, folder := newExternal(t, "PARQUET", nil, "id INT", "city STRING")
	putParquet(t, folder+"/000000_0", result{1, "Oslo"})
	wantScan(t, c, "t", nil, "[city:Oslo id:1]")
	putParquet(t, folder+"/city=Lima/a", named{2})
	wantError(t, scanError(t, c, "t"), "declare that as a partition")

	c, folder = newExternal(t, "PARQUET", nil, "n INT")
	putParquet(t, folder+"/a", named{2})
	wantError(t, scanError(t, c, "t"), "none of the table's columns, but id")
	c, folder = newExternal(t, "PARQUET", map[string]string{"parquet.column.index.access": "true"}, "n INT")
	putParquet(t, folder+"/a", named{2})
	wantScan(t, c, "t", nil, "[n:2]")
}

func TestFoldersThatALogGovernsAreRefused(t *testing.T) {
	for name, phrase := range map[string]string{
		"p=1/base_0000002_v0000031/0": "ACID", "p=1/delta_0000001_0000001_0000/0": "ACID", "_spark_metadata/0": "Spark stream",
	} {
		c, folder := newExternal(t, "TEXTFILE", nil, "n INT", "/", "p INT")
		put(t, folder+"/"+name, "1\n")
		wantError(t, scanError(t, c, "t"), phrase)
	}
}

func TestAvroKeepsMicrosecondsBesideHivesMilliseconds(t *testing.T) {
	c, _ := newExternal(t, "AVRO", nil, "at TIMESTAMP", "/", "p INT")
	var rows []object
	for _, at := range []string{"10:00:00.001", "10:00:00.000001", "10:00:00"} {
		rows = append(rows, object{"at": "1969-01-01 " + at, "p": 1}, object{"at": "1969-01-01 " + at, "p": 2})
	}
	commit, err := lake.Append(t.Context(), c, "t", slices.Values(rows))
	if err != nil || commit.Files != 4 {
		t.Fatalf("%+v, %v", commit, err)
	}
	for p := 1; p <= 2; p++ {
		wantScan(t, c, "t", &lake.ScanOptions{Columns: []string{"at"}, Where: object{"p": p}},
			"[at:1969-01-01T10:00:00.000001Z][at:1969-01-01T10:00:00.001Z][at:1969-01-01T10:00:00Z]")
	}
}

func TestDroppedColumnCannotComeBackWithItsOldValues(t *testing.T) {
	c := suite.Open(t, lake.Enable())
	for _, format := range []string{"PARQUET", "AVRO"} {
		update := func(columns ...string) error {
			return c.Catalog().UpdateTable(t.Context(), "default", format, define(format, format, columns...), nil)
		}
		create(t, c, define(format, format, "s STRUCT<a:int,b:int>", "secret INT"))
		check(t, update("s STRUCT<a:int,b:int>"))
		check(t, update("s STRUCT<a:int,b:int>", "secret INT")) // there are no files yet
		add(t, c, format, object{"s": object{"a": 1, "b": 2}, "secret": 3})
		check(t, update("s STRUCT<a:int>"))
		check(t, update("s STRUCT<a:int>", "other INT"))
		wantError(t, update("s STRUCT<a:int>", "other INT", "secret INT"), "column secret was dropped")
		wantError(t, update("s STRUCT<a:int,B:int>", "other INT"), "column s.b was dropped")
		wantScan(t, c, format, nil, "[other:<nil> s:map[a:1]]")
	}
}
