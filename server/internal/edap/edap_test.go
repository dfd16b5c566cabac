package edap

import (
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/catalog"
)

const (
	tables     = "/v1/database/shop/table"
	definition = `{"tableName": "Orders", "tableType": "managed", "version": "ignored", "extra": 1,
		"storage": {"format": "TEXTFILE", "fieldDelimiter": "\t", "locationId": "main"},
		"columns": [{"name": "price", "type": "decimal", "nullable": false}],
		"partitions": [{"name": "day", "type": "DATE"}], "authProperties": {"secretKey": "s"}}`
)

func TestRoutes(t *testing.T) {
	c, err := miniyt.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	for _, step := range []struct {
		request, body string
		status        int
		want          string
	}{
		{"GET /v1/database?name", "", 200, `"databaseNames":["default"]`},
		{"POST " + tables, "{", 404, `"code":"DatabaseNotFound"`},
		{"POST /v1/database", `{"database": "shop"}`, 204, ""},
		{"POST " + tables, "{", 400, `check your request: malformed JSON`},
		{"POST " + tables, strings.Replace(definition, `, "nullable": false`, "", 1), 400, "needs nullable"},
		{"POST " + tables, definition, 204, ""},
		{"POST " + tables, definition, 409, `"message":"Table already exist."`},
		{"GET " + tables + "/ORDERS", "", 200, `"type":"DECIMAL","nullable":false,"description":"","precision":10,"scale":0`},
		{"GET " + tables + "/orders?needAuthProperties=true", "", 200, `"authProperties":{"secretKey":"s"}`},
		{"PUT " + tables + "/orders", strings.Replace(definition, "Orders", "sales", 1), 204, ""},
		{"PUT " + tables + "/orders", "{", 404, `"code":"TableNotFound"`},
		{"GET " + tables + "?name&pageNo=1&pageSize=5", "", 200, `{"pageNo":1,"pageSize":5,"tableNames":["sales"],"totalCount":1}`},
		{"GET " + tables + "?tableTypes=EXTERNAL,MAPPING", "", 200, `"tables":[]`},
		{"GET " + tables + "?pageNo=0", "", 400, "pageNo"},
		{"GET " + tables + "?tableTypes=TEMPORARY", "", 400, "tableTypes"},
		{"GET " + tables + "/sales?versionList&startTime=2020-01-01T00:00:00Z", "", 200, `"totalCount":2`},
		{"GET " + tables + "/sales?versionList&endTime=soon", "", 400, "endTime"},
		{"GET " + tables + "/sales?version=0", "", 200, `"location":"warehouse://shop/orders"`},
		{"GET " + tables + "/sales?version=0", "", 200, `"type":"DATE","description":"","nullable":false`},
		{"GET " + tables + "/sales?version=2", "", 404, `"code":"TableNotFound"`},
		{"GET " + tables + "/sales?version=-1", "", 400, "negative"},
		{"GET " + tables + "?namePattern=%zz", "", 400, "malformed query"},
		{"POST " + tables, strings.Replace(definition, `"main"`, `"`+strings.Repeat("x", 300)+`"`, 1), 204, ""},
		{"PUT " + tables + "/orders", strings.NewReplacer("Orders", "sales", `"main"`, `"main", "relativePath": "orders"`).Replace(definition), 409, "TableAlreadyExist"},
		{"PUT " + tables + "/orders", strings.Replace(definition, `{"secretKey"`, `{"authType": null, "secretKey"`, 1), 204, ""},
		{"DELETE " + tables + "/orders", "", 204, ""},
		{"DELETE /v1/database/shop", "", 409, "DatabaseNotEmpty"},
		{"DELETE " + tables + "/sales", "", 204, ""},
		{"PUT /v1/database/shop", `{"description": "closed"}`, 204, ""},
		{"GET /v1/database/shop", "", 200, `"description":"closed"`},
		{"DELETE /v1/database/shop", "", 204, ""},
		{"GET /v1/location", "", 200, `{"locations":[]}`},
		{"POST /v1/location", `{"locationId": "a/b", "locationUri": "S3://bucket/x/"}`, 204, ""},
		{"POST /v1/location", `{"locationId": "a/b", "locationUri": "s3://bucket/y"}`, 409, "LocationAlreadyExist"},
		{"POST /v1/location", `{"locationId": "c", "locationUri": "x"}`, 400, "absolute path"},
		{"GET /v1/location", "", 200, `{"locations":[{"locationId":"a/b","locationUri":"s3://bucket/x"}]}`},
		{"DELETE /v1/location/a%2Fb", "", 204, ""},
		{"DELETE /v1/location/a%2Fb", "", 404, "LocationNotFound"},
		{"PATCH /v1/database", "", 404, `"requestId":"id-1"`},
	} {
		method, target, _ := strings.Cut(step.request, " ")
		r, w := httptest.NewRequest(method, target, strings.NewReader(step.body)), httptest.NewRecorder()
		r.Header.Set(requestIDHeader, "id-1")
		Serve(w, r, func() (*catalog.Catalog, error) { return c.Catalog(), nil })
		if w.Code != step.status || !strings.Contains(w.Body.String(), step.want) || w.Header().Get(requestIDHeader) != "id-1" {
			t.Fatalf("%s = %d %s, want %d with %s", step.request, w.Code, w.Body, step.status, step.want)
		}
	}
}

