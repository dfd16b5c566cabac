package lake_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/lake"
	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

var formats = []string{"TEXTFILE", "PARQUET", "ORC", "AVRO", "iceberg"}

func TestGoValuesComeBackFromEveryFormat(t *testing.T) {
	type point struct {
		X    *int      `yson:"x"`
		When time.Time `yson:"when"`
	}
	type order struct {
		ID    int8           `yson:"id"`
		Price string         `yson:"price"`
		At    time.Time      `yson:"at"`
		Blob  []byte         `yson:"blob"`
		Tags  map[string]int `yson:"tags"`
		Path  []point        `yson:"path"`
		Day   time.Time      `yson:"day"`
	}
	at := time.Date(1969, 12, 31, 23, 59, 59, 123456000, time.UTC)
	want := []order{{-7, "-123456789012345678.90", at, []byte{0, 255}, map[string]int{"a": 1}, []point{{new(1), at}, {nil, at}}, at.Truncate(24 * time.Hour)}}
	suite.Run(t, func(t *testing.T, c miniyt.Client) {
		for _, format := range formats {
			if format == "ORC" { // which cannot hold that moment
				continue
			}
			create(t, c, define(format, format, "id TINYINT", "price DECIMAL", "at TIMESTAMP", "blob BYTES", "tags MAP<string,int>",
				"path ARRAY<struct<x:int,when:timestamp>>", "/", "day DATE"))
			commit, err := lake.Append(t.Context(), c, format, slices.Values(want))
			check(t, err)
			var got []order
			for o, err := range lake.Scan[order](t.Context(), c, "default."+format, nil) {
				check(t, err)
				got = append(got, o)
			}
			if !reflect.DeepEqual(got, want) || commit.Rows != 1 || commit.Files != 1 {
				t.Errorf("%s: got %+v after %+v, want %+v", format, got, commit, want)
			}
			wantQuery(t, c, "SELECT id, year(at) FROM default."+format+" WHERE day = DATE '1969-12-31'", "[-7 1969]")
		}
	}, lake.Enable())
}

func TestBadRowAddsNothing(t *testing.T) {
	c := suite.Open(t, lake.Enable())
	for _, format := range formats {
		table := define(format, format, "n TINYINT", "price DECIMAL", "code VARCHAR", "day DATE", "/", "p STRING")
		table.Columns[0].Nullable, table.Columns[2].Precision = false, new(2)
		folder := create(t, c, table)
		for phrase, bad := range map[string]object{
			"out of allowed range": {"n": 128}, "cannot be null": {}, "Unknown column": {"n": 1, "other": 1}, "utf8": {"n": 1, "p": "\xff"},
			"too many digits": {"n": 1, "price": "0.001"}, "longer than 2": {"n": 1, "code": "abc"}, "not a date": {"n": 1, "day": "01/02/2024"},
		} {
			err := tryAppend(t, c, format, object{"n": 1, "p": "a"}, object{"n": 2, "p": "b"}, bad)
			wantError(t, err, phrase)
			wantError(t, err, "row 3")
			suite.WantCode(t, err, yterrors.CodeSchemaViolation)
		}
		wantFiles(t, folder, 0)
	}
}

func TestHivePartitions(t *testing.T) {
	c := suite.Open(t, lake.Enable())
	folder := create(t, c, define("t", "TEXTFILE", "n INT", "/", "city STRING", "year INT"))
	add(t, c, "t", object{"n": 1, "city": "../a b=表", "year": 2024}, object{"n": 2, "city": ""}, object{"n": 3, "city": "../a b=表", "year": 2024})
	put(t, folder+"/city=Oslo/year=1999/found", "4\n")
	put(t, folder+"/city=Oslo/year=1999/_SUCCESS", "5\n")
	partitions, err := lake.Partitions(t.Context(), c, "t")
	want := "[{city=..%2Fa b%3D表/year=2024 map[city:../a b=表 year:2024] 1 4} {city=Oslo/year=1999 map[city:Oslo year:1999] 1 2} " +
		"{city=__HIVE_DEFAULT_PARTITION__/year=__HIVE_DEFAULT_PARTITION__ map[] 1 2}]"
	if got := fmt.Sprint(partitions); got != want || err != nil {
		t.Fatalf("partitions = %s, %v; want %s", got, err, want)
	}
	wantError(t, tryAppend(t, c, "t", object{"city": strings.Repeat("/", 100)}), "longer than 255")

	put(t, folder+"/city=Rome/year=1/broken.gz", "not gzip")
	wantQuery(t, c, "SELECT n, city FROM t WHERE year > 1000", "[1 ../a b=表][3 ../a b=表][4 Oslo]")
	wantScan(t, c, "t", &lake.ScanOptions{Columns: []string{"n"}, Where: object{"city": nil}}, "[n:2]")
	wantError(t, scanError(t, c, "t"), "broken.gz")
	put(t, folder+"/city=Rome/stray", "6\n")
	wantError(t, scanError(t, c, "t"), "no folder of partition year")
}

