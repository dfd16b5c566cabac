// Package rpc serves a miniyt instance over the RPC proxy protocol of YTsaurus, which the Java and C++ clients,
// Go's ytrpc and Python's rpc backend speak.
//
// The proxy is a second door to a [server.Server], and has its tokens, TLS, limits, metrics and log:
//
//	srv := server.New(c, server.Config{})
//	proxy, err := rpc.Listen(srv, "127.0.0.1:0")
package rpc

import (
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/base/recent"
	"github.com/miniyt/miniyt/internal/engine"
	"github.com/miniyt/miniyt/internal/proxy/door"
	"github.com/miniyt/miniyt/internal/proxy/rpcwire"
	"github.com/miniyt/miniyt/server"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// Listener is an RPC proxy that is running on an address. It is safe for concurrent use.
type Listener struct {
	house  *door.House
	socket *net.TCPListener
	addr   *net.TCPAddr
	ctx    context.Context // ends at Close, and every connection with it
	cancel context.CancelFunc

	running sync.WaitGroup // the accepting goroutine, the connections and the workers
	idle    chan *call     // read by the workers that wait for a call
	orders  orders
	layouts recent.Map[*schema.Schema, *rpcwire.Layout]

	mu       sync.Mutex // guards the fields below, and orders every calls.Add before calls.Wait
	conns    int
	calls    sync.WaitGroup
	stopping bool
}

// Listen starts to serve the instance of srv on a TCP address, such as "127.0.0.1:0". Until the listener stops,
// discover_proxies of srv names it. It refuses an address other than loopback unless srv has tokens, and a server
// of a dialled client.
func Listen(srv *server.Server, address string) (*Listener, error) {
	house := door.Open(srv)
	if _, local := house.Driver.(*engine.Engine); !local {
		return nil, errs.Generic("The RPC proxy serves only an instance in this process, not a dialled one")
	}
	addr, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, err
	}
	if err := house.Gate.CheckAddress(addr); err != nil {
		return nil, err
	}
	socket, err := net.ListenTCP("tcp", addr)
	if err != nil {
		return nil, err
	}
	l := &Listener{house: house, socket: socket, addr: socket.Addr().(*net.TCPAddr), idle: make(chan *call)}
	l.ctx, l.cancel = context.WithCancel(context.Background())
	house.RPC.Store(l.addr)
	l.running.Go(l.accept)
	return l, nil
}

// Addr returns the host and port.
func (l *Listener) Addr() string { return l.addr.String() }

func (l *Listener) accept() {
	for {
		socket, err := l.socket.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil: // such as a lack of file descriptors, which passes
			l.house.Logger.Warn("cannot accept an RPC connection", "error", err)
			time.Sleep(100 * time.Millisecond)
		case l.countConns(+1) > l.house.MaxConns:
			l.countConns(-1)
			_ = socket.Close()
		default:
			l.running.Go(func() {
				defer l.countConns(-1)
				serveConn(l, socket)
			})
		}
	}
}

func (l *Listener) countConns(change int) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.conns += change
	return l.conns
}

// enter takes a place among the calls under way. Unless it fails, the caller must leave.
func (l *Listener) enter(p places) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.stopping {
		return yterrors.Errorf(yterrors.CodeUnavailable, "The proxy is shutting down")
	}
	if err := p.Enter(); err != nil {
		return err
	}
	l.calls.Add(1)
	return nil
}

func (l *Listener) leave(p places) {
	p.Leave()
	l.calls.Done()
}

// start runs a call on a goroutine of its own. Those are used again, since growing a new stack takes longer
// than a look-up does. The gate's limit on requests bounds their number.
func (l *Listener) start(c *call) {
	if c.method.public { // it is outside that limit
		l.running.Go(c.run)
		return
	}
	select {
	case l.idle <- c:
	default:
		l.running.Go(func() { l.work(c) })
	}
}

func (l *Listener) work(c *call) {
	for {
		c.run()
		select {
		case c = <-l.idle:
		case <-l.ctx.Done():
			return
		}
	}
}

func (l *Listener) stop() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stopping = true
	l.house.RPC.CompareAndSwap(l.addr, nil)
	_ = l.socket.Close() // fails only if it is closed already
}

// Shutdown stops accepting calls and waits for those under way. If ctx ends first, it cuts them off and
// returns the error of ctx.
func (l *Listener) Shutdown(ctx context.Context) error {
	l.stop()
	stopWatching := context.AfterFunc(ctx, l.cancel)
	l.calls.Wait()
	if !stopWatching() {
		return errors.Join(ctx.Err(), l.Close())
	}
	return l.Close()
}

// Close cuts off every call, and returns when they have ended. It may be called again.
func (l *Listener) Close() error {
	l.stop()
	l.cancel()
	l.running.Wait()
	l.orders.close()
	return nil
}
