package lake_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/lake"
	"github.com/miniyt/miniyt/internal/test/s3test"
	"github.com/miniyt/miniyt/internal/test/suite"
)

func TestRESTRoutes(t *testing.T) {
	const shop = "namespaces/shop"
	rename := func(from, to string) string {
		spell := func(name string) string {
			return `{"namespace":["` + strings.Replace(name, ".", `"],"name":"`, 1) + `"}`
		}
		return `{"source":` + spell(from) + `,"destination":` + spell(to) + `}`
	}
	suite.Run(t, func(t *testing.T, c miniyt.Client) {
		r := restOf(t, c)
		for _, step := range []struct {
			request, body string
			status        int
			phrase        string
		}{
			{"GET config?warehouse=any", "", 200, `"POST /v1/{prefix}/tables/rename"`},
			{"GET " + restTables, "", 200, `"identifiers":[]`},
			{"POST namespaces/default/properties", `{"updates":{"a":"1"}}`, 200, `"updated":["a"]`},
			{"POST namespaces", `{"namespace":["Shop"],"properties":{"comment":"c","k":"v"}}`, 200, `["shop"]`},
			{"POST namespaces", `{"namespace":["shop"]}`, 409, "AlreadyExistsException"},
			{"POST namespaces", `{"namespace":["shop","sub"]}`, 400, "one level"},
			{"POST namespaces", `{"namespace":["a-b"]}`, 400, "letters"},
			{"POST namespaces", `[`, 400, "BadRequestException"},
			{"GET namespaces?pageSize=1", "", 200, `{"namespaces":[["default"]],"next-page-token":"default"}`},
			{"GET namespaces?pageSize=1&pageToken=default", "", 200, `{"namespaces":[["shop"]],"next-page-token":null}`},
			{"GET namespaces?pageSize=0", "", 400, "pageSize"},
			{"GET namespaces?parent=shop", "", 200, `"namespaces":[]`},
			{"GET namespaces?parent=none", "", 404, "NoSuchNamespaceException"},
			{"HEAD " + shop, "", 204, ""},
			{"GET " + shop + "%1Fsub", "", 404, "NoSuchNamespaceException"},
			{"POST " + shop + "/properties", `{"updates":{"k":"w"},"removals":["k"]}`, 422, "both"},
			{"POST " + shop + "/properties", `{"removals":["k","z"]}`, 200, `{"missing":["z"],"removed":["k"],"updated":[]}`},
			{"GET " + shop, "", 200, `"properties":{"comment":"c"}`},
			{"POST namespaces/none/tables", creation("a"), 404, "NoSuchNamespaceException"},
			{"POST " + shop + "/tables", `{"name":"a"}`, 400, "needs a schema"},
			{"POST " + shop + "/tables", creation("a b"), 400, "letters"},
			{"POST " + shop + "/tables", creation("a", `"stage-create":true`), 200, `{"metadata":`},
			{"HEAD " + shop + "/tables/a", "", 404, ""},
			{"POST " + shop + "/tables", creation("a"), 200, "/shop/a/metadata/v1.metadata.json"},
			{"POST " + shop + "/tables", creation("A"), 409, "AlreadyExistsException"},
			{"POST " + shop + "/tables", creation("b", `"properties":{"format-version":"1"}`), 200, `"partition-spec":[]`},
			{"HEAD " + shop + "/tables/a", "", 204, ""},
			{"POST " + shop + "/tables/a/metrics", "{}", 204, ""},
			{"POST " + shop + "/tables/a", updates(), 200, "v1.metadata.json"},
			{"POST " + shop + "/tables/c", updates(), 404, "NoSuchTableException"},
			{"GET " + shop + "%1Fa/tables/files", "", 404, "NoSuchTableException"},
			{"GET " + shop + "/tables?pageSize=1", "", 200, `[{"namespace":["shop"],"name":"a"}],"next-page-token":"a"`},
			{"GET " + shop + "/tables?pageSize=1&pageToken=a", "", 200, `"name":"b"}],"next-page-token":null`},
			{"POST tables/rename", rename("shop.a", "shop.b"), 409, "AlreadyExistsException"},
			{"POST tables/rename", rename("shop.c", "shop.d"), 404, "NoSuchTableException"},
			{"POST tables/rename", rename("shop.a", "none.a"), 404, "NoSuchNamespaceException"},
			{"POST tables/rename", rename("shop.a", "default.t"), 204, ""},
			{"GET " + restTable, "", 200, "/shop/a/metadata/v1.metadata.json"},
			{"DELETE " + shop, "", 409, "NamespaceNotEmptyException"},
			{"DELETE " + shop + "/tables/b?purgeRequested=maybe", "", 400, "true or false"},
			{"DELETE " + shop + "/tables/b?purgeRequested=True", "", 204, ""},
			{"DELETE " + shop + "/tables/b", "", 404, "NoSuchTableException"},
			{"DELETE " + shop, "", 204, ""},
			{"PUT " + restTable, "", 405, `"code":405`},
			{"GET namespaces/default/views", "", 404, "No route"},
			{"POST " + restTable, strings.Repeat(" ", 8<<20+1), 413, "over the limit"},
		} {
			r.want(step.request, step.body, step.status, step.phrase)
		}
		create(t, c, define("hive", "PARQUET", "n INT"))
		r.want("GET "+restTables, "", 200, `[{"namespace":["default"],"name":"t"}]`)
		r.want("DELETE "+restTables+"/hive", "", 404, "NoSuchTableException")
	}, lake.Enable())
	restOf(t, suite.Open(t)).want("GET config", "", http.StatusNotAcceptable, "lake.Enable")
}