func TestRowsInAnyOrderUnderASmallBudget(t *testing.T) {
	c := suite.Open(t, lake.Enable(), miniyt.MemoryBudget(1<<20))
	create(t, c, define("t", "PARQUET", "n BIGINT", "/", "p INT"))
	commit, err := lake.Append(t.Context(), c, "t", func(yield func(object) bool) {
		for n := 0; n < 20_000 && yield(object{"n": n, "p": n % 20}); n++ {
		}
	})
	if err != nil || commit.Files > 60 {
		t.Fatalf("%+v, %v", commit, err)
	}
	wantQuery(t, c, "SELECT count(*), sum(n), count(DISTINCT p) FROM t WHERE n % 20 = p", "[20000 199990000 20]")
}

func TestOldFilesUnderANewSchema(t *testing.T) {
	c := suite.Open(t, lake.Enable())
	for _, format := range formats {
		create(t, c, define(format, format, "n INT", "s STRUCT<a:float>"))
		add(t, c, format, object{"n": 1, "s": object{"a": 0.5}})
		check(t, c.Catalog().UpdateTable(t.Context(), "default", format, define(format, format, "n BIGINT", "s STRUCT<a:double,b:string>", "more DATE"), nil))
		add(t, c, format, object{"n": 1 << 40, "s": object{"b": "x"}, "more": 1})
		wantScan(t, c, format, nil, "[more:1970-01-02T00:00:00Z n:1099511627776 s:map[a:<nil> b:x]][more:<nil> n:1 s:map[a:0.5 b:<nil>]]")
	}
	check(t, c.Catalog().UpdateTable(t.Context(), "default", "parquet", define("parquet", "PARQUET", "n INT"), nil))
	wantError(t, scanError(t, c, "parquet"), "out of allowed range")
	check(t, c.Catalog().UpdateTable(t.Context(), "default", "avro", define("avro", "AVRO", "n STRING"), nil))
	wantError(t, scanError(t, c, "avro"), "cannot become utf8")
}

func TestUnreadableDataIsNamed(t *testing.T) {
	c := suite.Open(t, lake.Enable())
	hudi, delta, view := define("hudi", "PARQUET", "n INT"), define("delta", "PARQUET", "n INT"), define("view", "PARQUET", "n INT")
	hudi.Storage.DataLakeType, hudi.Storage.HudiTableType, hudi.Storage.HudiQueryTableType = catalog.Hudi, "COW", "RO"
	delta.Storage.DataLakeType, view.Type = catalog.DeltaLake, catalog.VirtualView
	for phrase, table := range map[string]catalog.Table{
		"Hudi": hudi, "Delta Lake": delta, "metadata only": view,
	} {
		create(t, c, table)
		wantError(t, scanError(t, c, table.Name), phrase)
		wantError(t, tryAppend(t, c, table.Name), phrase)
	}
	put(t, create(t, c, define("a", "PARQUET", "n INT"))+"/x", "ORC\x00....")
	wantError(t, scanError(t, c, "a"), "an ORC file")
	put(t, create(t, c, define("b", "PARQUET", "n INT"))+"/_delta_log/0.json", "{}")
	wantError(t, scanError(t, c, "b"), "Delta Lake")
	put(t, create(t, c, define("c", "iceberg", "n INT"))+"/x.parquet", "PAR1")
	wantError(t, scanError(t, c, "c"), "no numbered Iceberg metadata")
	wantError(t, scanError(t, suite.Open(t), "a"), "lake.Enable")
}

