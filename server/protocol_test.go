package server_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/proxy/httpwire/coding"
	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/server"
	"github.com/miniyt/miniyt/yt/yterrors"
)

func TestRoutes(t *testing.T) {
	s := start(t, server.Config{})
	s.do("GET /api/", "").is(`["v3","v4"]`)
	s.do("GET /hosts?role=data", "").is(`["` + s.listener.Addr() + `"]`)
	s.do("GET /hosts", "", "Accept: text/plain").is(s.listener.Addr())
	s.do("GET /ping", "").is("")
	s.do("GET /", "").has(302, "").header("Location", "/ui/")
	s.do("GET /ui/", "").has(200, "<html")
	s.do("GET /version", "").has(200, "miniyt")
	s.do("POST /auth/whoami", "").has(200, `"login":"root"`)
	s.do("GET /auth/whoami", "", "X-YT-User-Name: guest").has(200, `"login":"guest"`)
	s.do("GET /api/v4/frobnicate", "").has(404, "frobnicate").header("X-YT-Response-Code", "1")
	s.do("GET /api/v2", "").has(404, "No route")
	s.do("POST /api/v4/start_tx", "").has(404, "start_tx")
	s.do("POST /api/v3/start_transaction", "").has(404, "start_transaction")
}

func TestCommandList(t *testing.T) {
	s := start(t, server.Config{})
	s.do("GET /api/v3", "").has(200, `{"name":"set","input_type":"structured","output_type":"null","is_volatile":true,"is_heavy":false}`)
	s.do("GET /api/v4/", "").has(200, `{"name":"set","input_type":"structured","output_type":"structured","is_volatile":true,"is_heavy":false}`)
}

func TestVersionsShapeAnswers(t *testing.T) {
	s := start(t, server.Config{})
	s.do("PUT /api/v3/set?path=//tmp/n", "7").is("")
	s.do("PUT /api/v4/set?path=//tmp/n", "8").is("{}")
	s.do("GET /api/v3/get?path=//tmp/n", "").is("8").header("Content-Type", "application/json")
	s.do("GET /api/v4/get/?path=//tmp/n", "").is(`{"value":8}`)
	s.do("GET /api/v4/get?path=//tmp/n&return_only_value=true", "").is("8")
	s.do("GET /api/v3/remove?path=//tmp/n", "").is("") // no verb is enforced
	s.do("POST /api/v3/exists?path=//tmp/n", "").is("false")
	batch := `{"requests":[{"command":"exists","parameters":{"path":"//tmp"}}]}`
	s.do("POST /api/v3/execute_batch", batch, "Content-Type: application/json").is(`[{"output":true}]`)
	s.do("POST /api/v4/execute_batch", batch, "Content-Type: application/json").is(`{"results":[{"output":{"value":true}}]}`)
}

func TestParameterSourcesMerge(t *testing.T) {
	s := start(t, server.Config{})
	s.do("POST /api/v4/create?path=//tmp/wrong&type=map_node&attributes[q]=1&attributes[all]=query&attributes[l][]=a&attributes[l][1]=b",
		`{attributes={b=3; all=body}; recursive="true"; force=#; no_such_name=1; transaction_id="0-0-0-0"}`,
		`X-YT-Parameters: {"path":"//tmp/a/b","attributes":{"h":2,"all":"header"}}`).ok()
	s.do("GET /api/v3/get?path=//tmp/a/b/@&attributes[]=all&attributes[]=b&attributes[]=h&attributes[]=l&attributes[]=q", "").
		is(`{"all":"body","b":3,"h":2,"l":["a","b"],"q":1}`)
}

func TestParametersInPieces(t *testing.T) {
	s := start(t, server.Config{})
	text := base64.StdEncoding.EncodeToString([]byte(`{"path":"//tmp/имя"}`))
	const utf8Headers = "X-YT-Header-Format: <encode_utf8=%false>json"
	s.do("PUT /api/v3/set", "1", utf8Headers, "X-YT-Parameters-0: "+text[:5], "X-YT-Parameters-1: "+text[5:]).ok()
	s.do("GET /api/v3/get", "", utf8Headers, "X-YT-Parameters0: "+text).is("1")
	s.do("GET /api/v3/get?path=//tmp/%D0%B8%D0%BC%D1%8F", "").is("1")
}