func TestRESTRequirements(t *testing.T) {
	r := restOf(t, suite.Open(t, lake.Enable()))
	r.table("POST "+restTables, creation("t"))
	add(t, r.c, "t", object{"id": 1})
	m := r.table("GET "+restTable, "").Metadata
	for requirement, values := range map[string][2]any{
		`"assert-table-uuid","uuid":%q`:                                       {m["table-uuid"], "another"},
		`"assert-ref-snapshot-id","ref":"main","snapshot-id":%v`:              {m["current-snapshot-id"], "null"},
		`"assert-ref-snapshot-id","snapshot-id":%v,"ref":"main"`:              {m["current-snapshot-id"], 5},
		`"assert-ref-snapshot-id","ref":"none","snapshot-id":%v`:              {"null", 5},
		`"assert-current-schema-id","current-schema-id":%v`:                   {0, 1},
		`"assert-last-assigned-field-id","last-assigned-field-id":%v`:         {1, 2},
		`"assert-default-spec-id","default-spec-id":%v`:                       {0, 1},
		`"assert-last-assigned-partition-id","last-assigned-partition-id":%v`: {999, 1000},
		`"assert-default-sort-order-id","default-sort-order-id":%v`:           {0, 1},
	} {
		body := `{"updates":[],"requirements":[{"type":` + requirement + `}]}`
		r.want("POST "+restTable, fmt.Sprintf(body, values[0]), 200, "")
		r.want("POST "+restTable, fmt.Sprintf(body, values[1]), 409, "CommitFailedException")
	}
	r.want("POST "+restTable, `{"updates":[],"requirements":[{"type":"assert-create"}]}`, 409, "already exists")
	r.want("POST "+restTable, `{"updates":[],"requirements":[{"type":"assert-luck"}]}`, 400, "no requirement")
	r.want("POST "+restTable, `{"updates":[],"requirements":[{"type":"assert-default-spec-id"}]}`, 400, "needs the number")
}

func snapshotUpdate(location string, id, sequence int, more string) string {
	return fmt.Sprintf(`{"action":"add-snapshot","snapshot":{"snapshot-id":%d,"sequence-number":%d,"timestamp-ms":1,`+
		`"manifest-list":"%s/metadata/list.avro","summary":{"operation":"append"}%s}}`, id, sequence, location, more)
}

