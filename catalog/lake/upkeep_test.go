package lake_test

import (
	"encoding/json"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/lake"
	"github.com/miniyt/miniyt/internal/test/suite"
)

func snapshotsOf(t *testing.T, c miniyt.Client) []lake.Snapshot {
	t.Helper()
	snapshots, err := lake.Snapshots(t.Context(), c, "t")
	check(t, err)
	return snapshots
}

// age makes every file of the table t a week old.
func age(t *testing.T, c miniyt.Client) {
	for _, name := range filesIn(folderOf(t, c, "t")) {
		check(t, os.Chtimes(name, time.Time{}, time.Now().AddDate(0, 0, -7)))
	}
}

func wantOrphans(t *testing.T, c miniyt.Client, want int) {
	t.Helper()
	age(t, c)
	if got, err := lake.RemoveOrphans(t.Context(), c, "t", &lake.OrphanOptions{DryRun: true}); got != want || err != nil {
		t.Fatalf("there are %d orphans, %v; want %d, among %q", got, err, want, filesIn(folderOf(t, c, "t")))
	}
}

const threeInserts = `CREATE TABLE t (n BIGINT) USING iceberg;
	INSERT INTO t VALUES (1), (2); INSERT INTO t VALUES (3), (4); INSERT INTO t VALUES (5), (6)`

func TestUpkeepThroughEveryDoor(t *testing.T) {
	suite.Run(t, func(t *testing.T, c miniyt.Client) {
		run(t, c, threeInserts+"; DELETE FROM t WHERE n = 1")
		if done, err := lake.Compact(t.Context(), c, "t"); err != nil || done != (lake.Compaction{RewrittenFiles: 3, AddedFiles: 1}) {
			t.Fatalf("Compact = %+v, %v", done, err)
		}
		wantQuery(t, c, "CALL rewrite_data_files('t')", "[0 0]")
		wantQuery(t, c, "CALL expire_snapshots('t')", "[0 0]") // they are not 5 days old
		if done := expireAll(t, c, "t"); done.ExpiredSnapshots != 4 {
			t.Fatalf("ExpireSnapshots = %+v", done)
		}
		folder := folderOf(t, c, "t")
		wantFiles(t, folder+"/data", 1)
		put(t, folder+"/data/old.parquet", "x")
		wantOrphans(t, c, 1)
		put(t, folder+"/data/new.parquet", "x")
		wantQuery(t, c, "CALL remove_orphan_files('t')", "[1]")
		wantFiles(t, folder+"/data", 2)
		wantQuery(t, c, "SELECT * FROM t", "[2][3][4][5][6]")
	}, lake.Enable())
}

func TestExpiryKeepsWhatIsBeingRead(t *testing.T) {
	c := suite.Open(t, lake.Enable())
	for _, rows := range []iter.Seq2[object, error]{
		lake.Scan[object](t.Context(), c, "t", nil), miniyt.Query[object](t.Context(), c, "SELECT * FROM t"),
	} {
		run(t, c, "DROP TABLE IF EXISTS t;"+threeInserts)
		count := 0
		for _, err := range rows {
			check(t, err)
			if count++; count == 1 {
				run(t, c, "DELETE FROM t")
				expireAll(t, c, "t")
				wantFiles(t, folderOf(t, c, "t")+"/data", 3)
			}
		}
		if done := expireAll(t, c, "t"); count != 6 || done.ExpiredSnapshots != 1 {
			t.Fatalf("%d rows were read, and then %+v", count, done)
		}
		wantFiles(t, folderOf(t, c, "t")+"/data", 0)
	}
}

func TestForkSeesNoLaterChange(t *testing.T) {
	c := suite.Open(t, lake.Enable())
	run(t, c, threeInserts+"; CREATE TABLE empty (n BIGINT) USING iceberg")
	fork, err := c.Fork()
	check(t, err)
	run(t, c, "DELETE FROM t WHERE n < 4; UPDATE t SET n = -n; CALL rewrite_data_files('t'); INSERT INTO empty VALUES (1)")
	expireAll(t, c, "t")
	wantQuery(t, fork, "SELECT * FROM t UNION ALL SELECT * FROM empty", "[1][2][3][4][5][6]")
	for _, sql := range []string{"DELETE FROM t", "CALL rewrite_data_files('t')", "CALL expire_snapshots('t')", "CALL remove_orphan_files('t')"} {
		wantError(t, tryExec(t, fork, sql), "fork cannot change")
	}
	check(t, fork.Close())
	expireAll(t, c, "t")
	wantFiles(t, folderOf(t, c, "t")+"/data", 1)
	wantQuery(t, c, "SELECT * FROM t", "[-4][-5][-6]")
}

