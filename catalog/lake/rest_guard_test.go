package lake_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/lake"
	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/server"
	"github.com/miniyt/miniyt/yt"
)

const (
	nodeOfT      = databases + "/default/t"
	restRegister = "POST namespaces/default/register"
)

// withEve returns the REST clients of root, and of a user who may change the catalog's databases.
func withEve(t *testing.T, options ...lake.Option) (root, eve restClient) {
	c := suite.Open(t, lake.Enable(options...))
	_, err := c.CreateObject(t.Context(), yt.NodeUser, &yt.CreateObjectOptions{Attributes: object{"name": "eve"}})
	check(t, err)
	check(t, c.Catalog().CreateDatabase(t.Context(), catalog.Database{Name: "other"}))
	allow(t, c, databases, "eve", "write", "remove")
	allow(t, c, storage, "eve", "write", "remove")
	return restOf(t, c), restOf(t, c.As("eve"))
}

func registration(name, file string) string {
	return fmt.Sprintf(`{"name":%q,"metadata-location":%q}`, name, file)
}

func TestRESTIsBehindTheServersGate(t *testing.T) {
	root, _ := withEve(t)
	handler := server.New(root.c, server.Config{Tokens: map[string]string{"pass": "eve"}, MaxBodySize: 200})
	with := func(header, value string) restClient {
		return restClient{t, root.c, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			r.Header.Set(header, value)
			handler.ServeHTTP(w, r)
		})}
	}
	with("Authorization", "Bearer wrong").want("GET config", "", 401, "NotAuthorizedException")
	with("Origin", "http://elsewhere.example").want("GET config", "", 403, "ForbiddenException")
	eve := with("Authorization", "Bearer pass")
	eve.want("POST "+restTables, creation("t")+strings.Repeat(" ", 200), 413, `{"error":`)
	eve.table("POST "+restTables, creation("t"))
	if creator := root.definition().Creator; creator != "eve" {
		t.Errorf("the table was created by %s", creator)
	}
	w := httptest.NewRecorder()
	eve.handler.ServeHTTP(w, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/metrics", nil))
	if !strings.Contains(w.Body.String(), `miniyt_commands_total{command="change_iceberg_catalog",code="0"} 1`) {
		t.Errorf("the metrics are %s", w.Body)
	}
}

func TestRESTOpensNoClosedColumn(t *testing.T) {
	root, eve := withEve(t)
	created := eve.table("POST "+restTables, `{"name":"t","schema":`+schemaOf("1 id int", "2 pay int")+`}`)
	closeTo(t, root.c, nodeOfT, "eve", "pay")
	add(t, root.c, "t", object{"id": 1, "pay": 900})
	file := root.table("GET "+restTable, "").File

	eve.want("HEAD "+restTable, "", 204, "")
	eve.want("GET "+restTable, "", 403, `column \"pay\"`)
	eve.want("POST "+restTable, updates(), 403, "ForbiddenException")
	eve.want("POST "+restTable, updates(newSchema("1 id int", "2 open int")), 403, "ForbiddenException")
	eve.want("POST tables/rename", `{"source":{"namespace":["default"],"name":"t"},"destination":{"namespace":["other"],"name":"t"}}`, 403, "pay")
	eve.want(restRegister, registration("u", file), 400, "overlaps")
	eve.want("POST "+restTables, creation("u", fmt.Sprintf(`"location":"%s/data"`, created.location())), 400, "overlaps")
	view(t, eve.c, "id INT")
	eve.want("GET "+restTables+"/v", "", 403, "pay")

	// She made the table, but does not inherit the files of a column that was closed to her.
	eve.want("DELETE "+restTable, "", 204, "")
	eve.want(restRegister, registration("u", file), 403, "ForbiddenException")
	eve.want("GET "+restTables+"/v", "", 403, "ForbiddenException")
}

