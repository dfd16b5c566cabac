package tableformat

import (
	"context"
	"errors"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/miniyt/miniyt/catalog/lake/internal/fileset"
	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
)

// Editable is what a [Table] also has if rows and files can be taken out of it.
type Editable interface {
	// Read opens a snapshot.
	Read(dir storage.Dir, at AsOf, means Means) (Reading, error)
	// Expire removes snapshots from the log. It returns how many, and the files that only they had, which
	// the caller may then erase. The caller holds the folder's lock.
	Expire(dir storage.Dir, policy Retention, now time.Time) (snapshots int, unused []string, err error)
	// Orphans returns the files that were last changed before a time, and that the log does not name.
	Orphans(dir storage.Dir, before time.Time) ([]string, error)
}

// Means are what a [Reading] works with.
type Means struct {
	// Folder serves for as long as the reading is used.
	Folder fileset.Source
	// Memory bounds the deletes that are held for several files, in bytes.
	Memory int64
}

// Reading is one snapshot of a table.
type Reading interface {
	// SnapshotID is 0 if the table has no snapshot.
	SnapshotID() int64
	// Rows returns a new table of its files.
	Rows() *fileset.Table
	// Edit starts a change of its rows, whose new files go to a stage.
	Edit(dir storage.Dir, stage storage.Stage) (Edit, error)
}

// Edit takes rows out of a table and adds others, in one commit. It numbers the files as [fileset.Table.List]
// does. Commit fails with [ErrConflict] if another writer has changed a file that it takes rows from.
type Edit interface {
	Append
	// Whole fails if the files may hold values that a row which is read and written again would lose.
	Whole() error
	// Delete takes out some rows of a file. It is called once for each file at most.
	Delete(ctx context.Context, file int, positions *roaring64.Bitmap) error
	// Rewrite takes out a file whose rows are added again as they are.
	Rewrite(file int)
}

// ErrConflict reports an [Edit] that may succeed if it is made again, on a newer snapshot.
var ErrConflict = errors.New("another writer has changed the same files meanwhile, and nothing was committed")

// Retention says which snapshots stay. The settings of a branch come first, and the table's properties last.
type Retention struct {
	// Since keeps those from this time on, and Last so many of the newest of each branch. Either may be zero.
	Since time.Time
	Last  int
	// InUse keeps any other.
	InUse func(id int64) bool
}
