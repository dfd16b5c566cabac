package client

import (
	"context"
	"runtime"

	"github.com/miniyt/miniyt/internal/base/ptr"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/yson"
)

// tabletTx is a [yt.TabletTx].
type tabletTx struct {
	Calls
	*lifetime
	journal Journal
}

// BeginTabletTx implements [yt.DynamicTableClient].
func (c *Calls) BeginTabletTx(ctx context.Context, options *yt.StartTabletTxOptions) (yt.TabletTx, error) {
	id, err := c.StartTabletTx(ctx, options)
	if err != nil {
		return nil, err
	}
	return c.newTabletTx(ctx, id, ptr.Value(options).Timeout), nil
}

func (c *Calls) newTabletTx(ctx context.Context, id yt.TxID, timeout *yson.Duration) *tabletTx {
	tx := &tabletTx{Calls: c.within(id), lifetime: c.own(ctx, id, timeout)}
	tx.written = &tx.journal
	tx.sign()
	// Once nobody can commit or abort tx, the pings stop and its lease runs out.
	runtime.AddCleanup(tx, func(l *lifetime) { l.dropped.Store(true) }, tx.lifetime)
	return tx
}

// BeginSnapshot starts a tablet transaction that only reads, and that may stay idle for any time. It also
// returns the timestamp that the transaction keeps readable, or 0 if the cluster does not tell it.
func (c *Calls) BeginSnapshot(ctx context.Context) (yt.TabletTx, yt.Timestamp, error) {
	cmd := &command.StartTransaction{Type: command.TabletTransaction, Sticky: true, Snapshot: true}
	if err := c.do(ctx, cmd); err != nil {
		return nil, 0, err
	}
	return c.newTabletTx(ctx, cmd.Result.TransactionID, nil), cmd.Result.StartTimestamp, nil
}

// StartTabletTx implements [yt.DynamicTableClient].
func (c *Calls) StartTabletTx(ctx context.Context, options *yt.StartTabletTxOptions) (yt.TxID, error) {
	o := ptr.Value(options)
	cmd := &command.StartTransaction{
		Type: command.TabletTransaction, Sticky: true, Atomicity: string(ptr.Value(o.Atomicity)), Durability: string(ptr.Value(o.Durability)),
		StartTxOptions: yt.StartTxOptions{Timeout: o.Timeout, PrerequisiteTransactionIDs: o.PrerequisiteTransactionIDs},
		Ahead:          ctx.Value(aheadKey{}) != nil,
	}
	err := c.do(ctx, cmd)
	return cmd.Result.TransactionID, err
}

// Commit implements [yt.TabletTx].
func (tx *tabletTx) Commit() error {
	// Whatever the outcome, a cluster has ended the transaction or soon will.
	defer tx.end()
	return tx.client.CommitTx(tx.ctx, tx.id, nil)
}
