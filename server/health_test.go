package server_test

import (
	"log/slog"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/base/vfs"
	"github.com/miniyt/miniyt/internal/engine"
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/server"
)

func TestDiskFailuresAreSeen(t *testing.T) {
	var failing atomic.Value // the suffix of the files that cannot be synced
	failing.Store("none")
	disk := store.Options{Dir: "db", FS: vfs.WithHook(vfs.NewMem(), func(op vfs.Op, name string) error {
		if op == vfs.OpSync && strings.HasSuffix(name, failing.Load().(string)) {
			return syscall.ENOSPC
		}
		return nil
	})}
	c, err := miniyt.Open(engine.OptionFunc(func(config *engine.Config) error {
		config.Disk = disk
		return nil
	}))
	suite.Check(t, err)
	defer c.Close()
	var log strings.Builder
	s := server.New(c, server.Config{Logger: slog.New(slog.NewTextHandler(&log, nil))})
	want := func(method, target, body string, status int, part string) {
		t.Helper()
		w := httptest.NewRecorder()
		s.ServeHTTP(w, httptest.NewRequest(method, target, strings.NewReader(body)))
		if w.Code != status || !strings.Contains(w.Body.String(), part) {
			t.Fatalf("%s: got %d %.300q, want %d with %q", target, w.Code, w.Body, status, part)
		}
	}
	want("POST", "/api/v4/create?path=//tmp/f&type=file", "", 200, "")

	failing.Store(".blob")
	want("PUT", "/api/v4/write_file?path=//tmp/f", strings.Repeat("x", 1<<20), 400, syscall.ENOSPC.Error())
	want("PUT", "/api/v4/write_file?path=//tmp/f", "small", 200, "")
	want("GET", "/ping", "", 200, "")
	want("GET", "/metrics", "", 200, "miniyt_writes_stopped 0")

	failing.Store(".journal")
	want("PUT", "/api/v4/set?path=//tmp/n", "1", 400, "outcome is unknown")
	want("GET", "/ping", "", 503, "Writes are stopped")
	want("GET", "/metrics", "", 200, "miniyt_writes_stopped 1")
	want("GET", "/api/v4/read_file?path=//tmp/f", "", 200, "small")
	if text := log.String(); strings.Count(text, "the disk is full") != 1 || strings.Count(text, "writes are stopped") != 1 {
		t.Errorf("the log is:\n%s", text)
	}
}