func TestSignatures(t *testing.T) {
	const good = "bce-auth-v1/ak/2024-01-01T00:00:00Z/1800/host;x-bce-date/eea36c264ff9f5e326b2a24b97869996350772a5f3b96050c3bb59336bb2acd2"
	now := time.Date(2024, 1, 1, 0, 10, 0, 0, time.UTC)
	for header, want := range map[string]error{
		good:                                     nil,
		"":                                       ErrAccessDenied,
		"Bearer x":                               errBadHeader,
		strings.Replace(good, "/ak/", "/x/", 1):  errBadKey,
		strings.Replace(good, "1800", "60", 1):   errExpired,
		strings.Replace(good, "1800", "1801", 1): errMismatch,
	} {
		r := httptest.NewRequest(http.MethodGet, "http://localhost:80/v1/database/db_01/table?name&pageNo=1", nil)
		r.Header.Set("x-bce-date", "2024-01-01T00:00:00Z")
		r.Header.Set("Authorization", header)
		if _, err := Verify(r, now, func(id string) string { return map[string]string{"ak": "sk"}[id] }); !errors.Is(err, want) {
			t.Errorf("%q: %v, want %v", header, err, want)
		}
	}
}

func TestOpenAPIFileMatchesRoutesAndModels(t *testing.T) {
	var file struct {
		Paths      map[string]map[string]any
		Components struct {
			Schemas map[string]struct{ Properties map[string]any }
		}
	}
	text, err := os.ReadFile("../../../docs/openapi.json")
	if err = errors.Join(err, json.Unmarshal(text, &file)); err != nil {
		t.Fatal(err)
	}
	var described []string
	for path, item := range file.Paths {
		for method := range item {
			if method != "parameters" {
				described = append(described, strings.ToUpper(method)+" "+path)
			}
		}
	}
	if slices.Sort(described); !slices.Equal(described, slices.Sorted(maps.Keys(routes))) {
		t.Errorf("the file describes %q", described)
	}
	for _, model := range []any{catalog.Database{}, catalog.Table{}, catalog.Storage{}, catalog.Column{}, catalog.Partition{}, catalog.TableSummary{}, catalog.TableVersion{}} {
		typ := reflect.TypeOf(model)
		for field := range typ.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if file.Components.Schemas[typ.Name()].Properties[name] == nil {
				t.Errorf("the file lacks %s.%s", typ.Name(), name)
			}
		}
	}
}
