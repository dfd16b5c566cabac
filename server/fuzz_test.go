package server_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/server"
)

// direct calls a handler with a request such as "GET /ping?a=1", and headers a line each.
func direct(h http.Handler, line, headers, body string) *httptest.ResponseRecorder {
	r, w := httptest.NewRequest(http.MethodGet, "/", strings.NewReader(body)), httptest.NewRecorder()
	method, target, _ := strings.Cut(line, " ")
	r.Method = method
	r.URL.Path, r.URL.RawQuery, _ = strings.Cut(target, "?")
	for header := range strings.SplitSeq(headers, "\n") {
		name, value, _ := strings.Cut(header, ": ")
		r.Header.Add(name, value)
	}
	h.ServeHTTP(w, r)
	return w
}

// fuzzRequests sends each request, after the seeds that furnish an instance, and wants no failure of the server's own.
func fuzzRequests(f *testing.F, furnishing, others [][3]string) {
	for _, seed := range append(others, furnishing...) {
		f.Add(seed[0], seed[1], seed[2])
	}
	furnished, err := miniyt.Open()
	suite.Check(f, err)
	defer furnished.Close()
	for _, seed := range furnishing {
		if w := direct(server.New(furnished, server.Config{}), seed[0], seed[1], seed[2]); w.Code >= 300 {
			f.Fatalf("%s: %s", seed[0], w.Body)
		}
	}
	f.Fuzz(func(t *testing.T, line, headers, body string) {
		c, err := furnished.Fork()
		suite.Check(t, err)
		w := direct(server.New(c, server.Config{MaxBodySize: 1 << 20, MaxUploadSize: 1 << 20}), line, headers, body)
		suite.Check(t, c.Close())
		if w.Code >= 500 || strings.Contains(w.Body.String()+w.Header().Get("X-YT-Error"), "Internal error") ||
			w.Code == http.StatusBadRequest && w.Header().Get("Content-Type") == "application/json" && !json.Valid(w.Body.Bytes()) {
			t.Fatalf("%d %s", w.Code, w.Body)
		}
	})
}

func FuzzAPI(f *testing.F) {
	const params, inYSON = "X-YT-Parameters: ", "X-YT-Header-Format: <format=text>yson\n"
	fuzzRequests(f, [][3]string{
		{"POST /api/v4/create?type=table&path[$value]=//tmp/t", "", `{attributes={value=[1]}}`},
		{"PUT /api/v3/write_table?path[$value]=//tmp/t&path[$attributes][append]=true", "Content-Type: application/json", `{"a":1,"b":[2.5]}`},
	}, [][3]string{
		{"GET /api/v4/get?path=//tmp&attributes[]=id", params + `{"max_size":1}` + "\nAccept-Encoding: gzip;q=0.5, br", ""},
		{"PUT /api/v4/set?path=//tmp/a&input_format=yson&timeout=1000", "X-YT-User-Name: guest\nAuthorization: OAuth x", `<a=1>{b=#}`},
		{"GET /api/v4/read_table", inYSON + params + `{path="//tmp/t{a}[#0:#1]";control_attributes={enable_row_index=%true}}` + "\nX-YT-Output-Format: dsv", ""},
		{"PUT /api/v4/write_table", "X-YT-Parameters-0: eyJwYXRoIjoiLy90bXAvdCJ9\nContent-Encoding: identity\nX-YT-Input-Format: \"dsv\"", "a=1\n"},
		{"POST /api/v3/execute_batch", "Content-Type: application/json", `{"requests":[{"command":"exists","parameters":{"path":"//tmp"}}]}`},
		{"POST /api/v3/sort", "", `{spec={input_table_paths=["//tmp/t"];output_table_path="//tmp/t";sort_by=[a]}}`},
		{"OPTIONS /hosts", "Origin: http://example.com\nSec-Fetch-Site: same-site\nAccept: text/plain", ""},
		{"GET /ui/app.js", "Range: bytes=0-1", ""},
	})
}

func FuzzCatalog(f *testing.F) {
	const (
		tables  = "/v1/database/default/table"
		iceberg = `{"tableName":"t","tableType":"MANAGED","primaryKey":["a"],"properties":{"k":"v"},"authProperties":{"secretKey":"s"},` +
			`"storage":{"format":"PARQUET","dataLakeType":"iceberg","locationId":"w","relativePath":"x/y"},` +
			`"columns":[{"name":"a","type":"DECIMAL","precision":5,"scale":1,"nullable":false},` +
			`{"name":"b","type":"MAP","complexTypeDetail":"map<char(2),struct<c:array<decimal(3,2)>,d:binary>>","nullable":true}],` +
			`"partitions":[{"name":"a","type":"DECIMAL","function":"bucket(4,a)"},{"name":"e","type":"DATE","function":"day"}]}`
		text = `{"tableName":"u","tableType":"EXTERNAL","storage":{"format":"TEXTFILE","fieldDelimiter":"\t","locationId":"w"},` +
			`"columns":[{"name":"a","type":"ARRAY","complexTypeDetail":"<int>","nullable":true}],"partitions":[{"name":"p","type":"INT"}]}`
	)
	fuzzRequests(f, [][3]string{{"POST " + tables, "", iceberg}}, [][3]string{
		{"POST " + tables, "x-bce-request-id: 1", text},
		{"PUT " + tables + "/t", "", iceberg},
		{"DELETE " + tables + "/T", "", ""},
		{"GET " + tables + "?name&namePattern=t*&pageNo=2&pageSize=1000&tableTypes=MANAGED,MAPPING", "", ""},
		{"GET " + tables + "/t?versionList&pageNo=9223372036854775807&startTime=2020-01-01T00:00:00Z", "", ""},
		{"GET " + tables + "/t?version=0&needAuthProperties=true", "", ""},
		{"POST /v1/database", "", `{"name":"d","description":"é"}`},
	})
}
