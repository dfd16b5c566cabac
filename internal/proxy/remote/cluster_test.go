package remote_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/proxy/httpwire"
	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/server"
	"github.com/miniyt/miniyt/transfer"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yson"
	"github.com/miniyt/miniyt/yt/yterrors"
	"github.com/miniyt/miniyt/yttest"
)

// quirk is a way in which a real cluster differs from a miniyt server. It may change the parameters
// of a command, or answer and report that it has.
type quirk func(w http.ResponseWriter, command string, params map[string]any) (answered bool)

// standIn serves an instance with a quirk, and returns a client of it.
func standIn(t *testing.T, c miniyt.Client, q quirk) miniyt.Client {
	api := server.New(c, server.Config{})
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		params := map[string]any{}
		header := r.Header.Get(httpwire.Parameters)
		if header != "" {
			if err := yson.Unmarshal([]byte(header), &params); err != nil {
				t.Error(err)
			}
		}
		if q(w, path.Base(r.URL.Path), params) {
			return
		}
		if changed, err := yson.Marshal(params); header != "" && err == nil {
			r.Header.Set(httpwire.Parameters, string(changed))
		}
		api.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	return dial(t, front.URL)
}

func refuse(w http.ResponseWriter, status int, code yterrors.ErrorCode) bool {
	text := httpwire.MarshalError(yterrors.Errorf(code, "Refused by the stand-in"))
	w.Header().Set(httpwire.Error, text)
	w.WriteHeader(status)
	fmt.Fprint(w, text)
	return true
}

func all[T any](t *testing.T, rows iter.Seq2[T, error]) (list []T) {
	t.Helper()
	for r, err := range rows {
		suite.Check(t, err)
		list = append(list, r)
	}
	return list
}

func open[T any](t *testing.T, c miniyt.Client) *miniyt.Table[T] {
	t.Helper()
	opened, err := miniyt.OpenTable[T](t.Context(), c, table)
	suite.Check(t, err)
	return opened
}

func items(n int, note string) []item {
	rows := make([]item, n)
	for i := range rows {
		rows[i] = item{int64(i), note}
	}
	return rows
}

func withSixDecimals(value any) any {
	switch v := value.(type) {
	case float64:
		rounded, _ := strconv.ParseFloat(fmt.Sprintf("%f", v), 64)
		return rounded
	case []any:
		for i := range v {
			v[i] = withSixDecimals(v[i])
		}
	case map[string]any:
		for name := range v {
			v[name] = withSixDecimals(v[name])
		}
	}
	return value
}

func TestDoubleKeysSurviveRoundedPlaceholders(t *testing.T) {
	t.Parallel()
	type point struct {
		Name string  `yson:"name,key"`
		X    float64 `yson:"x,key"`
		Note string  `yson:"note"`
	}
	const name = "\"{from}\xd0\xb9\\"
	points := []point{{name, math.Inf(-1), ""}, {name, -1e-300, ""}}
	for i := range 5000 {
		points = append(points, point{name, float64(i+5) * 1e-7, ""})
	}
	ctx, target := t.Context(), yttest.New(t)
	c := standIn(t, yttest.New(t, yttest.DynamicTable(table, points...)), func(_ http.ResponseWriter, _ string, params map[string]any) bool {
		withSixDecimals(params["placeholder_values"])
		return false
	})
	if got := all(t, open[point](t, c).All(ctx)); !slices.Equal(got, points) {
		t.Errorf("All gave %d of %d rows", len(got), len(points))
	}
	if got := all(t, open[point](t, c).Range(ctx, miniyt.Key{name, -1e-300}, miniyt.Key{name, points[4].X})); !slices.Equal(got, points[1:4]) {
		t.Errorf("Range gave %v", got)
	}
	query := `* FROM [//tmp/t] WHERE x IN {list} AND x != 0-{x} AND note != "{x}"`
	named := miniyt.Named{"list": []float64{points[2].X, points[3].X}, "x": -points[3].X}
	if got := all(t, miniyt.Select[point](ctx, c, query, named)); !slices.Equal(got, points[2:3]) {
		t.Errorf("Select gave %v", got)
	}
	copied, err := transfer.Copy(ctx, c, table, target, table, nil)
	if err != nil || copied.Rows != int64(len(points)) {
		t.Errorf("Copy = %+v, %v", copied, err)
	}
}

func TestCopyNoticesRowsThatPagingMissed(t *testing.T) {
	t.Parallel()
	type line struct {
		Text string `yson:"text"`
	}
	skipsOne := func(_ http.ResponseWriter, _ string, params map[string]any) bool {
		values, _ := params["placeholder_values"].(map[string]any)
		if from, _ := values["from"].([]any); len(from) > 0 {
			from[len(from)-1] = from[len(from)-1].(int64) + 1
		}
		return false
	}
	for want, fixture := range map[string]yttest.Fixture{
		"has 1100 rows, but reading it gave 1099": yttest.DynamicTable(table, items(1100, "")...),
		"Row 1024 of partition 0":                 yttest.DynamicTable(table, make([]line, 1100)...),
		"Row 1024 of partition 0 could":           yttest.DynamicTable(table, make([]line, 1025)...),
	} {
		_, err := transfer.Copy(t.Context(), standIn(t, yttest.New(t, fixture), skipsOne), table, yttest.New(t), table, nil)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Copy = %v, want %q", err, want)
		}
	}
}

