package lake_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/twmb/avro/ocf"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/lake"
	"github.com/miniyt/miniyt/internal/test/suite"
)

// The archives of testdata/iceberg are made by interop/lake/iceberg_fixtures.py.

const sparkRows = `SELECT concat_ws('|', id, coalesce(city, '-'), price, epoch_us("at"), tags[2], counts['k'],
	coalesce(owner.name, '-'), coalesce(owner.age::TEXT, '-')) FROM t `

// sparkTable gives the table t the files that Spark wrote. It returns the folder, and the rows that Spark read.
func sparkTable(t testing.TB, c miniyt.Client, archive string, kind catalog.TableType) (folder string, rows []string) {
	table := define("t", "iceberg", "id BIGINT", "city STRING", "price DECIMAL", "at TIMESTAMP", "score DOUBLE",
		"tags ARRAY<string>", "counts MAP<string,int>", "owner STRUCT<name:string,age:int>", "/", "city STRING")
	table.Type = kind
	folder = create(t, c, table)
	files, err := zip.OpenReader("testdata/iceberg/" + archive + ".zip")
	check(t, err)
	defer files.Close()
	within, err := fs.Sub(files, "table")
	check(t, err)
	check(t, os.CopyFS(folder, within))
	text, err := fs.ReadFile(files, "rows.txt")
	check(t, err)
	return folder, strings.Fields(string(text))
}

func wantSparkRows(t *testing.T, c miniyt.Client, condition string, want []string) {
	t.Helper()
	var got []string
	for line, err := range miniyt.Query[string](t.Context(), c, sparkRows+condition+" ORDER BY id") {
		check(t, err)
		got = append(got, line)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("%s gives\n%s\nwant\n%s", condition, strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

// whereID returns the lines whose ids meet a condition.
func whereID(lines []string, holds func(id int) bool) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
		id, _ := strconv.Atoi(line[:strings.Index(line, "|")])
		return !holds(id)
	})
}

func TestDeletesOfSpark(t *testing.T) {
	for _, archive := range []string{"positions", "positions_avro", "positions_orc", "vectors", "equality"} {
		t.Run(archive, func(t *testing.T) {
			c := suite.Open(t, lake.Enable())
			_, rows := sparkTable(t, c, archive, catalog.External)
			wantSparkRows(t, c, "", rows)
			wantQuery(t, c, "SELECT count(*) FROM t", "["+strconv.Itoa(len(rows))+"]")
			wantSparkRows(t, c, "WHERE id >= 19 AND price < 15000", whereID(rows, func(id int) bool { return id >= 19 && id < 25 }))
			wantSparkRows(t, c, "WHERE city IS NULL", whereID(rows, func(id int) bool { return id%3 == 2 }))
			wantSparkRows(t, c, "WHERE score > 1000", whereID(rows, func(id int) bool { return id == 7 })) // its score is NaN
		})
	}
}

func TestLostOrDamagedDeletesAreErrors(t *testing.T) {
	for archive, pattern := range map[string]string{
		"positions": "data/*/*-deletes.parquet", "positions_avro": "data/*/*-deletes.avro", "vectors": "data/*.puffin", "equality": "data/*.*",
	} {
		c := suite.Open(t, lake.Enable())
		folder, _ := sparkTable(t, c, archive, catalog.External)
		files, err := filepath.Glob(filepath.Join(folder, pattern))
		check(t, err)
		for _, file := range files {
			check(t, os.Truncate(file, 20))
		}
		wantError(t, scanError(t, c, "t"), "data/")
		for _, file := range files {
			check(t, os.Remove(file))
		}
		wantError(t, scanError(t, c, "t"), "no such file")
	}
}

