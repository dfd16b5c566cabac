package runner

import (
	"context"
	"sync/atomic"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
)

// batchTx is a transaction as a handler gets it. Typed tables and SQL show a message what the earlier ones of its
// batch have written. The transaction's own reads do not, so they are for its first message alone.
type batchTx struct {
	yt.TabletTx
	shared atomic.Bool // an earlier message has been handled in it
	read   atomic.Bool // the handler has asked for a read that misses the transaction's writes
}

// ForTypedTables implements [keyed.Wrapper].
func (tx *batchTx) ForTypedTables() yt.TabletTx { return tx.TabletTx }

func (tx *batchTx) beginRead() error {
	tx.read.Store(true)
	if tx.shared.Load() {
		return errs.Generic("This read would miss the writes of earlier messages: the message will get a transaction of its own")
	}
	return nil
}

// LookupRows implements [yt.TabletClient].
func (tx *batchTx) LookupRows(ctx context.Context, path ypath.Path, keys []any, options *yt.LookupRowsOptions) (yt.TableReader, error) {
	if err := tx.beginRead(); err != nil {
		return nil, err
	}
	return tx.TabletTx.LookupRows(ctx, path, keys, options)
}

// SelectRows implements [yt.SelectClient].
func (tx *batchTx) SelectRows(ctx context.Context, query string, options *yt.SelectRowsOptions) (yt.TableReader, error) {
	if err := tx.beginRead(); err != nil {
		return nil, err
	}
	return tx.TabletTx.SelectRows(ctx, query, options)
}

// PushQueueProducer reads the last number of its session.
func (tx *batchTx) PushQueueProducer(
	ctx context.Context, producer, queue ypath.Path, session string, epoch int64, rows []any, options *yt.PushQueueProducerOptions,
) (*yt.PushQueueProducerResult, error) {
	if err := tx.beginRead(); err != nil {
		return nil, err
	}
	return tx.TabletTx.PushQueueProducer(ctx, producer, queue, session, epoch, rows, options)
}

// AdvanceQueueConsumer may read the old offset.
func (tx *batchTx) AdvanceQueueConsumer(
	ctx context.Context, consumer, queue ypath.Path, partition int, offset int64, options *yt.AdvanceQueueConsumerOptions,
) error {
	if err := tx.beginRead(); err != nil {
		return err
	}
	return tx.TabletTx.AdvanceQueueConsumer(ctx, consumer, queue, partition, offset, options)
}
