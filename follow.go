package miniyt

import (
	"context"
	"errors"
	"iter"

	"github.com/miniyt/miniyt/internal/client/keyed"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// Message is a row of a queue.
type Message[T any] struct {
	// Offset is the row's index in its partition. Advance a consumer to Offset+1 once it is handled.
	Offset int64
	Value  T
	// Partition is the index of its tablet.
	Partition int
}

// Follow yields the rows of a partition of an ordered table from an offset, or from the first that is
// not trimmed, and then each new row as it is committed. It ends with an error, as when ctx does.
//
// Miniyt wakes it when a row comes. A real cluster cannot, and is asked five times a second.
func (t *Table[T]) Follow(ctx context.Context, partition int, offset int64) iter.Seq2[Message[T], error] {
	return follow[T](ctx, &t.codec, partition, &offset, func(options *yt.PullQueueOptions) (yt.TableReader, error) {
		return t.session.Client.PullQueue(ctx, t.Path(), partition, options)
	})
}

// Consume is [Table.Follow] from the stored offset of a registered consumer. It does not advance the
// consumer over the rows that it yields: call AdvanceQueueConsumer in the transaction that does the
// work, and each row counts exactly once. It does move the consumer past rows that have been trimmed.
func (t *Table[T]) Consume(ctx context.Context, consumer ypath.Path, partition int) iter.Seq2[Message[T], error] {
	messages := follow[T](ctx, &t.codec, partition, nil, func(options *yt.PullQueueOptions) (yt.TableReader, error) {
		return t.session.Client.PullQueueConsumer(ctx, consumer, t.Path(), partition, (*yt.PullQueueConsumerOptions)(options))
	})
	return func(yield func(Message[T], error) bool) {
		next, err := t.storedOffset(ctx, consumer, partition)
		if err != nil {
			yield(Message[T]{}, err)
			return
		}
		for message, err := range messages {
			if err == nil && message.Offset > next {
				err = t.skipTrimmed(ctx, consumer, partition, next, message.Offset)
			}
			if err != nil {
				yield(Message[T]{}, err)
				return
			}
			if !yield(message, nil) {
				return
			}
			next = message.Offset + 1
		}
	}
}

// storedOffset returns the offset of a consumer, which is 0 until it is first advanced.
func (t *Table[T]) storedOffset(ctx context.Context, consumer ypath.Path, partition int) (offset int64, err error) {
	var cluster string
	err = t.session.Client.GetNode(ctx, ypath.Path("//sys/@cluster_name"), &cluster, nil)
	if errors.Is(err, yterrors.CodeAuthorizationError) || errors.Is(err, yterrors.CodeResolveError) {
		return 0, nil // a guess is safe, since the cluster checks it before it moves the consumer
	}
	if err != nil {
		return 0, err
	}
	key := map[string]any{"queue_cluster": cluster, "queue_path": t.table.Home, "partition_index": partition}
	reader, err := t.session.Client.LookupRows(ctx, consumer, []any{key}, &yt.LookupRowsOptions{Columns: []string{"offset"}})
	if err != nil {
		return 0, err
	}
	type state struct {
		Offset int64 `yson:"offset"`
	}
	_, err = each(reader, func(stored state) (bool, error) {
		offset = stored.Offset
		return true, nil
	})
	return offset, err
}

// skipTrimmed moves a consumer that stands at the start of a gap to its end, where the next advance
// expects it. One that stands elsewhere, or that this user may only read, is left alone.
func (t *Table[T]) skipTrimmed(ctx context.Context, consumer ypath.Path, partition int, from, to int64) error {
	options := &yt.AdvanceQueueConsumerOptions{OldOffset: &from}
	err := t.session.Client.AdvanceQueueConsumer(ctx, consumer, t.Path(), partition, to, options)
	if errors.Is(err, yterrors.CodeConsumerOffsetConflict) || errors.Is(err, yterrors.CodeTransactionLockConflict) ||
		errors.Is(err, yterrors.CodeAuthorizationError) {
		return nil
	}
	return err
}

type pullFunc func(*yt.PullQueueOptions) (yt.TableReader, error)

func follow[T any](ctx context.Context, codec *tableCodec, partition int, offset *int64, pull pullFunc) iter.Seq2[Message[T], error] {
	return func(yield func(Message[T], error) bool) {
		follower := keyed.Follower{Pull: pull, Offset: offset}
		var (
			value T
			err   error
		)
		for more := true; more; {
			more, err = follower.Next(ctx, func(rows keyed.Rows, offset int64) (bool, error) {
				err := codec.decode(rows, &value)
				return err == nil && yield(Message[T]{Partition: partition, Offset: offset, Value: value}, nil), err
			})
		}
		if err != nil {
			yield(Message[T]{}, err)
		}
	}
}
