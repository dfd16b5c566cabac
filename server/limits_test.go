package server_test

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/server"
	"github.com/miniyt/miniyt/yt/ypath"
)

func TestSizeLimits(t *testing.T) {
	s := start(t, server.Config{MaxBodySize: 1000, MaxUploadSize: 5000})
	text := func(size int) string { return `"` + strings.Repeat("x", size-2) + `"` }
	for range 10 { // each request gives its share back
		s.do("PUT /api/v4/set?path=//tmp/n", text(1000)).ok()
	}
	s.do("PUT /api/v4/set?path=//tmp/n", text(1001)).has(413, "1000 bytes")
	s.do("PUT /api/v4/set?path=//tmp/n", encode(t, "gzip", text(1<<20)), "Content-Encoding: gzip").has(413, "1000 bytes")
	s.do("POST /api/v4/create", "{path="+text(1000)+"}").has(413, "1000 bytes")
	s.do("POST /api/v4/create?path=//tmp/f&type=file", "").ok()
	s.do("PUT /api/v4/write_file?path=//tmp/f", text(5000)).ok()
	s.do("PUT /api/v4/write_file?path=//tmp/f", encode(t, "z-zstd_3", text(5001)), "Content-Encoding: z-zstd_3").has(413, "5000 bytes")
	s.do("GET /api/v3/get?path=//tmp/f/@uncompressed_data_size", "").is("5000")
	s.do("GET /ping", "", "X-YT-Parameters: "+text(1<<20+8<<10)).has(431, "")
}

// park starts so many requests, which wait inside the engine until release, or until they are cut off.
func park(s *site, count int, body string) (release func() error) {
	inside, released, done := make(chan struct{}), make(chan struct{}), make(chan error, count)
	s.intercept(func(ctx context.Context, cmd command.Command, next command.Driver) error {
		if command.InfoOf(cmd).Name == "set" {
			inside <- struct{}{}
			select {
			case <-released:
			case <-ctx.Done():
			}
		}
		return next.Do(ctx, cmd)
	})
	for range count {
		go func() {
			r, err := s.send("PUT /api/v4/set?path=//tmp/n", strings.NewReader(body))
			if err == nil {
				r.ok()
			}
			done <- err
		}()
		<-inside
	}
	return func() (err error) {
		close(released)
		for range count {
			err = errors.Join(err, <-done)
		}
		return err
	}
}

func TestRequestLimit(t *testing.T) {
	s := start(t, server.Config{MaxRequests: 2})
	release := park(s, 2, "1")
	s.do("GET /api/v4/get?path=//tmp", "").has(429, `"code":108`)
	suite.Check(t, release())
}

func TestBodiesShareAnAllowance(t *testing.T) {
	s := start(t, server.Config{MaxBodySize: 100})
	release := park(s, 4, `"`+strings.Repeat("x", 98)+`"`)
	s.do("POST /api/v4/exists", `{path="//tmp"}`).has(429, "400 bytes")
	suite.Check(t, release())
}

func TestStalledUploadIsCutOff(t *testing.T) {
	s := start(t, server.Config{StallTimeout: 200 * time.Millisecond})
	for _, target := range []string{"/api/v4/set?path=//tmp/n", "/ping"} {
		conn, err := net.Dial("tcp", s.listener.Addr())
		suite.Check(t, err)
		defer conn.Close()
		_, err = io.WriteString(conn, "PUT "+target+" HTTP/1.1\r\nHost: localhost\r\nContent-Length: 2\r\n\r\n1")
		suite.Check(t, err)
		_, _ = io.ReadAll(conn) // until the server hangs up
	}
	if exists, err := s.cluster.NodeExists(t.Context(), ypath.Path("//tmp/n"), nil); exists || err != nil {
		t.Errorf("half a value was stored: %v, %v", exists, err)
	}
}

func TestShutdownWaitsForRequests(t *testing.T) {
	s := start(t, server.Config{})
	release := park(s, 1, "1")
	stopped := make(chan error)
	go func() { stopped <- s.listener.Shutdown(t.Context()) }()
	for {
		if _, err := s.send("GET /ping", nil); err != nil {
			break
		}
	}
	suite.Check(t, release())
	suite.Check(t, <-stopped)
}

func TestShutdownCutsOffAtItsDeadline(t *testing.T) {
	s := start(t, server.Config{})
	release := park(s, 1, "1")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := s.listener.Shutdown(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("Shutdown = %v", err)
	}
	if release() == nil {
		t.Error("the request went on")
	}
}

func TestMetrics(t *testing.T) {
	s := start(t, server.Config{})
	s.do("GET /api/v4/get?path=//tmp", "").ok()
	s.do("GET /api/v3/get?path=//absent", "").has(400, "")
	s.do("GET /ping", "", "Origin: null").has(403, "")
	s.do("GET /metrics", "").
		has(200, "# TYPE miniyt_commands_total counter\n"+`miniyt_commands_total{command="get",code="0"} 1`+"\n").
		has(200, `miniyt_commands_total{command="get",code="500"} 1`).
		has(200, `miniyt_command_duration_seconds_bucket{command="get",le="+Inf"} 2`).
		has(200, "miniyt_requests_refused_total 1\n")
}

func TestStructuredDataIsBounded(t *testing.T) {
	s := start(t, server.Config{})
	const asYSON, gzipped = "X-YT-Input-Format: \"yson\"", "Content-Encoding: gzip"
	ones, maps := strings.Repeat("1;", 9_000_000), strings.Repeat("{};", 500_001)
	s.do("PUT /api/v4/set?path=//tmp/n", encode(t, "gzip", "["+ones+"]"), gzipped, asYSON).has(400, "too many values")
	s.do("PUT /api/v4/set?path=//tmp/n", "["+strings.Repeat("1,", 9_000_000)+"1]").has(400, "too many values")
	s.do("PUT /api/v4/multiset_attributes?path=//tmp/@", "{a=["+maps+"]}", asYSON).has(400, "too many maps")
	s.do("POST /api/v4/execute_batch", "{requests=["+maps+"]}", asYSON).has(400, "too many maps")
	s.do("PUT /api/v4/set?path=//tmp/n", strings.Repeat(" ", 65<<20)+"1").has(400, "too long")
	s.do("GET /api/v3/exists?path=//tmp/n", "").is("false")

	deep := strings.Repeat(`{"a":`, 200) + "1" + strings.Repeat("}", 200)
	s.do("POST /api/v4/get?path=//tmp", deep, "X-YT-Parameters: "+deep, "Content-Type: application/json").has(400, "given twice")
}

func TestLargeRecordsCountForWhatTheyDecodeTo(t *testing.T) {
	s := start(t, server.Config{MaxBodySize: 8 << 20})
	s.do("POST /api/v4/create?path=//tmp/t&type=table", "").ok()
	large := `"` + strings.Repeat("x", 2<<20) + `"`
	s.do("POST /api/v4/create?path=//tmp/n&type=document", "").ok()
	release := park(s, 4, large)
	s.do("PUT /api/v4/write_table?path=//tmp/t", "{a="+large+"}").has(429, "Too many large requests")
	s.do("PUT /api/v4/write_table?path=//tmp/t", strings.Repeat("{a=1};", 500_000)).ok()
	suite.Check(t, release())
}