func TestAttributedQueryParameter(t *testing.T) {
	s := start(t, server.Config{})
	s.do("POST /api/v4/create?path=//tmp/f&type=file", "").ok()
	for range 2 {
		s.do("PUT /api/v4/write_file?path[$value]=//tmp/f&path[$attributes][append]=true", "ab").ok()
	}
	s.do("GET /api/v4/read_file?path=//tmp/f&offset=1", "").is("bab")
}

func TestMalformedParameters(t *testing.T) {
	s := start(t, server.Config{})
	for query, want := range map[string]string{
		"path=%zz":                       "malformed escape",
		"a=1&a[b]=2":                     "a[b]",
		"a[3]=1":                         "a[3]",
		"a" + strings.Repeat("[x]", 100): "malformed",
		"path=//tmp&max_size=many":       "/max_size",
		"path=//tmp&transaction_id=1-2":  "/transaction_id",
		"path=//tmp&output_format=xml":   "xml",
	} {
		s.do("GET /api/v4/get?"+query, "").has(400, want)
	}
	s.do("GET /api/v4/get", "", `X-YT-Parameters: {"path":`).has(400, "X-Yt-Parameters")
	s.do("GET /api/v4/get", "", `X-YT-Parameters: []`).has(400, "parameters")
	s.do("GET /api/v4/get", "", `X-YT-Parameters-0: !`).has(400, "base64")
	s.do("GET /api/v4/get", "", `X-YT-Header-Format: dsv`).has(400, "yson or json")
	s.do("POST /api/v4/create", "{attributes={a="+strings.Repeat("[", 1<<16)).has(400, "request body")
	s.do("POST /api/v4/create?path=//tmp/n&type=map_node&output_format=yamr", "").has(400, "yamr")
	s.do("GET /api/v3/exists?path=//tmp/n", "").is("false")
}

func TestFormatNegotiation(t *testing.T) {
	s := start(t, server.Config{})
	s.do("POST /api/v4/create?path=//tmp/t&type=table", "").ok()
	s.do("PUT /api/v4/write_table?path=//tmp/t", "a=x\n", "Content-Type: text/tab-separated-values").ok()
	const read = "GET /api/v4/read_table?path=//tmp/t"
	s.do(read, "", "Accept: text/html").has(200, `{"a"="x"`).header("Content-Type", "application/x-yt-yson-text")
	s.do(read, "", "Accept: application/json").is(`{"a":"x"}`)
	s.do(read, "", "Accept: application/json", `X-YT-Output-Format: "dsv"`).is("a=x")
	r := s.do(read+"&output_format=json", "", `X-YT-Output-Format: "dsv"`).is(`{"a":"x"}`)
	var params struct {
		Start *int64 `json:"start_row_index"`
		Rows  int64  `json:"approximate_row_count"`
	}
	suite.Check(t, json.Unmarshal([]byte(r.Header.Get("X-YT-Response-Parameters")), &params))
	if params.Start == nil || params.Rows != 1 {
		t.Errorf("response parameters: %s", r.Header.Get("X-YT-Response-Parameters"))
	}
}

func encode(t *testing.T, name, text string) string {
	c, _ := coding.Lookup(name)
	var out bytes.Buffer
	w := c.NewWriter(&out)
	_, err := io.WriteString(w, text)
	suite.Check(t, errors.Join(err, w.Close()))
	return out.String()
}

