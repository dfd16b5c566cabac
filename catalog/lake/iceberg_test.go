package lake_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/lake"
	"github.com/miniyt/miniyt/internal/test/suite"
)

// icebergFolder is the folder of an Iceberg table, as another writer sees it.
type icebergFolder struct {
	*testing.T
	path string
}

func (f icebergFolder) file(version int) string {
	return fmt.Sprintf("%s/metadata/v%d.metadata.json", f.path, version)
}

func (f icebergFolder) read() (m object, version int) {
	hint, err := os.ReadFile(f.path + "/metadata/version-hint.text")
	check(f, err)
	version, err = strconv.Atoi(string(hint))
	check(f, err)
	data, err := os.ReadFile(f.file(version))
	check(f, err)
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	check(f, decoder.Decode(&m))
	return m, version
}

// commit writes the next version.
func (f icebergFolder) commit(edit func(m object)) {
	m, version := f.read()
	edit(m)
	data, err := json.MarshalIndent(m, "", " ")
	check(f, err)
	put(f.T, f.file(version+1), string(data))
	put(f.T, f.path+"/metadata/version-hint.text", strconv.Itoa(version+1))
}

// alter commits a schema. A column is "ID NAME TYPE", and then perhaps more keys in JSON.
func (f icebergFolder) alter(columns ...string) {
	f.commit(func(m object) {
		last, _ := m["last-column-id"].(json.Number).Int64()
		var fields []any
		for _, column := range columns {
			words := append(strings.Fields(column), "{}")
			id, _ := strconv.ParseInt(words[0], 10, 64)
			field := object{"id": id, "name": words[1], "type": words[2], "required": false}
			check(f, json.Unmarshal([]byte(words[3]), &field))
			fields, last = append(fields, field), max(last, id)
		}
		schemas := m["schemas"].([]any)
		m["schemas"] = append(schemas, object{"type": "struct", "schema-id": len(schemas), "fields": fields})
		m["current-schema-id"], m["last-column-id"] = len(schemas), last
	})
}

func (f icebergFolder) wantSchema(want string) {
	f.Helper()
	m, _ := f.read()
	var got []string
	for _, s := range m["schemas"].([]any) {
		for _, field := range s.(object)["fields"].([]any) {
			if field := field.(object); s.(object)["schema-id"] == m["current-schema-id"] {
				got = append(got, fmt.Sprint(field["id"], " ", field["name"], " ", field["type"]))
			}
		}
	}
	if strings.Join(got, ", ") != want {
		f.Fatalf("the schema is %q, want %s", got, want)
	}
}

// replaceData puts other rows in the table's one data file.
func replaceData[T any](f icebergFolder, rows ...T) {
	check(f, parquet.WriteFile(filesIn(f.path + "/data")[0], rows))
}

// newIceberg makes the table t, with one row in which id is 1.
func newIceberg(t *testing.T, columns ...string) (miniyt.Client, icebergFolder) {
	c := suite.Open(t, lake.Enable())
	f := icebergFolder{t, create(t, c, define("t", "iceberg", columns...))}
	add(t, c, "t", object{"id": 1})
	return c, f
}

func redefine(t *testing.T, c miniyt.Client, format string, columns ...string) error {
	return c.Catalog().UpdateTable(t.Context(), "default", "t", define("t", format, columns...), nil)
}

// view makes the table v, which takes the folder of t for that of another catalog's table.
func view(t *testing.T, c miniyt.Client, columns ...string) catalog.Table {
	table := define("v", "iceberg", columns...)
	table.Type, table.Storage.RelativePath = catalog.External, "t"
	create(t, c, table)
	return table
}

func TestAnotherWritersColumnKeepsItsIDAndValues(t *testing.T) {
	type withSalary struct {
		ID     int32 `parquet:"id,id(1)"`
		Salary int32 `parquet:"salary,id(2)"`
	}
	for _, noted := range []bool{true, false} {
		c, f := newIceberg(t, "id INT")
		if !noted { // as in a table whose metadata does not hold the catalog's definition
			m, _ := f.read()
			delete(m["properties"].(object), "miniyt.definition")
			data, err := json.Marshal(m)
			check(t, err)
			put(t, f.file(1), string(data))
		}
		f.alter("1 id int", "2 salary int")
		replaceData(f, withSalary{1, 900})
		if noted {
			add(t, c, "t", object{"id": 2})
			f.wantSchema("1 id int, 2 salary int")
		}
		check(t, redefine(t, c, "iceberg", "id INT", "age INT"))
		add(t, c, "t", object{"id": 3, "age": 30})
		f.wantSchema("1 id int, 1000000 age int, 2 salary int")
		wantQuery(t, c, "SELECT id, age FROM t WHERE id != 2", "[1 <nil>][3 30]")

		check(t, redefine(t, c, "iceberg", "id INT", "age INT", "salary BIGINT"))
		f.wantSchema("1 id int, 1000000 age int, 2 salary long")
		wantQuery(t, c, "SELECT id, age, salary FROM t WHERE id != 2", "[1 <nil> 900][3 30 <nil>]")
	}
}

