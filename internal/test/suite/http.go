package suite

import (
	"testing"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/server"
)

func init() { Ways = append(Ways, Way{"http", Dial}) }

// Dial returns a client that reaches a fresh instance over HTTP. The test's clean-up closes both.
func Dial(t *testing.T, options ...miniyt.Option) miniyt.Client {
	t.Helper()
	c, err := miniyt.Dial(Serve(t, Open(t, options...)), miniyt.Token(""))
	Check(t, err)
	t.Cleanup(func() { Check(t, c.Close()) })
	return c
}

// Serve serves c on loopback until the test's clean-up, and returns the URL.
func Serve(t *testing.T, c miniyt.Client) string {
	t.Helper()
	l, err := server.New(c, server.Config{}).Listen("127.0.0.1:0")
	Check(t, err)
	t.Cleanup(func() { Check(t, l.Close()) })
	return l.URL()
}
