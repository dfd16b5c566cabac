package transfer

import (
	"context"
	"io"
	"slices"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/client/wholetable"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt"
)

// checkedRows returns the rows of a dynamic table, which end in an error if the source, asked in another
// way, has rows that they lack. A count of the rows that were read could never show that.
func (c *copier) checkedRows(ctx context.Context, n *node, table *wholetable.Table) (row.Stream, error) {
	table.Recount = true
	if table.Schema.KeyCount() > 0 || table.State == yt.TabletUnmounted {
		return table.IndexedRows(ctx)
	}
	indexes := make([]int, len(n.firstOffsets))
	for i := range indexes {
		indexes[i] = i
	}
	partitions, err := c.from.GetTabletInfos(ctx, c.source+n.suffix, indexes, nil)
	if err != nil {
		return nil, err
	}
	rows, err := table.IndexedRows(ctx)
	if err != nil {
		return nil, err
	}
	checked := &queueRows{Stream: rows, next: slices.Clone(n.firstOffsets), partitions: partitions}
	return wholetable.Without(checked, []string{wholetable.RowIndex}), nil
}

// queueRows checks that each row of a queue will have the same offset in the copy, and that none is
// missing at the end of a partition.
type queueRows struct {
	row.Stream
	next       []int64         // the offset that the copy gives next, by partition
	partitions []yt.TabletInfo // as they were before the first row was read
}

func (q *queueRows) Next() (*row.Record, error) {
	record, err := q.Stream.Next()
	if err == io.EOF {
		for i := range min(len(q.next), len(q.partitions)) {
			if q.next[i] < q.partitions[i].TotalRowCount {
				return nil, errMissingRow(int64(i), q.next[i])
			}
		}
	}
	if err != nil {
		return nil, err
	}
	tablet, _ := record.Row.Get(wholetable.TabletIndex)
	offset, _ := record.Row.Get(wholetable.RowIndex)
	partition := tablet.Int64()
	if partition < 0 || partition >= int64(len(q.next)) {
		return nil, errs.Generic("It gained partition %d while it was being copied", partition)
	}
	if offset.Int64() != q.next[partition] {
		return nil, errMissingRow(partition, q.next[partition])
	}
	q.next[partition]++
	return record, nil
}

func errMissingRow(partition, offset int64) error {
	return errs.Generic("Row %d of partition %d could not be read; it may have been trimmed during the copy", offset, partition)
}
