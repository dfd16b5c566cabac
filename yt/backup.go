package yt

import (
	"context"

	"github.com/miniyt/miniyt/yt/ypath"
)

// TableBackupClient copies dynamic tables while they are being written.
type TableBackupClient interface {
	sealed
	// CreateTableBackup copies all the tables of a manifest at one timestamp, or none. A mounted table
	// needs @enable_dynamic_store_read. A copy cannot be mounted: restore it first.
	CreateTableBackup(ctx context.Context, manifest BackupManifest, options *CreateTableBackupOptions) error
	// RestoreTableBackup makes an ordinary table of each backup in a manifest.
	RestoreTableBackup(ctx context.Context, manifest BackupManifest, options *RestoreTableBackupOptions) error
}

// BackupManifest lists tables by the name of their cluster, which is that of //sys/@cluster_name.
type BackupManifest struct {
	Clusters map[string][]TableBackupManifest `yson:"clusters"`
}

// TableBackupManifest is one table to back up or to restore.
type TableBackupManifest struct {
	SourcePath      ypath.Path `yson:"source_path"`
	DestinationPath ypath.Path `yson:"destination_path"`
	// OrderedMode is "exact", "at_least" or "at_most". In miniyt every backup is exact.
	OrderedMode string `yson:"ordered_mode,omitempty"`
}

// CreateTableBackupOptions are the options of [TableBackupClient.CreateTableBackup].
type CreateTableBackupOptions struct {
	// Force replaces the destinations that exist.
	Force           bool `yson:"force,omitempty"`
	PreserveAccount bool `yson:"preserve_account,omitempty"`
}

// RestoreTableBackupOptions are the options of [TableBackupClient.RestoreTableBackup].
type RestoreTableBackupOptions struct {
	// Force replaces the destinations that exist.
	Force           bool `yson:"force,omitempty"`
	PreserveAccount bool `yson:"preserve_account,omitempty"`
	// Mount gives each tablet the state that it had at the backup. Without it the tables are unmounted.
	Mount bool `yson:"mount,omitempty"`
	// EnableReplicas enables the replicas of restored replicated tables, which are otherwise disabled.
	EnableReplicas bool `yson:"enable_replicas,omitempty"`
}