// adopt marks the metadata of a folder as that of the table t, as if Spark had written to a table that miniyt made.
func adopt(t *testing.T, c miniyt.Client, folder string) {
	var id string
	check(t, c.GetNode(t.Context(), catalog.DefaultRoot.Child("databases").Child("default").Child("t").Attr("definition").Child("id"), &id, nil))
	newest, err := filepath.Glob(folder + "/metadata/v*.json")
	check(t, err)
	put(t, folder+"/metadata/version-hint.text", strings.TrimSuffix(filepath.Base(newest[0]), ".metadata.json")[1:])
	icebergFolder{t, folder}.commit(func(m object) { m["properties"].(object)["miniyt.table-id"] = id })
}

func TestChangesToTablesOfSpark(t *testing.T) {
	for _, archive := range []string{"positions", "positions_avro", "positions_orc", "equality"} {
		t.Run(archive, func(t *testing.T) {
			c := suite.Open(t, lake.Enable())
			folder, rows := sparkTable(t, c, archive, catalog.Managed)
			adopt(t, c, folder)
			left := whereID(rows, func(id int) bool { return id%5 != 0 })
			wantWritten(t, c, "DELETE FROM t WHERE id % 5 = 0", len(rows)-len(left))
			wantSparkRows(t, c, "", left)
			wantWritten(t, c, "UPDATE t SET score = 0 WHERE id < 12", len(whereID(left, func(id int) bool { return id < 12 })))
			wantSparkRows(t, c, "", left)
			wantQuery(t, c, "CALL rewrite_data_files('t'); SELECT count(*) FROM t", "["+strconv.Itoa(len(left))+"]")
			expireAll(t, c, "t")
			wantSparkRows(t, c, "", left)
			wantFiles(t, folder+"/data", 3)
		})
	}
}

func TestVersion3IsOnlyRead(t *testing.T) {
	c := suite.Open(t, lake.Enable())
	folder, rows := sparkTable(t, c, "vectors", catalog.Managed)
	adopt(t, c, folder)
	wantError(t, tryExec(t, c, "DELETE FROM t"), "format version 3")
	wantSparkRows(t, c, "", rows)
}

// unpack writes an Avro file again without compression, so that a changed byte is a changed value.
func unpack(t *testing.T, name string) []byte {
	packed, err := os.ReadFile(name)
	check(t, err)
	in, err := ocf.NewReader(bytes.NewReader(packed))
	check(t, err)
	var plain bytes.Buffer
	out, err := ocf.NewWriter(&plain, in.Schema())
	check(t, err)
	var record map[string]any
	for err := in.Decode(&record); err != io.EOF; err = in.Decode(&record) {
		check(t, err)
		check(t, out.Encode(record))
	}
	check(t, out.Close())
	return plain.Bytes()
}

// FuzzIcebergManifests changes some bytes of a manifest or a manifest list, counting from its end, and then reads
// and changes the table.
func FuzzIcebergManifests(f *testing.F) {
	for i := range uint16(6) {
		f.Add(uint8(i), 30+40*i, []byte{byte(2 * i)})
	}
	f.Fuzz(func(t *testing.T, file uint8, at uint16, patch []byte) {
		c := suite.Open(t, lake.Enable())
		folder, _ := sparkTable(t, c, []string{"positions", "vectors", "equality"}[file%3], catalog.Managed)
		adopt(t, c, folder)
		names, err := filepath.Glob(folder + "/metadata/*.avro")
		check(t, err)
		name := names[int(file/3)%len(names)]
		data := unpack(t, name)
		copy(data[len(data)-1-int(at)%len(data):], patch)
		put(t, name, string(data))
		for _, sql := range []string{
			"SELECT count(*) FROM t WHERE id > 3 AND price < 9 AND score > 1 AND city < 'P' AND \"at\" > '2020-01-01'",
			"UPDATE t SET id = 0 WHERE id % 2 = 0", "CALL rewrite_data_files('t')", "CALL expire_snapshots('t', now())",
		} {
			if text := fmt.Sprintf("%+v", tryExec(t, c, sql)); strings.Contains(text, "Internal error") {
				t.Fatal(text)
			}
		}
	})
}