func TestExpiryHonoursRefs(t *testing.T) {
	c := suite.Open(t, lake.Enable())
	run(t, c, threeInserts+"; INSERT INTO t VALUES (7); INSERT INTO t VALUES (8); DELETE FROM t")
	all := snapshotsOf(t, c)
	folder := icebergFolder{t, folderOf(t, c, "t")}
	folder.commit(func(m object) {
		refs := m["refs"].(object)
		refs["kept"] = object{"type": "tag", "snapshot-id": all[0].ID}
		refs["side"] = object{"type": "branch", "snapshot-id": all[3].ID, "min-snapshots-to-keep": 2}
		refs["stale"] = object{"type": "tag", "snapshot-id": all[4].ID, "max-ref-age-ms": 1}
		m["snapshots"].([]any)[4].(object)["timestamp-ms"] = json.Number("1000")
	})
	expireAll(t, c, "t")
	left := snapshotsOf(t, c)
	if len(left) != 4 || left[0].ID != all[0].ID || left[1].ID != all[2].ID || left[2].ID != all[3].ID || left[3].ID != all[5].ID {
		t.Fatalf("of %v there are left %v", all, left)
	}
	wantScan(t, c, "t", &lake.ScanOptions{SnapshotID: all[0].ID}, "[n:1][n:2]")
	wantFiles(t, folder.path+"/data", 4)
	wantOrphans(t, c, 0)
}

func TestWhatAnExternalTableReadsStays(t *testing.T) {
	c := suite.Open(t, lake.Enable())
	run(t, c, threeInserts+"; DELETE FROM t WHERE n > 2")
	window := func(path string) {
		table := define("window", "PARQUET", "n BIGINT")
		table.Type, table.Storage.RelativePath = catalog.External, path
		create(t, c, table)
	}
	window("t")
	wantError(t, tryExec(t, c, "CALL expire_snapshots('t')"), "another table")
	wantError(t, tryExec(t, c, "CALL remove_orphan_files('t')"), "another table")
	run(t, c, "DROP TABLE default.window")
	window("t/data")
	data := folderOf(t, c, "t") + "/data"
	files := len(filesIn(data))
	expireAll(t, c, "t")
	wantOrphans(t, c, 0)
	wantFiles(t, data, files)
	wantError(t, scanError(t, c, "window"), "with dataLakeType iceberg") // it would show the deleted rows

	external := define("e", "iceberg", "n BIGINT")
	external.Type = catalog.External
	create(t, c, external)
	wantError(t, tryExec(t, c, "CALL expire_snapshots('e')"), "EXTERNAL")
	run(t, c, "CREATE TABLE shared USING iceberg TBLPROPERTIES ('gc.enabled' = 'false') AS SELECT 1 AS n")
	wantError(t, tryExec(t, c, "CALL expire_snapshots('shared')"), "gc.enabled")
}

func TestRewritesKeepColumnsOfOtherWriters(t *testing.T) {
	c := suite.Open(t, lake.Enable())
	run(t, c, threeInserts)
	icebergFolder{t, folderOf(t, c, "t")}.alter("1 n long", "2 theirs string")
	wantError(t, tryExec(t, c, "UPDATE t SET n = 0"), "theirs, whose values would be lost")
	wantError(t, tryExec(t, c, "CALL rewrite_data_files('t')"), "theirs, whose values would be lost")
	wantWritten(t, c, "DELETE FROM t WHERE n = 1", 1)

	folder := create(t, c, define("narrow", "iceberg", "n INT", "f FLOAT"))
	run(t, c, "INSERT INTO narrow VALUES (1, 0.5)")
	icebergFolder{t, folder}.alter("1 n int", "2 f double")
	wantError(t, tryExec(t, c, "UPDATE narrow SET n = 0"), "would be cut")
}

