package remote

import (
	"context"
	"encoding/json"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
)

const proxyListLifetime = time.Minute

// heavyProxies is the last answer of /hosts, less the proxies that have failed since.
type heavyProxies struct {
	mu        sync.Mutex // guards the fields below; never held during a request
	addresses []string
	expires   time.Time
}

// heavyProxy picks a proxy for streams. With none that works it gives the light one: a cluster in a
// container often lists addresses that cannot be reached from outside.
func (d *Driver) heavyProxy(ctx context.Context) string {
	if d.config.NoDiscovery {
		return d.address
	}
	p := &d.heavy
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Now().After(p.expires) {
		p.mu.Unlock()
		addresses, answered := d.listProxies(ctx)
		p.mu.Lock()
		if answered {
			p.addresses, p.expires = addresses, time.Now().Add(proxyListLifetime)
		}
	}
	if len(p.addresses) == 0 {
		return d.address
	}
	// The cluster lists the least loaded first.
	return p.addresses[rand.IntN((len(p.addresses)+1)/2)]
}

func (p *heavyProxies) drop(address string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.addresses = slices.DeleteFunc(p.addresses, func(a string) bool { return a == address })
}

func (d *Driver) listProxies(ctx context.Context) (addresses []string, answered bool) {
	hosts := url.URL{Scheme: d.scheme, Host: d.address, Path: "/hosts"}
	if d.config.ProxyRole != "" {
		hosts.RawQuery = url.Values{"role": {d.config.ProxyRole}}.Encode()
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, hosts.String(), nil)
	if err != nil {
		return nil, false
	}
	resp, err := d.roundTrip(req)
	if err != nil {
		return nil, false
	}
	defer resp.Body.Close()
	list, err := io.ReadAll(io.LimitReader(resp.Body, maxSmallBody))
	if err != nil || resp.StatusCode != http.StatusOK || json.Unmarshal(list, &addresses) != nil {
		addresses = nil
	}
	for i := range addresses {
		addresses[i] = withPortOf(d.address, addresses[i])
	}
	return addresses, err == nil && resp.StatusCode < http.StatusInternalServerError
}

// withPortOf gives a host that has no port that of the dialled address. The scheme's own port may
// belong to another service, which must not get the token.
func withPortOf(dialled, host string) string {
	if _, _, err := net.SplitHostPort(host); err == nil {
		return host
	}
	_, port, err := net.SplitHostPort(dialled)
	if err != nil {
		return host
	}
	return net.JoinHostPort(strings.Trim(host, "[]"), port)
}
