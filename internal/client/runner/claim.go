package runner

import (
	"context"
	"maps"
	"slices"

	"github.com/miniyt/miniyt/internal/client"
	queues "github.com/miniyt/miniyt/tables/queue"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// claim reads the consumer's offsets, and marks them as those of the queue as it is now. It drops those of an
// earlier queue, and fails if resharding may have moved the rows that they count.
func (t *term[T]) claim(ctx context.Context) error {
	now, err := t.Client.GenerateTimestamp(ctx, nil)
	if err != nil {
		return err
	}
	return client.Transact(ctx, t.Client, client.Fenced(t.lease), func(tx yt.TabletTx) error {
		p, err := readPosition(ctx, tx, t.consumer, &t.queue)
		if err != nil {
			return err
		}
		if err := t.checkResharding(&p); err != nil {
			return err
		}
		t.offsets = make([]int64, len(t.queue.Tablets))
		for i := range t.offsets {
			t.offsets[i] = int64(p.offsets[i].Offset)
		}
		if keys := p.outdatedKeys(&t.queue); len(keys) > 0 {
			if err := tx.DeleteRows(ctx, t.consumer, keys, nil); err != nil {
				return err
			}
		}
		rows := p.mark(&t.queue, now)
		t.marks = p.marks
		if len(rows) == 0 {
			return nil
		}
		return tx.InsertRows(ctx, t.consumer, rows, nil)
	})
}

// outdatedKeys returns those of the rows that speak of an earlier queue, or of a partition that is gone.
func (p *position) outdatedKeys(q *queue) (keys []any) {
	for _, r := range p.stale {
		keys = append(keys, r.key())
	}
	for partition, r := range p.offsets {
		if partition >= len(q.Tablets) {
			keys = append(keys, r.key())
		}
	}
	for partition := range p.marks {
		if partition >= len(q.Tablets) {
			keys = append(keys, markRow(q, partition, queues.Mark{}).key())
		}
	}
	return keys
}

// mark brings the marks up to date, and returns the rows to write for that.
func (p *position) mark(q *queue, now yt.Timestamp) (rows []any) {
	if !p.named {
		rows = append(rows, offsetRow{Cluster: markCluster, Path: ypath.Path(q.identity())})
	}
	for i, tablet := range q.Tablets {
		if p.marks[i].Tablet != tablet.ID {
			p.marks[i] = queues.Mark{Table: q.ID, Tablet: tablet.ID, Since: now}
			rows = append(rows, markRow(q, i, p.marks[i]))
		}
	}
	return rows
}

func markRow(q *queue, partition int, mark queues.Mark) offsetRow {
	return offsetRow{Cluster: queues.MarkCluster, Path: q.Home, Partition: uint64(partition), Mark: mark}
}

func (t *term[T]) checkResharding(p *position) error {
	for _, partition := range slices.Sorted(maps.Keys(p.marks)) {
		offset := p.offsets[partition].Offset
		if offset == 0 || t.queue.keeps(partition, p.marks[partition]) {
			continue
		}
		return fatal{yterrors.Errorf(yterrors.CodeConsumerOffsetConflict,
			"Queue %s was resharded, and the messages that consumer %q has handled in partition %d may have moved. "+
				"Remove %s to handle every message that is left, or set its offsets and delete its rows whose queue_cluster is %q",
			t.Queue, t.Name, partition, t.consumer, queues.MarkCluster).
			With("partition_index", int64(partition)).With("offset", int64(offset))}
	}
	return nil
}

// keeps reports whether a partition is known to have the rows that it had when it was marked. Fewer partitions are
// made by appending the last ones to the one before, and more by adding empty ones, and both may have been done.
func (q *queue) keeps(partition int, mark queues.Mark) bool {
	switch {
	case partition >= len(q.Tablets):
		return false
	case mark.Covers(partition, q.ID, q.Tablets[partition].ID):
		return true
	case q.ID != mark.Table:
		return true // a migration has copied it, and kept its offsets
	}
	// Neither a runner nor automatic trimming trims an added partition before this consumer has marked it.
	return q.Tablets[partition].Trimmed > 0
}
