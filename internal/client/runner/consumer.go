package runner

import (
	"context"

	"github.com/miniyt/miniyt/internal/expr/ytql/syntax"
	queues "github.com/miniyt/miniyt/tables/queue"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
)

// A cluster keeps a consumer's offsets by the path of their queue and the index of their partition, though either
// may come to mean other rows. So a runner's consumer also has marks: a row that names the queue itself, and one
// for each partition that names its tablet.

// markCluster stands for a cluster in the row that names the queue, whose path is the queue's identity.
const markCluster = "$queue"

// offsetRow is a row of a consumer.
type offsetRow struct {
	Cluster   string      `yson:"queue_cluster"`
	Path      ypath.Path  `yson:"queue_path"`
	Partition uint64      `yson:"partition_index"`
	Offset    uint64      `yson:"offset"`
	Mark      queues.Mark `yson:"meta,omitzero"`
	// Written is only ever read.
	Written yt.Timestamp `yson:"$timestamp:offset,omitempty"`
}

func (r offsetRow) key() any {
	return map[string]any{"queue_cluster": r.Cluster, "queue_path": r.Path, "partition_index": r.Partition}
}

// prepare makes a consumer exist, and be mounted and registered.
func prepare(ctx context.Context, c yt.Client, queue, consumer ypath.Path) error {
	if _, err := c.CreateNode(ctx, consumer, yt.NodeQueueConsumer, &yt.CreateNodeOptions{IgnoreExisting: true}); err != nil {
		return err
	}
	var state string
	if err := c.GetNode(ctx, consumer.Attr("tablet_state"), &state, nil); err != nil {
		return err
	}
	if state == yt.TabletUnmounted {
		if err := c.MountTable(ctx, consumer, nil); err != nil {
			return err
		}
	}
	known, err := c.ListQueueConsumerRegistrations(ctx, &yt.ListQueueConsumerRegistrationsOptions{QueuePath: queue, ConsumerPath: consumer})
	if err != nil || len(known) > 0 {
		return err
	}
	return c.RegisterQueueConsumer(ctx, queue, consumer, &yt.RegisterQueueConsumerOptions{Vital: true})
}

// position is what a consumer knows of a queue.
type position struct {
	offsets map[int]offsetRow   // by partition
	marks   map[int]queues.Mark // by partition
	named   bool                // a row names this queue
	stale   []offsetRow         // the rows that speak of an earlier one
}

func readPosition(ctx context.Context, c yt.SelectClient, consumer ypath.Path, q *queue) (p position, _ error) {
	options := &yt.SelectRowsOptions{VersionedReadOptions: &yt.VersionedReadOptions{ReadMode: "latest_timestamp"}}
	reader, err := c.SelectRows(ctx, "* FROM "+syntax.QuoteName(string(consumer)), options)
	if err != nil {
		return p, err
	}
	defer reader.Close()
	var own []offsetRow
	for reader.Next() {
		var r offsetRow
		if err := reader.Scan(&r); err != nil {
			return p, err
		}
		switch {
		case r.Cluster == markCluster && string(r.Path) == q.identity():
			p.named = true
		case r.Cluster == markCluster:
			p.stale = append(p.stale, r)
		case r.Path == q.Home:
			own = append(own, r)
		}
	}
	p.offsets, p.marks = map[int]offsetRow{}, map[int]queues.Mark{}
	if p.stale != nil {
		p.stale = append(p.stale, own...)
		return p, reader.Err()
	}
	for _, r := range own {
		if r.Cluster == queues.MarkCluster {
			p.marks[int(r.Partition)] = r.Mark
		} else {
			p.offsets[int(r.Partition)] = r
		}
	}
	return p, reader.Err()
}
