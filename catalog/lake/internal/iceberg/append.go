package iceberg

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/lake/internal/fileset"
	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/catalog/lake/internal/tableformat"
	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/row"
)

// Commit adds the staged files as a snapshot, and returns its id. The caller holds the folder's lock.
func (a *appender) Commit(stage storage.Stage, files []fileset.Written, now time.Time) (int64, error) {
	if len(files) == 0 {
		return 0, a.table.Redefine(a.dir, now)
	}
	return a.commitSnapshot(stage, files, now, func(s *revision) error {
		s.operation = "append"
		s.added = a.dataEntries(s, files)
		return nil
	})
}

// Follow implements [tableformat.Append].
func (a *appender) Follow(later tableformat.Table) { a.table = later.(*Table) }

var errRedefined = &catalog.Error{Code: catalog.ErrVersionConflict, Detail: "another writer changed the Iceberg schema or partitions meanwhile"}

// takesFilesOf reports whether the files of an earlier plan are sound under a, which may have further optional columns.
func (a *appender) takesFilesOf(earlier *appender) bool {
	kept := len(earlier.columns)
	if len(a.columns) < kept || slices.ContainsFunc(a.columns[kept:], func(f field.Field) bool { return !f.Nullable }) {
		return false
	}
	return sameJSON(membersOf(a.columns[:kept]), membersOf(earlier.columns)) && slices.Equal(a.spec.Fields, earlier.spec.Fields)
}

// commitSnapshot moves the files of a stage into place, and commits the snapshot that fill describes. fill
// runs again whenever another writer is first.
func (a *appender) commitSnapshot(stage storage.Stage, staged []fileset.Written, now time.Time, fill func(*revision) error) (int64, error) {
	snapshotID, visible := 1+rand.Int64N(math.MaxInt64), false
	err := stage.Move()
	if err == nil {
		visible, err = a.table.commit(a.dir, stage.ID(), now, func(c *commit) error {
			if !c.takesFilesOf(a) {
				return errRedefined
			}
			s, err := c.newRevision(snapshotID)
			if err == nil {
				err = fill(s)
			}
			if err != nil {
				return err
			}
			return s.finish()
		})
	}
	if visible {
		return snapshotID, err
	}
	for _, f := range staged {
		_ = a.dir.Remove(f.Name) // no metadata names it, so a failure harms nothing
	}
	return 0, err
}

// dataEntries returns those of new data files. They are of the commit's own spec, which has the same fields as a's.
func (a *appender) dataEntries(s *revision, files []fileset.Written) []*entry {
	entries := make([]*entry, len(files))
	partition := s.partitionOf(s.spec.ID)
	for i, f := range files {
		entries[i] = s.newEntry(contentData, f, s.spec.ID, record{partition, f.Tuple}, metricsOf(a.columns, a.metrics, f))
	}
	return entries
}

// newEntry returns that of a new Parquet file. It has the members that are given, and those that every entry has.
func (s *revision) newEntry(content int64, f fileset.Written, spec int, tuple record, members map[int]row.Value) *entry {
	uri := s.uri(f.Name)
	members[idContent], members[idFilePath], members[idFileFormat] = row.Int64(content), row.String(uri), row.String("PARQUET")
	members[idRecordCount], members[idFileSize] = row.Int64(f.Rows), row.Int64(f.Size)
	members[idPartition] = field.Join(tuple.values...)
	return &entry{
		record: newRecord(dataFileFields(tuple.fields), members), uri: uri, tuple: tuple, partition: partitionKey{spec, members[idPartition]},
		snapshot: s.snapshot.ID, sequence: s.snapshot.Sequence, fileSequence: s.snapshot.Sequence,
	}
}