func TestAConsumerAlwaysSendsItsOffset(t *testing.T) {
	t.Parallel()
	type line struct {
		Text string `yson:"text"`
	}
	const consumer = ypath.Path("//tmp/c")
	ctx, cluster := t.Context(), yttest.New(t, yttest.DynamicTable(table, line{"read"}, line{"unread"}))
	c := standIn(t, cluster, func(w http.ResponseWriter, command string, params map[string]any) bool {
		_, given := params["offset"]
		return command == "pull_queue_consumer" && !given && refuse(w, http.StatusBadRequest, yterrors.CodeGeneric)
	})
	_, err := c.CreateNode(ctx, consumer, yt.NodeQueueConsumer, nil)
	suite.Check(t, errors.Join(err, c.RegisterQueueConsumer(ctx, table, consumer, nil), c.AdvanceQueueConsumer(ctx, consumer, table, 0, 1, nil)))
	for message, err := range open[line](t, c).Consume(ctx, consumer, 0) {
		if err != nil || message.Value.Text != "unread" {
			t.Errorf("got %v, %v", message, err)
		}
		break
	}
}

func TestAWriteThatAProxyTurnedAwayIsSentAgain(t *testing.T) {
	t.Parallel()
	for code, retried := range map[yterrors.ErrorCode]bool{108: true, 2100: true, yterrors.CodeUnavailable: false} {
		var inserts atomic.Int64
		c := standIn(t, yttest.New(t, yttest.DynamicTable[item](table)), func(w http.ResponseWriter, command string, _ map[string]any) bool {
			return command == "insert_rows" && inserts.Add(1)%2 == 1 && refuse(w, http.StatusServiceUnavailable, code)
		})
		err := open[item](t, c).Put(t.Context(), item{ID: 1})
		if (err == nil) != retried {
			t.Errorf("after code %d, Put = %v", code, err)
		}
	}
}

func TestALargeWriteIsSentAgainToo(t *testing.T) {
	t.Parallel()
	api, busy := server.New(yttest.New(t, yttest.DynamicTable[item](table)), server.Config{}), atomic.Bool{}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPut || busy.Swap(true) {
			api.ServeHTTP(w, r)
			return
		}
		_, _ = io.Copy(io.Discard, r.Body)
		refuse(w, http.StatusServiceUnavailable, 108)
	}))
	t.Cleanup(front.Close)
	rows, opened := items(3, strings.Repeat("x", 1<<20)), open[item](t, dial(t, front.URL))
	suite.Check(t, opened.Put(t.Context(), rows...))
	if got := all(t, opened.All(t.Context())); !slices.Equal(got, rows) {
		t.Errorf("got %d rows", len(got))
	}
}

func TestARangeNeedsNoStickyProxy(t *testing.T) {
	t.Parallel()
	ctx, rows := t.Context(), items(6000, strings.Repeat("x", 200))
	for _, retention := range []int{0, 3600_000} {
		cluster, starts := yttest.New(t, yttest.DynamicTable(table, rows...)), atomic.Int64{}
		suite.Check(t, errors.Join(cluster.SetNode(ctx, table.Attr("min_data_ttl"), retention, nil), cluster.RemountTable(ctx, table, nil)))
		c := standIn(t, cluster, func(w http.ResponseWriter, command string, params map[string]any) bool {
			switch {
			case command == "hosts":
				return refuse(w, http.StatusNotFound, yterrors.CodeGeneric)
			case command == "start_transaction":
				starts.Add(1)
			case command == "select_rows" && params["transaction_id"] != nil:
				return refuse(w, http.StatusBadRequest, yterrors.CodeNoSuchTransaction)
			}
			return false
		})
		var got []item
		for r, err := range open[item](t, c).All(ctx) {
			suite.Check(t, err)
			got = append(got, r)
			for round := 0; round < 3 && len(got) == 1; round++ { // enough to free whatever nobody holds
				suite.Check(t, open[item](t, cluster).Put(ctx, items(len(rows), strings.Repeat("y", 200))...))
			}
		}
		if !slices.Equal(got, rows) || retention > 0 && starts.Load() > 0 {
			t.Errorf("with a retention of %d: %d rows, %d transactions", retention, len(got), starts.Load())
		}
	}
}

func TestAListedHostGetsTheDialledPort(t *testing.T) {
	t.Parallel()
	api, hosts := server.New(yttest.New(t, yttest.DynamicTable[item](table)), server.Config{}), make(chan string, 1)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/hosts" {
			_ = json.NewEncoder(w).Encode([]string{"localhost"})
			return
		}
		hosts <- r.Host
		api.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	suite.Check(t, dial(t, front.URL, miniyt.RetryFor(0)).InsertRows(t.Context(), table, []any{item{ID: 1}}, nil))
	if got, want := <-hosts, strings.Replace(front.Listener.Addr().String(), "127.0.0.1", "localhost", 1); got != want {
		t.Errorf("the write went to %s, want %s", got, want)
	}
}

func TestALongErrorInTrailers(t *testing.T) {
	t.Parallel()
	const code = yterrors.ErrorCode(716)
	message := strings.Repeat("chunk ", 30_000)
	c := standIn(t, suite.Open(t), func(w http.ResponseWriter, command string, _ map[string]any) bool {
		if command == "hosts" {
			return false
		}
		w.Header().Set("Trailer", httpwire.Error)
		fmt.Fprint(w, "{id=1};")
		_ = http.NewResponseController(w).Flush()
		w.Header().Set(httpwire.Error, fmt.Sprintf(`{"code":%d,"message":%q}`, code, message))
		return true
	})
	rows, err := c.ReadTable(t.Context(), table, nil)
	suite.Check(t, err)
	if !rows.Next() || rows.Next() {
		t.Error("want one row")
	}
	suite.WantCode(t, rows.Err(), code)
}
