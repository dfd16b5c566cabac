package yt

import "github.com/miniyt/miniyt/yt/ypath"

// TransactionOptions run a command inside a transaction. The methods of a transaction set them.
type TransactionOptions struct {
	// TransactionID names the transaction. The zero id means none.
	TransactionID TxID `yson:"transaction_id"`
	// Ping renews the transaction's lease along with the command.
	Ping bool `yson:"ping,omitempty"`
	// PingAncestors renews the leases of the transactions around it too.
	PingAncestors bool `yson:"ping_ancestor_transactions,omitempty"`
}

// MutatingOptions make a change safe to send again.
type MutatingOptions struct {
	// MutationID identifies the change. Its answer is kept for five minutes.
	MutationID MutationID `yson:"mutation_id"`
	// Retry asks for the kept answer, if there is one. Without it a known id is refused.
	Retry bool `yson:"retry,omitempty"`
}

// PrerequisiteOptions make a command fail with code 1000 unless conditions hold.
type PrerequisiteOptions struct {
	// TransactionIDs must all be alive.
	TransactionIDs []TxID `yson:"prerequisite_transaction_ids,omitempty"`
	// Revisions must all be current.
	Revisions []PrerequisiteRevision `yson:"prerequisite_revisions,omitempty"`
}

// Revision grows whenever a node changes.
type Revision uint64

// PrerequisiteRevision is the committed revision that a node must have.
type PrerequisiteRevision struct {
	Path     ypath.Path `yson:"path"`
	Revision Revision   `yson:"revision"`
}

// ReadKind names the kind of master that answers a read.
type ReadKind string

// The kinds of master.
const (
	ReadFromLeader   ReadKind = "leader"
	ReadFromFollower ReadKind = "follower"
	ReadFromCache    ReadKind = "cache"
)

// MasterReadOptions choose where a cluster reads metadata. In one process every read is current.
type MasterReadOptions struct {
	ReadFrom ReadKind `yson:"read_from,omitempty"`
}

// AccessTrackingOptions keep a command from leaving its usual traces on a node.
type AccessTrackingOptions struct {
	// SuppressAccessTracking keeps @access_time and @access_counter.
	SuppressAccessTracking bool `yson:"suppress_access_tracking,omitempty"`
	// SuppressModificationTracking keeps @modification_time and @revision.
	SuppressModificationTracking bool `yson:"suppress_modification_tracking,omitempty"`
	// SuppressExpirationTimeoutRenewal lets @expiration_timeout run on.
	SuppressExpirationTimeoutRenewal bool `yson:"suppress_expiration_timeout_renewal,omitempty"`
}