func TestAppendKeepsAnotherWritersChanges(t *testing.T) {
	c, f := newIceberg(t, "id INT", "city STRING")
	f.alter("2 town string", "1 id long")
	f.commit(func(m object) {
		partition := object{"source-id": 2, "field-id": 1000, "name": "town", "transform": "identity"}
		m["partition-specs"] = append(m["partition-specs"].([]any), object{"spec-id": 1, "fields": []any{partition}})
		m["default-spec-id"], m["last-partition-id"] = 1, 1000
		m["refs"].(object)["main"].(object)["min-snapshots-to-keep"] = 7
	})
	add(t, c, "t", object{"id": 2, "city": "Oslo"})
	f.wantSchema("2 town string, 1 id long")
	m, _ := f.read()
	if got := fmt.Sprint(m["default-spec-id"], m["refs"].(object)["main"].(object)["min-snapshots-to-keep"]); got != "17" {
		t.Errorf("the spec and the retention are %s", got)
	}
	check(t, redefine(t, c, "iceberg", "id INT", "town STRING"))
	wantScan(t, c, "t", nil, "[id:1 town:<nil>][id:2 town:Oslo]")
	wantError(t, redefine(t, c, "iceberg", "id INT"), "partitioned or sorted by town")
	f.wantSchema("2 town string, 1 id long")
}

func TestAppendThatWouldUndoOrBreakAChangeIsRefused(t *testing.T) {
	for phrase, columns := range map[string][]string{
		"has no field city": {"1 id int"},
		"city is required":  {"1 id int", `2 city string {"required":true}`},
		"needs a value":     {"1 id int", "2 city string", `3 more int {"write-default":5}`},
	} {
		c, f := newIceberg(t, "id INT", "city STRING")
		f.alter(columns...)
		wantError(t, tryAppend(t, c, "t", object{"id": 2}), phrase)
		if _, version := f.read(); version != 2 {
			t.Errorf("%s: version %d was committed", phrase, version)
		}
	}
}

func TestInitialDefaults(t *testing.T) {
	c := suite.Open(t, lake.Enable())
	f := icebergFolder{t, create(t, c, define("t", "iceberg", "id INT", "s STRUCT<a:int>"))}
	add(t, c, "t", object{"id": 1, "s": object{"a": 2}})
	f.alter("1 id int",
		`2 s struct {"type":{"type":"struct","fields":[{"id":1000000,"name":"a","type":"int"},{"id":7,"name":"b","type":"string","initial-default":"x"}]}}`,
		`3 price decimal(20,2) {"initial-default":"14.20"}`, `4 at timestamptz {"initial-default":"2017-11-16T22:31:08.5+00:00"}`,
		`5 blob binary {"initial-default":"4142"}`, `6 l list {"type":{"type":"list","element-id":8,"element":"int"},"initial-default":[1,2]}`)
	view(t, c, "s STRUCT<a:int,b:string>", "price DECIMAL", "at TIMESTAMP", "blob BYTES", "l ARRAY<int>")
	wantScan(t, c, "v", &lake.ScanOptions{Where: object{"price": "14.20"}}, "[at:2017-11-16T22:31:08.5Z blob:AB l:[1 2] price:14.20 s:map[a:2 b:x]]")
}

func TestFilesWithoutFieldIDs(t *testing.T) {
	type inner struct {
		Old int32 `parquet:"old"`
	}
	type plain struct {
		City  string  `parquet:"city"`
		Items []inner `parquet:"items,list"`
	}
	const items = `3 items list {"type":{"type":"list","element-id":4,"element":{"type":"struct","fields":[{"id":5,"name":"new","type":"int"}]}}}`
	c, f := newIceberg(t, "id INT", "city STRING")
	replaceData(f, plain{"Lima", []inner{{7}}})
	f.alter("1 id int", "2 town string", strings.Replace(items, "new", "old", 1))
	f.alter("1 id int", "2 town string", items)
	view(t, c, "town STRING", "items ARRAY<struct<new:int>>")
	wantScan(t, c, "v", nil, "[items:[map[new:7]] town:Lima]")

	f.alter("1 id int", "2 town string", items, "6 city string")
	wantError(t, scanError(t, c, "v"), "two fields have been named city")
	f.commit(func(m object) {
		m["properties"].(object)["schema.name-mapping.default"] = `[{"field-id":2,"names":["city","town"]},{"field-id":3,"names":["items"],
			"fields":[{"field-id":4,"names":["element"],"fields":[{"field-id":5,"names":["old","new"]}]}]}]`
	})
	wantScan(t, c, "v", nil, "[items:[map[new:7]] town:Lima]")
}

