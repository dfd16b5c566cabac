// Package suite holds the tests of behaviour. Each runs once for every way into an instance, so
// that they cannot drift apart.
package suite

import (
	"errors"
	"testing"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// Way is one way into an instance.
type Way struct {
	Name string
	// Open returns a client of a fresh instance, which the test's clean-up checks and closes.
	Open func(t *testing.T, options ...miniyt.Option) miniyt.Client
}

// Ways lists every way. The file of each adds it.
var Ways = []Way{{"memory", Open}}

// Open returns a fresh instance in this process, which the test's clean-up checks and closes.
func Open(t *testing.T, options ...miniyt.Option) miniyt.Client {
	t.Helper()
	c, err := miniyt.Open(options...)
	Check(t, err)
	t.Cleanup(func() {
		defer func() { Check(t, c.Close()) }()
		if e := engineOf(c); !e.Closed() {
			Check(t, e.Check())
		}
	})
	return c
}

// Run runs test as a parallel subtest for each way.
func Run(t *testing.T, test func(t *testing.T, c miniyt.Client), options ...miniyt.Option) {
	t.Parallel()
	for _, way := range Ways {
		t.Run(way.Name, func(t *testing.T) {
			t.Parallel()
			test(t, way.Open(t, options...))
		})
	}
}

// Check ends the test if err is not nil.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%+v", err)
	}
}

// WantCode ends the test unless the tree of err holds code.
func WantCode(t testing.TB, err error, code yterrors.ErrorCode) {
	t.Helper()
	if !errors.Is(err, code) {
		t.Fatalf("error = %+v, want code %d", err, int(code))
	}
}
