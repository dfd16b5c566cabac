// Package door lets the RPC proxy share what stands behind an HTTP server, and lets that server name the proxy.
package door

import (
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/proxy/gate"
)

// House is what the protocols of one server have in common. server.Config documents the limits.
type House struct {
	Driver command.Driver
	Gate   *gate.Gate
	TLS    *tls.Config
	Logger *slog.Logger

	MaxConns      int // of each listener
	MaxBodySize   int64
	MaxUploadSize int64
	StallTimeout  time.Duration

	// RPC is the address of the RPC proxy, while one listens.
	RPC atomic.Pointer[net.TCPAddr]
	// StartRPC, if set before the first request, is called when a client asks for that address.
	StartRPC func() error
}

// Key is embedded by a server. It has nothing that the server's users can see.
type Key struct{ house *House }

// NewKey returns the key to a house.
func NewKey(h *House) Key { return Key{h} }

func (k Key) open() *House { return k.house }

// Open returns the house of a server.
func Open(server interface{ open() *House }) *House { return server.open() }

// RPCAddress returns where the sender of r reaches the RPC proxy, or "" if none listens.
func (h *House) RPCAddress(r *http.Request) (string, error) {
	if h.StartRPC != nil {
		if err := h.StartRPC(); err != nil {
			return "", err
		}
	}
	addr := h.RPC.Load()
	if addr == nil {
		return "", nil
	}
	// The name that the caller has used is the one sure to be reachable, and the one in the certificate.
	name := (&url.URL{Host: r.Host}).Hostname()
	local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	sameHost := addr.IP.IsUnspecified() || local != nil && local.IP.Equal(addr.IP)
	if name == "" || !sameHost {
		return addr.String(), nil
	}
	_, port, err := net.SplitHostPort(addr.String())
	return net.JoinHostPort(name, port), err
}
