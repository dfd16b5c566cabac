package server_test

// These tests replay what the official Go SDK puts on the wire, as its source shows, and hold the
// answers to what its decoders demand. The SDK itself is not run. They share no code with
// internal/proxy/httpwire/coding or internal/proxy/remote.

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/zstd"

	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/server"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/yson"
)

type sdk struct{ *site }

func sdkHeaders(more ...string) []string {
	return append(more, "X-YT-Header-Format: yson", "X-YT-Header-Format: <format=text>yson",
		"X-YT-Input-Format: yson", "X-YT-Output-Format: yson", "User-Agent: go-yt-client",
		"X-YT-Correlation-ID: "+guid.New().String(), "Authorization: OAuth any")
}

// post sends a mutation: its parameters are the body, with a mutation id.
func (s sdk) post(name, params string, args ...any) reply {
	s.t.Helper()
	body := fmt.Sprintf(`{%smutation_id=%q;retry=%%false;}`, fmt.Sprintf(params, args...), guid.New())
	return s.do("POST /api/v4/"+name, body, sdkHeaders()...)
}

func (s sdk) get(name, params string, args ...any) reply {
	s.t.Helper()
	return s.do("GET /api/v4/"+name, "", sdkHeaders("X-YT-Parameters: {"+fmt.Sprintf(params, args...)+"}")...)
}

// stream sends rows, if any, as a chunked z-zstd_3 body, and asks for the same encoding back.
func (s sdk) stream(line, rows, params string, args ...any) reply {
	s.t.Helper()
	headers := sdkHeaders("X-YT-Parameters: {"+fmt.Sprintf(params, args...)+"}", "Accept-Encoding: z-zstd_3")
	var body io.Reader
	if rows != "" {
		body = io.MultiReader(strings.NewReader(zstdBlock(s.t, rows)), strings.NewReader(zstdBlock(s.t, "")))
		headers = append(headers, "Content-Encoding: z-zstd_3")
	}
	r, err := s.send(line, body, headers...)
	suite.Check(s.t, err)
	return r
}

const zstd3 = 23308

func zstdBlock(t *testing.T, data string) string {
	w, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(64<<10))
	suite.Check(t, err)
	payload := w.EncodeAll([]byte(data), binary.LittleEndian.AppendUint64(nil, uint64(len(data))))
	header := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint16(nil, zstd3), uint64(len(payload)))
	return string(header) + string(payload)
}

// rows decodes a stream as strictly as the SDK, and checks it against text YSON.
func (r reply) rows(want string) reply {
	r.t.Helper()
	if r.ok().header("Content-Encoding", "z-zstd_3"); r.t.Failed() {
		r.t.FailNow()
	}
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
	suite.Check(r.t, err)
	defer decoder.Close()
	list := []byte("[")
	for rest := []byte(r.body); ; {
		id, size, decodedSize := binary.LittleEndian.Uint16(rest), binary.LittleEndian.Uint64(rest[2:]), binary.LittleEndian.Uint64(rest[10:])
		payload, before := rest[18:10+size], len(list)
		rest = rest[10+size:]
		if id != zstd3 || decodedSize > 16<<20 || (decodedSize == 0) != (len(rest) == 0) {
			r.t.Fatalf("%s: block of codec %d and size %d before %d bytes", r.line, id, decodedSize, len(rest))
		}
		if decodedSize == 0 {
			break
		}
		if list, err = decoder.DecodeAll(payload, list); err != nil || uint64(len(list)-before) != decodedSize {
			r.t.Fatalf("%s: block of the wrong size: %v", r.line, err)
		}
	}
	r.sameYSON(string(list)+"]", "["+want+"]")
	return r
}

func (r reply) sameYSON(got, want string) {
	r.t.Helper()
	var values [2]any
	suite.Check(r.t, errors.Join(yson.Unmarshal([]byte(got), &values[0]), yson.Unmarshal([]byte(want), &values[1])))
	a, _ := yson.Marshal(values[0])
	if b, _ := yson.Marshal(values[1]); string(a) != string(b) {
		r.t.Errorf("%s: got %s, want %s", r.line, a, b)
	}
}

