package command

import "github.com/miniyt/miniyt/yt"

// EnableTableReplica is an older way to alter a replica.
type EnableTableReplica struct {
	Call[Empty] `yson:"-"`
	ReplicaID   *yt.NodeID `yson:"replica_id"`
}

// DisableTableReplica undoes [EnableTableReplica].
type DisableTableReplica struct {
	Call[Empty] `yson:"-"`
	ReplicaID   *yt.NodeID `yson:"replica_id"`
}

// SwitchReplica returns the command that those two stand for.
func SwitchReplica(id *yt.NodeID, enabled bool) *AlterTableReplica {
	return &AlterTableReplica{ReplicaID: id, AlterTableReplicaOptions: yt.AlterTableReplicaOptions{Enabled: &enabled}}
}

func init() {
	declare[EnableTableReplica](Info{Name: "enable_table_replica", Volatile: true})
	declare[DisableTableReplica](Info{Name: "disable_table_replica", Volatile: true})
}
