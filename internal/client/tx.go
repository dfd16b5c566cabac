package client

import (
	"cmp"
	"context"

	"github.com/miniyt/miniyt/internal/base/ptr"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yson"
)

// masterTx is a [yt.Tx].
type masterTx struct {
	Calls
	*lifetime
}

func (c *Calls) newMasterTx(l *lifetime) *masterTx {
	tx := &masterTx{c.within(l.id), l}
	tx.sign()
	return tx
}

// BeginTx implements [yt.TxClient] and [yt.Tx].
func (c *Calls) BeginTx(ctx context.Context, options *yt.StartTxOptions) (yt.Tx, error) {
	cmd := &command.StartTransaction{StartTxOptions: ptr.Value(options), Local: true}
	if err := c.do(ctx, cmd); err != nil {
		return nil, err
	}
	id := cmd.Result.TransactionID
	return c.newMasterTx(c.own(ctx, id, ptr.Value(options).Timeout)), nil
}

// AttachTx implements [yt.TxClient].
func (c *Calls) AttachTx(ctx context.Context, id yt.TxID, options *yt.AttachTxOptions) (yt.Tx, error) {
	var timeout yson.Duration
	// The ping comes last and its error first, so that a transaction that ends in between is code 11000.
	err := c.GetNode(ctx, yt.NodeID(id).YPath().Attr("timeout"), &timeout, nil)
	if err = cmp.Or(c.PingTx(ctx, id, nil), err); err != nil {
		return nil, err
	}
	l := c.newLifetime(ctx, id)
	if ptr.Value(options).AutoPingable {
		l.keep(ctx, &timeout, l.end)
	}
	return c.newMasterTx(l), nil
}

// StartTx implements [yt.LowLevelTxClient].
func (c *Calls) StartTx(ctx context.Context, options *yt.StartTxOptions) (yt.TxID, error) {
	cmd := &command.StartTransaction{StartTxOptions: ptr.Value(options)}
	err := c.do(ctx, cmd)
	return cmd.Result.TransactionID, err
}

// PingTx implements [yt.LowLevelTxClient].
func (c *Calls) PingTx(ctx context.Context, id yt.TxID, options *yt.PingTxOptions) error {
	return c.doOn(ctx, id, &command.PingTransaction{PingTxOptions: ptr.Value(options)})
}

// CommitTx implements [yt.LowLevelTxClient].
func (c *Calls) CommitTx(ctx context.Context, id yt.TxID, options *yt.CommitTxOptions) error {
	return c.doOn(ctx, id, &command.CommitTransaction{CommitTxOptions: ptr.Value(options)})
}

// AbortTx implements [yt.LowLevelTxClient].
func (c *Calls) AbortTx(ctx context.Context, id yt.TxID, options *yt.AbortTxOptions) error {
	return c.doOn(ctx, id, &command.AbortTransaction{AbortTxOptions: ptr.Value(options)})
}

func (c *Calls) doOn(ctx context.Context, id yt.TxID, cmd command.Command) error {
	within := c.within(id)
	return within.do(ctx, cmd)
}

// LockNode implements [yt.LockClient].
func (c *Calls) LockNode(ctx context.Context, path ypath.YPath, mode yt.LockMode, options *yt.LockNodeOptions) (yt.LockResult, error) {
	cmd := &command.Lock{Path: command.PathOf(path), Mode: mode, LockNodeOptions: ptr.Value(options)}
	err := c.do(ctx, cmd)
	return cmd.Result, err
}

// UnlockNode implements [yt.LockClient].
func (c *Calls) UnlockNode(ctx context.Context, path ypath.YPath, options *yt.UnlockNodeOptions) error {
	return c.do(ctx, &command.Unlock{Path: command.PathOf(path), UnlockNodeOptions: ptr.Value(options)})
}
