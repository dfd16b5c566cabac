// Package hudi reads the base files of Apache Hudi tables: all of a copy-on-write table, and the
// read-optimised view of a merge-on-read one.
//
// A commit writes a new file for each file group that it changes. The table is the newest committed file
// of each group that no replacecommit has dropped. The timeline in .hoodie has only the recent commits, so
// the older files are found by listing the folder.
package hudi

import (
	"errors"

	"github.com/miniyt/miniyt/catalog/lake/internal/fileset"
	"github.com/miniyt/miniyt/catalog/lake/internal/foreign"
	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/catalog/lake/internal/tableformat"
	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/codec/parquet"
)

const metaDir = ".hoodie"

// Table implements [tableformat.Table] and [tableformat.Log].
type Table struct {
	foreign.ReadOnly
	// Columns are the catalog's, partitions included.
	Columns []field.Field
	// ReadOptimized says that the definition asks for a merge-on-read table without its log files.
	ReadOptimized bool
}

// ErrMergeOnRead refuses to give base files for the present rows of a table that also has log files.
var ErrMergeOnRead = errors.New("a Hudi merge-on-read (MOR) table keeps changes in log files, which cannot be read; " +
	"for its rows as of the last compaction, set hudiTableType to MOR and hudiQueryTableType to RO")

// Version implements [tableformat.Log]. A timeline has no such number.
func (t *Table) Version(dir storage.Dir) (version int, exists bool, err error) {
	return 0, dir.Has(metaDir), nil
}

// Verify implements [tableformat.Log].
func (t *Table) Verify(dir storage.Dir) error {
	_, _, err := t.Files(dir, tableformat.AsOf{})
	return err
}

func (t *Table) open(dir storage.Dir) (*timeline, error) {
	p, err := readProperties(dir)
	if err != nil {
		return nil, err
	}
	if p.mergeOnRead() && !t.ReadOptimized {
		return nil, ErrMergeOnRead
	}
	return readTimeline(dir, p)
}

// Snapshots implements [tableformat.Log]. They are the commits of the active timeline, and their ids are their instants.
func (t *Table) Snapshots(dir storage.Dir) (all []tableformat.Snapshot, current int64, err error) {
	line, err := t.open(dir)
	if err != nil || len(line.commits) == 0 {
		return nil, 0, err
	}
	all = line.snapshots()
	return all, all[len(all)-1].ID, nil
}

// Files implements [tableformat.Table].
func (t *Table) Files(dir storage.Dir, at tableformat.AsOf) ([]field.Field, []fileset.File, error) {
	line, err := t.open(dir)
	if err != nil {
		return nil, nil, err
	}
	past, err := line.upTo(at)
	if err != nil {
		return nil, nil, err
	}
	current, err := line.currentFiles(dir, past)
	if err != nil {
		return nil, nil, err
	}
	schemas, err := t.bind(dir, line, past)
	if err != nil {
		return nil, nil, err
	}
	format := fileset.Relabel(fileset.Parquet(parquet.Options{}), schemas.label)
	partitions := map[string]*fileset.Partition{}
	files := make([]fileset.File, len(current))
	for i, f := range current {
		if partitions[f.folder] == nil {
			if partitions[f.folder], err = line.properties.partition(f.folder, schemas.bindings); err != nil {
				return nil, nil, err
			}
		}
		files[i] = fileset.File{Partition: partitions[f.folder], Name: f.name, Format: format, Size: f.size}
	}
	return t.Columns, files, nil
}
