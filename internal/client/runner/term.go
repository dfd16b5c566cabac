package runner

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/miniyt/miniyt/internal/client/keyed"
	queues "github.com/miniyt/miniyt/tables/queue"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

const (
	batchRows = 1000
	// reviewPeriod is how often a leader trims its queue, and looks whether it is still the same one.
	reviewPeriod = time.Second
)

// term is the time for which one runner leads, on one queue. One goroutine handles all its messages.
type term[T any] struct {
	*Config[T]
	lease    yt.Tx
	consumer ypath.Path
	queue    queue

	offsets, trimmed []int64             // by partition
	marks            map[int]queues.Mark // by partition
	caughtUp         bool                // there is nothing to trim
	singly           bool                // the handler reads in a way that rules batches out
}

// pulled is some messages of one partition, or an error.
type pulled[T any] struct {
	messages []message[T]
	err      error
}

// message has an error if its row could not be decoded.
type message[T any] struct {
	Message[T]
	err error
}

func (t *term[T]) serve(ctx context.Context) (err error) {
	if err := t.claim(ctx); err != nil {
		return err
	}
	t.trimmed = make([]int64, len(t.offsets))
	decode, err := t.Decoder(ctx)
	if err != nil {
		return err
	}
	var pullers sync.WaitGroup
	defer pullers.Wait()
	pulling, stop := context.WithCancel(ctx)
	defer stop()
	batches := make(chan pulled[T])
	for partition, offset := range t.offsets {
		pullers.Go(func() { t.pull(pulling, partition, offset, decode, batches) })
	}
	review := time.NewTicker(reviewPeriod)
	defer review.Stop()
	for err == nil {
		select {
		case batch := <-batches:
			if err = batch.err; err == nil {
				err = t.handle(ctx, batch.messages)
			}
		case <-review.C:
			err = t.review(ctx)
		case <-t.lease.Finished():
			err = yterrors.Errorf(yterrors.CodeNoSuchTransaction, "The runner has lost its lease")
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return err
}

// pull reads ahead of the handler by one batch. It names the queue by id, so that it never reads a new one.
func (t *term[T]) pull(ctx context.Context, partition int, offset int64, decode func(keyed.Rows, *T) error, out chan<- pulled[T]) {
	follower := keyed.Follower{Offset: &offset, MaxRows: batchRows, Pull: func(o *yt.PullQueueOptions) (yt.TableReader, error) {
		return t.Client.PullQueue(ctx, t.queue.ID.YPath(), partition, o)
	}}
	for expected := 0; ; {
		batch := pulled[T]{messages: make([]message[T], 0, expected)}
		_, batch.err = follower.Next(ctx, func(rows keyed.Rows, offset int64) (bool, error) {
			batch.messages = append(batch.messages, message[T]{Message: Message[T]{Partition: partition, Offset: offset}})
			m := &batch.messages[len(batch.messages)-1]
			m.err = decode(rows, &m.Value)
			return true, nil
		})
		if expected = len(batch.messages); batch.err == nil && expected == 0 {
			continue
		}
		// After resharding, the rows may be another partition's, and an error may be that this one is gone.
		if err := t.queue.checkTablet(ctx, t.Client, partition); err != nil {
			batch.err = err
		}
		select {
		case out <- batch:
		case <-ctx.Done():
			return
		}
		if batch.err != nil {
			return
		}
	}
}

func (t *term[T]) review(ctx context.Context) error {
	now, err := describe(ctx, t.Client, t.queue.Home)
	if err != nil {
		return err
	}
	if now.ID != t.queue.ID || !slices.EqualFunc(now.Tablets, t.queue.Tablets, sameTablet) {
		return errChanged
	}
	t.queue.Trimming = now.Trimming
	if !t.caughtUp {
		t.caughtUp, _ = t.trim(ctx) // the messages matter more, and the next review tries again
	}
	return nil
}
