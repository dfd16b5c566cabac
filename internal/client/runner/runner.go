// Package runner hands each message of a queue to a function exactly once, with only the commands of a real cluster.
//
// A consumer is advanced in the transaction that handles its messages, and that alone makes it exactly once. The
// runners of one consumer also elect a leader, so that the function is seldom called in vain.
package runner

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/miniyt/miniyt/internal/base/clock"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/client/keyed"
	"github.com/miniyt/miniyt/tables/index"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// Config describes the work on messages whose values are of type T.
type Config[T any] struct {
	Client yt.Client
	Queue  ypath.Path
	Name   string
	// Decoder returns what reads the current row of the queue as it is now.
	Decoder func(context.Context) (func(keyed.Rows, *T) error, error)
	Handle  func(yt.TabletTx, Message[T]) error
	// GiveUp, unless it is nil, takes the place of Handle for a message that has failed too often.
	GiveUp   func(yt.TabletTx, Message[T], error) error
	Attempts int
}

// Message is a row of a queue.
type Message[T any] struct {
	Offset    int64
	Value     T
	Partition int
}

// Run returns when ctx ends, or with an error that waiting would not mend.
func Run[T any](ctx context.Context, c Config[T]) error {
	const firstPause, longestPause = 10 * time.Millisecond, time.Second
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		began := time.Now()
		err := lead(ctx, &c)
		if ctx.Err() != nil || client.Behind(c.Client).Life().Err() != nil {
			return cmp.Or[error](ctx.Err(), errs.Closed())
		}
		if final := (fatal{}); errors.As(err, &final) {
			return final.error
		}
		if !passes(err) {
			return err
		}
		if time.Since(began) > longestPause {
			pause = firstPause
		}
		if err := clock.Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// fatal marks an error that ends the run, whatever its codes.
type fatal struct{ error }

// errChanged ends a term whose queue, consumer or lease is no longer as it was.
var errChanged = errors.New("the runner must start again")

// isOutage reports whether an error says that the cluster cannot serve a table for now, which no message is to
// blame for. A timeout does not: it may be that of a slow handler.
func isOutage(err error) bool {
	return isAny(err,
		yterrors.CodeNoSuchTablet, yterrors.CodeTabletNotMounted, yterrors.CodeAllWritesDisabled, yterrors.CodeRowIsBlocked,
		yterrors.CodeNoSyncReplicas, yterrors.CodeNoInSyncReplicas, yterrors.CodeNoSuchTransaction,
		yterrors.CodeTransportError, yterrors.CodeUnavailable, yterrors.CodePeerBanned, yterrors.CodeProxyBanned,
		yterrors.CodeRPCRequestQueueSizeLimitExceeded, yterrors.CodeRequestQueueSizeLimitExceeded, yterrors.CodeRequestThrottled)
}

// passes reports whether an error of the runner's own comes of an outage, of a change to the queue or of another runner.
func passes(err error) bool {
	return isOutage(err) || isAny(err,
		errChanged, yterrors.CodeResolveError, yterrors.CodeInvalidTabletState, yterrors.CodeConsumerOffsetConflict,
		yterrors.CodePrerequisiteCheckFailed, yterrors.CodeConcurrentTransactionLockConflict, yterrors.CodeTimeout)
}

func isAny(err error, causes ...error) bool {
	return slices.ContainsFunc(causes, func(cause error) bool { return errors.Is(err, cause) })
}

// lead waits to be the leader, and serves one term.
func lead[T any](ctx context.Context, c *Config[T]) error {
	q, err := describe(ctx, c.Client, c.Queue)
	if err != nil {
		return err
	}
	consumer := index.PathOf(q.Home, c.Name)
	if err := prepare(ctx, c.Client, q.Home, consumer); err != nil {
		return err
	}
	lease, err := client.Lease(ctx, c.Client, consumer, "runner", "Runner of "+string(consumer))
	if err != nil {
		return err
	}
	defer func() { _ = lease.Abort() }() // otherwise it runs out
	t := &term[T]{Config: c, lease: lease, consumer: consumer}
	if t.queue, err = describe(ctx, c.Client, q.Home); err != nil {
		return err
	}
	return t.serve(ctx)
}
