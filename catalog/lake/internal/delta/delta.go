// Package delta reads Delta Lake tables. The folder _delta_log has a file of actions for each version, and
// checkpoints that sum up the versions to theirs. Replaying them gives the schema and the data files.
package delta

import (
	"fmt"

	"github.com/miniyt/miniyt/catalog/lake/internal/fileset"
	"github.com/miniyt/miniyt/catalog/lake/internal/foreign"
	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/catalog/lake/internal/tableformat"
	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/codec/parquet"
)

// Table implements [tableformat.Table] and [tableformat.Log].
type Table struct {
	foreign.ReadOnly
	// Folder returns the table's folder. Deletion vectors are read from it after Files has returned.
	Folder func() storage.Folder
	// Columns are the catalog's, partitions included.
	Columns []field.Field
}

// Version implements [tableformat.Log]. It gives no number, which would cost a listing.
func (t *Table) Version(dir storage.Dir) (version int, exists bool, err error) {
	return 0, dir.Has(logDir), nil
}

// Verify implements [tableformat.Log].
func (t *Table) Verify(dir storage.Dir) error { return foreign.Verify(t, dir) }

// Files implements [tableformat.Table].
func (t *Table) Files(dir storage.Dir, at tableformat.AsOf) ([]field.Field, []fileset.File, error) {
	log, err := listLog(dir, t.Folder().URI())
	if err != nil {
		return nil, nil, err
	}
	version, err := log.pick(at)
	if err != nil {
		return nil, nil, err
	}
	snapshot, err := log.replay(version)
	if err != nil {
		return nil, nil, err
	}
	present := snapshot
	if version != log.newest {
		if present, err = log.replay(log.newest); err != nil {
			return nil, nil, err
		}
	}
	bindings, err := foreign.Bind(t.Columns, present.columns, snapshot.columns)
	if err != nil {
		return nil, nil, err
	}
	files, err := t.describe(snapshot, bindings)
	return t.Columns, files, err
}

func (t *Table) describe(s *snapshot, bindings []foreign.Binding) ([]fileset.File, error) {
	format := fileset.Relabel(fileset.Parquet(parquet.Options{}), func(_ string, columns []field.Field) ([]field.Field, error) {
		return foreign.Label(bindings, columns)
	})
	partitions, err := newPartitioner(s, bindings)
	if err != nil {
		return nil, err
	}
	stats := newStatsReader(bindings)
	files := make([]fileset.File, len(s.files))
	for i, add := range s.files {
		f := &files[i]
		f.Format, f.Size = format, min(max(add.Size, 0), 1<<40)
		f.Rows, f.Stats = countRows(add.Stats), stats.of(add.Stats)
		if f.Name, err = resolve(t.Folder().URI(), ".", add.Path); err != nil {
			return nil, err
		}
		if f.Partition, err = partitions.of(add); err != nil {
			return nil, fmt.Errorf("%s: %w", f.Name, err)
		}
		if f.Deleted, err = add.Vector.loader(t.Folder()); err != nil {
			return nil, fmt.Errorf("the deletion vector of %s: %w", f.Name, err)
		}
	}
	return files, nil
}