func TestRESTUpdates(t *testing.T) {
	r := restOf(t, suite.Open(t, lake.Enable()))
	at := r.table("POST "+restTables, creation("t")).location()
	statistics := `{"snapshot-id":7,"statistics-path":"` + at + `/s","file-size-in-bytes":1}`
	for _, step := range [][3]string{
		{snapshotUpdate(at, 7, 1, ""), "last-sequence-number", "1"},
		{`{"action":"set-snapshot-ref","ref-name":"main","type":"branch","snapshot-id":7}`, "current-snapshot-id", "7"},
		{`{"action":"set-snapshot-ref","ref-name":"v","type":"tag","snapshot-id":7,"max-ref-age-ms":9}`, "refs", "v:map[max-ref-age-ms:9 "},
		{`{"action":"remove-snapshot-ref","ref-name":"v"}`, "refs", "map[main:map[snapshot-id:7 type:branch]]"},
		{`{"action":"set-statistics","statistics":` + statistics + `}`, "statistics", "snapshot-id:7"},
		{`{"action":"remove-statistics","snapshot-id":7}`, "statistics", "[]"},
		{`{"action":"set-partition-statistics","partition-statistics":` + statistics + `}`, "partition-statistics", "snapshot-id:7"},
		{`{"action":"remove-partition-statistics","snapshot-id":7}`, "partition-statistics", "[]"},
		{`{"action":"remove-snapshots","snapshot-ids":[7]}`, "current-snapshot-id", "-1"},
		{newSchema("1 id long"), "current-schema-id", "1"},
		{newSchema("1 id long"), "current-schema-id", "1"},
		{`{"action":"remove-schemas","schema-ids":[0]}`, "schemas", "[map[fields:[map[id:1 name:id required:false type:long]] schema-id:1 type:struct]]"},
		{`{"action":"add-spec","spec":{"fields":[{"source-id":1,"name":"b","transform":"bucket[4]"}]}}`, "last-partition-id", "1000"},
		{`{"action":"set-default-spec","spec-id":1},{"action":"remove-partition-specs","spec-ids":[0]}`, "partition-specs", "[map[fields:[map[field-id:1000"},
		{`{"action":"add-sort-order","sort-order":{"fields":[{"source-id":1,"transform":"identity","direction":"asc","null-order":"nulls-last"}]}},` +
			`{"action":"set-default-sort-order","sort-order-id":-1}`, "default-sort-order-id", "1"},
		{`{"action":"set-properties","updates":{"a":"1","b":"2"}},{"action":"remove-properties","removals":["a"]}`, "properties", "map[b:2]"},
		{`{"action":"set-location","location":"` + at + `/"}`, "location", at},
		{`{"action":"upgrade-format-version","format-version":3}`, "next-row-id", "0"},
		{snapshotUpdate(at, 8, 2, `,"first-row-id":0,"added-rows":5`), "next-row-id", "5"},
		{`{"action":"add-encryption-key","encryption-key":{"key-id":"k"}}`, "encryption-keys", "[map[key-id:k]]"},
		{`{"action":"remove-encryption-key","key-id":"k"}`, "encryption-keys", "[]"},
	} {
		if got := fmt.Sprint(r.commit(step[0]).Metadata[step[1]]); !strings.Contains(got, step[2]) {
			t.Fatalf("after %s, %s is %s; want %s", step[0], step[1], got, step[2])
		}
	}
	r.wantColumns(3, "id BIGINT") // a schema, a spec and properties

	before := r.table("GET "+restTable, "").File
	r.want("POST "+restTable, updates(snapshotUpdate(at, 9, 2, `,"parent-snapshot-id":8,"first-row-id":5,"added-rows":1`)), 409, "sequence number")
	r.want("POST "+restTable, updates(snapshotUpdate(at, 9, 3, `,"first-row-id":4,"added-rows":1`)), 409, "next row id")
	for update, phrase := range map[string]string{
		`{"action":"dance"}`: "no such update",
		`{"action":"assign-uuid","uuid":"00000000-0000-0000-0000-000000000001"}`:       "cannot change",
		`{"action":"upgrade-format-version","format-version":2}`:                       "cannot go back",
		`{"action":"upgrade-format-version","format-version":4}`:                       "must be 1 to 3",
		`{"action":"set-current-schema","schema-id":-1}`:                               "no schema -1",
		`{"action":"remove-schemas","schema-ids":[1]}`:                                 "in force",
		`{"action":"set-snapshot-ref","ref-name":"b","type":"branch","snapshot-id":1}`: "no snapshot 1",
		`{"action":"set-snapshot-ref","ref-name":"main","type":"tag","snapshot-id":8}`: "cannot be named main",
		`{"action":"set-properties","updates":{"miniyt.table-id":"x"}}`:                "reserved",
		`{"action":"add-spec","spec":{"fields":[{"source-id":1,"transform":"sqrt"}]}}`: "no transform",
		snapshotUpdate(at, 8, 3, ""):                                                   "already has",
		newSchema("1 id long", "1 twin int"):                                           "an id of its own",
		newSchema("1 id long", "2 id int"):                                             "a name of its own",
		newSchema("1 id long", "2 n huge"):                                             "no type",
		newSchema("2 other long"):                                                      "which its schema lacks",
		newSchema("1 id double"):                                                       "does not take",
		strings.Repeat(`{"action":"remove-properties"},`, 1000) + newSchema("1 a int"): "at most 1000",
	} {
		r.want("POST "+restTable, updates(`{"action":"set-properties","updates":{"c":"3"}}`, update), 400, phrase)
	}
	if after := r.table("GET "+restTable, "").File; after != before {
		t.Errorf("refused commits led from %s to %s", before, after)
	}
	r.wantColumns(3, "id BIGINT")
}

