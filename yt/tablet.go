package yt

import (
	"context"

	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yson"
)

// DynamicTableClient works with dynamic tables and queues.
type DynamicTableClient interface {
	sealed
	TabletClient
	MountClient
	QueueClient

	// BeginTabletTx starts a transaction over the rows of dynamic tables. It is aborted when ctx ends.
	BeginTabletTx(ctx context.Context, options *StartTabletTxOptions) (TabletTx, error)
	// StartTabletTx starts such a transaction and leaves its pings, commit and abort to the caller.
	StartTabletTx(ctx context.Context, options *StartTabletTxOptions) (TxID, error)
}

// TabletClient reads and writes the rows of dynamic tables. A row or a key is a struct or a map.
// Outside a transaction, each write is one: all its rows are written, or none.
type TabletClient interface {
	sealed
	SelectClient

	// InsertRows writes rows to a sorted table, or appends them to an ordered one.
	InsertRows(ctx context.Context, path ypath.Path, rows []any, options *InsertRowsOptions) error
	// DeleteRows deletes rows of a sorted table. A missing key is no error.
	DeleteRows(ctx context.Context, path ypath.Path, keys []any, options *DeleteRowsOptions) error
	// LookupRows returns the rows of a sorted table that have these keys, in the order of the keys.
	LookupRows(ctx context.Context, path ypath.Path, keys []any, options *LookupRowsOptions) (TableReader, error)
	// LockRows makes a transaction take the named lock groups of rows, whether they exist or not.
	LockRows(ctx context.Context, path ypath.Path, locks []string, lockType LockType, keys []any, options *LockRowsOptions) error

	// PushQueueProducer appends to a queue those rows that the session has not pushed before.
	PushQueueProducer(ctx context.Context, producerPath, queuePath ypath.Path, sessionID string, epoch int64, rows []any, options *PushQueueProducerOptions) (*PushQueueProducerResult, error)
	// AdvanceQueueConsumer stores the index of the first row that a consumer has not read.
	AdvanceQueueConsumer(ctx context.Context, consumerPath, queuePath ypath.Path, partition int, newOffset int64, options *AdvanceQueueConsumerOptions) error
}

// TabletTx is a transaction over the rows of dynamic tables, with snapshot isolation.
//
// It reads the tables as they were at its start, and never sees its own writes. Writes are checked
// at Commit, which fails with code 1700 if another transaction has changed one of its rows since the
// start. It writes up to 100,000 rows, and must commit them within a minute.
type TabletTx interface {
	sealed
	TabletClient

	// ID returns the id of the transaction.
	ID() TxID
	// Commit applies all the writes, or none. Either way the transaction is over.
	Commit() error
	// Abort drops the writes. It does nothing once the transaction is over.
	Abort() error
}

// Atomicity says whether a write takes locks. It must match the @atomicity of its table.
type Atomicity string

// The kinds of atomicity.
const (
	AtomicityFull Atomicity = "full"
	AtomicityNone Atomicity = "none" // no locks and no snapshot: the last write wins
)

// Durability says whether a commit may return before it is on disk. Miniyt always waits.
type Durability string

// The kinds of durability.
const (
	DurabilitySync  Durability = "sync"
	DurabilityAsync Durability = "async" // needs AtomicityNone
)

// LockType is the way in which a transaction takes the lock of a row.
type LockType string

// The types of row lock. The first to commit wins.
const (
	// LockTypeExclusive conflicts with every lock but an earlier shared weak one.
	LockTypeExclusive LockType = "exclusive"
	// LockTypeSharedStrong conflicts with writes, earlier and later.
	LockTypeSharedStrong LockType = "shared_strong"
	// LockTypeSharedWeak fails after a write, and stops no later one.
	LockTypeSharedWeak LockType = "shared_weak"
	// LockTypeSharedWrite lets writers overlap: the last commit wins, and aggregated deltas add up.
	LockTypeSharedWrite LockType = "shared_write"
)

// StartTabletTxOptions are the options of BeginTabletTx and StartTabletTx.
type StartTabletTxOptions struct {
	Atomicity  *Atomicity
	Durability *Durability
	// Timeout is how long the transaction lives without a ping.
	Timeout *yson.Duration
	// PrerequisiteTransactionIDs are master transactions that must still be alive at the commit.
	PrerequisiteTransactionIDs []TxID
}

// InsertRowsOptions are the options of InsertRows.
type InsertRowsOptions struct {
	// Update keeps the columns that a row leaves out. By default they are written as null.
	Update *bool `yson:"update,omitempty"`
	// Aggregate folds the values of aggregate columns into the stored ones.
	Aggregate *bool `yson:"aggregate,omitempty"`
	// LockType is exclusive by default, and may be shared write.
	LockType LockType `yson:"lock_type,omitempty"`
	// Atomicity and Durability are for a write outside a transaction.
	Atomicity  *Atomicity  `yson:"atomicity,omitempty"`
	Durability *Durability `yson:"durability,omitempty"`
	// RequireSyncReplica, unless false, refuses to write a replicated table with no sync replica.
	RequireSyncReplica *bool `yson:"require_sync_replica,omitempty"`

	*TransactionOptions
}

// DeleteRowsOptions are the options of DeleteRows. See [InsertRowsOptions].
type DeleteRowsOptions struct {
	Atomicity          *Atomicity  `yson:"atomicity,omitempty"`
	Durability         *Durability `yson:"durability,omitempty"`
	RequireSyncReplica *bool       `yson:"require_sync_replica,omitempty"`

	*TransactionOptions
}

// LockRowsOptions are the options of LockRows.
type LockRowsOptions struct {
	*TransactionOptions
}

// LookupRowsOptions are the options of LookupRows.
type LookupRowsOptions struct {
	// Columns, unless nil, are the only columns to return.
	Columns []string `yson:"column_names,omitzero"`
	// KeepMissingRows gives a null row for a key that is not found.
	KeepMissingRows bool `yson:"keep_missing_rows,omitempty"`
	// Timestamp reads the past. A transaction reads at its start, whatever this says.
	Timestamp *Timestamp `yson:"timestamp,omitempty"`
	// RetentionTimestamp hides the values written before it.
	RetentionTimestamp *Timestamp `yson:"retention_timestamp,omitempty"`
	// Versioned returns each value column as a list of its versions, newest first, and gives the row
	// the attributes write_timestamps and delete_timestamps. RetentionConfig prunes the lists.
	Versioned       bool             `yson:"versioned,omitempty"`
	RetentionConfig *RetentionConfig `yson:"retention_config,omitempty"`
	// VersionedReadOptions can add the column "$timestamp:NAME" for each value column.
	VersionedReadOptions *VersionedReadOptions `yson:"versioned_read_options,omitempty"`

	*TransactionOptions
}

// RetentionConfig says which versions of a value are kept. A version may go if it is past the first
// MinDataVersions and older than MinDataTTL, and is also past the first MaxDataVersions or older
// than MaxDataTTL. The defaults are one version and 30 minutes.
type RetentionConfig struct {
	MinDataVersions *int           `yson:"min_data_versions,omitempty"`
	MaxDataVersions *int           `yson:"max_data_versions,omitempty"`
	MinDataTTL      *yson.Duration `yson:"min_data_ttl,omitempty"`
	MaxDataTTL      *yson.Duration `yson:"max_data_ttl,omitempty"`
}

// VersionedReadOptions choose whether a read returns the timestamps of values.
type VersionedReadOptions struct {
	// ReadMode is "default" or "latest_timestamp".
	ReadMode string `yson:"read_mode,omitempty"`
}
