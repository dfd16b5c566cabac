// Package bce_test calls every route of the catalog with Baidu's own SDK, which signs its requests.
package bce_test

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/baidubce/bce-sdk-go/bce"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/server"
)

type object = map[string]any

func serve(t *testing.T) string {
	c, err := miniyt.Open()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close() })
	l, err := server.New(c, server.Config{AccessKeys: map[string]server.AccessKey{"ak": {Secret: "sk"}}}).Listen("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = l.Close() })
	return l.URL()
}

// call returns the answer in text, or the status and code of the refusal.
func call(t *testing.T, address, key, secret, request string, body any) string {
	t.Helper()
	client, err := bce.NewBceClientWithAkSk(key, secret, address)
	if err != nil {
		t.Fatal(err)
	}
	method, target, _ := strings.Cut(request, " ")
	path, rawQuery, _ := strings.Cut(target, "?")
	builder := bce.NewRequestBuilder(client).WithMethod(method).WithURL(path).WithBody(body)
	query, _ := url.ParseQuery(rawQuery)
	for name := range query {
		builder.WithQueryParam(name, query.Get(name))
	}
	var answer object
	if method == "GET" {
		builder.WithResult(&answer)
	}
	err = builder.Do()
	if refusal, ok := errors.AsType[*bce.BceServiceError](err); ok && refusal.RequestId != "" {
		return fmt.Sprint(refusal.StatusCode, " ", refusal.Code)
	} else if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprint("ok ", answer)
}

func table(name string) object {
	return object{
		"tableName": name, "tableType": "MANAGED", "description": "描述",
		"storage":        object{"format": "PARQUET", "locationId": "loc"},
		"columns":        []object{{"name": "a", "type": "decimal", "nullable": true}},
		"authProperties": object{"accessKey": "hidden"},
	}
}

func TestEveryRoute(t *testing.T) {
	const tables = "/v1/database/db/table"
	address := serve(t)
	for _, step := range []struct {
		request string
		body    any
		want    string
	}{
		{"POST /v1/database", object{"name": "db"}, "ok"},
		{"POST /v1/database", object{"database": "db"}, "409 DatabaseAlreadyExist"},
		{"PUT /v1/database/db", object{"description": "a b&c"}, "ok"},
		{"GET /v1/database/db", nil, "description:a b&c"},
		{"GET /v1/database?pageSize=1", nil, "database:db "},
		{"GET /v1/database?name", nil, "databaseNames:[db default]"},
		{"POST " + tables, table("t1"), "ok"},
		{"POST " + tables, table("T1"), "409 TableAlreadyExist"},
		{"POST " + tables, table("a-b"), "400 BadRequest"},
		{"PUT " + tables + "/t1", table("t2"), "ok"},
		{"GET " + tables + "?tableTypes=MANAGED,EXTERNAL", nil, "description:描述 tableName:t2"},
		{"GET " + tables + "?name&namePattern=T", nil, "tableNames:[t2]"},
		{"GET " + tables + "?namePattern=表 /", nil, "tables:[] totalCount:0"},
		{"GET " + tables + "/t2?needAuthProperties=true", nil, "accessKey:hidden"},
		{"GET " + tables + "/t2?versionList&startTime=2000-01-01T00:00:00Z", nil, "totalCount:2"},
		{"GET " + tables + "/t2?version=0", nil, "tableName:t1"},
		{"DELETE /v1/database/db", nil, "409 DatabaseNotEmpty"},
		{"DELETE " + tables + "/t2", nil, "ok"},
		{"GET " + tables + "/t2", nil, "404 TableNotFound"},
		{"DELETE /v1/database/db", nil, "ok"},
		{"GET " + tables, nil, "404 DatabaseNotFound"},
	} {
		if got := call(t, address, "ak", "sk", step.request, step.body); !strings.Contains(got, step.want) {
			t.Fatalf("%s gives %s, want %s", step.request, got, step.want)
		}
	}
}

func TestWrongKeys(t *testing.T) {
	address := serve(t)
	for keys, want := range map[[2]string]string{{"ak", "other"}: "400 SignatureDoesNotMatch", {"other", "sk"}: "403 InvalidAccessKeyId"} {
		if got := call(t, address, keys[0], keys[1], "GET /v1/database", nil); got != want {
			t.Errorf("%v give %s, want %s", keys, got, want)
		}
	}
}
