package runner

import (
	"context"
	"errors"
	"time"

	"github.com/miniyt/miniyt/internal/base/clock"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/yt"
)

const (
	// batchTime ends a transaction early, so that slow handlers commit often and lose little to a conflict.
	batchTime = 100 * time.Millisecond
	// A message that fails is tried again after a pause, which doubles.
	firstRetry, longestRetry = 50 * time.Millisecond, 30 * time.Second
)

// handle commits some messages of one partition, as many at a time as it can.
func (t *term[T]) handle(ctx context.Context, messages []message[T]) error {
	for size := len(messages); len(messages) > 0; {
		some := messages[:min(size, len(messages))]
		done, failure, err := t.attempt(ctx, some, t.call)
		switch {
		case err != nil:
			return err
		case failure == nil:
			messages, size = messages[done:], 2*done
		case failure.atCommit && done > 1:
			size = done / 2
		case !failure.atCommit && done > 0:
			size = done
		default:
			if err := t.insist(ctx, messages[:1], failure.error); err != nil {
				return err
			}
			messages = messages[1:]
		}
	}
	return nil
}

func (t *term[T]) call(tx yt.TabletTx, m *message[T]) error {
	if m.err != nil {
		return m.err
	}
	return t.Handle(tx, m.Message)
}

// fault is an error that a message is to blame for: any of those that were handled, or else the next.
type fault struct {
	error
	atCommit bool
}

// attempt handles the first messages in one transaction, and returns how many that were. After a fault nothing is
// committed. An error ends the term.
func (t *term[T]) attempt(ctx context.Context, messages []message[T], call func(yt.TabletTx, *message[T]) error) (done int, _ *fault, err error) {
	partition, most := messages[0].Partition, 2*len(messages)
	var failure error
	err = client.Transact(ctx, t.Client, client.Fenced(t.lease), func(tx yt.TabletTx) error {
		most = max(most/2, 1) // after a conflict, since a long transaction might never win
		if done, failure = t.callSome(tx, messages[:most], call); failure != nil {
			return failure
		}
		options := &yt.AdvanceQueueConsumerOptions{OldOffset: &t.offsets[partition]}
		return tx.AdvanceQueueConsumer(ctx, t.consumer, t.queue.Home, partition, messages[done-1].Offset+1, options)
	})
	switch {
	case err == nil:
		t.offsets[partition], t.caughtUp = messages[done-1].Offset+1, false
		return done, nil, nil
	case ctx.Err() != nil || t.deposed() || isOutage(err) || failure == nil && passes(err):
		return 0, nil, errors.Join(errChanged, err)
	}
	return done, &fault{err, failure == nil}, nil
}

// errShared undoes a transaction in which a message needed to be alone.
var errShared = errors.New("the message needs a transaction of its own")

// callSome calls for at least one message, and returns for how many it has succeeded.
func (t *term[T]) callSome(tx yt.TabletTx, messages []message[T], call func(yt.TabletTx, *message[T]) error) (done int, _ error) {
	batch, began := &batchTx{TabletTx: tx}, time.Now()
	for {
		err := call(batch, &messages[done])
		if batch.read.Load() {
			t.singly = true
			if done > 0 {
				return done, errShared // even if the handler has ignored that its read was refused
			}
		}
		if err != nil {
			return done, err
		}
		done++
		if t.singly || done == len(messages) || time.Since(began) >= batchTime {
			return done, nil
		}
		batch.shared.Store(true)
	}
}

func (t *term[T]) deposed() bool {
	select {
	case <-t.lease.Finished():
		return true
	default:
		return false
	}
}

// insist tries one message that has failed until it succeeds or has had its attempts.
func (t *term[T]) insist(ctx context.Context, one []message[T], last error) error {
	for attempt, pause := 1, firstRetry; attempt < t.Attempts; attempt, pause = attempt+1, min(2*pause, longestRetry) {
		if err := clock.Sleep(ctx, pause); err != nil {
			return err
		}
		_, failure, err := t.attempt(ctx, one, t.call)
		if failure == nil {
			return err
		}
		last = failure.error
	}
	if t.GiveUp != nil {
		giveUp := func(tx yt.TabletTx, m *message[T]) error { return t.GiveUp(tx, m.Message, last) }
		_, failure, err := t.attempt(ctx, one, giveUp)
		if failure == nil {
			return err
		}
		last = errors.Join(failure.error, last)
	}
	m := one[0]
	return fatal{errs.Generic("Consumer %q has stopped at offset %d of partition %d of queue %s: %w", t.Name, m.Offset, m.Partition, t.Queue, last).
		With("partition_index", int64(m.Partition)).With("offset", m.Offset)}
}
