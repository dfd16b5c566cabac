package remote

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"
)

// readPool sends the GET requests of light reads to a server on loopback. It works in the
// caller's goroutine, whereas [http.Transport] hands a request to one of its own and the answer back
// from another, which is a good part of so short a round trip. It is safe for concurrent use.
type readPool struct {
	address string

	mu     sync.Mutex // guards the fields below
	idle   []*readConn
	closed bool
}

type readConn struct {
	net.Conn
	in     *bufio.Reader
	out    *bufio.Writer
	expiry *time.Timer // nil until it is first idle
}

// RoundTrip implements [http.RoundTripper]. The answer is read whole before it returns.
func (p *readPool) RoundTrip(req *http.Request) (*http.Response, error) {
	for c := p.take(); c != nil; c = p.take() {
		// The server may have closed an idle connection, and a read can be sent again.
		if resp, answered, err := p.exchange(c, req); answered || req.Context().Err() != nil {
			return resp, err
		}
	}
	conn, err := dialer.DialContext(req.Context(), "tcp", p.address)
	if err != nil {
		return nil, err
	}
	resp, _, err := p.exchange(&readConn{Conn: conn, in: bufio.NewReaderSize(conn, readBufferSize), out: bufio.NewWriter(conn)}, req)
	return resp, err
}

// exchange also reports whether the server began an answer. It then keeps or closes the connection.
func (p *readPool) exchange(c *readConn, req *http.Request) (resp *http.Response, answered bool, err error) {
	stop := func() bool { return true }
	if ctx := req.Context(); ctx.Done() != nil {
		stop = context.AfterFunc(ctx, func() { _ = c.Close() })
	}
	if err = c.send(req); err == nil {
		resp, err = c.receive(req)
		// Some servers take leave of an idle connection with this status.
		answered = err != nil || resp.StatusCode != http.StatusRequestTimeout
	}
	if stop() && answered && err == nil && !resp.Close && c.in.Buffered() == 0 {
		p.keep(c)
	} else {
		_ = c.Close()
	}
	return resp, answered, err
}

// send returns once the answer has begun.
func (c *readConn) send(req *http.Request) error {
	if err := req.Write(c.out); err != nil {
		return err
	}
	if err := c.out.Flush(); err != nil {
		return err
	}
	_, err := c.in.Peek(1)
	return err
}

func (c *readConn) receive(req *http.Request) (*http.Response, error) {
	resp, err := http.ReadResponse(c.in, req)
	for err == nil && resp.StatusCode < http.StatusOK {
		resp, err = http.ReadResponse(c.in, req)
	}
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		return nil, err
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return resp, nil
}

func (p *readPool) take() *readConn {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return nil
	}
	c := p.idle[len(p.idle)-1]
	p.idle = slices.Delete(p.idle, len(p.idle)-1, len(p.idle))
	c.expiry.Stop()
	return c
}

func (p *readPool) keep(c *readConn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed || len(p.idle) == maxIdleConns {
		_ = c.Close()
		return
	}
	p.idle = append(p.idle, c)
	if c.expiry != nil {
		c.expiry.Reset(idleTimeout)
	} else {
		c.expiry = time.AfterFunc(idleTimeout, func() { p.expire(c) })
	}
}

func (p *readPool) expire(c *readConn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if at := slices.Index(p.idle, c); at >= 0 {
		p.idle = slices.Delete(p.idle, at, at+1)
		_ = c.Close()
	}
}

// close drops the connections, each once its request is done.
func (p *readPool) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range p.idle {
		c.expiry.Stop()
		_ = c.Close()
	}
	p.idle, p.closed = nil, true
}
