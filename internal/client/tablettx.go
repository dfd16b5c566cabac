package client

import (
	"context"

	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/ptr"
	"github.com/miniyt/miniyt/yt"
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
	tx := &tabletTx{Calls: c.within(id), lifetime: c.own(ctx, id, ptr.Value(options).Timeout)}
	tx.written = &tx.journal
	tx.sign()
	return tx, nil
}

// StartTabletTx implements [yt.DynamicTableClient].
func (c *Calls) StartTabletTx(ctx context.Context, options *yt.StartTabletTxOptions) (yt.TxID, error) {
	o := ptr.Value(options)
	cmd := &command.StartTransaction{
		Type: command.TabletTransaction, Sticky: true, Atomicity: string(ptr.Value(o.Atomicity)), Durability: string(ptr.Value(o.Durability)),
		StartTxOptions: yt.StartTxOptions{Timeout: o.Timeout},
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
