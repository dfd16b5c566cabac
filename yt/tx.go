package yt

import (
	"context"

	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yson"
)

// TxClient runs master transactions.
type TxClient interface {
	sealed
	LowLevelTxClient

	// BeginTx starts a transaction that pings itself, and is aborted when ctx ends.
	BeginTx(ctx context.Context, options *StartTxOptions) (Tx, error)
	// AttachTx returns a transaction that someone else has started. The end of ctx stops its pings,
	// and does not abort it.
	AttachTx(ctx context.Context, id TxID, options *AttachTxOptions) (Tx, error)
}

// LowLevelTxClient leaves the pings and the end of a transaction to the caller.
type LowLevelTxClient interface {
	sealed

	// StartTx starts a transaction, nested in the one that the options name if they do.
	StartTx(ctx context.Context, options *StartTxOptions) (TxID, error)
	// PingTx renews the lease of a transaction.
	PingTx(ctx context.Context, id TxID, options *PingTxOptions) error
	// CommitTx commits a transaction. It fails while a nested one that does more than read is open.
	CommitTx(ctx context.Context, id TxID, options *CommitTxOptions) error
	// AbortTx aborts a transaction and those nested in it. For a finished one it does nothing.
	AbortTx(ctx context.Context, id TxID, options *AbortTxOptions) error
}

// Tx is a master transaction. It sees its own changes over the latest committed state, and a conflict
// fails the write that causes it, never the commit. It is safe for concurrent use.
type Tx interface {
	sealed
	CypressClient
	LockClient
	FileClient
	TableClient
	OperationStartClient

	// ID returns the id of the transaction.
	ID() TxID
	// BeginTx starts a nested transaction.
	BeginTx(ctx context.Context, options *StartTxOptions) (Tx, error)
	// Commit makes the changes visible to the parent transaction, or to everyone. If it is refused
	// because a nested transaction is open, the transaction goes on.
	Commit() error
	// Abort drops the changes. After the end of the transaction it does nothing, so it can be deferred.
	Abort() error
	// Finished returns a channel that is closed when the transaction has been committed or aborted, or
	// when its pings show that it is lost.
	Finished() <-chan struct{}
}

// LockClient takes explicit locks, which last until their transaction ends.
type LockClient interface {
	sealed

	// LockNode locks one node, not its subtree. A conflict is yterrors.CodeConcurrentTransactionLockConflict,
	// with the holder in the attribute winner_transaction.
	LockNode(ctx context.Context, path ypath.YPath, mode LockMode, options *LockNodeOptions) (LockResult, error)
	// UnlockNode drops the transaction's explicit locks on a node that it has not changed.
	UnlockNode(ctx context.Context, path ypath.YPath, options *UnlockNodeOptions) error
}

// LockMode is the strength of a lock.
type LockMode string

// The modes of a lock.
const (
	// LockSnapshot freezes the node for the holder, and stops nobody else.
	LockSnapshot LockMode = "snapshot"
	// LockShared conflicts with exclusive locks, and with shared ones that name the same key.
	LockShared LockMode = "shared"
	// LockExclusive conflicts with every other writer of the node.
	LockExclusive LockMode = "exclusive"
)

// LockResult describes a lock that was taken or queued.
type LockResult struct {
	LockID guid.GUID `yson:"lock_id"`
	NodeID NodeID    `yson:"node_id"`
	// Revision is that of the node, or 0 if the lock is pending.
	Revision Revision `yson:"revision"`
}

// LockNodeOptions are the options of LockNode.
type LockNodeOptions struct {
	// Waitable queues the lock in place of a conflict. The call does not block: #LOCK_ID/@state turns
	// from pending to acquired.
	Waitable bool `yson:"waitable,omitempty"`
	// ChildKey or AttributeKey narrows a shared lock to one child or attribute.
	ChildKey     *string `yson:"child_key,omitempty"`
	AttributeKey *string `yson:"attribute_key,omitempty"`

	*TransactionOptions
	*MutatingOptions
	*PrerequisiteOptions
}

// UnlockNodeOptions are the options of UnlockNode.
type UnlockNodeOptions struct {
	*TransactionOptions
	*MutatingOptions
}

// StartTxOptions are the options of BeginTx and StartTx.
type StartTxOptions struct {
	// Timeout is how long the transaction lives without a ping: 30 seconds by default, an hour at most.
	Timeout *yson.Duration `yson:"timeout,omitempty"`
	// Deadline is when it is aborted, pinged or not.
	Deadline *yson.Time `yson:"deadline,omitempty"`
	// PrerequisiteTransactionIDs must be alive, and the end of any of them aborts this one.
	PrerequisiteTransactionIDs []TxID `yson:"prerequisite_transaction_ids,omitempty"`
	// Attributes go on the transaction's object. The title shows in the lock conflicts that it causes.
	Attributes map[string]any `yson:"attributes,omitempty"`

	*TransactionOptions
	*MutatingOptions
}

// AttachTxOptions are the options of AttachTx.
type AttachTxOptions struct {
	// AutoPingable has the returned transaction ping itself.
	AutoPingable bool
}

// PingTxOptions are the options of PingTx.
type PingTxOptions struct {
	*TransactionOptions
}

// CommitTxOptions are the options of CommitTx. A prerequisite that fails aborts the transaction.
type CommitTxOptions struct {
	*TransactionOptions
	*MutatingOptions
	*PrerequisiteOptions
}

// AbortTxOptions are the options of AbortTx.
type AbortTxOptions struct {
	*TransactionOptions
	*MutatingOptions
}
