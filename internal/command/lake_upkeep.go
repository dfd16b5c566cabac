package command

import "time"

// The commands of this file maintain an Iceberg table.

// CompactLakeTable writes again the files that are small or have deleted rows.
type CompactLakeTable struct {
	Call[LakeCompaction] `yson:"-"`
	Table                string `yson:"table"`
}

// LakeCompaction is what it did.
type LakeCompaction struct {
	RewrittenFiles int `yson:"rewritten_files"`
	AddedFiles     int `yson:"added_files"`
}

// ExpireLakeSnapshots forgets old snapshots, and erases the files that only they had.
type ExpireLakeSnapshots struct {
	Call[LakeExpiry] `yson:"-"`
	Table            string    `yson:"table"`
	OlderThan        time.Time `yson:"older_than,omitzero"`
	RetainLast       int       `yson:"retain_last,omitempty"`
}

// LakeExpiry is what it did.
type LakeExpiry struct {
	ExpiredSnapshots int `yson:"expired_snapshots"`
	RemovedFiles     int `yson:"removed_files"`
}

// RemoveLakeOrphans erases the old files of a table's folder that no snapshot has.
type RemoveLakeOrphans struct {
	Call[LakeRemoval] `yson:"-"`
	Table             string    `yson:"table"`
	OlderThan         time.Time `yson:"older_than,omitzero"`
	DryRun            bool      `yson:"dry_run,omitempty"`
}

// LakeRemoval is what it did, or would do.
type LakeRemoval struct {
	RemovedFiles int `yson:"removed_files"`
}

func init() {
	declare[CompactLakeTable](Info{Name: "compact_lake_table", Volatile: true, Heavy: true, Extra: true})
	declare[ExpireLakeSnapshots](Info{Name: "expire_lake_snapshots", Volatile: true, Heavy: true, Extra: true})
	declare[RemoveLakeOrphans](Info{Name: "remove_lake_orphans", Volatile: true, Heavy: true, Extra: true})
}
