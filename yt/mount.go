package yt

import (
	"context"

	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// MountClient manages the tablets and replicas of dynamic tables. In miniyt a tablet has its new
// state when the call returns; on a cluster, wait for @tablet_state.
type MountClient interface {
	sealed
	// MountTable makes tablets serve rows.
	MountTable(ctx context.Context, path ypath.Path, options *MountTableOptions) error
	// UnmountTable flushes tablets and stops them serving rows.
	UnmountTable(ctx context.Context, path ypath.Path, options *UnmountTableOptions) error
	// RemountTable applies changed settings, such as the retention, to a mounted table.
	RemountTable(ctx context.Context, path ypath.Path, options *RemountTableOptions) error
	// FreezeTable flushes tablets and makes them read-only.
	FreezeTable(ctx context.Context, path ypath.Path, options *FreezeTableOptions) error
	// UnfreezeTable makes frozen tablets take writes again.
	UnfreezeTable(ctx context.Context, path ypath.Path, options *UnfreezeTableOptions) error
	// AlterTable is [TableClient.AlterTable].
	AlterTable(ctx context.Context, path ypath.Path, options *AlterTableOptions) error
	// ReshardTable replaces unmounted tablets by others with the same rows.
	ReshardTable(ctx context.Context, path ypath.Path, options *ReshardTableOptions) error
	// ReshardTableAutomatic joins the undersized tablets of a mounted sorted table and splits the
	// oversized ones. It returns the ids of its actions if they are kept.
	ReshardTableAutomatic(ctx context.Context, path ypath.Path, options *ReshardTableAutomaticOptions) ([]NodeID, error)
	// GetTablePivotKeys decodes the list of a sorted table's pivot keys into result.
	GetTablePivotKeys(ctx context.Context, path ypath.Path, result any, options *GetTablePivotKeysOptions) error
	// GetTabletInfos describes tablets, in the order of their indexes.
	GetTabletInfos(ctx context.Context, path ypath.Path, indexes []int, options *GetTabletInfosOptions) ([]TabletInfo, error)
	// GetTabletErrors returns what keeps tablets and replicas from working.
	GetTabletErrors(ctx context.Context, path ypath.Path, options *GetTabletErrorsOptions) (*TabletErrors, error)
	// TrimRows drops the rows of an ordered table's tablet that have an index below count.
	TrimRows(ctx context.Context, path ypath.Path, tablet int, count int64, options *TrimRowsOptions) error
	// AlterTableReplica changes a replica of a replicated table.
	AlterTableReplica(ctx context.Context, id NodeID, options *AlterTableReplicaOptions) error
	// GetInSyncReplicas returns the replicas that have every change to these keys up to ts.
	GetInSyncReplicas(ctx context.Context, path ypath.Path, ts Timestamp, keys []any, options *GetInSyncReplicasOptions) ([]NodeID, error)
}

// The values of @tablet_state.
const (
	TabletMounted   = "mounted"
	TabletUnmounted = "unmounted"
	TabletFrozen    = "frozen"
	TabletMixed     = "mixed"     // the tablets differ
	TabletTransient = "transient" // on a cluster, while a tablet changes its state
)

// TabletRangeOptions choose tablets by their indexes, both inclusive. Nil options choose all.
type TabletRangeOptions struct {
	FirstTabletIndex int `yson:"first_tablet_index"`
	LastTabletIndex  int `yson:"last_tablet_index"`
}

// MountTableOptions are the options of MountTable.
type MountTableOptions struct {
	// Freeze mounts the tablets read-only.
	Freeze bool `yson:"freeze,omitempty"`
	// CellID is the cell of all the tablets, and TargetCellIDs that of each.
	CellID        *guid.GUID  `yson:"cell_id,omitempty"`
	TargetCellIDs []guid.GUID `yson:"target_cell_ids,omitempty"`

	*TabletRangeOptions `yson:"-"`
	*MutatingOptions
}

// UnmountTableOptions are the options of UnmountTable.
type UnmountTableOptions struct {
	// Force drops the rows that are not flushed.
	Force bool `yson:"force,omitempty"`

	*TabletRangeOptions `yson:"-"`
	*MutatingOptions
}

// RemountTableOptions are the options of RemountTable.
type RemountTableOptions struct {
	*TabletRangeOptions `yson:"-"`
	*MutatingOptions
}

// FreezeTableOptions are the options of FreezeTable.
type FreezeTableOptions struct {
	*TabletRangeOptions `yson:"-"`
	*MutatingOptions
}

// UnfreezeTableOptions are the options of UnfreezeTable.
type UnfreezeTableOptions struct {
	*TabletRangeOptions `yson:"-"`
	*MutatingOptions
}

// ReshardTableOptions are the options of ReshardTable. Give either PivotKeys or TabletCount.
type ReshardTableOptions struct {
	// PivotKeys is a list of key prefixes, such as [][]any{{}, {100}}, at which the tablets start.
	PivotKeys any `yson:"pivot_keys,omitempty"`
	// TabletCount is the number of tablets. A sorted table gets fewer if they would be under 200 MB.
	TabletCount *int `yson:"tablet_count,omitempty"`
	// Uniform splits the range of the first key column, an integer, into equal parts.
	Uniform bool `yson:"uniform,omitempty"`
	// EnableSlicing splits the data into equal parts, however small. It fails if there are fewer rows than tablets.
	EnableSlicing bool `yson:"enable_slicing,omitempty"`
	// SlicingAccuracy bounds how unequal they may be on a cluster. Miniyt splits at the nearest row.
	SlicingAccuracy *float64 `yson:"slicing_accuracy,omitempty"`
	// TrimmedRowCounts are the first row indexes of the tablets that an ordered table gains.
	TrimmedRowCounts []int64 `yson:"trimmed_row_counts,omitempty"`
	// CumulativeDataWeights are the values that "$cumulative_data_weight" counts from in those tablets.
	CumulativeDataWeights []int64 `yson:"cumulative_data_weights,omitempty"`

	*TabletRangeOptions `yson:"-"`
	*MutatingOptions
}

// ReshardTableAutomaticOptions are the options of ReshardTableAutomatic.
type ReshardTableAutomaticOptions struct {
	// KeepActions returns the ids of the actions, and keeps each as an object for a minute.
	KeepActions bool `yson:"keep_actions,omitempty"`

	*MutatingOptions
}

// GetTablePivotKeysOptions are the options of GetTablePivotKeys.
type GetTablePivotKeysOptions struct {
	// RepresentKeyAsList gives each key as a list. By default it is a map by column name.
	RepresentKeyAsList bool `yson:"represent_key_as_list,omitempty"`
}

// GetTabletInfosOptions are the options of GetTabletInfos.
type GetTabletInfosOptions struct {
	// RequestErrors fills in [TabletInfo.TabletErrors].
	RequestErrors bool `yson:"request_errors,omitempty"`
}

// TabletInfo describes a tablet. The counts are those of an ordered table or of a replication log.
type TabletInfo struct {
	TotalRowCount           int64 `yson:"total_row_count"`
	TrimmedRowCount         int64 `yson:"trimmed_row_count"`
	DelayedLocklessRowCount int64 `yson:"delayed_lockless_row_count"`
	// BarrierTimestamp is a timestamp up to which every commit is in the tablet.
	BarrierTimestamp   Timestamp         `yson:"barrier_timestamp"`
	LastWriteTimestamp Timestamp         `yson:"last_write_timestamp"`
	TabletErrors       []*yterrors.Error `yson:"tablet_errors,omitzero"`
	// ReplicaInfos is only for a replicated table.
	ReplicaInfos []TabletReplicaInfo `yson:"replica_infos,omitzero"`
}

// TabletReplicaInfo tells how much of the log of a tablet a replica has.
type TabletReplicaInfo struct {
	ReplicaID NodeID           `yson:"replica_id"`
	Mode      TableReplicaMode `yson:"mode"`
	// LastReplicationTimestamp is a timestamp up to which the replica has every commit.
	LastReplicationTimestamp     Timestamp `yson:"last_replication_timestamp"`
	CurrentReplicationRowIndex   int64     `yson:"current_replication_row_index"`
	CommittedReplicationRowIndex int64     `yson:"committed_replication_row_index"`
}

// GetTabletErrorsOptions are the options of GetTabletErrors.
type GetTabletErrorsOptions struct {
	// Limit bounds the number of errors.
	Limit *int `yson:"limit,omitempty"`
}

// TabletErrors lists errors by the id of their tablet or replica.
type TabletErrors struct {
	TabletErrors      map[string][]*yterrors.Error `yson:"tablet_errors"`
	ReplicationErrors map[string][]*yterrors.Error `yson:"replication_errors"`
	// Incomplete is set if the limit left some out.
	Incomplete bool `yson:"incomplete,omitempty"`
}

// TrimRowsOptions are the options of TrimRows.
type TrimRowsOptions struct{}

// TableReplicaMode says when a replica gets a change.
type TableReplicaMode string

// The modes of a replica.
const (
	SyncMode  TableReplicaMode = "sync"  // before the commit is acknowledged
	AsyncMode TableReplicaMode = "async" // soon after
)

// AlterTableReplicaOptions are the options of AlterTableReplica. A nil field changes nothing.
type AlterTableReplicaOptions struct {
	Enabled *bool             `yson:"enabled,omitempty"`
	Mode    *TableReplicaMode `yson:"mode,omitempty"`
	// PreserveTimestamps, the default, gives rows the timestamps that they have in the source.
	PreserveTimestamps *bool `yson:"preserve_timestamps,omitempty"`
	// Atomicity is that of the replica's table, for an async replica that does not preserve timestamps.
	Atomicity *Atomicity `yson:"atomicity,omitempty"`
	// EnableReplicatedTableTracker, the default, lets the tracker of the table switch the mode of this replica.
	EnableReplicatedTableTracker *bool `yson:"enable_replicated_table_tracker,omitempty"`
	// ReplicaPath says where the replica's table has moved.
	ReplicaPath *string `yson:"replica_path,omitempty"`
}

// GetInSyncReplicasOptions are the options of GetInSyncReplicas.
type GetInSyncReplicasOptions struct {
	// AllKeys asks about the whole table, in place of the keys.
	AllKeys bool `yson:"all_keys,omitempty"`
}
