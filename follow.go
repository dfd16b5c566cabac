package miniyt

import (
	"context"
	"iter"
	"time"

	"github.com/miniyt/miniyt/internal/clock"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yson"
)

// Message is a row of a queue.
type Message[T any] struct {
	// Offset is the row's index in its partition. Advance a consumer to Offset+1 once it is handled.
	Offset int64
	Value  T
}

// Follow yields the rows of a partition of an ordered table from an offset, or from the first that is
// not trimmed, and then each new row as it is committed. It ends with an error, as when ctx does.
//
// Miniyt wakes it when a row comes. A real cluster cannot, and is asked five times a second.
func (t *Table[T]) Follow(ctx context.Context, partition int, offset int64) iter.Seq2[Message[T], error] {
	return follow[T](ctx, &offset, func(options *yt.PullQueueOptions) (yt.TableReader, error) {
		return t.client.PullQueue(ctx, t.Path(), partition, options)
	})
}

// Consume is [Table.Follow] from the stored offset of a registered consumer. It does not advance the
// consumer: call AdvanceQueueConsumer in the transaction that does the work, and each row counts
// exactly once.
func (t *Table[T]) Consume(ctx context.Context, consumer ypath.Path, partition int) iter.Seq2[Message[T], error] {
	return follow[T](ctx, nil, func(options *yt.PullQueueOptions) (yt.TableReader, error) {
		return t.client.PullQueueConsumer(ctx, consumer, t.Path(), partition, (*yt.PullQueueConsumerOptions)(options))
	})
}

type pullFunc func(*yt.PullQueueOptions) (yt.TableReader, error)

func follow[T any](ctx context.Context, offset *int64, pull pullFunc) iter.Seq2[Message[T], error] {
	const (
		wait         = 20 * time.Second
		pollInterval = 200 * time.Millisecond
	)
	return func(yield func(Message[T], error) bool) {
		options := &yt.PullQueueOptions{Offset: offset, WaitTimeout: yson.Duration(wait)}
		for {
			asked, before := time.Now(), options.Offset
			more, err := pullOnce(pull, options, yield)
			if idle := pollInterval - time.Since(asked); more && options.Offset == before && idle > 0 {
				err = clock.Sleep(ctx, idle)
			}
			if err != nil {
				yield(Message[T]{}, err)
			}
			if err != nil || !more {
				return
			}
		}
	}
}

// pullOnce yields the rows of one pull, and moves the offset in options past them.
func pullOnce[T any](pull pullFunc, options *yt.PullQueueOptions, yield func(Message[T], error) bool) (more bool, err error) {
	reader, err := pull(options)
	if err != nil {
		return false, err
	}
	var position struct {
		Offset int64 `yson:"$row_index"`
	}
	return each(reader, func(value T) (bool, error) {
		if err := reader.Scan(&position); err != nil {
			return false, err
		}
		options.Offset = new(position.Offset + 1)
		return yield(Message[T]{position.Offset, value}, nil), nil
	})
}
