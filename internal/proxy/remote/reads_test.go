package remote_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/yt/yterrors"
)

func TestAReadEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	s := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done() // the client hangs up
	}))
	defer s.Close()
	if _, err := dial(t, s.URL).NodeExists(ctx, table, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("NodeExists = %v, want the context's error", err)
	}
}

func TestAReadThatIsCutShortFails(t *testing.T) {
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "100")
		_, _ = io.WriteString(w, "{value=%true}")
	}))
	defer s.Close()
	if err := exists(t, dial(t, s.URL, miniyt.RetryFor(0))); !errors.Is(err, yterrors.CodeTransportError) {
		t.Errorf("NodeExists = %v, want a transport error", err)
	}
}
