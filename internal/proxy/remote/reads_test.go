package remote_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// countConns serves a handler, and counts the connections made to it.
func countConns(t *testing.T, handler http.HandlerFunc) (*httptest.Server, *atomic.Int32) {
	s, conns := httptest.NewUnstartedServer(handler), new(atomic.Int32)
	s.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			conns.Add(1)
		}
	}
	s.Start()
	t.Cleanup(s.Close)
	return s, conns
}

func TestReadsReuseAConnectionUntilTheServerClosesIt(t *testing.T) {
	s, conns := countConns(t, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusEarlyHints)
		_, _ = io.WriteString(w, "{value=%true}")
	})
	c := dial(t, s.URL, miniyt.RetryFor(0))
	for want := int32(1); want <= 2; want++ {
		for range 3 {
			suite.Check(t, exists(t, c))
		}
		if got := conns.Load(); got != want {
			t.Fatalf("%d connections, want %d", got, want)
		}
		s.CloseClientConnections()
	}
}

func TestAReadEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	s, _ := countConns(t, func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done() // the client hangs up
	})
	if _, err := dial(t, s.URL).NodeExists(ctx, table, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("NodeExists = %v, want the context's error", err)
	}
}

func TestAReadThatIsCutShortFails(t *testing.T) {
	s, _ := countConns(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "100")
		_, _ = io.WriteString(w, "{value=%true}")
	})
	if err := exists(t, dial(t, s.URL, miniyt.RetryFor(0))); !errors.Is(err, yterrors.CodeTransportError) {
		t.Errorf("NodeExists = %v, want a transport error", err)
	}
}
