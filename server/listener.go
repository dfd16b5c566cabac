package server

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"
)

const (
	maxHeaderSize = 1 << 20
	headerTimeout = 30 * time.Second
	idleTimeout   = 2 * time.Minute
	connsPerSlot  = 8 // connections allowed for each of Config.MaxRequests, since most sit idle
)

// Listener is a server that is running on an address. It is safe for concurrent use.
type Listener struct {
	http     http.Server
	addr     string
	scheme   string
	maxConns int
	running  sync.WaitGroup // the accepting goroutine and every connection
	failure  error          // why accepting ended; read only after running.Wait

	mu       sync.Mutex                  // guards the fields below
	conns    map[net.Conn]http.ConnState // the open ones
	stopping bool
}

// Listen starts to serve on a TCP address, such as "127.0.0.1:0". It refuses an address other than
// loopback unless the server has tokens.
func (s *Server) Listen(address string) (*Listener, error) {
	addr, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, err
	}
	if err := s.gate.CheckAddress(addr); err != nil {
		return nil, err
	}
	socket, err := net.ListenTCP("tcp", addr)
	if err != nil {
		return nil, err
	}
	l := &Listener{
		addr:     socket.Addr().String(),
		scheme:   "http",
		maxConns: connsPerSlot * s.config.MaxRequests,
		conns:    map[net.Conn]http.ConnState{},
	}
	l.http = http.Server{
		Handler:           s,
		TLSConfig:         s.config.TLS.Clone(),
		MaxHeaderBytes:    maxHeaderSize,
		ReadHeaderTimeout: min(headerTimeout, s.config.StallTimeout),
		IdleTimeout:       idleTimeout,
		ErrorLog:          slog.NewLogLogger(s.config.Logger.Handler(), slog.LevelWarn),
		ConnState:         l.track,
		Protocols:         new(http.Protocols),
	}
	l.http.Protocols.SetHTTP1(true) // all that the clients and a cluster speak
	serve := l.http.Serve
	if s.config.TLS != nil {
		l.scheme, serve = "https", func(socket net.Listener) error { return l.http.ServeTLS(socket, "", "") }
	}
	l.running.Go(func() {
		if err := serve(socket); !errors.Is(err, http.ErrServerClosed) {
			l.failure = err
			s.config.Logger.Error("no longer accepting connections", "error", err)
		}
		_ = socket.Close() // usually closed already
	})
	return l, nil
}

func (l *Listener) track(conn net.Conn, state http.ConnState) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch state {
	case http.StateClosed, http.StateHijacked:
		delete(l.conns, conn)
		l.running.Done()
		return
	case http.StateNew:
		l.running.Add(1)
		if l.stopping || len(l.conns) >= l.maxConns {
			_ = conn.Close()
		}
	}
	l.conns[conn] = state
}

// Addr returns the host and port.
func (l *Listener) Addr() string { return l.addr }

// URL returns the scheme, host and port, as in "http://127.0.0.1:8000".
func (l *Listener) URL() string { return l.scheme + "://" + l.addr }

// Shutdown stops accepting requests and waits for those under way. If ctx ends first, it cuts them
// off and returns the error of ctx.
func (l *Listener) Shutdown(ctx context.Context) error {
	// net/http would wait five seconds for a connection that a client opened and never used.
	l.mu.Lock()
	l.stopping = true
	for conn, state := range l.conns {
		if state == http.StateNew {
			_ = conn.Close()
		}
	}
	l.mu.Unlock()
	return errors.Join(l.http.Shutdown(ctx), l.Close())
}

// Close cuts off every request, and returns when their handlers have. It may be called again.
func (l *Listener) Close() error {
	_ = l.http.Close() // fails only for a socket that is closed already
	l.running.Wait()
	return l.failure
}
