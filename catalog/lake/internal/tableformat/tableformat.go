// Package tableformat is what the lake needs of a table format: the rule that says which files of a
// folder are the table, and how more are added. Packages hive and iceberg are such formats.
package tableformat

import (
	"errors"
	"time"

	"github.com/miniyt/miniyt/catalog/lake/internal/fileset"
	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/internal/codec/field"
)

// Table is one definition of a table, in its format.
type Table interface {
	// Files returns the columns, as the files are to be matched with them, and the data files, oldest first.
	Files(dir storage.Dir, at AsOf) ([]field.Field, []fileset.File, error)
	// Append plans an append to the table as it now is.
	Append(dir storage.Dir) (Append, error)
}

// Append is one append to a table.
type Append interface {
	// Layout returns how the rows become files.
	Layout() fileset.Layout
	// Follow has the commit go under a later definition, which takes the files as they are laid out.
	Follow(later Table)
	// Commit adds the staged files, and returns the id of the new snapshot, or 0. The caller holds the
	// folder's lock.
	Commit(stage storage.Stage, files []fileset.Written, now time.Time) (snapshotID int64, err error)
}

// Log is what a [Table] also has if its metadata, and not the listing of its folder, says which files count.
type Log interface {
	// Version returns the number of the newest metadata, without reading it, and whether there is any.
	Version(dir storage.Dir) (version int, exists bool, err error)
	// Snapshots returns the snapshots, oldest first, and the id of the current one.
	Snapshots(dir storage.Dir) (all []Snapshot, current int64, err error)
	// Redefine writes the table's definition to its metadata, if it has metadata that is this catalog's
	// to change. The caller holds the folder's lock.
	Redefine(dir storage.Dir, now time.Time) error
	// Verify fails with [fs.ErrNotExist] if the newest metadata names a file that is not there.
	Verify(dir storage.Dir) error
	// Collect removes what the append of this id left when it was killed.
	Collect(dir storage.Dir, id string) error
}

// Snapshot is one state of a table.
type Snapshot struct {
	ID, ParentID int64
	Time         time.Time
	Summary      map[string]string
}

// AsOf picks a snapshot: by id, else the one that was current at a time, else the current one.
type AsOf struct {
	ID   int64
	Time time.Time
}

// ErrNoSnapshot reports a snapshot that the table does not have.
var ErrNoSnapshot = errors.New("the table has no such snapshot")
