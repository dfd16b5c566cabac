package command

import (
	"github.com/miniyt/miniyt/yt"
)

// The types of transaction.
const (
	MasterTransaction = "master"
	TabletTransaction = "tablet"
)

// StartTransaction starts a master or tablet transaction.
type StartTransaction struct {
	Call[struct {
		TransactionID  yt.TxID      `yson:"transaction_id"`
		StartTimestamp yt.Timestamp `yson:"start_timestamp,omitempty"` // with Snapshot
		// Began is the start timestamp of any transaction. The answer kept for a retry lacks it.
		Began yt.Timestamp `yson:"-"`
	}] `yson:"-"`
	Type       string `yson:"type,omitempty"` // empty is MasterTransaction
	Sticky     bool   `yson:"sticky,omitempty"`
	Atomicity  string `yson:"atomicity,omitempty"`
	Durability string `yson:"durability,omitempty"`
	// Snapshot is miniyt's own, and a cluster passes over it. It asks for a tablet transaction that keeps
	// its start timestamp readable for as long as it is pinged, and for that timestamp.
	Snapshot bool `yson:"snapshot,omitempty"`
	yt.StartTxOptions

	// Local says that the caller keeps the transaction alive. It does not cross the wire, so to an
	// instance it means that the transaction is of no use once this process has gone.
	Local bool `yson:"-"`
	// Ahead lets the look-ups of a tablet transaction see commits that are still being synced. The caller
	// lets nothing of them out until the transaction has ended without an error.
	Ahead bool `yson:"-"`
}

// PingTransaction renews the lease of the transaction that its options name.
type PingTransaction struct {
	Call[Empty] `yson:"-"`
	yt.PingTxOptions
}

// CommitTransaction commits the transaction that its options name.
type CommitTransaction struct {
	Call[Committed] `yson:"-"`
	yt.CommitTxOptions
}

// Committed is the answer of [CommitTransaction].
type Committed struct {
	Timestamp  yt.Timestamp            `yson:"primary_commit_timestamp"`
	Timestamps map[string]yt.Timestamp `yson:"commit_timestamps"` // by cell tag
}

// AbortTransaction aborts the transaction that its options name.
type AbortTransaction struct {
	Call[Empty] `yson:"-"`
	yt.AbortTxOptions
}

// Lock takes an explicit lock.
type Lock struct {
	Call[yt.LockResult] `yson:"-"`
	Path                Path        `yson:"path"`
	Mode                yt.LockMode `yson:"mode"`
	yt.LockNodeOptions
}

func (c *Lock) setDefaults() { c.Mode = yt.LockExclusive }

// Unlock drops a transaction's explicit locks on a node.
type Unlock struct {
	Call[Empty] `yson:"-"`
	Path        Path `yson:"path"`
	yt.UnlockNodeOptions
	*yt.PrerequisiteOptions
}

func init() {
	declare[StartTransaction](Info{
		Name: "start_transaction", V3Name: "start_tx", Volatile: true, Unwrap: "transaction_id",
	})
	declare[PingTransaction](Info{Name: "ping_transaction", V3Name: "ping_tx", Volatile: true})
	declare[CommitTransaction](Info{Name: "commit_transaction", V3Name: "commit_tx", Volatile: true})
	declare[AbortTransaction](Info{Name: "abort_transaction", V3Name: "abort_tx", Volatile: true, NoEffect: []string{"force"}})
	declare[Lock](Info{Name: "lock", Volatile: true, Unwrap: "lock_id"})
	declare[Unlock](Info{Name: "unlock", Volatile: true})
}
