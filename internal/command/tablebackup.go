package command

import "github.com/miniyt/miniyt/yt"

// CreateTableBackup copies dynamic tables at one timestamp.
type CreateTableBackup struct {
	Call[Empty] `yson:"-"`
	Manifest    yt.BackupManifest `yson:"manifest"`
	yt.CreateTableBackupOptions
}

// RestoreTableBackup makes tables of such copies.
type RestoreTableBackup struct {
	Call[Empty] `yson:"-"`
	Manifest    yt.BackupManifest `yson:"manifest"`
	yt.RestoreTableBackupOptions
}

func init() {
	declare[CreateTableBackup](Info{
		Name: "create_table_backup", Volatile: true,
		NoEffect: []string{"checkpoint_timestamp_delay", "checkpoint_check_period", "checkpoint_check_timeout"},
	})
	declare[RestoreTableBackup](Info{Name: "restore_table_backup", Volatile: true})
}