func (r reply) value(want string) {
	r.t.Helper()
	r.sameYSON(r.ok().body, "{value="+want+"}")
}

func (r reply) field(name string) string {
	r.t.Helper()
	var answer map[string]any
	suite.Check(r.t, yson.Unmarshal([]byte(r.ok().body), &answer))
	return answer[name].(string)
}

type sdkError struct {
	Code       int
	Attributes map[string]any
	Inner      []sdkError `json:"inner_errors"`
}

// failure finds a code in X-YT-Error, the only place that the SDK reads.
func (r reply) failure(code int) sdkError {
	r.t.Helper()
	queue := make([]sdkError, 1)
	suite.Check(r.t, json.Unmarshal([]byte(r.has(400, "").Header.Get("X-YT-Error")), &queue[0]))
	for ; len(queue) > 0; queue = append(queue[1:], queue[0].Inner...) {
		if queue[0].Code == code {
			return queue[0]
		}
	}
	r.t.Fatalf("%s: no code %d in %s", r.line, code, r.body)
	return sdkError{}
}

func (s sdk) begin(params string, args ...any) string {
	s.t.Helper()
	return s.post("start_transaction", "timeout=15000;"+params, args...).field("transaction_id")
}

const (
	createFlags = "recursive=%%true;ignore_existing=%%false;force=%%false;"
	inTx        = "transaction_id=%q;ping_ancestor_transactions=%%false;"
	keyColumn   = `{name=id;type=int64;required=%%true;sort_order=ascending;};`
)

// migrate is migrate.EnsureTables for a table that is missing.
func (s sdk) migrate() {
	s.get("exists", `path="//home/app/t";`).value("%false")
	s.post("create", `path="//home/app/t";type=table;`+createFlags+
		`attributes={dynamic=%%true;schema=<strict=%%true;unique_keys=%%false;>[`+keyColumn+`{name=v;type=utf8;required=%%false;};];};`).ok()
	s.get("get", `path="//home/app/t/@tablet_state";`).value("unmounted")
	s.post("mount_table", `path="//home/app/t";freeze=%%false;`).ok()
	s.get("get", `path="//home/app/t/@tablet_state";`).value("mounted")
}

func TestGoSDKMigration(t *testing.T) {
	s := sdk{start(t, server.Config{})}
	s.migrate()
	var answer struct {
		Value struct {
			State  string `yson:"expected_tablet_state"`
			Schema struct {
				Unique  bool             `yson:"unique_keys,attr"`
				Columns []map[string]any `yson:",value"`
			} `yson:"schema"`
		} `yson:"value"`
	}
	suite.Check(t, yson.Unmarshal([]byte(s.get("get", `path="//home/app/t/@";attributes=[schema;expected_tablet_state;];`).ok().body), &answer))
	if v := answer.Value; v.State != "mounted" || !v.Schema.Unique || len(v.Schema.Columns) != 2 || v.Schema.Columns[1]["type"] != "utf8" {
		t.Errorf("got %+v", v)
	}
	s.post("unmount_table", `path="//home/app/t";force=%%false;`).ok()
	s.post("alter_table", `path="//home/app/t";schema=<strict=%%true;unique_keys=%%true;>[`+keyColumn+`{name=v;type=utf8;};{name=w;type=any;};];`).ok()
	s.get("get", `path="//home/app/t/@schema/2/name";`).value("w")
}

