package client

import (
	"context"

	"github.com/miniyt/miniyt/internal/base/ptr"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
)

func pull(queue ypath.Path, partition int, options *yt.PullQueueOptions) command.Pull {
	return command.Pull{QueuePath: command.PathOf(queue), Partition: &partition, PullQueueOptions: ptr.Value(options)}
}

// subscription leaves an empty path out.
func subscription(queue, consumer ypath.Path) (s command.Subscription) {
	if queue != "" {
		s.QueuePath = command.PathOf(queue)
	}
	if consumer != "" {
		s.ConsumerPath = command.PathOf(consumer)
	}
	return s
}

func producerSession(producer, queue ypath.Path, id string) command.ProducerSession {
	return command.ProducerSession{ProducerPath: command.PathOf(producer), QueuePath: command.PathOf(queue), SessionID: &id}
}

// PullQueue implements [yt.QueueClient].
func (c *Calls) PullQueue(ctx context.Context, queuePath ypath.Path, partition int, options *yt.PullQueueOptions) (yt.TableReader, error) {
	cmd := &command.PullQueue{Pull: pull(queuePath, partition, options)}
	return c.read(ctx, cmd)
}

// PullQueueConsumer implements [yt.QueueClient].
func (c *Calls) PullQueueConsumer(ctx context.Context, consumerPath, queuePath ypath.Path, partition int, options *yt.PullQueueConsumerOptions) (yt.TableReader, error) {
	cmd := &command.PullQueueConsumer{
		ConsumerPath: command.PathOf(consumerPath), Pull: pull(queuePath, partition, (*yt.PullQueueOptions)(options)),
	}
	return c.read(ctx, cmd)
}

// AdvanceQueueConsumer implements [yt.TabletClient].
func (c *Calls) AdvanceQueueConsumer(ctx context.Context, consumerPath, queuePath ypath.Path, partition int, newOffset int64, options *yt.AdvanceQueueConsumerOptions) error {
	return c.do(ctx, &command.AdvanceQueueConsumer{
		Subscription: subscription(queuePath, consumerPath), Partition: &partition, NewOffset: &newOffset,
		AdvanceQueueConsumerOptions: ptr.Value(options),
	})
}

// RegisterQueueConsumer implements [yt.QueueClient].
func (c *Calls) RegisterQueueConsumer(ctx context.Context, queuePath, consumerPath ypath.Path, options *yt.RegisterQueueConsumerOptions) error {
	o := ptr.Value(options)
	return c.do(ctx, &command.RegisterQueueConsumer{
		Subscription: subscription(queuePath, consumerPath), Vital: &o.Vital, Partitions: o.Partitions,
	})
}

// UnregisterQueueConsumer implements [yt.QueueClient].
func (c *Calls) UnregisterQueueConsumer(ctx context.Context, queuePath, consumerPath ypath.Path, _ *yt.UnregisterQueueConsumerOptions) error {
	return c.do(ctx, &command.UnregisterQueueConsumer{Subscription: subscription(queuePath, consumerPath)})
}

// ListQueueConsumerRegistrations implements [yt.QueueClient].
func (c *Calls) ListQueueConsumerRegistrations(ctx context.Context, options *yt.ListQueueConsumerRegistrationsOptions) ([]yt.QueueConsumerRegistration, error) {
	o := ptr.Value(options)
	cmd := &command.ListQueueConsumerRegistrations{Subscription: subscription(o.QueuePath, o.ConsumerPath)}
	err := c.do(ctx, cmd)
	return cmd.Result, err
}

// CreateQueueProducerSession implements [yt.QueueClient].
func (c *Calls) CreateQueueProducerSession(ctx context.Context, producerPath, queuePath ypath.Path, sessionID string, options *yt.CreateQueueProducerSessionOptions) (*yt.CreateQueueProducerSessionResult, error) {
	cmd := &command.CreateQueueProducerSession{
		ProducerSession: producerSession(producerPath, queuePath, sessionID), CreateQueueProducerSessionOptions: ptr.Value(options),
	}
	return resultOrNil(&cmd.Result, c.do(ctx, cmd))
}

// RemoveQueueProducerSession implements [yt.QueueClient].
func (c *Calls) RemoveQueueProducerSession(ctx context.Context, producerPath, queuePath ypath.Path, sessionID string, _ *yt.RemoveQueueProducerSessionOptions) error {
	return c.do(ctx, &command.RemoveQueueProducerSession{ProducerSession: producerSession(producerPath, queuePath, sessionID)})
}

// PushQueueProducer implements [yt.TabletClient].
func (c *Calls) PushQueueProducer(ctx context.Context, producerPath, queuePath ypath.Path, sessionID string, epoch int64, rows []any, options *yt.PushQueueProducerOptions) (*yt.PushQueueProducerResult, error) {
	cmd := &command.PushQueueProducer{
		ProducerSession: producerSession(producerPath, queuePath, sessionID), Epoch: &epoch, PushQueueProducerOptions: ptr.Value(options),
	}
	return resultOrNil(&cmd.Result, c.send(ctx, cmd, rows))
}