func TestRESTFollowsTheRightsOfTables(t *testing.T) {
	root, eve := withEve(t)
	folder := create(t, root.c, define("t", "iceberg", "id INT"))
	addEntry(t, root.c, nodeOfT, object{"action": "deny", "subjects": []string{"eve"}, "permissions": []string{"write", "remove"}})
	view(t, eve.c, "id INT")
	eve.want("GET "+restTables+"/v", "", 200, `{"metadata":`)
	eve.want("POST "+restTables+"/v", updates(newSchema("1 a int")), 403, "ForbiddenException")
	wantFiles(t, folder, 0) // or else the folder would be that of her table

	eve.want("GET "+restTable, "", 200, "v1.metadata.json")
	eve.want("POST "+restTable, updates(newSchema("1 a int")), 403, "ForbiddenException")
	eve.want("DELETE "+restTable+"?purgeRequested=true", "", 403, "ForbiddenException")
	root.want("POST "+restTables+"/v", updates(newSchema("1 a int")), 400, "another catalog's")
	closeTo(t, root.c, nodeOfT, "eve")
	eve.want("GET "+restTable, "", 403, "ForbiddenException")
	eve.want("GET "+restTables, "", 200, `[{"namespace":["default"],"name":"v"}]`)
}

func TestRESTKeepsToPlacesThatTheUserMayUse(t *testing.T) {
	allowed, outside := t.TempDir(), t.TempDir()
	root, eve := withEve(t, lake.Roots(allowed))
	register(t, root.c, "allowed", allowed)
	register(t, root.c, "outside", outside)
	put(t, allowed+"/full/notes.txt", "keep")
	check(t, os.Symlink(outside, allowed+"/link"))
	at := root.table("POST "+restTables, creation("t")).location()
	home := strings.TrimSuffix(at, "/t")

	for location, phrase := range map[string]string{
		"/nowhere/u": "lies neither", home + "/../other/u": "lies neither", "s3://bucket/u": "lies neither", "u": "lies neither",
		allowed: "lies neither", home: "relativePath", outside + "/u": "lake.Roots", allowed + "/full": "notes.txt",
	} {
		place := fmt.Sprintf(`"location":%q`, location)
		root.want("POST "+restTables, creation("u", place), 400, phrase)
		root.want("POST "+restTables, creation("u", place, `"stage-create":true`), 400, phrase)
		root.want("POST "+restTables+"/u", `{"requirements":[{"type":"assert-create"}],"updates":[`+
			newSchema("1 a int")+`,{"action":"set-location",`+place+`}]}`, 400, phrase)
		root.want(restRegister, registration("u", location+"/metadata/v1.metadata.json"), 400, "")
	}
	root.want("POST "+restTables, creation("u", `"location":"`+allowed+`/link/u"`), 500, "link")
	eve.want("POST "+restTables, creation("u", `"location":"`+allowed+`/u"`), 403, "location")
	eve.want(restRegister, registration("u", allowed+"/u/metadata/v1.metadata.json"), 403, "location")
	for _, update := range []string{
		`{"action":"set-location","location":"` + allowed + `/u"}`,
		`{"action":"set-properties","updates":{"write.data.path":"` + outside + `"}}`,
		`{"action":"set-properties","updates":{"write.metadata.path":"` + at + `/../u"}}`,
		`{"action":"set-statistics","statistics":{"snapshot-id":1,"statistics-path":"/s","file-size-in-bytes":1}}`,
		snapshotUpdate(outside, 1, 1, ""), snapshotUpdate(at+"/..", 1, 1, ""), snapshotUpdate(at+"2", 1, 1, ""),
	} {
		root.want("POST "+restTable, updates(update), 400, at)
	}
	root.commit(`{"action":"set-properties","updates":{"write.data.path":"` + at + `/files"}}`)
	wantFiles(t, outside, 0)
	wantFiles(t, allowed, 2) // the notes and the link

	root.want("POST namespaces/default/properties", `{"updates":{"location":"`+allowed+`"}}`, 200, "")
	root.want("POST "+restTables, creation("u"), 200, `"location":"file://`+allowed+`/u_`)
}

