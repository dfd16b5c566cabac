// Package yttest gives each test a private YTsaurus cluster, in this process and ready on return.
//
//	c := yttest.New(t, yttest.Document("//home/app", `{limit=10}`))
//
// A [Cluster] is a [miniyt.Client], and [Cluster.Addr] and [Cluster.RPCAddr] serve it to any other client.
// Beyond what a real cluster offers, it moves time ([Cluster.Advance]), fails on demand
// ([Cluster.Inject]), holds mounts and operations back, plays a large cluster ([Hostile]) and compares
// a subtree with a golden file. A test that fails is shown its calls.
package yttest

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/engine"
	"github.com/miniyt/miniyt/internal/fake"
	"github.com/miniyt/miniyt/internal/proxy/door"
	"github.com/miniyt/miniyt/server"
	"github.com/miniyt/miniyt/server/rpc"
)

// Cluster is the cluster of one test, whose clean-up closes it. It is safe for concurrent use, but
// a method that can fail the test must be called from the test's goroutine.
type Cluster struct {
	miniyt.Client

	t       testing.TB
	control *fake.Control
	tokens  map[string]string

	server func() *server.Server // makes it on first use

	mu       sync.Mutex // guards listener
	listener *server.Listener

	rpcMu sync.Mutex // guards proxy; a request to listener takes it
	proxy *rpc.Listener
}

// New starts a cluster with the standard tree and the given fixtures.
func New(t testing.TB, options ...Option) *Cluster {
	t.Helper()
	s := newSettings(options)
	instance, err := s.open()
	if err != nil {
		t.Fatalf("yttest: %+v", err)
	}
	c := &Cluster{Client: instance, t: t, control: fake.Attach(engineOf(instance)), tokens: s.tokens}
	c.server = sync.OnceValue(c.newServer)
	c.control.Scope = t.Context()
	t.Cleanup(c.finish)
	if s.hostile {
		c.control.BeHostile(s.seed)
		t.Logf("yttest: hostile seed %d; repeat it with %s=%[1]d", s.seed, seedVariable)
	}
	return c
}

func engineOf(c miniyt.Client) *engine.Engine { return client.DriverOf(c).(*engine.Engine) }

// Linked starts a cluster for each name, all with the same options. Each knows the others by name,
// for table replicas and remote copies. [Once] and [From] cannot be among the options.
func Linked(t testing.TB, names []string, options ...Option) map[string]*Cluster {
	t.Helper()
	clusters := make(map[string]*Cluster, len(names))
	for _, name := range names {
		if name == "" || clusters[name] != nil {
			t.Fatalf("yttest: the names of linked clusters must be distinct and not empty: %q", names)
		}
		others := map[string]command.Driver{}
		for _, other := range names {
			// The map is whole before a test can make one cluster call another.
			others[other] = command.DriverFunc(func(ctx context.Context, cmd command.Command) error {
				return client.DriverOf(clusters[other]).Do(ctx, cmd)
			})
		}
		delete(others, name)
		link := engine.OptionFunc(func(config *engine.Config) error {
			config.Clusters = others
			return nil
		})
		clusters[name] = New(t, append([]Option{With(link), Value("//sys/@cluster_name", name)}, options...)...)
	}
	return clusters
}

// Addr returns the host and port of the cluster's HTTP proxy, which starts on first use. It cannot
// be used inside a testing/synctest bubble.
func (c *Cluster) Addr() string {
	c.t.Helper()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.listener == nil {
		listener, err := c.server().Listen("127.0.0.1:0")
		c.check(err)
		c.listener = listener
	}
	return c.listener.Addr()
}

// RPCAddr returns the host and port of the cluster's RPC proxy. It starts on first use, or when a client
// asks [Cluster.Addr] for it. It cannot be used inside a testing/synctest bubble.
func (c *Cluster) RPCAddr() string {
	c.t.Helper()
	proxy, err := c.startRPC()
	c.check(err)
	return proxy.Addr()
}

func (c *Cluster) startRPC() (_ *rpc.Listener, err error) {
	c.rpcMu.Lock()
	defer c.rpcMu.Unlock()
	if c.proxy == nil {
		c.proxy, err = rpc.Listen(c.server(), "127.0.0.1:0")
	}
	return c.proxy, err
}

func (c *Cluster) newServer() *server.Server {
	srv := server.New(c.Client, server.Config{Tokens: c.tokens})
	door.Open(srv).StartRPC = func() error {
		_, err := c.startRPC()
		return err
	}
	return srv
}

// Setenv points YT_PROXY at the cluster until the test ends, and hides the developer's own token.
// Like [testing.T.Setenv], it cannot be used in a parallel test.
func (c *Cluster) Setenv() {
	c.t.Helper()
	c.t.Setenv("YT_PROXY", c.Addr())
	c.t.Setenv("YT_TOKEN", "yttest")
}

// Now returns the time on the cluster's clock: the wall clock, plus what [Cluster.Advance] has added.
func (c *Cluster) Now() time.Time { return c.control.Now() }

// Advance moves the cluster's clock forward, and returns when the nodes, rows and transactions that
// fall due have expired. A transaction that pings itself lives on: one from BeginTx or BeginTabletTx
// of this cluster, and one that a client over HTTP has pinged within its timeout.
func (c *Cluster) Advance(d time.Duration) {
	c.t.Helper()
	c.check(c.control.Advance(context.Background(), d))
}

func (c *Cluster) check(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatalf("yttest: %+v", err)
	}
}

func (c *Cluster) finish() {
	c.t.Helper()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.listener != nil {
		if err := c.listener.Close(); err != nil {
			c.t.Errorf("yttest: %v", err)
		}
	}
	c.rpcMu.Lock()
	defer c.rpcMu.Unlock()
	if c.proxy != nil {
		if err := c.proxy.Close(); err != nil {
			c.t.Errorf("yttest: %v", err)
		}
	}
	c.report()
	if err := c.Close(); err != nil {
		c.t.Errorf("yttest: %v", err)
	}
}