func TestRESTKeepsWhatTheCatalogCannotHold(t *testing.T) {
	r := restOf(t, suite.Open(t, lake.Enable()))
	const nested = `{"type":"struct","fields":[{"id":8,"name":"a-b","required":false,"type":"timestamptz","mark":1}]}`
	const pairs = `{"type":"map","key-id":9,"key":{"type":"list","element-id":11,"element":"int","element-required":true},` +
		`"value-id":10,"value":"int","value-required":false}`
	created := r.table("POST "+restTables, `{"name":"t","schema":`+
		schemaOf("0 ID int", "1 id int", "2 9€ int", "3 "+strings.Repeat("x", 40)+" int", "4 s "+nested, "5 m "+pairs)+
		`,"partition-spec":{"fields":[{"source-id":8,"name":"d","transform":"day"},{"source-id":0,"name":"ID","transform":"identity"}]},`+
		`"properties":{"comment":"`+strings.Repeat("é", 1100)+`"}}`)
	r.wantColumns(0, "id_1 INT, id INT, c9_ INT, "+strings.Repeat("x", 32)+" INT, s STRUCT struct<a_b:timestamp>")
	icebergFolder{t, created.folder()}.commit(func(m object) { m["x-unknown"] = []int{1} })
	add(t, r.c, "t", object{"id_1": 1, "id": 2, "s": object{"a_b": "2024-02-01"}})
	wantQuery(t, r.c, "SELECT id_1, id FROM t", "[1 2]")
	after := r.commit(`{"action":"set-properties","updates":{"a":"1"}}`, `{"action":"remove-properties","removals":["a"]}`)
	for _, key := range []string{"schemas", "default-spec-id", "properties"} {
		if was, is := fmt.Sprint(created.Metadata[key]), fmt.Sprint(after.Metadata[key]); was != is {
			t.Errorf("%s was %s, and is %s", key, was, is)
		}
	}

	table := r.definition()
	table.Columns = append(table.Columns[:2], table.Columns[4], catalog.Column{Name: "more", Type: catalog.Int, Nullable: true})
	check(t, r.c.Catalog().UpdateTable(t.Context(), "default", "t", *table, nil))
	icebergFolder{t, created.folder()}.commit(func(object) {})
	m := r.table("GET "+restTable, "").Metadata
	current := fmt.Sprint(m["schemas"].([]any)[1])
	if table.Version != 0 || fmt.Sprint(m["x-unknown"]) != "[1]" || strings.Contains(current, "€") ||
		!strings.Contains(current, "mark:1") || !strings.Contains(current, "name:m ") || !strings.Contains(current, "id:11 name:more") {
		t.Errorf("version %d led to %s, with %v", table.Version, current, m["x-unknown"])
	}
}

