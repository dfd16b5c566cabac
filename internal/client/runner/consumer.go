package runner

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/client/keyed"
	"github.com/miniyt/miniyt/internal/expr/ytql/syntax"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// A cluster keeps a consumer's offsets by the path of their queue, so a queue that was made anew would be read from
// the old offsets. So the consumer also has a row that names the queue itself, and is reset when that differs.

// queue is the attributes of one that a runner depends on.
type queue struct {
	ID         yt.NodeID  `yson:"id,attr"`
	Home       ypath.Path `yson:"path,attr"`
	Sorted     bool       `yson:"sorted,attr"`
	Partitions int        `yson:"tablet_count,attr"`
	Origin     string     `yson:"miniyt_origin,attr"`
	Trimming   struct {
		Enable bool `yson:"enable"`
	} `yson:"auto_trim_config,attr"`
}

func describe(ctx context.Context, c yt.Client, path ypath.Path) (q queue, err error) {
	names := []string{"id", "path", "sorted", "tablet_count", keyed.OriginAttribute, "auto_trim_config"}
	if err := c.GetNode(ctx, path, &q, &yt.GetNodeOptions{Attributes: names}); err != nil {
		return q, err
	}
	if q.Sorted || q.Partitions == 0 {
		return q, errs.Generic("Table %s is not a queue: it has a key, or is not dynamic", path)
	}
	return q, nil
}

// markCluster stands for a cluster in the row that names the queue, whose path is the queue's identity.
const markCluster = "$queue"

// identity stays the same through migrations, which keep offsets.
func (q *queue) identity() string { return cmp.Or(q.Origin, q.ID.String()) }

// offsetRow is a row of a consumer.
type offsetRow struct {
	Cluster   string     `yson:"queue_cluster"`
	Path      ypath.Path `yson:"queue_path"`
	Partition uint64     `yson:"partition_index"`
	Offset    uint64     `yson:"offset"`
}

func (r offsetRow) key() any {
	return map[string]any{"queue_cluster": r.Cluster, "queue_path": r.Path, "partition_index": r.Partition}
}

func register(ctx context.Context, c yt.Client, queue, consumer ypath.Path) error {
	if _, err := c.CreateNode(ctx, consumer, yt.NodeQueueConsumer, &yt.CreateNodeOptions{IgnoreExisting: true}); err != nil {
		return err
	}
	known, err := c.ListQueueConsumerRegistrations(ctx, &yt.ListQueueConsumerRegistrationsOptions{QueuePath: queue, ConsumerPath: consumer})
	if err != nil || len(known) > 0 {
		return err
	}
	return c.RegisterQueueConsumer(ctx, queue, consumer, &yt.RegisterQueueConsumerOptions{Vital: true})
}

// position is what a consumer knows of a queue.
type position struct {
	offsets []int64     // by partition
	marked  bool        // a row names this queue
	stale   []offsetRow // the rows that speak of an earlier one
}

func readPosition(ctx context.Context, c yt.SelectClient, consumer ypath.Path, q *queue) (p position, _ error) {
	reader, err := c.SelectRows(ctx, "* FROM "+syntax.QuoteName(string(consumer)), nil)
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
			p.marked = true
		case r.Cluster == markCluster:
			p.stale = append(p.stale, r)
		case r.Path == q.Home:
			own = append(own, r)
		}
	}
	p.offsets = make([]int64, q.Partitions)
	if p.stale != nil {
		p.stale, own = append(p.stale, own...), nil
	}
	for _, r := range own {
		if r.Partition < uint64(q.Partitions) {
			p.offsets[r.Partition] = int64(r.Offset)
		}
	}
	return p, reader.Err()
}

// claim returns the consumer's offsets, after resetting them if they are another queue's.
func (t *term[T]) claim(ctx context.Context) (offsets []int64, err error) {
	err = client.Transact(ctx, t.Client, client.Fenced(t.lease), func(tx yt.TabletTx) error {
		p, err := readPosition(ctx, tx, t.consumer, &t.queue)
		if offsets = p.offsets; err != nil || p.marked {
			return err
		}
		for _, r := range p.stale {
			if err := tx.DeleteRows(ctx, t.consumer, []any{r.key()}, nil); err != nil {
				return err
			}
		}
		return tx.InsertRows(ctx, t.consumer, []any{offsetRow{Cluster: markCluster, Path: ypath.Path(t.queue.identity())}}, nil)
	})
	return offsets, err
}

// trim drops the rows that every registered consumer has passed, and reports whether the others have caught up with
// this one. A queue that has a trimming of its own is left to that.
func (t *term[T]) trim(ctx context.Context) (caughtUp bool, _ error) {
	if t.queue.Trimming.Enable {
		return true, nil
	}
	registered, err := t.Client.ListQueueConsumerRegistrations(ctx, &yt.ListQueueConsumerRegistrationsOptions{QueuePath: t.queue.Home})
	if err != nil {
		return false, err
	}
	passed := slices.Clone(t.offsets)
	for _, r := range registered {
		if r.ConsumerPath.Attributes["cluster"] != r.QueuePath.Attributes["cluster"] {
			return true, nil // its offsets are out of reach
		}
		p, err := readPosition(ctx, t.Client, r.ConsumerPath.Path, &t.queue)
		if errors.Is(err, yterrors.CodeResolveError) {
			continue // a registration outlives its consumer
		}
		if err != nil {
			return false, err
		}
		for i := range passed {
			passed[i] = min(passed[i], p.offsets[i])
		}
	}
	for i, count := range passed {
		if count > t.trimmed[i] {
			if err := t.Client.TrimRows(ctx, t.queue.ID.YPath(), i, count, nil); err != nil {
				return false, err
			}
			t.trimmed[i] = count
		}
	}
	return slices.Equal(passed, t.offsets), nil
}