func TestRESTInAFork(t *testing.T) {
	parent := restOf(t, suite.Open(t, lake.Enable()))
	parent.table("POST "+restTables, `{"name":"t","schema":`+schemaOf("1 id int", "2 x int")+`}`)
	add(t, parent.c, "t", object{"id": 1, "x": 2})
	empty := create(t, parent.c, define("empty", "iceberg", "id INT"))
	before := parent.want("GET "+restTable, "", 200, "")
	forked := func() restClient {
		c, err := parent.c.Fork()
		check(t, err)
		t.Cleanup(func() { check(t, c.Close()) })
		return restOf(t, c)
	}
	fork := forked()
	fork.want("GET "+restTables+"/empty", "", 200, `"snapshots":[]`)
	wantFiles(t, empty, 0)

	parent.commit(newSchema("1 id int"), `{"action":"remove-snapshot-ref","ref-name":"main"}`)
	later := forked()
	add(t, parent.c, "t", object{"id": 3})
	add(t, parent.c, "empty", object{"id": 4})
	fork.want("GET "+restTable, "", 200, before)
	fork.want("GET "+restTables+"/empty", "", 200, `"snapshots":[]`)
	wantScan(t, fork.c, "t", nil, "[id:1 x:2]")
	wantScan(t, later.c, "t", nil, "")
	fork.want("POST "+restTable, updates(newSchema("1 a int")), 403, "fork")

	fork.want("DELETE "+restTable+"?purgeRequested=true", "", 204, "")
	staged := fork.table("POST "+restTables, creation("t", `"stage-create":true`)).location()
	fork.want("POST "+restTable, `{"requirements":[{"type":"assert-create"}],"updates":[`+
		newSchema("1 a int")+`,{"action":"set-location","location":"`+staged+`"}]}`, 200, staged)
	add(t, fork.c, "t", object{"a": 5})
	wantScan(t, fork.c, "t", nil, "[a:5]")
	wantScan(t, parent.c, "t", nil, "[id:3]")
}

func TestRESTRefusesCommitsToATableThatHasMoved(t *testing.T) {
	dir := t.TempDir()
	c := suite.Open(t, miniyt.Dir(dir+"/a"), lake.Enable())
	restOf(t, c).table("POST "+restTables, creation("t"))
	check(t, c.Close())
	check(t, os.Rename(dir+"/a", dir+"/b"))
	restOf(t, suite.Open(t, miniyt.Dir(dir+"/b"), lake.Enable())).want("POST "+restTable, updates(newSchema("1 a int")), 400, "has moved")
}

func TestSnapshotsShowNoClosedPartition(t *testing.T) {
	r := restOf(t, suite.Open(t, lake.Enable()))
	run(t, r.c, "CREATE TABLE t USING iceberg PARTITIONED BY (pay) AS SELECT 1 AS id, 777 AS pay")
	first := r.table("GET "+restTable, "").Metadata["snapshots"].([]any)[0].(object)
	r.commit(fmt.Sprintf(`{"action":"add-snapshot","snapshot":{"snapshot-id":5,"sequence-number":2,"timestamp-ms":%d,"manifest-list":%q,
		"summary":{"operation":"append","added-records":"1","partitions.pay=777":"added-records=1"}}}`, time.Now().UnixMilli(), first["manifest-list"]))
	eve := tenant(t, r.c, "eve")
	closeTo(t, r.c, databases+"/default/t", "eve", "pay")
	summary := func(c miniyt.Client) string { return fmt.Sprint(snapshotsOf(t, c)[1].Summary) }
	if got := summary(r.c); !strings.Contains(got, "pay=777") {
		t.Errorf("root sees %s", got)
	}
	if got := summary(eve); got != "map[added-records:1 operation:append]" {
		t.Errorf("eve sees %s", got)
	}
}
