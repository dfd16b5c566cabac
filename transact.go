package miniyt

import (
	"cmp"
	"context"

	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
)

// Transact runs fn in a tablet transaction, and commits unless fn fails or panics. While the commit
// loses a conflict it runs fn again, until ctx ends, so fn must have no effect outside the transaction.
//
// The transaction sees the tables as they were when it began, and through [Table.In] its own writes too.
// Pass it among the arguments of [Client.Query] to run SQL in it, which sees them as well.
//
// It commits only if nobody has since written a key that it has written or read. That covers every key of a Get,
// a GetMany or a LookupRows, present or absent, and every row that a range has yielded. It does not cover the rows
// that others add to a range, nor what Select and SQL read.
func Transact(ctx context.Context, c yt.Client, fn func(tx yt.TabletTx) error, options ...TxOption) error {
	var start *yt.StartTabletTxOptions
	for _, o := range options {
		if o != nil {
			start = cmp.Or(start, &yt.StartTabletTxOptions{})
			o.applyTx(start)
		}
	}
	return client.Transact(ctx, c, start, fn)
}

// TxOption is a setting of [Transact].
type TxOption interface {
	applyTx(*yt.StartTabletTxOptions)
}

// FencedBy lets a transaction commit only while a lease lasts, so that a leader who has lost it cannot write.
// After that it fails with CodePrerequisiteCheckFailed. A lease is any master transaction, such as that of [Elect].
func FencedBy(lease yt.Tx) TxOption { return fence{lease} }

type fence struct{ lease yt.Tx }

func (f fence) applyTx(o *yt.StartTabletTxOptions) {
	o.PrerequisiteTransactionIDs = append(o.PrerequisiteTransactionIDs, f.lease.ID())
}

// Elect waits until the caller is the one leader among all who name the same path, and returns its lease. It makes
// a node there if there is none.
//
// The lease ends when ctx does, at its Abort, or ten seconds after the process has stopped answering. Its Finished
// channel tells the leader, but perhaps too late: make the leader's writes safe with [FencedBy].
func Elect(ctx context.Context, c yt.Client, path ypath.Path) (lease yt.Tx, err error) {
	exists, err := c.NodeExists(ctx, path, nil)
	if err == nil && !exists {
		_, err = c.CreateNode(ctx, path, yt.NodeDocument, &yt.CreateNodeOptions{Recursive: true, IgnoreExisting: true})
	}
	if err != nil {
		return nil, err
	}
	return client.Lease(ctx, c, path, "", "Leader of "+string(path))
}