func TestIcebergUUIDReadsAsText(t *testing.T) {
	const raw, text = "0123456789abcdef", "30313233-3435-3637-3839-616263646566"
	c := suite.Open(t, lake.Enable())
	f := icebergFolder{t, create(t, c, define("t", "iceberg", "u BYTES", "/", "u BYTES bucket(64,u)"))}
	add(t, c, "t", object{"u": raw})
	f.alter("1 u uuid")
	view(t, c, "u STRING")
	wantScan(t, c, "v", &lake.ScanOptions{Where: object{"u": text}}, "[u:"+text+"]")
}

func TestTwoHistoriesInOneFolderAreRefused(t *testing.T) {
	for phrase, change := range map[string][2]any{"different table-uuids": {"table-uuid", "another"}, "is newer": {"last-updated-ms", 1}} {
		c, f := newIceberg(t, "id INT")
		f.commit(func(m object) { m[change[0].(string)] = change[1] })
		table := view(t, c, "id INT")
		wantError(t, scanError(t, c, "v"), phrase)
		table.Properties = map[string]string{"metadata_location": "file://" + f.file(1)}
		check(t, c.Catalog().UpdateTable(t.Context(), "default", "v", table, nil))
		wantScan(t, c, "v", nil, "[id:1]")
	}
}

func TestDamagedMetadataIsAnError(t *testing.T) {
	c, f := newIceberg(t, "id INT")
	add(t, c, "t", object{"id": 2})
	sound, err := os.ReadFile(f.file(2))
	check(t, err)
	for at := 0; at < len(sound); at += 3 {
		changed := slices.Clone(sound)
		changed[at] ^= 1 << (at % 7)
		put(t, f.file(2), string(changed))
		if got, err := sorted(lake.Scan[object](t.Context(), c, "t", nil)); err == nil && got != "[id:1][id:2]" {
			t.Fatalf("a flip in byte %d gives %s", at, got)
		}
	}
	put(t, f.file(2), string(sound))
	f.commit(func(m object) { delete(m, "current-snapshot-id") }) // which leaves it no checksum of its own
	wantError(t, scanError(t, c, "t"), "damaged")
	wantError(t, tryAppend(t, c, "t", object{"id": 3}), "damaged")
	check(t, os.Remove(f.file(3)))
	view(t, c, "id INT")
	wantError(t, scanError(t, c, "v"), "version 3 of the Iceberg metadata, which is missing")
}

func TestSmallAppendsTakeLinearSpace(t *testing.T) {
	const half = 70 // past the second tier of manifests
	c := suite.Open(t, lake.Enable())
	folder := create(t, c, define("t", "iceberg", "id INT", "/", "id INT bucket(2,id)"))
	var sizes [2]int64
	var want []int
	for i := range sizes {
		for range half {
			add(t, c, "t", object{"id": len(want)})
			want = append(want, len(want))
		}
		for _, name := range filesIn(folder) {
			info, err := os.Stat(name)
			check(t, err)
			sizes[i] += info.Size()
		}
	}
	if versions, _ := filepath.Glob(folder + "/metadata/*.json"); sizes[1] > sizes[0]*21/10 || len(versions) != 11 {
		t.Errorf("the folder grew from %d to %d bytes, and has %d metadata files", sizes[0], sizes[1], len(versions))
	}
	snapshots, err := lake.Snapshots(t.Context(), c, "t")
	check(t, err)
	for _, n := range []int{1, 8, 64, 65, 2 * half} {
		var got []int
		for r, err := range lake.Scan[map[string]int](t.Context(), c, "t", &lake.ScanOptions{SnapshotID: snapshots[n-1].ID}) {
			check(t, err)
			got = append(got, r["id"])
		}
		if !slices.Equal(got, want[:n]) {
			t.Errorf("snapshot %d has %v", n, got)
		}
	}
}
