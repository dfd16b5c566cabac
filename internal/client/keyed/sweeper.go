package keyed

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/miniyt/miniyt/internal/base/clock"
	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// sweepers has a *sweeper for each table that one user of one driver is to sweep, however many handles there are.
var sweepers sync.Map

type sweeperKey struct {
	driver command.Driver
	user   string
	table  ypath.Path
}

type sweeper struct {
	key   sweeperKey
	clock *clock.Clock

	mu      sync.Mutex // guards the rest
	expiry  *Expiry    // of the handle that has last asked
	timer   *clock.Timer
	due     time.Time
	unwatch func() bool
}

// Wake makes sure that a sweep comes soon. Sweeps go on until the table is gone or the client is closed.
func (e *Expiry) Wake() {
	if e == nil {
		return
	}
	key := sweeperKey{client.DriverOf(e.client), client.UserOf(e.client), e.table.Home}
	known, found := sweepers.Load(key)
	if !found {
		known, _ = sweepers.LoadOrStore(key, &sweeper{key: key, clock: e.client.Clock()})
	}
	known.(*sweeper).schedule(e, soonestSweep)
}

// schedule sets the timer, unless it is due sooner.
func (s *sweeper) schedule(e *Expiry, wait time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.expiry = e
	now := s.clock.Now()
	if s.due.After(now) && s.due.Sub(now) <= wait {
		return
	}
	if s.unwatch == nil {
		s.unwatch = context.AfterFunc(e.client.Life(), s.stop)
	}
	s.timer.Stop()
	s.due = now.Add(wait)
	s.timer = s.clock.At(s.due, s.run)
}

func (s *sweeper) run() {
	s.mu.Lock()
	e := s.expiry
	s.mu.Unlock()
	ctx := e.client.Life()
	_, next, err := e.sweep(ctx)
	if ctx.Err() != nil || errors.Is(err, yterrors.CodeResolveError) || errors.Is(err, yterrors.CodeAuthorizationError) {
		s.stop()
		return
	}
	s.schedule(e, max(next, soonestSweep)) // after any other failure too
}

func (s *sweeper) stop() {
	sweepers.CompareAndDelete(s.key, s)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.timer.Stop()
	s.unwatch()
}
