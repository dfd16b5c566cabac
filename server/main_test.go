package server_test

import (
	"cmp"
	"io"
	"net/http"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/engine"
	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/server"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// site is a listening server of a fresh instance, and a plain HTTP client of it.
type site struct {
	t         *testing.T
	cluster   miniyt.Client
	server    *server.Server
	listener  *server.Listener
	transport *http.Transport
}

func start(t *testing.T, config server.Config) *site {
	t.Parallel()
	s := &site{t: t, cluster: suite.Open(t), transport: &http.Transport{DisableCompression: true}}
	s.server = server.New(s.cluster, config)
	var err error
	s.listener, err = s.server.Listen("127.0.0.1:0")
	suite.Check(t, err)
	t.Cleanup(func() {
		s.transport.CloseIdleConnections()
		suite.Check(t, s.listener.Close())
	})
	return s
}

func (s *site) intercept(i command.Interceptor) {
	client.DriverOf(s.cluster).(*engine.Engine).Intercept(i)
}

type reply struct {
	*http.Response
	t    *testing.T
	line string
	body string
}

// do sends a request such as "GET /ping". The headers are lines such as "Accept: text/plain".
func (s *site) do(line, body string, headers ...string) reply {
	s.t.Helper()
	r, err := s.send(line, strings.NewReader(body), headers...)
	suite.Check(s.t, err)
	return r
}

func (s *site) send(line string, body io.Reader, headers ...string) (reply, error) {
	method, target, _ := strings.Cut(line, " ")
	req, err := http.NewRequestWithContext(s.t.Context(), method, s.listener.URL()+target, body)
	if err != nil {
		return reply{}, err
	}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		req.Header.Add(name, value)
	}
	req.Host = cmp.Or(req.Header.Get("Host"), req.Host)
	resp, err := s.transport.RoundTrip(req)
	if err != nil {
		return reply{}, err
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	return reply{resp, s.t, line, string(text)}, err
}

// is checks a success and its whole body, but for a final newline.
func (r reply) is(body string) reply {
	r.t.Helper()
	if r.StatusCode != http.StatusOK || strings.TrimSuffix(r.body, "\n") != body {
		r.t.Errorf("%s: got %d %.300q, want %q", r.line, r.StatusCode, r.body, body)
	}
	return r
}

// has checks the status and a part of the body.
func (r reply) has(status int, part string) reply {
	r.t.Helper()
	if r.StatusCode != status || !strings.Contains(r.body, part) {
		r.t.Errorf("%s: got %d %.300q, want %d with %q", r.line, r.StatusCode, r.body, status, part)
	}
	return r
}

func (r reply) ok() reply {
	r.t.Helper()
	return r.has(http.StatusOK, "")
}

func (r reply) header(name, want string) reply {
	r.t.Helper()
	if got := r.Header.Get(name); got != want {
		r.t.Errorf("%s: header %s is %q, want %q", r.line, name, got, want)
	}
	return r
}
