package workload

import (
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/yson"
)

const (
	queuePath    = root + "/queues/queue"
	producerPath = root + "/queues/producer"
	consumerPath = root + "/queues/consumer"
	talliesPath  = root + "/queues/tallies"
	partitions   = 2
	longestPush  = 50
)

// message is the Number-th of its sender, from 0.
type message struct {
	Sender string `yson:"sender"`
	Number int64  `yson:"number"`
}

// tally counts the messages consumed from a partition, by sender. It changes with the consumer's offset.
type tally struct {
	Partition int              `yson:"partition,key"`
	Counts    map[string]int64 `yson:"counts"`
}

func (t tally) total() (sum int64) {
	for _, count := range t.Counts {
		sum += count
	}
	return sum
}

// messenger pushes to one partition, and races the others to consume from any.
type messenger struct {
	name      string
	partition int
	epoch     int64
	pushed    model[int64]
}

func prepareQueues(ctx context.Context, c miniyt.Client) error {
	if _, err := miniyt.EnsureTable[tally](ctx, c, talliesPath, miniyt.Retention(retention)); err != nil {
		return err
	}
	_, err := yt.CreateTable(ctx, c, queuePath, yt.WithInferredSchema(message{}), yt.WithAttributes(map[string]any{
		"dynamic": true, "tablet_count": partitions, "auto_trim_config": map[string]bool{"enable": true},
	}))
	if err != nil {
		return err
	}
	if err := c.MountTable(ctx, queuePath, nil); err != nil {
		return err
	}
	options := &yt.CreateNodeOptions{Attributes: map[string]any{"min_data_ttl": yson.Duration(retention)}}
	if _, err := c.CreateNode(ctx, producerPath, yt.NodeQueueProducer, options); err != nil {
		return err
	}
	if _, err := c.CreateNode(ctx, consumerPath, yt.NodeQueueConsumer, options); err != nil {
		return err
	}
	return c.RegisterQueueConsumer(ctx, queuePath, consumerPath, &yt.RegisterQueueConsumerOptions{Vital: true})
}

func joinQueues(ctx context.Context, c miniyt.Client, number int) (Actor, error) {
	m := &messenger{name: fmt.Sprint(number), partition: number % partitions}
	return m, m.Check(ctx, Client{Client: c})
}

func (m *messenger) Step(ctx context.Context, c Client) error {
	// The push repeats some messages, which the server must skip.
	from, to := max(0, m.pushed.known-c.Rand.Int64N(3)), m.pushed.known+1+c.Rand.Int64N(longestPush)
	var rows []any
	for number := from; number < to; number++ {
		rows = append(rows, map[string]any{"sender": m.name, "number": number, "$tablet_index": m.partition})
	}
	err := m.pushed.change(to, func() error {
		_, err := c.PushQueueProducer(ctx, producerPath, queuePath, m.name, m.epoch, rows, &yt.PushQueueProducerOptions{SequenceNumber: &from})
		return err
	})
	if err != nil {
		return err
	}
	_, err = consume(ctx, c, c.Rand.IntN(partitions))
	return err
}

// consume counts the next messages of a partition, each of which must be the next of its sender.
func consume(ctx context.Context, c miniyt.Client, partition int) (next tally, err error) {
	tallies, err := miniyt.OpenTable[tally](ctx, c, talliesPath)
	if err != nil {
		return next, err
	}
	old, _, err := tallies.Get(ctx, partition)
	if err != nil {
		return next, err
	}
	next, offset := tally{partition, map[string]int64{}}, old.total()
	maps.Copy(next.Counts, old.Counts)
	reader, err := c.PullQueue(ctx, queuePath, partition, &yt.PullQueueOptions{Offset: &offset, WaitTimeout: yson.Duration(50 * time.Millisecond)})
	if err != nil {
		return next, err
	}
	if err := next.count(reader); err != nil || next.total() == offset {
		return next, err
	}
	return next, miniyt.Transact(ctx, c, func(tx yt.TabletTx) error {
		err := tx.AdvanceQueueConsumer(ctx, consumerPath, queuePath, partition, next.total(), &yt.AdvanceQueueConsumerOptions{OldOffset: &offset})
		if err != nil {
			return err
		}
		return tallies.In(tx).Put(ctx, next)
	})
}

func (t tally) count(reader yt.TableReader) error {
	defer reader.Close()
	for first := true; reader.Next(); first = false {
		var got struct {
			message
			Offset int64 `yson:"$row_index"`
		}
		if err := reader.Scan(&got); err != nil {
			return err
		}
		if first && got.Offset > t.total() {
			return nil // another has consumed them, and they are trimmed; if not, the queue never drains
		}
		if got.Offset != t.total() || got.Number != t.Counts[got.Sender] {
			return fmt.Errorf("message %+v does not follow %+v", got, t)
		}
		t.Counts[got.Sender]++
	}
	return reader.Err()
}

func (m *messenger) Check(ctx context.Context, c Client) error {
	session, err := c.CreateQueueProducerSession(ctx, producerPath, queuePath, m.name, nil)
	if err != nil {
		return err
	}
	m.epoch = session.Epoch
	return m.pushed.observe("messages pushed", session.SequenceNumber+1)
}

// finishQueues wants every message that was pushed to be consumed, and then trimmed.
func finishQueues(ctx context.Context, c miniyt.Client) error {
	consumed := map[string]int64{}
	for partition := range partitions {
		t, err := consume(ctx, c, partition)
		if err != nil {
			return err
		}
		maps.Copy(consumed, t.Counts)
		infos, err := c.GetTabletInfos(ctx, queuePath, []int{partition}, nil)
		if err != nil {
			return err
		}
		if err := same("rows written and trimmed", []int64{infos[0].TotalRowCount, infos[0].TrimmedRowCount}, []int64{t.total(), t.total()}); err != nil {
			return err
		}
	}
	for pushed, err := range miniyt.Select[message](ctx, c, fmt.Sprintf("session_id AS sender, sequence_number + 1 AS number FROM [%s]", producerPath)) {
		if err != nil {
			return err
		}
		if err := same("messages consumed of sender "+pushed.Sender, consumed[pushed.Sender], pushed.Number); err != nil {
			return err
		}
	}
	return nil
}
