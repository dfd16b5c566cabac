package server_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/server"
)

// asker sends API v4 commands to a new instance, with parameters and input in text YSON.
type asker struct{ http.Handler }

func newAsker(t *testing.T) asker {
	c, err := miniyt.Open()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close() })
	return asker{server.New(c, server.Config{})}
}

func (a asker) ask(name, params, input string, headers ...string) *httptest.ResponseRecorder {
	method, body := http.MethodPost, io.Reader(nil)
	if input != "" {
		method, body = http.MethodPut, strings.NewReader(input)
	}
	r := httptest.NewRequest(method, "http://localhost/api/v4/"+name, body)
	r.Header.Set("X-YT-Header-Format", "<format=text>yson")
	r.Header.Set("X-YT-Input-Format", "yson")
	r.Header.Set("X-YT-Output-Format", "json")
	r.Header.Set("X-YT-Parameters", params)
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	w := httptest.NewRecorder()
	a.ServeHTTP(w, r)
	return w
}

// The answers here are those that users of real clusters have reported.
func TestAnswersThatWereObservedOnACluster(t *testing.T) {
	a := newAsker(t)
	var started struct {
		ID string `json:"transaction_id"`
	}
	if err := json.Unmarshal(a.ask("start_transaction", "{}", "").Body.Bytes(), &started); err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct{ command, params, input, want string }{
		{"create", `{path="//tmp/t"; type=table; attributes={schema=[{name=k; type=int64}; {name=n; type=int64}]}}`, "", "node_id"},
		{"write_table", `{path="//tmp/t"}`, "{k=1; n=2};", "{}"},
		{"get", `{path="//tmp/t/@schema/0"}`, "", `{"name":"k","required":false,"type":"int64","type_v3":`},
		{"create", `{path="//tmp/u"; type=table; attributes={schema=[{name="@a"; type=int64}]}}`, "", `"code":314`},
		{"alter_table", `{path="//tmp/t"; schema=[{name=k; type=string}; {name=n; type=int64}]}`, "", "non backward compatible manner"},
		{"get", `{path="//tmp/t"; transaction_id="1-2-10001-4"}`, "", "Error resolving path //tmp/t"},
		{"get", `{path="#1-2-3-4/@timeout"}`, "", "Unknown cell tag 0"},
		{"get_supported_features", `{}`, "", "node_flavors"},
		{"read_table", `{path="<columns=[n]>//tmp/t{k}"}`, "", `{"k":1}`},
		{"read_table", `{path=<columns=[n]>"//tmp/t{k}"}`, "", `{"n":2}`},
		{"write_table", `{path="<append=%true>//tmp/none"}`, "{k=1};", "Error getting basic attributes of user objects"},
		{"lock", `{path="//tmp/t"}`, "", "A valid master transaction is required"},
		{"lock", `{path="//tmp/t"; mode=snapshot; transaction_id=TX}`, "", "lock_id"},
		{"lock", `{path="//tmp/t"; transaction_id=TX}`, "", "already taken by same transaction"},
		{"execute_batch", `{requests=[{command=select_rows; parameters={query=x}}]}`, "", `has inappropriate output type \"tabular\"`},
	} {
		params := strings.ReplaceAll(step.params, "TX", `"`+started.ID+`"`)
		if got := a.ask(step.command, params, step.input).Body.String(); !strings.Contains(got, step.want) {
			t.Errorf("%s %s = %s, want %s in it", step.command, step.params, got, step.want)
		}
	}
}

func TestTheTraceOfARequestIsEchoed(t *testing.T) {
	const trace, echo = "4bf92f3577b34da6a3ce929d0e0e4736", "4bf92f35-77b34da6-a3ce929d-e0e4736"
	a := newAsker(t)
	for header, valid := range map[string]bool{
		"00-" + trace + "-00f067aa0ba902b7-01": true,
		trace + "-00f067aa0ba902b7-01":         true,
		"00-" + trace + "-00f067aa0ba902bz-01": false,
		"00-" + trace:                          false,
		"":                                     false,
	} {
		got := a.ask("exists", `{path="//tmp"}`, "", "traceparent", header).Header().Get("X-YT-Trace-Id")
		if got == "" || (got == echo) != valid {
			t.Errorf("traceparent %q gave the trace %q", header, got)
		}
	}
}

func TestACommandWithNoMeaningHereIsRefusedByName(t *testing.T) {
	a := newAsker(t)
	for _, name := range []string{"build_master_snapshots", "locate_skynet_share", "request_restart", "get_pipeline_state"} {
		if w := a.ask(name, "{}", ""); w.Code == http.StatusNotFound || !strings.Contains(w.Header().Get("X-YT-Error"), name) {
			t.Errorf("%s: HTTP %d, %s", name, w.Code, w.Body)
		}
	}
}