func TestIcebergSnapshotsRenamesAndPruning(t *testing.T) {
	c, ctx := suite.Open(t, lake.Enable()), t.Context()
	folder := create(t, c, define("t", "iceberg", "id BIGINT", "at TIMESTAMP", "/", "at TIMESTAMP month", "id BIGINT bucket(4,id)"))
	add(t, c, "t", object{"id": 1, "at": "2024-01-31 23:59:59.999999"})
	table, err := c.Catalog().GetTable(ctx, "default", "t", nil)
	check(t, err)
	table.Columns[0].Name, table.Partitions[1].Name = "key", "key"
	table.Columns = append(table.Columns, catalog.Column{Name: "id", Type: catalog.Int, Nullable: true})
	check(t, c.Catalog().UpdateTable(ctx, "default", "t", *table, nil))
	add(t, c, "t", object{"key": 34, "at": "2024-02-01", "id": 9})
	wantQuery(t, c, "SELECT key, id FROM t", "[1 <nil>][34 9]")

	snapshots, err := lake.Snapshots(ctx, c, "t")
	if err != nil || len(snapshots) != 2 || snapshots[1].ParentID != snapshots[0].ID || !snapshots[1].Current || snapshots[1].Summary["total-records"] != "2" {
		t.Fatalf("%+v, %v", snapshots, err)
	}
	keys := []string{"key"}
	wantScan(t, c, "t", &lake.ScanOptions{Columns: keys, SnapshotID: snapshots[0].ID}, "[key:1]")
	wantScan(t, c, "t", &lake.ScanOptions{Columns: keys, AsOf: snapshots[1].Time}, "[key:1][key:34]")
	wantQuery(t, c, fmt.Sprintf(`SELECT key FROM default."t@%d"`, snapshots[0].ID), "[1]")
	_, err = sorted(lake.Scan[object](ctx, c, "t", &lake.ScanOptions{AsOf: snapshots[0].Time.Add(-time.Second)}))
	wantError(t, err, "no such snapshot")

	check(t, os.RemoveAll(folder+"/data/at_month=2024-01"))
	wantQuery(t, c, "SELECT key FROM t WHERE at >= TIMESTAMP '2024-02-01 00:00:00'", "[34]")
	wantScan(t, c, "t", &lake.ScanOptions{Columns: keys, Where: object{"key": 34}}, "[key:34]")
	wantError(t, scanError(t, c, "t"), "at_month=2024-01")
}

func TestReadersSeeWholeAppendsOnly(t *testing.T) {
	c := suite.Open(t, lake.Enable())
	for _, format := range []string{"TEXTFILE", "iceberg"} {
		create(t, c, define(format, format, "n INT", "/", "p INT"))
		var wg sync.WaitGroup
		for writer := range 4 {
			wg.Go(func() {
				for range 3 {
					err := tryAppend(t, c, format, object{"n": 1, "p": writer}, object{"n": -1, "p": writer + 1})
					if sum, queryErr := sorted(miniyt.Query[int](t.Context(), c, "SELECT sum(n) FROM "+format)); sum != "0" || err != nil {
						t.Errorf("%s: sum %s, %v, %v", format, sum, err, queryErr)
					}
				}
			})
		}
		wg.Wait()
		wantQuery(t, c, "SELECT count(*) FROM "+format, "[24]")
	}
}

func TestAppendFailsIfTheTableChangesUnderIt(t *testing.T) {
	c := suite.Open(t, lake.Enable())
	folder := create(t, c, define("t", "PARQUET", "n INT"))
	_, err := lake.Append(t.Context(), c, "t", func(yield func(object) bool) {
		yield(object{"n": 1})
		check(t, c.Catalog().UpdateTable(t.Context(), "default", "t", define("t", "AVRO", "n INT"), nil))
	})
	if !errors.Is(err, catalog.ErrVersionConflict) {
		t.Fatal(err)
	}
	wantFiles(t, folder, 0)
}

