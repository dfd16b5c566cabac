package iceberg

import (
	"context"
	"fmt"
	"io"
	"path"
	"slices"
	"sync"

	"github.com/miniyt/miniyt/catalog/lake/internal/fileset"
	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// deleteIndex finds the delete files that apply to a data file.
//
//	positions  if they are no older than the data, and name it or are of its partition
//	a vector   as positions, all of which it then replaces
//	equality   if they are newer than the data, and are of its partition or of a spec that has none
type deleteIndex struct {
	ofFile      map[string][]*entry
	ofPartition map[partitionKey][]*entry
	equality    map[partitionKey][]*equalitySet
}

// everyPartition is the scope of the equality deletes that have no partition.
var everyPartition = partitionKey{spec: -1}

// equalitySet is the files of equality deletes that have one scope and the same columns.
type equalitySet struct {
	ids   []row.Value
	files []*entry
}

func (c *contents) indexDeletes() (*deleteIndex, error) {
	x := &deleteIndex{
		ofFile: map[string][]*entry{}, ofPartition: map[partitionKey][]*entry{}, equality: map[partitionKey][]*equalitySet{},
	}
	entries, err := c.all(contentDeletes)
	for _, e := range entries {
		switch target := e.target(); {
		case e.content() == contentEquality:
			x.addEquality(c.scopeOf(e), e)
		case target != "":
			x.ofFile[target] = append(x.ofFile[target], e)
		case e.isVector():
			return nil, fmt.Errorf("a deletion vector in %s names no data file", path.Base(e.uri))
		default:
			x.ofPartition[e.partition] = append(x.ofPartition[e.partition], e)
		}
	}
	return x, err
}

func (c *contents) scopeOf(e *entry) partitionKey {
	divides := func(sf specField) bool { return sf.Transform.Name != "void" }
	if slices.ContainsFunc(c.m.specFields(e.partition.spec), divides) {
		return e.partition
	}
	return everyPartition
}

func (x *deleteIndex) addEquality(scope partitionKey, e *entry) {
	ids := e.list(idEqualityIDs)
	at := slices.IndexFunc(x.equality[scope], func(s *equalitySet) bool { return slices.Equal(s.ids, ids) })
	if at < 0 {
		at = len(x.equality[scope])
		x.equality[scope] = append(x.equality[scope], &equalitySet{ids: ids})
	}
	set := x.equality[scope][at]
	set.files = append(set.files, e)
}

func (e *entry) isVector() bool { return e.format() == "PUFFIN" }

// target returns the one data file that position deletes are of, or "" if they may be of several.
func (e *entry) target() string {
	if e.has(idReferenced) {
		return e.string(idReferenced)
	}
	if lower := e.ofColumn(idLowerBounds, idDeletedPath); lower == e.ofColumn(idUpperBounds, idDeletedPath) {
		return lower.Bytes()
	}
	return ""
}

// byPosition returns the position deletes or the vector of a data file.
func (x *deleteIndex) byPosition(data *entry) []*entry {
	found := slices.Concat(x.ofFile[data.uri], x.ofPartition[data.partition])
	found = slices.DeleteFunc(found, func(e *entry) bool { return e.sequence < data.sequence })
	if slices.ContainsFunc(found, (*entry).isVector) {
		return slices.DeleteFunc(found, func(e *entry) bool { return !e.isVector() })
	}
	return found
}

// byEquality returns the sets in which some file applies to a data file.
func (x *deleteIndex) byEquality(data *entry) []*equalitySet {
	return slices.DeleteFunc(slices.Concat(x.equality[data.partition], x.equality[everyPartition]), func(s *equalitySet) bool {
		return !slices.ContainsFunc(s.files, data.precedes)
	})
}

func (e *entry) precedes(other *entry) bool { return e.sequence < other.sequence }

// of returns all the delete files of a data file.
func (x *deleteIndex) of(data *entry) map[fileKey]bool {
	found := map[fileKey]bool{}
	for _, e := range x.byPosition(data) {
		found[e.key()] = true
	}
	for _, set := range x.byEquality(data) {
		for _, e := range set.files {
			if data.precedes(e) {
				found[e.key()] = true
			}
		}
	}
	return found
}

// readDeletes visits the batches of a delete file, which must have all these columns.
func (r *reading) readDeletes(ctx context.Context, e *entry, columns []field.Field, label fileset.Label, visit func(*row.Batch) error) error {
	f, err := r.fileOf(e, func(name string, have []field.Field) ([]field.Field, error) {
		have, err := label(name, have)
		if err != nil {
			return nil, err
		}
		return have, checkPresent(have, columns)
	})
	if err != nil {
		return err
	}
	set := &fileset.Table{Folder: r.source, Columns: columns, Files: []fileset.File{f}}
	splits, err := set.Scan(ctx, &scan.Request{Columns: field.Columns(columns), Splits: 1})
	if err != nil {
		return err
	}
	rows := splits[0] // of the one file
	defer rows.Close()
	for left := e.rows(); ; {
		b, err := rows.Next()
		switch {
		case err == io.EOF && left > 0:
			return fmt.Errorf("%s is damaged: it lacks %d of its %d deletes", f.Name, left, e.rows())
		case err == io.EOF:
			return nil
		case err != nil:
			return err
		}
		left -= int64(b.Len)
		if err := visit(b); err != nil {
			return err
		}
	}
}

// checkPresent refuses a file that lacks a field, which would read as null.
func checkPresent(have, want []field.Field) error {
	for i := range want {
		at := field.Find(have, &want[i])
		if at < 0 {
			return fmt.Errorf("the delete file lacks the field of id %d", want[i].ID)
		}
		if err := checkPresent(have[at].Parts, want[i].Parts); err != nil {
			return err
		}
	}
	return nil
}

// memo keeps deletes that have been read. Past its limit it forgets them all, and they are read again.
type memo struct {
	limit int64

	mu    sync.Mutex // guards the rest, and is held while deletes are read
	held  map[any]any
	bytes int64
}

// remember returns what load has given for a key. load also returns the size of that, in bytes.
func remember[T any](m *memo, key any, load func() (T, int64, error)) (T, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if known, ok := m.held[key]; ok {
		return known.(T), nil
	}
	loaded, size, err := load()
	if err != nil {
		return loaded, err
	}
	if m.held == nil || m.bytes+size > m.limit {
		m.held, m.bytes = map[any]any{}, 0
	}
	m.held[key] = loaded
	m.bytes += size
	return loaded, nil
}

// check fails once one load has passed the limit.
func (m *memo) check(size int64) error {
	if size > m.limit {
		return yterrors.Errorf(yterrors.CodeMemoryLimitExceeded,
			"The Iceberg deletes of one partition take over %d bytes: raise the memory budget", m.limit)
	}
	return nil
}
