// Package server serves a miniyt instance over the HTTP proxy protocol of YTsaurus, API v3 and v4,
// so that the official clients and the yt command can use it.
//
// A [Server] is an [http.Handler]. [Server.Listen] runs it with timeouts, TLS and graceful shutdown.
//
// Without [Config.Tokens] every caller is trusted to name its own user, so such a server answers on
// loopback only. With or without them, it refuses requests that a web page of another origin makes.
package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/proxy/door"
	"github.com/miniyt/miniyt/internal/proxy/gate"
	"github.com/miniyt/miniyt/server/internal/explorer"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// Config is how a server is set up. The zero value serves loopback, trusting every caller.
type Config struct {
	// Tokens maps each token to its user. If there are any, a request needs one of them or one
	// that issue_token gave, and only superusers may name another user.
	Tokens map[string]string
	// AccessKeys maps key ids to the credentials that sign requests to the catalog's REST routes.
	// If there are any, such a request needs a signature or one of Tokens. They guard nothing else.
	AccessKeys map[string]AccessKey
	// Origins lists the web origins, such as "http://localhost:3000", whose pages may call the
	// server. They get CORS headers.
	Origins []string
	// Hosts lists the names, besides localhost and loopback addresses, that the Host header of a
	// request on loopback may have. A reverse proxy needs this.
	Hosts []string
	// TLS makes [Server.Listen] serve HTTPS.
	TLS *tls.Config
	// Logger gets a debug record for each command, a warning for each request that is turned away or
	// finds the disk full, and an error when writes stop. Records never hold parameters or tokens. Nil means no log.
	Logger *slog.Logger

	// MaxRequests bounds the requests under way.
	MaxRequests int
	// MaxBodySize bounds, after decompression, a body that is held in memory: parameters, a value,
	// or rows for a dynamic table. All such bodies together get four times this.
	MaxBodySize int64
	// MaxUploadSize bounds, after decompression, one write to a file, a static table or a lake table.
	MaxUploadSize int64
	// StallTimeout ends a request whose peer has sent or taken nothing for so long.
	StallTimeout time.Duration
}

// The limits of a [Config] that leaves them zero.
const (
	DefaultMaxRequests   = 1024
	DefaultMaxBodySize   = 256 << 20
	DefaultMaxUploadSize = 16 << 30
	DefaultStallTimeout  = 5 * time.Minute
)

func (c Config) withDefaults() Config {
	c.MaxRequests = cmp.Or(c.MaxRequests, DefaultMaxRequests)
	c.MaxBodySize = cmp.Or(c.MaxBodySize, DefaultMaxBodySize)
	c.MaxUploadSize = cmp.Or(c.MaxUploadSize, DefaultMaxUploadSize)
	c.StallTimeout = cmp.Or(c.StallTimeout, DefaultStallTimeout)
	c.Logger = cmp.Or(c.Logger, slog.New(slog.DiscardHandler))
	return c
}

// backDoor lets package rpc share the gate, and adds nothing to the API.
type backDoor = door.Key

// Server is the HTTP face of one client. It is safe for concurrent use, and holds nothing that
// needs closing.
type Server struct {
	backDoor
	client miniyt.Client
	driver command.Driver
	config Config
	gate   *gate.Gate

	mounted http.ServeMux // the routes of Handle and handlePage
}

// New returns a server of c, which the caller still closes. Without tokens, a request that names
// no user runs as the user of c.
func New(c miniyt.Client, config Config) *Server {
	config = config.withDefaults()
	s := &Server{client: c, driver: client.DriverOf(c), config: config}
	s.gate = gate.New(s.driver, gate.Config{
		Tokens:        config.Tokens,
		User:          client.UserOf(c),
		Logger:        config.Logger,
		MaxRequests:   config.MaxRequests,
		MaxBodySize:   config.MaxBodySize,
		MaxUploadSize: config.MaxUploadSize,
	})
	s.backDoor = door.NewKey(&door.House{
		Driver: s.driver, Gate: s.gate, TLS: config.TLS, Logger: config.Logger,
		MaxConns: connsPerSlot * config.MaxRequests, StallTimeout: config.StallTimeout,
		MaxBodySize: config.MaxBodySize, MaxUploadSize: config.MaxUploadSize,
	})
	s.handlePage("GET "+explorer.Prefix, http.HandlerFunc(explorer.Serve))
	s.handlePage("GET /{$}", http.RedirectHandler(explorer.Prefix, http.StatusFound))
	return s
}

// ServeHTTP implements [http.Handler].
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := s.gate.Enter(); err != nil {
		s.turnAway(w, r, err)
		return
	}
	defer s.gate.Leave()
	if r.ContentLength != 0 { // net/http itself reads a body that no handler does
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(s.config.StallTimeout))
	}
	w.Header()["X-Content-Type-Options"] = []string{"nosniff"}
	if err := s.checkCaller(w, r); err != nil {
		s.turnAway(w, r, err)
		return
	}
	if r.Method == http.MethodOptions {
		s.limitWriting(w)
		answerPreflight(w, r)
		return
	}
	s.route(w, r)
}

