package queue

import (
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/tables/dynamic"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/yson"
)

// MarkCluster stands for a cluster in the rows of a consumer whose meta is a [Mark].
const MarkCluster = "$tablet"

// Mark tells which tablet an offset counts the rows of. The runner of a consumer keeps one for each partition.
type Mark struct {
	Table  yt.NodeID `yson:"table_id"`
	Tablet guid.GUID `yson:"tablet_id"`
	// Since is when the runner first met the tablet.
	Since yt.Timestamp `yson:"since"`
}

// Covers reports whether the offset that m marks is valid for a partition that is now this tablet of this table.
// Resharding replaces the first tablet too, but never moves its rows.
func (m Mark) Covers(partition int, table yt.NodeID, tablet guid.GUID) bool {
	return m.Tablet == tablet || partition == 0 && m.Table == table
}

// passed returns how many rows of a partition a consumer is known to have read. Its offset alone does not tell,
// since that may be of an earlier queue at this path, or of a partition that resharding has removed.
func passed(consumer Consumer, rows *dynamic.View, queue Ref, partition int) (int64, error) {
	mark, err := readMark(consumer, queue, partition)
	if err != nil {
		return 0, err
	}
	if mark != nil && !mark.Covers(partition, yt.NodeID(rows.ID), rows.Tablets[partition].ID) {
		return 0, nil
	}
	consumer.View = new(*consumer.View)
	consumer.Stamped = true
	stored, err := consumer.state(queue, partition)
	if stored == nil {
		return 0, err
	}
	offset, _ := stored.Get("offset")
	if mark != nil {
		return offset.Int64(), nil
	}
	// It cannot have read the rows that came after it was advanced.
	written, _ := stored.Get("$timestamp:offset")
	present, err := rows.RowsUpTo(partition, store.Timestamp(written.Bits()))
	return min(offset.Int64(), present), err
}

// readMark returns nil if there is none.
func readMark(consumer Consumer, queue Ref, partition int) (*Mark, error) {
	queue.Cluster = MarkCluster
	stored, err := consumer.state(queue, partition)
	if stored == nil {
		return nil, err
	}
	meta, _ := stored.Get("meta")
	mark := &Mark{}
	return mark, yson.Unmarshal([]byte(meta.Bytes()), mark)
}