func TestRESTKeepsNarrowTypesWhileTheyFit(t *testing.T) {
	r := restOf(t, suite.Open(t, lake.Enable()))
	create(t, r.c, define("t", "iceberg", "a TINYINT", "b VARCHAR", "c SMALLINT"))
	if file := r.table("GET "+restTable, "").File; !strings.HasSuffix(file, "/v1.metadata.json") {
		t.Fatalf("a table with no data has the metadata %q", file)
	}
	r.commit(newSchema("1 tiny int", "2 b string", "3 c long"))
	r.wantColumns(1, "tiny TINYINT, b VARCHAR, c BIGINT")
	r.commit(`{"action":"add-spec","spec":{"fields":[{"source-id":2,"name":"p","transform":"bucket[2]"}]}},{"action":"set-default-spec","spec-id":-1}`)
	r.wantColumns(2, "tiny TINYINT, b STRING, c BIGINT")
}

func TestUpdateThatRESTClientsCouldNotFollowIsRefused(t *testing.T) {
	r := restOf(t, suite.Open(t, lake.Enable()))
	r.table("POST "+restTables, `{"name":"t","schema":`+schemaOf("1 id int", "2 x int")+
		`,"write-order":{"fields":[{"source-id":2,"transform":"identity","direction":"asc","null-order":"nulls-last"}]}}`)
	err := redefine(t, r.c, "iceberg", "id INT")
	if wantError(t, err, "sorted by x"); !errors.Is(err, catalog.ErrBadRequest) {
		t.Errorf("the error is %v", err)
	}
	r.wantColumns(0, "id INT, x INT")
	r.table("GET "+restTable, "")
}

func TestRESTHonoursPropertiesThatKeepFiles(t *testing.T) {
	r := restOf(t, suite.Open(t, lake.Enable()))
	folder := r.table("POST "+restTables, creation("t", `"properties":{"write.metadata.previous-versions-max":"1",`+
		`"write.metadata.delete-after-commit.enabled":"false","gc.enabled":"false"}`)).folder()
	r.commit(newSchema("1 a int"))
	r.commit(newSchema("1 b int"))
	r.want("DELETE "+restTable+"?purgeRequested=true", "", 400, "gc.enabled")
	wantFiles(t, folder, 4) // with the hint
}

func TestRESTNeverRevivesADroppedColumn(t *testing.T) {
	r := restOf(t, suite.Open(t, lake.Enable()))
	r.table("POST "+restTables, `{"name":"t","schema":`+schemaOf("1 id int", "2 x int")+`}`)
	add(t, r.c, "t", object{"id": 1, "x": 5})
	r.commit(newSchema("1 id int", "3 x int"), `{"action":"remove-schemas","schema-ids":[0]}`)
	check(t, redefine(t, r.c, "iceberg", "id INT", "x INT", "y INT"))
	wantScan(t, r.c, "t", nil, "[id:1 x:<nil> y:<nil>]")
}

func TestRESTRegistersAnotherCatalogsTable(t *testing.T) {
	root := t.TempDir()
	r := restOf(t, suite.Open(t, lake.Enable(lake.Roots(root))))
	register(t, r.c, "lake", root)
	file := root + "/old/metadata/00007-a.metadata.json"
	put(t, root+"/old/metadata/00009-b.metadata.json", `{"table-uuid":"another"}`)
	put(t, file, `{"format-version":1,"location":"`+root+`/old","last-updated-ms":1,"last-column-id":1,"schema":`+schemaOf("1 id int")+
		`,"partition-spec":[{"source-id":1,"name":"id","transform":"identity"}],"properties":{"k":"v"}}`)
	body := fmt.Sprintf(`{"name":"t","metadata-location":%q}`, file)
	r.want("POST namespaces/default/register", body, 200, "/old/metadata/v10.metadata.json")
	if got := r.definition(); got.Type != catalog.External || len(got.Partitions) != 1 || got.Properties["k"] != "v" {
		t.Errorf("the definition is %+v", got)
	}
	r.want("POST namespaces/default/register", strings.Replace(body, `"t"`, `"u"`, 1), 409, "holds the metadata of table")
	wantError(t, tryAppend(t, r.c, "t", object{"id": 1}), "version 1")
	r.commit(`{"action":"upgrade-format-version","format-version":2}`)
	add(t, r.c, "t", object{"id": 1})
	wantScan(t, r.c, "t", nil, "[id:1]")
	r.want("DELETE "+restTable+"?purgeRequested=true", "", 400, "never erased")
	r.want("DELETE "+restTable, "", 204, "")
	_, err := os.Stat(file)
	check(t, err)
}

