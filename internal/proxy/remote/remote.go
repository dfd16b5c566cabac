// Package remote is the driver that sends commands to the HTTP proxy of a cluster, or to a miniyt
// server. It is generic over the command table.
package remote

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/proxy/httpwire/coding"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// Config is how to reach a cluster.
type Config struct {
	Token       string
	TLS         *tls.Config // implies HTTPS
	NoDiscovery bool        // send heavy commands to the given address too
	ProxyRole   string
	RetryFor    time.Duration
	Encoding    string // of streams; by default z-zstd_3, or none on loopback
}

const (
	maxIdleConns = 128
	idleTimeout  = 30 * time.Second
	// readBufferSize bounds the error that ends a stream, since net/http takes no longer trailers.
	readBufferSize = 256 << 10
)

// Driver is a connection to a cluster. It is safe for concurrent use.
type Driver struct {
	config    Config
	scheme    string
	address   string // of the proxy that takes light commands
	coding    coding.Coding
	transport *http.Transport
	heavy     heavyProxies
	sticky    sync.Map    // a tablet transaction's guid.GUID to the address of the proxy that holds it
	reached   atomic.Bool // the cluster has answered at least once
	closed    atomic.Bool
	life      context.Context //nolint:containedctx // it ends at Close
	end       context.CancelFunc
}

// New returns a driver for host, host:port or a URL. It connects on first use.
func New(address string, config Config) (*Driver, error) {
	u, err := parseAddress(address, config.TLS != nil)
	if err != nil {
		return nil, err
	}
	if strings.ContainsFunc(config.Token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, errs.Generic("The token has a space or a character outside ASCII")
	}
	if !isLoopback(u.Hostname()) {
		config.Encoding = cmp.Or(config.Encoding, "z-zstd_3")
	}
	streams, ok := coding.Lookup(config.Encoding)
	if !ok {
		return nil, errs.Generic("Unknown content encoding %q", config.Encoding)
	}
	d := &Driver{config: config, scheme: u.Scheme, address: u.Host, coding: streams, transport: &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSClientConfig:     config.TLS.Clone(),
		TLSHandshakeTimeout: 10 * time.Second,
		MaxIdleConnsPerHost: maxIdleConns,
		IdleConnTimeout:     idleTimeout,
		DisableCompression:  true,
		ReadBufferSize:      readBufferSize,
	}}
	d.life, d.end = context.WithCancel(context.Background())
	return d, nil
}

// parseAddress never quotes the address, which may hold a password.
func parseAddress(address string, secure bool) (*url.URL, error) {
	if !strings.Contains(address, "://") {
		scheme := "http://"
		if secure {
			scheme = "https://"
		}
		address = scheme + address
	}
	u, err := url.Parse(address)
	switch {
	case err != nil || u.Hostname() == "" || u.User != nil || strings.Trim(u.Path, "/") != "" || u.RawQuery != "":
		return nil, errs.Generic("The address of a cluster is a host, host:port, or an http or https URL with no more than those")
	case u.Scheme != "https" && (secure || u.Scheme != "http"):
		return nil, errs.Generic("The scheme of the cluster's address must be https, or http if no TLS settings are given")
	}
	return u, nil
}

func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && ip.IsLoopback()
}

// Close drops the connections, each once its request is done, and refuses further commands.
func (d *Driver) Close() error {
	d.closed.Store(true)
	d.end()
	d.transport.CloseIdleConnections()
	return nil
}

// Life returns a context that ends at Close.
func (d *Driver) Life() context.Context { return d.life }

// Do implements [command.Driver].
func (d *Driver) Do(ctx context.Context, cmd command.Command) error {
	if d.closed.Load() {
		return errs.Generic("The client is closed")
	}
	c, err := d.newCall(cmd)
	if err == nil {
		err = c.run(ctx)
	}
	if err != nil {
		return yterrors.Convert(err)
	}
	return nil
}