func TestEncodings(t *testing.T) {
	s := start(t, server.Config{})
	s.do("POST /api/v4/create?path=//tmp/f&type=file", "").ok()
	for _, name := range []string{"gzip", "deflate", "br", "z-lz4"} {
		s.do("PUT /api/v4/write_file?path=//tmp/f", encode(t, name, name), "Content-Encoding: "+name).ok()
		r := s.do("GET /api/v4/read_file?path=//tmp/f", "", "Accept-Encoding: unheard-of, "+name).header("Content-Encoding", name)
		c, _ := coding.Lookup(name)
		if got, err := io.ReadAll(c.NewReader(strings.NewReader(r.body))); err != nil || string(got) != name {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
	s.do("PUT /api/v4/write_file?path=//tmp/f", "x", "Content-Encoding: compress").has(415, "compress")
	s.do("GET /api/v4/read_file?path=//tmp/f", "", "Accept-Encoding: compress").has(415, "compress")
	s.do("PUT /api/v4/write_file?path=//tmp/f", encode(t, "gzip", "cut")[:15], "Content-Encoding: gzip").has(400, "unexpected EOF")
	s.do("GET /api/v4/read_file?path=//tmp/f", "").is("z-lz4")
}

func TestErrorShape(t *testing.T) {
	s := start(t, server.Config{})
	r := s.do("GET /api/v4/get?path=//tmp/%D1%8F%0Ab&output_format=yson", "", "Accept-Encoding: gzip").
		has(400, `\u00d1\u008f`).header("X-YT-Response-Code", "500").header("Content-Encoding", "")
	r.header("X-YT-Error", strings.TrimSpace(r.body))
	if r.Header.Get("X-YT-Request-Id") == "" || r.Header.Get("X-YT-Response-Message") == "" {
		t.Errorf("headers: %v", r.Header)
	}
}

func TestErrorAnswersAWholeUpload(t *testing.T) {
	s := start(t, server.Config{})
	s.do("PUT /api/v4/write_file?path=//tmp/absent", strings.Repeat("x", 8<<20)).has(400, `"code":500`)
}

// failAfter makes read_file give so many bytes, and then a large error.
func failAfter(s *site, size int) {
	cause := yterrors.Errorf(yterrors.CodeGeneric, "%s: %w", strings.Repeat("é", 1<<15), yterrors.CodeSchemaViolation)
	s.intercept(func(_ context.Context, cmd command.Command, _ command.Driver) error {
		data := io.MultiReader(bytes.NewReader(make([]byte, size)), iotest.ErrReader(cause))
		cmd.Answer().(*command.Bytes).ReadCloser = io.NopCloser(data)
		return nil
	})
}

func TestEarlyStreamErrorIsAnOrdinaryOne(t *testing.T) {
	s := start(t, server.Config{})
	failAfter(s, 1000)
	r := s.do("GET /api/v4/read_file?path=//tmp/f", "").has(400, `"code":307`)
	if header := r.Header.Get("X-YT-Error"); len(header) > 12<<10 || !strings.Contains(header, `"code":307`) {
		t.Errorf("X-YT-Error has %d bytes: %.200s", len(header), header)
	}
}

func TestLateStreamErrorIsInTrailers(t *testing.T) {
	s := start(t, server.Config{})
	failAfter(s, 1<<20)
	r := s.do("GET /api/v4/read_file?path=//tmp/f", "").ok()
	if len(r.body) != 1<<20 || r.Trailer.Get("X-YT-Response-Code") != "1" || !strings.Contains(r.Trailer.Get("X-YT-Error"), `"code":307`) {
		t.Errorf("%d bytes, trailers %v", len(r.body), r.Trailer)
	}
	s.do("GET /api/v4/read_file?path=//tmp/f&dump_error_into_response=true", "").has(200, "\n"+strings.Repeat("=", 80)+"\n{\n")
}

func TestTimeoutParameter(t *testing.T) {
	s := start(t, server.Config{})
	s.intercept(func(ctx context.Context, _ command.Command, _ command.Driver) error {
		<-ctx.Done()
		return ctx.Err()
	})
	s.do("GET /api/v4/get?path=//tmp&timeout=1", "").has(400, `"code":3`)
}
