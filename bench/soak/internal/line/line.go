// Package line relays one client's connections to the server, on loopback, so that they can be cut at
// any byte, and so that the client can wait until nothing that it sent is still under way.
package line

import (
	"context"
	"net"
	"sync"
	"sync/atomic"
)

// Direction is the way that bytes travel.
type Direction int

// The directions.
const (
	Up   Direction = iota // to the server
	Down                  // to the client
)

// Server is the far end of lines.
type Server struct {
	// Dial connects to it.
	Dial func() (*net.TCPConn, error)

	connections atomic.Int64
}

// Connections returns how many connections all lines have to the server.
func (s *Server) Connections() int64 { return s.connections.Load() }

// Line is a listener that stands for the server. It is safe for concurrent use.
type Line struct {
	server   *Server
	listener net.Listener
	ctx      context.Context // ends at Close
	stop     context.CancelFunc
	relays   sync.WaitGroup

	mu   sync.Mutex // guards trap
	trap trap
}

// trap cuts the connection that carries a certain byte.
type trap struct {
	armed, sprung bool
	direction     Direction
	left          int
}

// Open starts a line on a free port of 127.0.0.1.
func (s *Server) Open() (*Line, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	l := &Line{server: s, listener: listener}
	l.ctx, l.stop = context.WithCancel(context.Background())
	l.relays.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			l.relays.Go(func() { l.relay(client) })
		}
	})
	return l, nil
}

// Addr returns the address for the client to dial.
func (l *Line) Addr() string { return l.listener.Addr().String() }

// CutAfter lets so many more bytes pass in a direction, and then cuts the connection in use.
func (l *Line) CutAfter(direction Direction, bytes int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.trap = trap{armed: true, direction: direction, left: bytes}
}

// Disarm undoes [Line.CutAfter], and reports whether the cut has happened.
func (l *Line) Disarm() (cut bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	cut, l.trap = l.trap.sprung, trap{}
	return cut
}

// Close cuts every connection. When it returns, the server has answered or dropped every request, so
// none can take effect later.
func (l *Line) Close() {
	l.listener.Close()
	l.stop()
	l.relays.Wait()
}

// admit returns how many of n bytes may pass. Fewer than n means a cut.
func (l *Line) admit(direction Direction, n int) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	t := &l.trap
	if !t.armed || t.direction != direction {
		return n
	}
	if n > t.left {
		t.armed, t.sprung = false, true
		return t.left
	}
	t.left -= n
	return n
}

func (l *Line) relay(client net.Conn) {
	defer client.Close()
	defer context.AfterFunc(l.ctx, func() { client.Close() })()
	server, err := l.server.Dial()
	if err != nil {
		return
	}
	l.server.connections.Add(1)
	defer l.server.connections.Add(-1)
	defer server.Close()

	var answering atomic.Bool
	l.relays.Go(func() {
		l.forward(Up, client, server, &answering)
		client.Close()
		if answering.Load() {
			server.Close()
		} else {
			// The server sees its peer gone, and the other direction waits for the request to end.
			_ = server.CloseWrite() // it fails only if that direction has ended too
		}
	})
	l.forward(Down, server, client, &answering)
}

// forward copies until either end fails or the trap springs.
func (l *Line) forward(direction Direction, from, to net.Conn, answering *atomic.Bool) {
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		answering.Store(direction == Down)
		if passed, err := to.Write(buffer[:l.admit(direction, n)]); err != nil || passed < n {
			return
		}
	}
}
