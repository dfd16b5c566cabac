package iceberg

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/miniyt/miniyt/catalog/lake/internal/fileset"
	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/row"
)

// contents are the files of one snapshot. They are safe for concurrent use.
type contents struct {
	table      *Table
	m          *metadata
	source     fileset.Source
	snapshotID int64
	manifests  []*manifest // writers put the newest first
	deletes    func() (*deleteIndex, error)
}

// manifest is a record of a manifest list.
type manifest struct {
	record
	// entries reads the files that it still has, once.
	entries func() ([]*entry, error)
}

func (mf *manifest) uri() string    { return mf.string(idManifestPath) }
func (mf *manifest) spec() int      { return int(mf.int(idSpec)) }
func (mf *manifest) content() int64 { return mf.int(idManifestContent) }
func (mf *manifest) files() int64   { return mf.int(idAddedFiles) + mf.int(idExistingFiles) }
func (mf *manifest) rows() int64    { return mf.int(idAddedRows) + mf.int(idExistingRows) }

// entry is a data file or a delete file. Its record is the data_file of a manifest.
type entry struct {
	record
	uri       string
	tuple     record // in the types that the partition fields have now, where those are known
	partition partitionKey
	// These are the snapshot that added it, the age of its content, and the age of the file.
	snapshot, sequence, fileSequence int64
}

// partitionKey is equal for the files of one partition.
type partitionKey struct {
	spec  int
	tuple row.Value
}

// fileKey is equal for the entries of one file, in any manifest.
type fileKey struct {
	uri      string
	sequence int64
}

func (e *entry) key() fileKey   { return fileKey{e.uri, e.sequence} }
func (e *entry) content() int64 { return e.int(idContent) }
func (e *entry) format() string { return strings.ToUpper(e.string(idFileFormat)) }
func (e *entry) rows() int64    { return e.int(idRecordCount) }
func (e *entry) size() int64    { return min(max(e.int(idFileSize), 0), 1<<40) }

// contentsOf reads the manifest list of a snapshot, which may be nil.
func (t *Table) contentsOf(source fileset.Source, m *metadata, s *Snapshot) (*contents, error) {
	c := &contents{table: t, m: m, source: source}
	c.deletes = sync.OnceValues(c.indexDeletes)
	switch {
	case s == nil:
		return c, nil
	case s.KeyID != "":
		return nil, encrypted(s.ManifestList)
	case s.ManifestList == "":
		return nil, errors.New("an Iceberg snapshot that has no manifest-list cannot be read")
	}
	c.snapshotID = s.ID
	err := t.readRecords(source, m, s.ManifestList, func(r record) error {
		mf := &manifest{record: r}
		if mf.content() != contentData && mf.content() != contentDeletes {
			return fmt.Errorf("Iceberg manifests of content %d cannot be read", mf.content())
		}
		mf.entries = sync.OnceValues(func() ([]*entry, error) { return c.readEntries(mf) })
		c.manifests = append(c.manifests, mf)
		return nil
	})
	if err == nil && !t.foreign(m) {
		err = c.checkTotals(s)
	}
	return c, err
}

// checkTotals finds the loss of a part of a manifest list that has no checksum.
func (c *contents) checkTotals(s *Snapshot) error {
	var rows, deleteFiles int64
	for _, mf := range c.manifests {
		if !mf.has(idAddedRows) { // version 1 need not count
			return nil
		}
		if mf.content() == contentData {
			rows += mf.rows()
		} else {
			deleteFiles += mf.files()
		}
	}
	for key, listed := range map[string]int64{totalRecords: rows, "total-delete-files": deleteFiles} {
		if total, err := strconv.ParseInt(s.Summary[key], 10, 64); err == nil && listed < total {
			return fmt.Errorf("the manifests of snapshot %d are damaged: they list %d of its %d %s", s.ID, listed, total, key)
		}
	}
	return nil
}

// oldestFirst returns the manifests of one content.
func (c *contents) oldestFirst(content int64) (manifests []*manifest) {
	for _, mf := range slices.Backward(c.manifests) {
		if mf.content() == content {
			manifests = append(manifests, mf)
		}
	}
	return manifests
}

// all returns the entries of the manifests of one content, oldest first.
func (c *contents) all(content int64) (all []*entry, _ error) {
	for _, mf := range c.oldestFirst(content) {
		entries, err := mf.entries()
		if err != nil {
			return nil, err
		}
		all = append(all, entries...)
	}
	return all, nil
}

func (c *contents) readEntries(mf *manifest) (entries []*entry, err error) {
	if mf.string(idManifestKey) != "" {
		return nil, encrypted(mf.uri())
	}
	partition := c.m.tupleFields(c.m.specFields(mf.spec()))
	err = c.table.readRecords(c.source, c.m, mf.uri(), func(r record) error {
		if r.int(idStatus) == statusDeleted {
			return nil
		}
		e, err := newEntry(r, mf, partition)
		if err != nil {
			return fmt.Errorf("%s: %w", path.Base(mf.uri()), err)
		}
		entries = append(entries, e)
		return nil
	})
	if err == nil && int64(len(entries)) < mf.files() {
		err = fmt.Errorf("%s is damaged: it lists %d of its %d files", path.Base(mf.uri()), len(entries), mf.files())
	}
	return entries, err
}

func newEntry(r record, mf *manifest, partition []field.Field) (*entry, error) {
	data, err := r.record(idDataFile)
	if err != nil {
		return nil, err
	}
	inherited := func(own, ofManifest int) int64 { return cmp.Or(r.value(own), mf.value(ofManifest)).Int64() }
	e := &entry{
		record: data, uri: data.string(idFilePath), snapshot: inherited(idSnapshot, idAddedSnapshot),
		sequence: inherited(idSequence, idManifestSequence), fileSequence: inherited(idFileSequence, idManifestSequence),
	}
	if content := e.content(); content < 0 || content > contentEquality || min(content, contentDeletes) != mf.content() {
		return nil, fmt.Errorf("a file of content %d cannot be read in a manifest of content %d", content, mf.content())
	}
	if e.tuple, err = data.record(idPartition); err != nil {
		return nil, err
	}
	e.tuple = promoted(e.tuple, partition)
	e.partition = partitionKey{mf.spec(), field.Join(e.tuple.values...)}
	return e, nil
}

// promoted returns a partition with the types that its fields have now. A field stays as it is if it cannot have that.
func promoted(tuple record, now []field.Field) record {
	tuple.fields = slices.Clone(tuple.fields)
	for i := range tuple.fields {
		f := &tuple.fields[i]
		at := slices.IndexFunc(now, func(known field.Field) bool { return known.ID == f.ID })
		if at < 0 {
			continue
		}
		if f.Type == typeInt && now[at].Type == typeDate { // not every writer marks days as dates
			*f = now[at]
		} else if v, ok := convertValue(f, &now[at], tuple.values[i]); ok {
			*f, tuple.values[i] = now[at], v
		}
	}
	return tuple
}

// convertValue reports whether a value of one field is also a value of another.
func convertValue(from, to *field.Field, v row.Value) (row.Value, bool) {
	convert, err := field.Convert(from, to)
	if err == nil {
		v, err = convert.Apply(v)
	}
	return v, err == nil
}