func TestRESTInObjectStorage(t *testing.T) {
	t.Parallel()
	store := s3test.Start(t)
	r := restOf(t, suite.Open(t, onS3(settingsOf(store))))
	answer := r.want("POST "+restTables, creation("t"), 200, "s3://lake/wh/default/t/metadata/v1.metadata.json")
	if answer += r.want("GET config", "", 200, ""); strings.Contains(answer, s3test.SecretKey) || strings.Contains(answer, s3test.AccessKey) {
		t.Errorf("the server's keys are in %s", answer)
	}
	r.want("POST "+restTables, creation("u", `"location":"s3://lake/wh/default/../other/u"`), 400, "lies neither")
	add(t, r.c, "t", object{"id": 1})

	// The metadata is written, but the answer is lost, and so are all that follow.
	down := false
	store.Intercept(func(_ int, w http.ResponseWriter, q *http.Request, serve http.Handler) {
		if !down && (q.Method != http.MethodPut || !strings.HasSuffix(q.URL.Path, "v3.metadata.json")) {
			serve.ServeHTTP(w, q)
			return
		}
		if !down {
			serve.ServeHTTP(httptest.NewRecorder(), q)
		}
		down = true
		w.WriteHeader(http.StatusInternalServerError)
	})
	r.want("POST "+restTable, updates(newSchema("1 key int")), 500, "CommitStateUnknownException")
	r.want("GET "+restTable, "", 503, "ServiceUnavailableException")
	store.Intercept(nil)
	wantError(t, redefine(t, r.c, "iceberg", "id INT", "other INT"), "has yet to reach")
	wantScan(t, r.c, "t", nil, "[key:1]")
	r.wantColumns(1, "key INT")
	r.want("DELETE "+restTable+"?purgeRequested=true", "", 204, "")
	wantKeys(t, store, "wh/", 0)
}

// FuzzRESTRequest sends a body as a creation and as a commit. Whatever is accepted must leave a table that works.
func FuzzRESTRequest(f *testing.F) {
	f.Add(creation("u", `"partition-spec":{"fields":[{"source-id":1,"name":"p","transform":"truncate[2]"}]}`, `"properties":{"comment":"c"}`))
	f.Add(updates(newSchema("1 Id long", `2 l {"type":"list","element-id":3,"element":"uuid","element-required":true}`, "4 d decimal(9,2)")))
	f.Add(updates(`{"action":"add-spec","spec":{"fields":[{"source-id":1,"name":"b","transform":"void"}]}},{"action":"set-default-spec","spec-id":-1}`))
	f.Add(updates(snapshotUpdate("$", 7, 1, ""), `{"action":"set-snapshot-ref","ref-name":"main","type":"branch","snapshot-id":7}`))
	f.Add(`{"requirements":[{"type":"assert-create"}],"updates":[` + newSchema("1 a time") + `]}`)
	f.Fuzz(func(t *testing.T, body string) {
		r := restOf(t, suite.Open(t, lake.Enable()))
		body = strings.ReplaceAll(body, "$", r.table("POST "+restTables, creation("t")).location())
		for _, target := range []string{restTables, restTable, restTables + "/v", "namespaces/default/register"} {
			if status, answer := r.send("POST "+target, body); status >= 500 {
				t.Fatalf("%s gives %s", target, answer)
			}
		}
		var listed struct{ Identifiers []struct{ Name string } }
		check(t, json.Unmarshal([]byte(r.want("GET "+restTables, "", 200, "")), &listed))
		for _, id := range listed.Identifiers {
			table, err := r.c.Catalog().GetTable(t.Context(), "default", id.Name, nil)
			check(t, err)
			table.Description += "." // which takes the definition back to the metadata
			if err := r.c.Catalog().UpdateTable(t.Context(), "default", id.Name, *table, nil); !errors.Is(err, catalog.ErrBadRequest) {
				check(t, err)
			}
			r.table("GET "+restTables+"/"+id.Name, "")
		}
	})
}
