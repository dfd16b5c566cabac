package client

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/miniyt/miniyt/internal/base/clock"
	"github.com/miniyt/miniyt/internal/base/ptr"
	"github.com/miniyt/miniyt/tx/master"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/yson"
	"github.com/miniyt/miniyt/yt/yterrors"
)

const (
	maxPingPeriod = 3 * time.Second
	minPingPeriod = time.Millisecond
	// abortTimeout bounds an abort, which has to outlive the context of its transaction.
	abortTimeout = 15 * time.Second
)

// clocked is the driver of an instance in this process.
type clocked interface{ Clock() *clock.Clock }

// lifetime is the client's side of a transaction: its pings and its end. It runs no goroutine between pings.
type lifetime struct {
	client   *Calls
	ctx      context.Context //nolint:containedctx // Commit and Abort take none, as in the SDK.
	id       yt.TxID
	finished chan struct{}
	dropped  atomic.Bool // its holder has been collected

	mu            sync.Mutex // guards the fields below, and the closing of finished
	ended         bool
	timer         *clock.Timer
	unwatch       func() bool // stops watching ctx
	unwatchDriver func() bool // nil until somebody asks for finished
}

func (c *Calls) newLifetime(ctx context.Context, id yt.TxID) *lifetime {
	return &lifetime{client: c, ctx: ctx, id: id, finished: make(chan struct{})}
}

// own returns the lifetime of a transaction that was just started with this timeout, or the default for
// nil. It pings the transaction, and aborts it when ctx ends.
func (c *Calls) own(ctx context.Context, id yt.TxID, timeout *yson.Duration) *lifetime {
	l := c.newLifetime(ctx, id)
	// Nobody is left to take an error, and the lease runs out anyway.
	l.keep(ctx, timeout, func() { _ = l.Abort() })
	return l
}

// keep starts the pings, and has the end of ctx call done.
func (l *lifetime) keep(ctx context.Context, timeout *yson.Duration, done func()) {
	lease := min(time.Duration(ptr.Or(timeout, yson.Duration(master.DefaultTimeout))), master.MaxTimeout)
	c := l.client.Clock()
	l.schedule(c, lease, c.Now())
	l.mu.Lock()
	defer l.mu.Unlock()
	l.unwatch = context.AfterFunc(ctx, done)
}

func (l *lifetime) schedule(c *clock.Clock, lease time.Duration, renewed time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.ended {
		l.timer = c.After(min(max(lease/5, minPingPeriod), maxPingPeriod), func() { l.ping(c, lease, renewed) })
	}
}

// ping gives the transaction up when the cluster does not know it, or has not answered for a whole
// lease: a holder of a lock must not go on believing in it.
func (l *lifetime) ping(c *clock.Clock, lease time.Duration, renewed time.Time) {
	if l.dropped.Load() {
		l.end()
		return
	}
	sent := c.Now()
	ctx, cancel := context.WithTimeout(l.ctx, max(renewed.Add(lease).Sub(sent), lease/5))
	defer cancel()
	switch err := l.client.PingTx(ctx, l.id, nil); {
	case err == nil:
		l.schedule(c, lease, sent)
	case l.ctx.Err() != nil: // what the end of the context calls does the rest
	case errors.Is(err, yterrors.CodeNoSuchTransaction) || c.Now().Sub(renewed) >= lease:
		l.end()
	default:
		l.schedule(c, lease, renewed)
	}
}

func (l *lifetime) end() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ended {
		return
	}
	l.ended = true
	l.timer.Stop()
	if l.unwatch != nil {
		l.unwatch()
	}
	if l.unwatchDriver != nil {
		l.unwatchDriver()
	}
	close(l.finished)
}

// ID implements [yt.Tx].
func (l *lifetime) ID() yt.TxID { return l.id }

// Finished implements [yt.Tx].
func (l *lifetime) Finished() <-chan struct{} {
	// Nothing pings once the driver is closed. It is watched only from here, to spare other transactions the cost.
	life := l.client.Life()
	if life.Err() != nil {
		l.end()
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.ended && l.unwatchDriver == nil {
		l.unwatchDriver = context.AfterFunc(life, l.end)
	}
	return l.finished
}

// Commit implements [yt.Tx].
func (l *lifetime) Commit() error {
	err := l.client.CommitTx(l.ctx, l.id, nil)
	if err == nil || errors.Is(l.client.PingTx(l.ctx, l.id, nil), yterrors.CodeNoSuchTransaction) {
		l.end()
	}
	return err
}

// Abort implements [yt.Tx].
func (l *lifetime) Abort() error {
	select {
	case <-l.finished:
		return nil
	default:
	}
	defer l.end()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(l.ctx), abortTimeout)
	defer cancel()
	return l.client.AbortTx(ctx, l.id, nil)
}
