package lake_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/lake"
	"github.com/miniyt/miniyt/catalog/lake/internal/deletion"
	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/codec/parquet"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/test/fieldtest"
	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/yt/schema"
)

// writeNumbers writes a Parquet file with the one column n.
func writeNumbers(t *testing.T, name string, numbers ...int64) {
	t.Helper()
	var rows [][]row.Value
	for _, n := range numbers {
		rows = append(rows, []row.Value{row.Int64(n)})
	}
	var file bytes.Buffer
	w, err := parquet.Options{}.NewWriter(&file, []field.Field{{Name: "n", Type: schema.TypeInt64}})
	fieldtest.Write(t, w, err, rows)
	put(t, name, file.String())
}

// deltaLog is the folder of the table t, whose log a test writes.
type deltaLog string

const (
	plainProtocol = `{"protocol":{"minReaderVersion":1,"minWriterVersion":2}}`
	columnN       = `{"name":"n","type":"long"}`
)

func newDeltaLog(t testing.TB, c miniyt.Client, columns ...string) deltaLog {
	table := define("t", "PARQUET", columns...)
	table.Type, table.Storage.DataLakeType = catalog.External, catalog.DeltaLake
	return deltaLog(create(t, c, table))
}

func (l deltaLog) file(name string) string { return filepath.Join(string(l), name) }

func (l deltaLog) commit(t *testing.T, version int, actions ...string) {
	t.Helper()
	put(t, l.file(fmt.Sprintf("_delta_log/%020d.json", version)), strings.Join(actions, "\n"))
}

