package miniyt

import (
	"cmp"
	"crypto/tls"
	"os"
	"time"

	"github.com/miniyt/miniyt/internal/proxy/remote"
)

// Dial returns a client of a YTsaurus cluster or of `miniyt serve`. The address is a host, a host and
// port, or an http or https URL; the empty one means that of YT_PROXY. Nothing is sent before the
// first command.
//
// The token is that of [Token], else of YT_TOKEN, else in the file that YT_TOKEN_FILE or YT_TOKEN_PATH
// names, else in ~/.yt/token. Streams and tablet transactions go to the proxies that the cluster lists.
//
// A command that fails for a passing reason is sent again only if that cannot apply a change twice.
func Dial(address string, options ...DialOption) (Client, error) {
	config := dialConfig{Config: remote.Config{RetryFor: 30 * time.Second}}
	for _, o := range options {
		if o != nil {
			o.apply(&config)
		}
	}
	if !config.hasToken {
		var err error
		if config.Token, err = remote.FindToken(); err != nil {
			return nil, err
		}
	}
	driver, err := remote.New(cmp.Or(address, os.Getenv("YT_PROXY")), config.Config)
	if err != nil {
		return nil, err
	}
	return newClient(driver, ""), nil
}

// DialOption is a setting of [Dial].
type DialOption interface {
	apply(*dialConfig)
}

type dialOption func(*dialConfig)

func (f dialOption) apply(c *dialConfig) { f(c) }

type dialConfig struct {
	remote.Config
	hasToken bool
}

// Token sets the token, and keeps [Dial] from looking for one. The empty token sends none.
func Token(token string) DialOption {
	return dialOption(func(c *dialConfig) { c.Token, c.hasToken = token, true })
}

// TLS makes [Dial] use HTTPS with these settings, such as the certificates to trust.
func TLS(config *tls.Config) DialOption {
	return dialOption(func(c *dialConfig) { c.TLS = cmp.Or(config, &tls.Config{}) })
}

// ProxyRole picks heavy proxies of this role.
func ProxyRole(role string) DialOption {
	return dialOption(func(c *dialConfig) { c.ProxyRole = role })
}

// NoProxyDiscovery sends every command to the dialled address.
func NoProxyDiscovery() DialOption {
	return dialOption(func(c *dialConfig) { c.NoDiscovery = true })
}

// RetryFor bounds how long a command is retried. The default is 30 seconds and the most four
// minutes; 0 turns retries off.
func RetryFor(d time.Duration) DialOption {
	return dialOption(func(c *dialConfig) { c.RetryFor = d })
}
