package lake_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/server"
)

// restClient calls the Iceberg REST catalog as the user of a client.
type restClient struct {
	testing.TB
	c       miniyt.Client
	handler http.Handler
}

func restOf(t testing.TB, c miniyt.Client) restClient {
	return restClient{t, c, server.New(c, server.Config{})}
}

const (
	restTables = "namespaces/default/tables"
	restTable  = restTables + "/t"
)

// send takes a request such as "GET namespaces".
func (r restClient) send(request, body string) (status int, answer string) {
	method, target, _ := strings.Cut(request, " ")
	w := httptest.NewRecorder()
	r.handler.ServeHTTP(w, httptest.NewRequestWithContext(r.Context(), method, "/iceberg/v1/"+target, strings.NewReader(body)))
	return w.Code, w.Body.String()
}

func (r restClient) want(request, body string, status int, phrase string) string {
	r.Helper()
	got, answer := r.send(request, body)
	if got != status || !strings.Contains(answer, phrase) {
		r.Fatalf("%s %.300s gives %d %s; want %d with %s", request, body, got, answer, status, phrase)
	}
	return answer
}

// loadedTable is an answer, with its numbers as they are spelt.
type loadedTable struct {
	File     string `json:"metadata-location"`
	Metadata object `json:"metadata"`
}

func (r restClient) table(request, body string) (l loadedTable) {
	r.Helper()
	decoder := json.NewDecoder(strings.NewReader(r.want(request, body, http.StatusOK, "")))
	decoder.UseNumber()
	check(r, decoder.Decode(&l))
	return l
}

func (l loadedTable) location() string { return l.Metadata["location"].(string) }
func (l loadedTable) folder() string   { return strings.TrimPrefix(l.location(), "file://") }

// schemaOf spells a schema. A field is "ID NAME TYPE", where the type may be an object with no spaces.
func schemaOf(fields ...string) string {
	for i, field := range fields {
		words := strings.Fields(field)
		if words[2][0] != '{' {
			words[2] = `"` + words[2] + `"`
		}
		fields[i] = fmt.Sprintf(`{"id":%s,"name":%q,"required":false,"type":%s}`, words[0], words[1], words[2])
	}
	return `{"type":"struct","fields":[` + strings.Join(fields, ",") + `]}`
}

// creation spells a request to create a table of one column. Each of more is a key with its value.
func creation(name string, more ...string) string {
	return fmt.Sprintf(`{"name":%q,%s}`, name, strings.Join(append([]string{`"schema":` + schemaOf("1 id int")}, more...), ","))
}

func newSchema(fields ...string) string {
	return `{"action":"add-schema","schema":` + schemaOf(fields...) + `},{"action":"set-current-schema","schema-id":-1}`
}

func updates(all ...string) string {
	return `{"requirements":[],"updates":[` + strings.Join(all, ",") + `]}`
}

func (r restClient) commit(all ...string) loadedTable {
	r.Helper()
	return r.table("POST "+restTable, updates(all...))
}

func (r restClient) definition() *catalog.Table {
	r.Helper()
	t, err := r.c.Catalog().GetTable(r.Context(), "default", "t", nil)
	check(r, err)
	return t
}

func (r restClient) wantColumns(version int, want string) {
	r.Helper()
	var got []string
	t := r.definition()
	for _, c := range t.Columns {
		got = append(got, strings.TrimSpace(fmt.Sprint(c.Name, " ", c.Type, " ", c.ComplexTypeDetail)))
	}
	if strings.Join(got, ", ") != want || t.Version != version {
		r.Fatalf("version %d has the columns %q, want %s in version %d", t.Version, got, want, version)
	}
}
