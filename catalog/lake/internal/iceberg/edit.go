package iceberg

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/miniyt/miniyt/catalog/lake/internal/fileset"
	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/catalog/lake/internal/tableformat"
	"github.com/miniyt/miniyt/internal/data/row"
)

// edit implements [tableformat.Edit]. It deletes rows by position, which every reader knows. A data file keeps
// one file of our deletes: each new one takes in those before it. A data file with no rows left is removed.
type edit struct {
	*appender
	read  *reading
	stage storage.Stage
	data  []*entry // of the snapshot that was read

	thinned  []thinning
	removed  []*entry
	rewrites bool
}

// thinning is a data file, and the new file of its position deletes.
type thinning struct {
	data    *entry
	deletes fileset.Written
}

// Edit implements [tableformat.Reading].
func (r *reading) Edit(dir storage.Dir, stage storage.Stage) (_ tableformat.Edit, err error) {
	e := &edit{read: r, stage: stage}
	if e.appender, err = r.table.planRows(dir); err != nil {
		return nil, err
	}
	e.data, err = r.all(contentData)
	return e, err
}

// Whole implements [tableformat.Edit].
func (e *edit) Whole() (err error) {
	read, written := map[int]bool{}, map[int]*dataType{}
	eachMember(membersOf(e.read.columns), func(m member) { read[m.ID] = true })
	eachMember(membersOf(e.columns), func(m member) { written[m.ID] = &m.Type })
	eachMember(e.schema.Fields, func(m member) {
		switch {
		case err != nil:
		case !read[m.ID] || written[m.ID] == nil:
			err = conflict("it has the field %s, whose values would be lost", m.Name)
		case !m.Type.promotes(written[m.ID]):
			err = conflict("%s has the wider type %.64s, whose values would be cut", m.Name, toJSON(m.Type))
		}
	})
	return err
}

// Delete implements [tableformat.Edit].
func (e *edit) Delete(ctx context.Context, file int, positions *roaring64.Bitmap) error {
	data := e.data[file]
	index, err := e.read.deletes()
	if err != nil {
		return err
	}
	all, err := e.read.positions(ctx, data, index.byPosition(data))
	if err != nil {
		return err
	}
	all.Or(positions)
	if rows := uint64(data.rows()); all.GetCardinality() == rows && all.Maximum() == rows-1 {
		e.removed = append(e.removed, data)
		return nil
	}
	name := fmt.Sprintf("%s/deletes-%s-%05d.parquet", dataDir, e.stage.ID(), len(e.thinned))
	written, err := writePositions(ctx, e.stage, name, data.uri, all)
	e.thinned = append(e.thinned, thinning{data, written})
	return err
}

// Rewrite implements [tableformat.Edit].
func (e *edit) Rewrite(file int) {
	e.removed, e.rewrites = append(e.removed, e.data[file]), true
}

// Commit implements [tableformat.Append].
func (e *edit) Commit(stage storage.Stage, files []fileset.Written, now time.Time) (int64, error) {
	if len(e.thinned)+len(e.removed) == 0 {
		return e.appender.Commit(stage, files, now)
	}
	staged := slices.Clone(files)
	for _, t := range e.thinned {
		staged = append(staged, t.deletes)
	}
	return e.commitSnapshot(stage, staged, now, func(s *revision) error {
		if s.before.snapshotID == e.read.snapshotID {
			s.before = e.read.contents // whose manifests have been read
		}
		if err := e.validate(s.before); err != nil {
			return err
		}
		switch {
		case e.rewrites:
			s.operation = "replace"
		case len(files) > 0:
			s.operation = "overwrite"
		default:
			s.operation = "delete"
		}
		s.added = e.dataEntries(s, files)
		for _, t := range e.thinned {
			s.added = append(s.added, t.entry(s))
		}
		return e.remove(s)
	})
}

func (t thinning) entry(s *revision) *entry {
	full := metricsMode{counts: true, length: math.MaxInt} // readers find the data file by the bounds of its name
	members := metricsOf(positionFields(), []metricsMode{full, full}, t.deletes)
	members[idReferenced] = row.String(t.data.uri)
	return s.newEntry(contentPositions, t.deletes, t.data.partition.spec, t.data.tuple, members)
}

// validate checks that each data file that loses rows is still there, with the deletes that it had when it was read.
// Otherwise the commit could bring back a row that another has deleted, or miss one that another has moved.
func (e *edit) validate(now *contents) error {
	data, err := now.all(contentData)
	if err != nil {
		return err
	}
	live := map[fileKey]*entry{}
	for _, d := range data {
		live[d.key()] = d
	}
	was, err := e.read.deletes()
	if err != nil {
		return err
	}
	is, err := now.deletes()
	if err != nil {
		return err
	}
	touched := slices.Clone(e.removed)
	for _, t := range e.thinned {
		touched = append(touched, t.data)
	}
	for _, read := range touched {
		if current := live[read.key()]; current == nil || !maps.Equal(was.of(read), is.of(current)) {
			return tableformat.ErrConflict
		}
	}
	return nil
}

// remove takes out of a snapshot the data files that have no rows left, and the delete files that it does not need.
func (e *edit) remove(s *revision) error {
	s.removed = map[fileKey]*entry{}
	for _, data := range e.removed {
		s.removed[data.key()] = data
	}
	thinned := map[fileKey]bool{}
	for _, t := range e.thinned {
		thinned[t.data.key()] = true
	}
	index, err := s.before.deletes()
	if err != nil {
		return err
	}
	data, err := s.before.all(contentData)
	if err != nil {
		return err
	}
	needed := map[fileKey]bool{}
	for _, d := range slices.DeleteFunc(data, s.removes) {
		own := index.of(d)
		if thinned[d.key()] {
			for _, replaced := range index.byPosition(d) {
				delete(own, replaced.key())
			}
		}
		maps.Copy(needed, own)
	}
	deletes, err := s.before.all(contentDeletes)
	for _, d := range deletes {
		if !needed[d.key()] {
			s.removed[d.key()] = d
		}
	}
	return err
}
