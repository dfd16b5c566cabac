package fake_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/engine"
	"github.com/miniyt/miniyt/internal/fake"
	"github.com/miniyt/miniyt/internal/fake/fixture"
	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yson"
	"github.com/miniyt/miniyt/yt/yterrors"
)

const table = ypath.Path("//tmp/t")

// startService returns a seeded instance, and a function that calls a route and checks its answer.
func startService(t *testing.T) (miniyt.Client, func(line, body string, status int, part string)) {
	c := suite.Open(t)
	suite.Check(t, fixture.Load(t.Context(), c, table, yson.RawValue(`<type=table; dynamic=%true; schema=[{name=v; type=string}]>[{v=seeded}]`)))
	service, err := fake.NewService(client.DriverOf(c).(*engine.Engine))
	suite.Check(t, err)
	t.Cleanup(func() { suite.Check(t, service.Close()) })
	return c, func(line, body string, status int, part string) {
		t.Helper()
		method, route, _ := strings.Cut(line, " ")
		w := httptest.NewRecorder()
		service.ServeHTTP(w, httptest.NewRequest(method, "/testing/"+route, strings.NewReader(body)))
		if w.Code != status || !strings.Contains(w.Body.String(), part) {
			t.Errorf("%s: got %d %s, want %d with %q", line, w.Code, w.Body, status, part)
		}
	}
}

func TestHoldsReleaseAndReset(t *testing.T) {
	c, call := startService(t)
	ctx, row := t.Context(), []any{map[string]string{"v": "added"}}
	call("POST holds", `{"stage": "mount", "path": "//tmp"}`, http.StatusOK, "{}")
	call("GET report", "", http.StatusOK, "no mount reached")
	suite.Check(t, c.UnmountTable(ctx, table, nil))
	suite.Check(t, c.MountTable(ctx, table, nil))
	suite.WantCode(t, c.InsertRows(ctx, table, row, nil), yterrors.CodeTabletNotMounted)
	call("POST faults", `{"command": "insert_rows", "code": 1700, "times": -1}`, http.StatusOK, "{}")
	suite.WantCode(t, c.InsertRows(ctx, table, row, nil), yterrors.CodeTransactionLockConflict)
	call("POST release", "", http.StatusOK, "{}")
	suite.Check(t, c.InsertRows(ctx, table, row, nil))
	call("POST dump", `{"path": "//tmp/t"}`, http.StatusOK, "v=added")
	call("POST reset", `{"hostile_seed": 1}`, http.StatusOK, "{}")
	call("POST dump", `{"path": "//tmp/t"}`, http.StatusOK, `v=seeded;}\n"`)
	call("GET report", "", http.StatusOK, `{"calls":[],"open_transactions":[],"unused":[]}`)
}

func TestLoseLocks(t *testing.T) {
	c, call := startService(t)
	tx, err := c.BeginTx(t.Context(), nil)
	suite.Check(t, err)
	_, err = tx.LockNode(t.Context(), ypath.Path("//home"), yt.LockExclusive, nil)
	suite.Check(t, err)
	call("GET report", "", http.StatusOK, `"open_transactions":[{"id":"`+tx.ID().String())
	call("POST lose_locks", `{"path": "//home"}`, http.StatusOK, "{}")
	suite.WantCode(t, tx.Commit(), yterrors.CodeNoSuchTransaction)
}

func TestBadRequests(t *testing.T) {
	_, call := startService(t)
	call("POST time", `{"advance_ms": -1}`, http.StatusBadRequest, "cannot go back")
	call("POST holds", `{"stage": "lunch"}`, http.StatusBadRequest, "lunch")
	call("POST lose_locks", `{"path": "//home"}`, http.StatusBadRequest, "no lock")
	call("POST dump", `{"path": "//absent"}`, http.StatusBadRequest, `"code":500`)
	call("GET reset", "", http.StatusMethodNotAllowed, "")
}