func TestGoSDKTabletTransactions(t *testing.T) {
	s := sdk{start(t, server.Config{})}
	s.migrate()
	s.do("GET /hosts", "").is(`["` + s.listener.Addr() + `"]`)
	const table = `path="//home/app/t";`
	first, second := s.begin("type=tablet;sticky=%%true;"), s.begin("type=tablet;sticky=%%true;atomicity=full;")
	s.stream("PUT /api/v4/lookup_rows", "{id=1};", table+"keep_missing_rows=%%false;"+inTx, first).rows("")
	s.stream("PUT /api/v4/insert_rows", "{\x01\x04id=\x02\x02;\x01\x02v=\x01\x02a;};", table+inTx, first).ok()
	s.stream("PUT /api/v4/insert_rows", "{id=1;v=b};", table+inTx, second).ok()
	s.post("ping_transaction", "transaction_id=%q;", first).ok()
	s.post("commit_transaction", "transaction_id=%q;sticky=%%true;", first).ok()
	s.post("commit_transaction", "transaction_id=%q;sticky=%%true;", second).failure(1700)
	s.post("abort_transaction", "transaction_id=%q;sticky=%%true;", second).ok()
	s.stream("PUT /api/v4/lookup_rows", "{id=2};{id=1};", table+"keep_missing_rows=%%true;").rows("#;{id=1;v=a}")
	s.stream("GET /api/v4/select_rows", "", `query="v from [//home/app/t]";`).rows("{v=a}")
}

func TestGoSDKTableWriterAndSmartReader(t *testing.T) {
	s := sdk{start(t, server.Config{})}
	outer := s.begin("")
	s.post("create", `path="//tmp/t";type=table;attributes={schema=<strict=%%true;unique_keys=%%false;>[`+keyColumn+`];};`+createFlags+inTx, outer).ok()
	s.post("lock", `path="//tmp/t";mode=exclusive;waitable=%%false;`+inTx, outer).ok()
	for i, path := range []string{`"//tmp/t"`, `<append=%true;>"//tmp/t"`} {
		inner := s.begin("transaction_id=%q;", outer)
		params := fmt.Sprintf(`X-YT-Parameters: {path=%s;table_writer=#;`+inTx+`}`, path, inner)
		s.do("PUT /api/v4/write_table", fmt.Sprintf("{id=%d;};", i), sdkHeaders(params)...).ok()
		s.post("commit_transaction", "transaction_id=%q;sticky=%%false;", inner).ok()
	}
	s.post("commit_transaction", "transaction_id=%q;sticky=%%false;", outer).ok()

	// Rollback cuts the body short, here just after a whole block of whole rows.
	cut := io.MultiReader(strings.NewReader(zstdBlock(t, "{id=9};")), iotest.ErrReader(errors.New("rolled back")))
	if _, err := s.send("PUT /api/v4/write_table", cut, sdkHeaders(`X-YT-Parameters: {path="//tmp/t";}`, "Content-Encoding: z-zstd_3")...); err == nil {
		t.Error("the request was not cut")
	}

	reader := s.begin("")
	node := s.post("lock", `path="//tmp/t";mode=snapshot;waitable=%%false;`+inTx, reader).field("node_id")
	r := s.stream("GET /api/v4/read_table", "", `path=<ranges=[{lower_limit={row_index=1;};};];>"#%s";unordered=%%false;table_reader=#;`+inTx, node, reader).rows("{id=1}")
	r.sameYSON(r.Header.Get("X-YT-Response-Parameters"), "{start_row_index=1;approximate_row_count=1;omitted_inaccessible_columns=[]}")
}

func TestGoSDKLock(t *testing.T) {
	s := sdk{start(t, server.Config{})}
	const lock = `path="//home/locks/leader";mode=exclusive;waitable=%%false;` + inTx
	winner, loser := s.begin(""), s.begin("")
	s.post("lock", lock, winner).failure(500)
	s.post("create", `path="//home/locks/leader";type=map_node;recursive=%%true;ignore_existing=%%true;`).ok()
	s.post("lock", lock, winner).ok()
	named, _ := s.post("lock", lock, loser).failure(402).Attributes["winner_transaction"].(map[string]any)
	sixDigits := regexp.MustCompile(`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z$`)
	if named["id"] != winner || named["owner"] != "root" || !sixDigits.MatchString(fmt.Sprint(named["start_time"])) {
		t.Errorf("winner_transaction = %v", named)
	}
	s.post("abort_transaction", "transaction_id=%q;sticky=%%false;", winner).ok()
	s.post("ping_transaction", "transaction_id=%q;", winner).failure(11000)
	s.post("lock", lock, loser).ok()
}
