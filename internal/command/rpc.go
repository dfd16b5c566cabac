package command

import (
	"time"

	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/schema"
)

// AttachTransaction describes a live transaction to a client that has only its id.
type AttachTransaction struct {
	Call[Attached] `yson:"-"`
	TransactionID  yt.TxID `yson:"transaction_id"`
}

// Attached is the answer of [AttachTransaction].
type Attached struct {
	Tablet         bool
	StartTimestamp yt.Timestamp // zero for a master transaction that is not sticky
	Mode           WriteMode
	Timeout        time.Duration
}

// GetTableMountInfo answers what a client needs to encode the rows of a table. Whoever may read or
// write the table may ask.
type GetTableMountInfo struct {
	Call[MountInfo] `yson:"-"`
	Path            Path `yson:"path"`
}

// MountInfo is the answer of [GetTableMountInfo].
type MountInfo struct {
	TableID  guid.GUID      `yson:"table_id"`
	Schema   *schema.Schema `yson:"schema"` // read-only
	Dynamic  bool           `yson:"dynamic"`
	Upstream guid.GUID      `yson:"upstream_replica_id"`
}

func init() {
	declare[AttachTransaction](Info{Name: "attach_transaction", Only: RPC})
	declare[GetTableMountInfo](Info{Name: "get_table_mount_info", Only: RPC})
}
