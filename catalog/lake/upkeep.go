package lake

import (
	"context"
	"time"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/base/ptr"
	"github.com/miniyt/miniyt/internal/command"
)

// Compaction is what [Compact] did.
type Compaction struct {
	RewrittenFiles int
	AddedFiles     int
}

// Compact joins the small files of each partition of an Iceberg table, and writes those that have deleted
// rows again without them. The rows stay the same, and reads and writes go on meanwhile. The old files
// take space until [ExpireSnapshots]. It takes the permission to write to the table's node.
func Compact(ctx context.Context, c miniyt.Client, table string) (Compaction, error) {
	cmd := &command.CompactLakeTable{Table: table}
	err := do(ctx, c, cmd)
	return Compaction(cmd.Result), err
}

// ExpireOptions say which snapshots [ExpireSnapshots] keeps. A branch's own settings come first.
type ExpireOptions struct {
	// OlderThan is the time before which snapshots expire. By default they do at the age that the table
	// property history.expire.max-snapshot-age-ms gives, or else at 5 days.
	OlderThan time.Time
	// RetainLast is how many of the newest stay, whatever their age. By default that is the table property
	// history.expire.min-snapshots-to-keep, or else 1.
	RetainLast int
}

// Expiry is what [ExpireSnapshots] did.
type Expiry struct {
	ExpiredSnapshots int
	RemovedFiles     int
}

// ExpireSnapshots forgets the old snapshots of a MANAGED Iceberg table, and erases the files that only they
// had. It keeps those that a tag, a running read or a fork may need. The options may be nil.
func ExpireSnapshots(ctx context.Context, c miniyt.Client, table string, options *ExpireOptions) (Expiry, error) {
	o := ptr.Value(options)
	cmd := &command.ExpireLakeSnapshots{Table: table, OlderThan: o.OlderThan, RetainLast: o.RetainLast}
	err := do(ctx, c, cmd)
	return Expiry(cmd.Result), err
}

// OrphanOptions are the options of [RemoveOrphans].
type OrphanOptions struct {
	// OlderThan spares the files that have changed since, which another writer may be about to commit. It
	// must be at least a day ago, and is 3 days ago by default.
	OlderThan time.Time
	// DryRun only counts the files.
	DryRun bool
}

// RemoveOrphans erases the files in the folder of a MANAGED Iceberg table that no snapshot has, such as those of
// another program's failed writes, and returns their number. The options may be nil.
func RemoveOrphans(ctx context.Context, c miniyt.Client, table string, options *OrphanOptions) (files int, err error) {
	o := ptr.Value(options)
	cmd := &command.RemoveLakeOrphans{Table: table, OlderThan: o.OlderThan, DryRun: o.DryRun}
	err = do(ctx, c, cmd)
	return cmd.Result.RemovedFiles, err
}
