package yt

import (
	"context"

	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yson"
)

// QueueClient reads queues and manages their consumers and producers. A queue is an ordered dynamic
// table, a partition is one of its tablets, and an offset is a row's "$row_index". The two commands
// that can join a transaction are in [TabletClient].
type QueueClient interface {
	sealed
	// PullQueue returns rows of a partition from an offset, with "$tablet_index" and "$row_index".
	PullQueue(ctx context.Context, queuePath ypath.Path, partition int, options *PullQueueOptions) (TableReader, error)
	// PullQueueConsumer is PullQueue by the right of a registered consumer, and by default from its
	// stored offset. It does not advance the consumer.
	PullQueueConsumer(ctx context.Context, consumerPath, queuePath ypath.Path, partition int, options *PullQueueConsumerOptions) (TableReader, error)
	// RegisterQueueConsumer lets a consumer pull from a queue.
	RegisterQueueConsumer(ctx context.Context, queuePath, consumerPath ypath.Path, options *RegisterQueueConsumerOptions) error
	// UnregisterQueueConsumer undoes RegisterQueueConsumer.
	UnregisterQueueConsumer(ctx context.Context, queuePath, consumerPath ypath.Path, options *UnregisterQueueConsumerOptions) error
	// ListQueueConsumerRegistrations returns registrations, in the order of their paths.
	ListQueueConsumerRegistrations(ctx context.Context, options *ListQueueConsumerRegistrationsOptions) ([]QueueConsumerRegistration, error)
	// CreateQueueProducerSession opens a session, or opens it again with a new epoch, which fences
	// the writers of the old one.
	CreateQueueProducerSession(ctx context.Context, producerPath, queuePath ypath.Path, sessionID string, options *CreateQueueProducerSessionOptions) (*CreateQueueProducerSessionResult, error)
	// RemoveQueueProducerSession forgets a session.
	RemoveQueueProducerSession(ctx context.Context, producerPath, queuePath ypath.Path, sessionID string, options *RemoveQueueProducerSessionOptions) error
}

// PullQueueOptions are the options of PullQueue.
type PullQueueOptions struct {
	// Offset is the first row to return, unless it is trimmed.
	Offset *int64 `yson:"offset,omitempty"`
	// MaxRowCount is 1000 by default, and MaxDataWeight 16 MiB. The first row may exceed the weight.
	MaxRowCount   *int64 `yson:"max_row_count,omitempty"`
	MaxDataWeight *int64 `yson:"max_data_weight,omitempty"`
	// DataWeightPerRowHint helps a cluster to size its read.
	DataWeightPerRowHint *int64 `yson:"data_weight_per_row_hint,omitempty"`
	// WaitTimeout is how long miniyt waits for a row if there is none yet. A real cluster ignores it.
	WaitTimeout yson.Duration `yson:"wait_timeout,omitempty"`
}

// PullQueueConsumerOptions are the options of PullQueueConsumer, with the fields of [PullQueueOptions].
type PullQueueConsumerOptions PullQueueOptions

// AdvanceQueueConsumerOptions are the options of AdvanceQueueConsumer.
type AdvanceQueueConsumerOptions struct {
	// OldOffset must be the stored offset, which is 0 at first, or the call fails with code 3100.
	OldOffset *int64 `yson:"old_offset,omitempty"`

	*TransactionOptions
}

// RegisterQueueConsumerOptions are the options of RegisterQueueConsumer.
type RegisterQueueConsumerOptions struct {
	// Vital keeps automatic trimming from passing the consumer's offset.
	Vital bool
	// Partitions are those that the consumer means to read. Nil means all.
	Partitions []int
}

// UnregisterQueueConsumerOptions are the options of UnregisterQueueConsumer.
type UnregisterQueueConsumerOptions struct{}

// ListQueueConsumerRegistrationsOptions keep the registrations of one queue, of one consumer or of both.
type ListQueueConsumerRegistrationsOptions struct {
	QueuePath, ConsumerPath ypath.Path
}

// QueueConsumerRegistration lets a consumer pull from a queue. Each path has the attribute "cluster".
type QueueConsumerRegistration struct {
	QueuePath    ypath.Rich `yson:"queue_path"`
	ConsumerPath ypath.Rich `yson:"consumer_path"`
	Vital        bool       `yson:"vital"`
	Partitions   *[]int     `yson:"partitions"`
}

// CreateQueueProducerSessionOptions are the options of CreateQueueProducerSession.
type CreateQueueProducerSessionOptions struct {
	// UserMeta replaces the value that the session keeps for its user.
	UserMeta any `yson:"user_meta,omitempty"`

	*MutatingOptions
}

// CreateQueueProducerSessionResult is the state of an opened session.
type CreateQueueProducerSessionResult struct {
	Epoch int64 `yson:"epoch"`
	// SequenceNumber is that of the last row pushed, or -1.
	SequenceNumber int64 `yson:"sequence_number"`
	UserMeta       any   `yson:"user_meta"`
}

// RemoveQueueProducerSessionOptions are the options of RemoveQueueProducerSession.
type RemoveQueueProducerSessionOptions struct{}

// PushQueueProducerOptions are the options of PushQueueProducer.
type PushQueueProducerOptions struct {
	// SequenceNumber numbers the first row. Without it each row has the column "$sequence_number".
	SequenceNumber *int64 `yson:"sequence_number,omitempty"`
	// UserMeta replaces the value that the session keeps for its user.
	UserMeta any `yson:"user_meta,omitempty"`
	// RequireSyncReplica, unless false, refuses to write a replicated table with no sync replica.
	RequireSyncReplica *bool `yson:"require_sync_replica,omitempty"`

	*TransactionOptions
}

// PushQueueProducerResult tells what a push did.
type PushQueueProducerResult struct {
	LastSequenceNumber int64 `yson:"last_sequence_number"`
	// SkippedRowCount counts the rows that had been pushed before.
	SkippedRowCount int64 `yson:"skipped_row_count"`
}
