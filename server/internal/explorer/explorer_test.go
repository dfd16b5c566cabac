package explorer

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestFilesAreServedUnderThePolicy(t *testing.T) {
	for target, want := range map[string]string{"/ui/": "text/html", "/ui/app.js": "text/javascript", "/ui/absent": "text/plain"} {
		w := httptest.NewRecorder()
		Serve(w, httptest.NewRequest(http.MethodGet, target, nil))
		if got := w.Header().Get("Content-Type"); !strings.HasPrefix(got, want) || w.Header().Get("Content-Security-Policy") != policy {
			t.Errorf("%s: %d, %v; want %s and the policy", target, w.Code, w.Header(), want)
		}
	}
}