// TestPruning takes away the files that a query must not need.
func TestPruning(t *testing.T) {
	const long = "'0123456789abcdef"
	for _, test := range []struct{ columns, pruned, kept, where string }{
		{"(v BIGINT)", "(-5), (9)", "(10), (NULL)", "v >= 10 OR v IS NULL"},
		{"(v DOUBLE)", "(1), (2)", "(0), ('NaN')", "v > 2 OR v < 1"},
		{"(v DOUBLE)", "(1)", "(-0.0)", "v = 0"},
		{"(v DECIMAL(9, 2))", "(-1.29), (-300)", "(-1.28), (1.28)", "v > -1.29"},
		{"(v DECIMAL(30, 2))", "(-1.29), (-300)", "(-1.28), (1.28)", "v > -1.29"},
		{"(v BOOLEAN)", "(NULL)", "(true)", "v IS NOT NULL"},
		{"(v DATE)", "('1969-01-01')", "('1969-01-02')", "v > '1969-01-01'"},
		{"(v TEXT)", "('0123456789abcdd and more')", "(" + long + "z')", "v > " + long + "y'"},
		{"(v TEXT)", "('z')", "(repeat(chr(1114111), 20))", "v > repeat(chr(1114111), 19)"},
		{"(v BLOB)", "('a')", `('\xFF\xFF'::BLOB)`, "v > 'b'"},
		{"(v BIGINT) PARTITIONED BY (v)", "(1), (2)", "(3), (NULL)", "v = 3 OR v IS NULL"},
		{"(v DOUBLE) PARTITIONED BY (v)", "(1), (2)", "(0), ('NaN')", "v > 2 OR v < 1"},
		{"(v BIGINT) PARTITIONED BY (truncate(10, v))", "(-1), (9)", "(-9223372036854775807), (-15)", "v < -10"},
		{"(v TEXT) PARTITIONED BY (truncate(1, v))", "('ab'), ('bz')", "('ca'), ('dz')", "v >= 'c'"},
		{"(v TIMESTAMP) PARTITIONED BY (month(v))", "('1969-11-30 23:59:59')", "('1969-12-01 00:00:00')", "v >= '1969-12-01'"},
	} {
		t.Run(test.columns, func(t *testing.T) {
			c := suite.Open(t, lake.Enable())
			run(t, c, "CREATE TABLE default.t "+test.columns+"; INSERT INTO t VALUES "+test.pruned)
			folder := folderOf(t, c, "t")
			needless := filesIn(folder + "/data")
			if strings.Contains(test.columns, "PARTITIONED") {
				manifests, err := filepath.Glob(folder + "/metadata/*-m0.avro")
				check(t, err)
				needless = append(needless, manifests[0])
			}
			run(t, c, "INSERT INTO t VALUES "+test.kept)
			for _, name := range needless {
				check(t, os.Remove(name))
			}
			want := "[1]"
			if strings.Contains(test.kept, "), (") {
				want = "[2]"
			}
			wantQuery(t, c, "SELECT count(*) FROM t WHERE "+test.where, want)
		})
	}
}

func TestBoundsOutlastPromotions(t *testing.T) {
	c := suite.Open(t, lake.Enable())
	table := define("t", "iceberg", "n INT", "f FLOAT", "d DECIMAL", "/", "n INT", "d DECIMAL")
	table.Columns[2].Precision = new(5)
	table.Partitions[1].Precision, table.Partitions[1].Scale = new(5), new(2)
	create(t, c, table)
	run(t, c, "INSERT INTO t VALUES (-7, 0.1, -1.5), (-7, 2, -1.5); DELETE FROM t WHERE f = 2")
	table.Columns[0].Type, table.Partitions[0].Type, table.Columns[1].Type = catalog.BigInt, catalog.BigInt, catalog.Double
	table.Columns[2].Precision, table.Partitions[1].Precision = new(25), new(25)
	check(t, c.Catalog().UpdateTable(t.Context(), "default", "t", table, nil))
	run(t, c, "INSERT INTO t VALUES (-7, 3, -1.5)")
	const query = "SELECT count(*) FROM t WHERE n = -7 AND f > 0.1 AND d = -1.5"
	wantQuery(t, c, query, "[2]")
	wantQuery(t, c, "CALL rewrite_data_files('t')", "[2 1]")
	wantQuery(t, c, query, "[2]")
}

func TestMetricsModes(t *testing.T) {
	c := suite.Open(t, lake.Enable())
	run(t, c, `CREATE TABLE t TBLPROPERTIES ('write.metadata.metrics.default' = 'none', 'write.metadata.metrics.column.b' = 'full')
		AS SELECT 1 AS a, 1 AS b`)
	check(t, os.RemoveAll(folderOf(t, c, "t")+"/data"))
	wantQuery(t, c, "SELECT count(*) FROM t WHERE b > 1", "[0]")
	wantError(t, tryExec(t, c, "SELECT count(*) FROM t WHERE a > 1"), "no such file")
	wantError(t, tryExec(t, c, "CREATE TABLE u TBLPROPERTIES ('write.metadata.metrics.default' = 'some') AS SELECT 1 AS a"), "truncate(N)")
}