func quoteJSON(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

// deltaMetadata takes the fields of the schema, and more members of the action.
func deltaMetadata(fields, more string) string {
	return `{"metaData":{"schemaString":` + quoteJSON(`{"type":"struct","fields":[`+fields+`]}`) + more + `}}`
}

func deltaAdd(path, more string) string { return `{"add":{"path":` + quoteJSON(path) + more + `}}` }

func TestDeltaTimeTravel(t *testing.T) {
	suite.Run(t, func(t *testing.T, c miniyt.Client) {
		l := newDeltaLog(t, c, "n BIGINT")
		writeNumbers(t, l.file("a b.parquet"), 1)
		writeNumbers(t, l.file("b.parquet"), 2)
		l.commit(t, 0, plainProtocol, deltaMetadata(columnN, ""), deltaAdd("a%20b.parquet", ""), `{"commitInfo":{"timestamp":5000,"operation":"WRITE"}}`)
		l.commit(t, 1, `{"commitInfo":{"timestamp":9000,"inCommitTimestamp":7000}}`, deltaAdd("b.parquet", ""))
		l.commit(t, 2, `{"commitInfo":{"timestamp":6000}}`, `{"remove":{"path":"./a%20%62.parquet"}}`)
		l.commit(t, 3, `{"remove":{"path":"b.parquet"}}`)
		check(t, os.Chtimes(l.file("_delta_log/00000000000000000003.json"), time.Time{}, time.Unix(8, 0)))

		snapshots, err := lake.Snapshots(t.Context(), c, "t")
		check(t, err)
		var listed string
		for _, s := range snapshots {
			listed += fmt.Sprintln(s.ID, s.ParentID, s.Time.UnixMilli(), s.Current, s.Summary["operation"])
		}
		if want := "-1 0 5000 false WRITE\n1 -1 7000 false \n2 1 7001 false \n3 2 8000 true \n"; listed != want {
			t.Errorf("the snapshots are\n%s", listed)
		}
		for i, want := range []string{"[n:1]", "[n:1][n:2]", "[n:2]", ""} {
			wantScan(t, c, "t", &lake.ScanOptions{SnapshotID: snapshots[i].ID}, want)
			wantScan(t, c, "t", &lake.ScanOptions{AsOf: snapshots[i].Time}, want)
			wantQuery(t, c, fmt.Sprintf(`SELECT n FROM "t@%d"`, i), strings.ReplaceAll(want, "n:", ""))
		}
		for _, options := range []lake.ScanOptions{{SnapshotID: 4}, {SnapshotID: -2}, {AsOf: time.UnixMilli(4999)}} {
			_, err := sorted(lake.Scan[object](t.Context(), c, "t", &options))
			wantError(t, err, "no such snapshot")
		}
	}, lake.Enable())
}

func TestDeltaRefusals(t *testing.T) {
	c := suite.Open(t, lake.Enable())
	l := newDeltaLog(t, c, "n BIGINT")
	wantError(t, scanError(t, c, "t"), "holds no Delta Lake table")
	writeNumbers(t, l.file("a.parquet"), 1)
	writeNumbers(t, l.file("../a.parquet"), 2)
	wantError(t, scanError(t, c, "t"), "holds no Delta Lake table")
	l.commit(t, 0, plainProtocol, deltaMetadata(columnN, ""))
	vector := func(kind, place string) string {
		return deltaAdd("a.parquet", fmt.Sprintf(`,"deletionVector":{"storageType":%q,"pathOrInlineDv":%q,"sizeInBytes":9}`, kind, place))
	}
	deep := strings.Repeat(`{"type":"array","elementType":`, 40) + `"long"` + strings.Repeat("}", 40)
	for action, phrase := range map[string]string{
		`{"protocol":{"minReaderVersion":4}}`:                                                                              "version 4",
		`{"protocol":{"minReaderVersion":3,"readerFeatures":["timestampNtz","catalogManaged"]}}`:                           "feature catalogManaged,",
		deltaMetadata(columnN, `,"configuration":{"delta.coordinatedCommits.commitCoordinator":"x"}`):                      "coordinatedCommits",
		deltaMetadata(columnN, `,"configuration":{"delta.columnMapping.mode":"place"}`):                                    `mapping by "place"`,
		deltaMetadata(columnN, `,"configuration":{"delta.columnMapping.mode":"name"}`):                                     "no physical name",
		deltaMetadata(columnN, `,"format":{"provider":"orc"}`):                                                             `"orc" files`,
		deltaMetadata(columnN, `,"partitionColumns":["k"]`):                                                                "its schema lacks",
		deltaMetadata(`{"name":"n","type":"variant"}`, ""):                                                                 "the type variant",
		deltaMetadata(`{"name":"m","type":"long"}`, ""):                                                                    "has no n, but m",
		deltaMetadata(`{"name":"n","type":`+deep+`}`, ""):                                                                  "nested deeper",
		deltaMetadata(columnN, `,"partitionColumns":["n"]`) + "\n" + deltaAdd("a.parquet", `,"partitionValues":{"n":"x"}`): `"x" is not a value`,
		deltaAdd("../a.parquet", ""):                                                                                       "outside the table's folder",
		deltaAdd("x/%2E%2E/%2e%2e%2Fa.parquet", ""):                                                                        "outside the table's folder",
		deltaAdd("file:"+filepath.ToSlash(l.file("../a.parquet")), ""):                                                     "outside the table's folder",
		deltaAdd("s3://bucket/a.parquet", ""):                                                                              "outside the table's folder",
		deltaAdd("gone.parquet", ""):                                                                                       "gone.parquet",
		vector("p", "../v.bin"):                                                                                            "outside the table's folder",
		vector("u", "..^-aqEH.-t@S}K{vb[*k^"):                                                                              "outside the table's folder",
		vector("u", "ab^-aqEH.-t@S}K{vb[*k^"):                                                                              "deletion_vector_d2c639aa-8816-431a-aaf6-d3fe2512ff61.bin",
		vector("i", "00000"):                                                                                               "has 4 bytes",
		vector("i", "#####"):                                                                                               "Z85",
		vector("q", ""):                                                                                                    `storage type "q"`,
		vector("i", "") + "\n" + deltaAdd("a.parquet", ""):                                                                 "twice",
		`{"add":{"path":"a.parq`:                                                                                           "line 1 is not an action",
		"":                                                                                                                 "is empty",
	} {
		l.commit(t, 1, action)
		wantError(t, scanError(t, c, "t"), phrase)
	}
	l.commit(t, 1, deltaAdd("a.parquet", ""))
	wantScan(t, c, "t", nil, "[n:1]")
	l.commit(t, 3, plainProtocol)
	wantError(t, scanError(t, c, "t"), "00000000000000000002.json is missing")
}

func TestDeltaVectorsInlineAndByPath(t *testing.T) {
	c := suite.Open(t, lake.Enable())
	l := newDeltaLog(t, c, "n BIGINT")
	numbers := make([]int64, 30)
	for i := range numbers {
		numbers[i] = int64(i)
	}
	writeNumbers(t, l.file("a.parquet"), numbers...)
	// Rows 3, 4, 7, 11, 18 and 29.
	inline := `,"deletionVector":{"storageType":"i","pathOrInlineDv":"^Bg9^0rr910000000000iXQKl0rr91000f55c8Xg0@@D72lkbi5=-{L","sizeInBytes":44,"cardinality":6}`
	l.commit(t, 0, plainProtocol, deltaMetadata(columnN, ""), deltaAdd("a.parquet", inline))
	wantQuery(t, c, "SELECT count(*), sum(n), max(n) FROM t", "[24 363 28]")

	blob, err := deletion.Blob(roaring64.BitmapOf(0, 1))
	check(t, err)
	put(t, l.file("v 1.bin"), "\x01"+string(blob))
	address := url.URL{Scheme: "file", Path: filepath.ToSlash(l.file("v 1.bin"))}
	byPath := fmt.Sprintf(`,"deletionVector":{"storageType":"p","pathOrInlineDv":%q,"offset":1,"sizeInBytes":%d,"cardinality":2}`,
		address.String(), len(blob)-deletion.Framing)
	l.commit(t, 1, deltaAdd("a.parquet", byPath), `{"remove":{"path":"a.parquet"`+inline+`}}`)
	wantQuery(t, c, "SELECT count(*), min(n), max(n) FROM t", "[28 2 29]")
}

// A file that is not there shows whether a query opens it.
func TestDeltaPrunesFiles(t *testing.T) {
	c := suite.Open(t, lake.Enable())
	l := newDeltaLog(t, c, "n BIGINT", "s STRING", "m TIMESTAMP", "x DOUBLE", "d DECIMAL", "z INT", "/", "k INT")
	fields := columnN
	for name, typ := range map[string]string{"s": "string", "m": "timestamp", "x": "double", "d": "decimal(9,2)", "z": "integer", "k": "integer"} {
		fields += fmt.Sprintf(`,{"name":%q,"type":%q}`, name, typ)
	}
	stats := `{"numRecords":2,"nullCount":{"n":0,"z":2},` +
		`"minValues":{"n":9007199254740993,"s":"b","m":"2024-01-01T00:00:00.000Z","x":0.1,"d":-1.5},` +
		`"maxValues":{"n":9007199254740995,"s":"d\ufffd","m":"2024-01-02T00:00:00.001Z","x":0.2,"d":2.25}}`
	l.commit(t, 0, plainProtocol, deltaMetadata(fields, `,"partitionColumns":["k"]`),
		deltaAdd("k=2/gone.parquet", `,"size":7,"partitionValues":{"k":"1"},"stats":`+quoteJSON(stats)))
	for condition, opens := range map[string]bool{
		"k = 1": true, "k = 2": false, "n IS NULL": false, "z IS NULL": true, "z = 1": false,
		"n = 9007199254740992": false, "n = 9007199254740993": true, "n > 9007199254740995": false,
		"s < 'b'": false, "s = 'd😀'": true, "s >= 'e'": false,
		"m = TIMESTAMP '2024-01-02 00:00:00.001999'": true, "m > TIMESTAMP '2024-01-02 00:00:00.003'": false,
		"x > 5": true, "x < 0.09": false, "d = 2.25": true, "d > 2.25": false, "d < -1.5": false,
	} {
		if _, err := sorted(miniyt.Query[[]any](t.Context(), c, "SELECT n FROM t WHERE "+condition)); (err != nil) != opens {
			t.Errorf("%s gives %v", condition, err)
		}
	}
	partitions, err := lake.Partitions(t.Context(), c, "t")
	if got := fmt.Sprint(partitions); got != "[{k=1 map[k:1] 1 7}]" || err != nil {
		t.Errorf("the partitions are %s, %v", got, err)
	}
}

func TestDeltaBinaryPartitionOfEitherWriter(t *testing.T) {
	c := suite.Open(t, lake.Enable())
	l := newDeltaLog(t, c, "n BIGINT", "b BYTES")
	writeNumbers(t, l.file("a.parquet"), 1)
	writeNumbers(t, l.file("b.parquet"), 2)
	l.commit(t, 0, plainProtocol, deltaMetadata(columnN+`,{"name":"b","type":"binary"}`, `,"partitionColumns":["b"]`),
		deltaAdd("a.parquet", `,"partitionValues":{"b":"AB"}`), deltaAdd("b.parquet", `,"partitionValues":{"b":"\\u0041\\u0042"}`))
	wantScan(t, c, "t", nil, "[b:AB n:1][b:AB n:2]")
}

func TestDeltaColumnsFollowRenames(t *testing.T) {
	c := suite.Open(t, lake.Enable())
	l := newDeltaLog(t, c, "order_no BIGINT", "n BIGINT")
	mapped := func(name, physical string) string {
		return fmt.Sprintf(`{"name":%q,"type":"long","metadata":{"delta.columnMapping.physicalName":%q}}`, name, physical)
	}
	writeNumbers(t, l.file("a.parquet"), 1)
	l.commit(t, 0, plainProtocol, deltaMetadata(columnN, ""), deltaAdd("a.parquet", ""))
	l.commit(t, 1, deltaMetadata(mapped("Order No.", "n")+","+mapped("n", "col-2"), `,"configuration":{"delta.columnMapping.mode":"name"}`))
	wantScan(t, c, "t", nil, "[n:<nil> order_no:1]")
	wantScan(t, c, "t", &lake.ScanOptions{SnapshotID: -1}, "[n:<nil> order_no:1]")
}

func TestDeltaCheckpoints(t *testing.T) {
	o := unpackTables(t, "delta", "vectors")
	state := o.declare(t, "vectors")
	hint := o.find(t, "vectors/_delta_log/_last_checkpoint")[0]
	put(t, hint, `{"version":9}`)
	wantError(t, scanError(t, o.c, "vectors"), "names version 9")
	for _, stale := range []string{`{"version":1,"size":3}`, `{"vers`} {
		put(t, hint, stale)
		state.want(t, o.c)
	}
	o.remove(t, "vectors/_delta_log/_last_checkpoint")
	o.remove(t, "vectors/_delta_log/*[012].json")
	state.want(t, o.c)
	snapshots, err := lake.Snapshots(t.Context(), o.c, "vectors")
	if err != nil || len(snapshots) != 1 || snapshots[0].ID != 3 {
		t.Errorf("the snapshots are %v, %v", snapshots, err)
	}
	o.replace(t, "vectors/_delta_log/*3.json", `{"add":`, `{"abd":`)
	wantError(t, scanError(t, o.c, "vectors"), "3.crc says")
	o.remove(t, "vectors/_delta_log/*.checkpoint.0000000002.*")
	wantError(t, scanError(t, o.c, "vectors"), "no complete checkpoint")
}

func TestDeltaDamage(t *testing.T) {
	for _, name := range []string{"vectors", "sidecars", "parquet_sidecars"} {
		// Without its last commit, a table is as it was before.
		wantRightOrError(t, unpackTables(t, "delta", name), name, func(file string) bool { return !strings.HasSuffix(file, "03.json") })
	}
}

// BenchmarkDeltaLog plans a query of 10,000 files, all of which their statistics rule out.
func BenchmarkDeltaLog(b *testing.B) {
	c, err := miniyt.Open(lake.Enable())
	check(b, err)
	defer c.Close()
	l := newDeltaLog(b, c, "n BIGINT")
	actions := []string{plainProtocol, deltaMetadata(columnN, "")}
	for i := range 10_000 {
		stats := fmt.Sprintf(`{"numRecords":1,"minValues":{"n":%d},"maxValues":{"n":%[1]d},"nullCount":{"n":0}}`, i)
		actions = append(actions, deltaAdd(fmt.Sprintf("part-%d.parquet", i), `,"stats":`+quoteJSON(stats)))
	}
	check(b, os.MkdirAll(l.file("_delta_log"), 0o777))
	check(b, os.WriteFile(l.file("_delta_log/00000000000000000000.json"), []byte(strings.Join(actions, "\n")), 0o666))
	for b.Loop() {
		_, err := sorted(miniyt.Query[[]any](b.Context(), c, "SELECT n FROM t WHERE n < 0"))
		check(b, err)
	}
}

func FuzzDeltaLog(f *testing.F) {
	fuzzTableFile(f, "delta", "vectors/_delta_log/*3.json", "mapped_by_id/_delta_log/*[05].json", "partition_types/_delta_log/*.json",
		"sidecars/_delta_log/*checkpoint*", "sidecars/_delta_log/_sidecars/*", "sidecars/*.bin", "parquet_sidecars/_delta_log/*.parquet")
}