func (s *Server) route(w http.ResponseWriter, r *http.Request) {
	path := strings.TrimSuffix(r.URL.Path, "/")
	version, name, api := splitAPIPath(path)
	if name != "" {
		s.serveCommand(w, r, version, name)
		return
	}
	s.limitWriting(w)
	if api {
		writeJSON(w, describeCommands(version))
		return
	}
	if isCatalogRoute(r) {
		s.serveCatalog(w, r)
		return
	}
	if isIcebergRoute(r) {
		s.serveIceberg(w, r)
		return
	}
	switch path {
	case "/api":
		writeJSON(w, []string{"v3", "v4"})
	case "/hosts":
		serveHosts(w, r)
	case "/ping":
		s.servePing(w)
	case "/version":
		writeText(w, command.ClusterVersion)
	case "/auth/whoami":
		s.authenticated(http.HandlerFunc(serveWhoAmI), false).ServeHTTP(w, r)
	case "/metrics":
		s.authenticated(http.HandlerFunc(s.serveMetrics), false).ServeHTTP(w, r)
	default:
		s.serveMounted(w, r)
	}
}

// limitWriting bounds the time for an answer that is written whole. Not every writer has deadlines.
func (s *Server) limitWriting(w http.ResponseWriter) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(s.config.StallTimeout))
}

func (s *Server) serveMounted(w http.ResponseWriter, r *http.Request) {
	if _, pattern := s.mounted.Handler(r); pattern == "" {
		writeError(w, refuse(http.StatusNotFound, yterrors.CodeGeneric, "No route for %s %.200q", r.Method, r.URL.Path))
		return
	}
	s.mounted.ServeHTTP(w, r)
}

// Handle adds routes beside the API, behind the same guards, limits and authentication. The pattern
// is that of [http.ServeMux]. The handler gets its caller from [ClientOf], and has
// [Config.StallTimeout] to answer.
func (s *Server) Handle(pattern string, h http.Handler) {
	s.mounted.Handle(pattern, s.authenticated(h, false))
}

// handlePage is [Server.Handle] for pages that change nothing. A link on another site may lead to
// one, and a browser is asked for the token, as the password of basic authentication.
func (s *Server) handlePage(pattern string, h http.Handler) {
	s.mounted.Handle(pattern, page{s.authenticated(h, true)})
}

type page struct{ http.Handler }

type clientKey struct{}

// ClientOf returns a client that acts as the caller of a request, inside a handler given to
// [Server.Handle]. Elsewhere it returns nil.
func ClientOf(r *http.Request) miniyt.Client {
	c, _ := r.Context().Value(clientKey{}).(miniyt.Client)
	return c
}

func (s *Server) authenticated(h http.Handler, prompt bool) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, err := s.gate.Authenticate(r.Context(), callerOf(r))
		if err != nil {
			if prompt {
				w.Header().Set("WWW-Authenticate", `Basic realm="miniyt: any name, and a token as the password"`)
			}
			s.turnAway(w, r, err)
			return
		}
		body := s.newBody(w, r)
		defer body.release()
		r = r.WithContext(context.WithValue(r.Context(), clientKey{}, s.client.As(user)))
		r.Body = io.NopCloser(body.held())
		h.ServeHTTP(w, r)
	})
}

// turnAway refuses a request without reading its body.
func (s *Server) turnAway(w http.ResponseWriter, r *http.Request, err error) {
	s.gate.TurnedAway(r.Context(), r.RemoteAddr, err)
	if r.ContentLength != 0 {
		w.Header().Set("Connection", "close")
	}
	s.limitWriting(w)
	if isIcebergRoute(r) {
		writeIcebergError(w, err)
		return
	}
	writeError(w, err)
}

// serveHosts names the address that the caller has just used, the only one sure to be reachable.
func serveHosts(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Accept") == "text/plain" {
		writeText(w, r.Host)
		return
	}
	writeJSON(w, []string{r.Host})
}

func serveWhoAmI(w http.ResponseWriter, r *http.Request) {
	login := cmp.Or(client.UserOf(ClientOf(r)), "root")
	writeJSON(w, map[string]string{"login": login, "realm": "miniyt", "csrf_token": ""})
}

// servePing needs no token, so it does not give the cause, which names files.
func (s *Server) servePing(w http.ResponseWriter) {
	if s.gate.WritesStopped() {
		const message = "Writes are stopped after a disk failure"
		writeError(w, refuse(http.StatusServiceUnavailable, yterrors.CodeGeneric, message))
	}
}

func (s *Server) serveMetrics(w http.ResponseWriter, _ *http.Request) { writeText(w, s.gate.Metrics()) }

func writeJSON(w http.ResponseWriter, v any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(v) // fails only if the peer has gone
}

func writeText(w http.ResponseWriter, text string) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = io.WriteString(w, text) // fails only if the peer has gone
}