func TestCopiesAndJoins(t *testing.T) {
	type user struct {
		ID   uint32         `yson:"id,key"`
		Name string         `yson:"name"`
		Born schema.Date    `yson:"born"`
		Any  map[string]any `yson:"other"`
	}
	suite.Run(t, func(t *testing.T, c miniyt.Client) {
		ctx := t.Context()
		users, err := miniyt.EnsureTable[user](ctx, c, "//tmp/users")
		check(t, err)
		check(t, users.Put(ctx, user{1, "a", 3, object{"k": 1}}, user{2, "b", 4, nil}))
		_, err = lake.CopyFromYT(ctx, c, ypath.Path("//tmp/users"), "users")
		check(t, err)
		wantScan(t, c, "users", &lake.ScanOptions{Where: object{"id": 1}}, `[born:1970-01-04T00:00:00Z id:1 name:a other:{k=1;}]`)

		create(t, c, define("sales", "iceberg", "id INT", "price DECIMAL", "parts MAP<int,array<decimal(5,1)>>"))
		add(t, c, "sales", object{"id": 2, "price": "1.25", "parts": []any{[]any{7, []any{"0.5"}}}})
		wantQuery(t, c, "SELECT name, price FROM sales JOIN [//tmp/users] u ON sales.id = u.id", "[b 1.25]")
		check(t, lake.CopyToYT(ctx, c, "sales", ypath.Path("//tmp/out/sales"), nil))
		check(t, lake.CopyToYT(ctx, c, "sales", ypath.Path("<append=%true>//tmp/out/sales"), nil))
		var s schema.Schema
		check(t, c.GetNode(ctx, ypath.Path("//tmp/out/sales/@schema"), &s, &yt.GetNodeOptions{}))
		if got := s.Columns[1].LogicalType().String(); got != "optional<decimal(20,2)>" {
			t.Errorf("price is %s", got)
		}
		_, err = c.Exec(ctx, "CREATE TABLE [//tmp/finer] AS SELECT id, price::DECIMAL(20, 3) AS price, parts FROM sales")
		check(t, err)
		wantError(t, lake.CopyToYT(ctx, c, "sales", ypath.Path("//tmp/finer"), nil), "would change its values")
		_, err = lake.CopyFromYT(ctx, c, ypath.Path("//tmp/out/sales[#1:]"), "again")
		check(t, err)
		wantScan(t, c, "again", nil, "[id:2 parts:[[7 [0.5]]] price:1.25]")
		_, err = lake.CopyFromYT(ctx, c, ypath.Path("//tmp/users"), "sales")
		wantError(t, err, "Unknown column")
	}, lake.Enable())
}

func TestQueryReadsParquetFilesOnlyUnderRoots(t *testing.T) {
	root, outside := t.TempDir(), t.TempDir()
	c := suite.Open(t, lake.Enable(lake.Roots(root), lake.Warehouse(root+"/w")))
	folder := create(t, c, define("t", "PARQUET", "n INT"))
	add(t, c, "t", object{"n": 1}, object{"n": 2})
	stored := filesIn(folder)[0]
	for _, name := range []string{root + "/a.parquet", root + "/b.parquet", outside + "/c.parquet"} {
		check(t, os.Link(stored, name))
	}
	wantQuery(t, c, fmt.Sprintf("SELECT sum(f.n) FROM '%s/*.parquet' f JOIN t ON f.n = t.n", root), "[6]")
	check(t, os.MkdirAll(root+"/parts/k=7", 0o700))
	check(t, os.Link(stored, root+"/parts/k=7/part-0"))
	wantQuery(t, c, fmt.Sprintf("SELECT sum(n * k) FROM '%s/parts'", root), "[21]")
	check(t, os.Symlink(outside, root+"/link"))
	for name, phrase := range map[string]string{
		outside + "/c.parquet": "lake.Roots", root + "/../" + filepath.Base(outside) + "/c.parquet": "lake.Roots",
		root + "/**/*.parquet": "only through their tables", root + "/link/c.parquet": "escapes", stored: "only through their tables",
	} {
		_, err := c.Query(t.Context(), "SELECT * FROM '"+name+"'")
		wantError(t, err, phrase)
	}
}

func TestAppendConvertsCountsOfTime(t *testing.T) {
	type counts struct {
		Day    schema.Date     `yson:"d"`
		Second schema.Datetime `yson:"s"`
	}
	c := suite.Open(t, lake.Enable())
	create(t, c, define("t", "PARQUET", "d TIMESTAMP", "s TIMESTAMP"))
	_, err := lake.Append(t.Context(), c, "t", slices.Values([]counts{{1, 60}}))
	check(t, err)
	wantScan(t, c, "t", nil, "[d:1970-01-02T00:00:00Z s:1970-01-01T00:01:00Z]")
}
