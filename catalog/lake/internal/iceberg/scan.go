package iceberg

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/miniyt/miniyt/catalog/lake/internal/fileset"
	"github.com/miniyt/miniyt/catalog/lake/internal/hive"
	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/catalog/lake/internal/tableformat"
	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/codec/parquet"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
)

func (m *metadata) pick(at tableformat.AsOf) (*Snapshot, error) {
	id := at.ID
	if at == (tableformat.AsOf{}) {
		if !m.hasSnapshot() {
			return nil, nil
		}
		id = m.CurrentSnapshot
	}
	for _, entry := range m.SnapshotLog {
		if at.ID == 0 && !at.Time.IsZero() && entry.Time <= at.Time.UnixMilli() {
			id = entry.SnapshotID
		}
	}
	if s := m.snapshot(id); s != nil {
		return s, nil
	}
	return nil, tableformat.ErrNoSnapshot
}

// Files returns the table's columns, with their ids, and the data files of a snapshot, oldest first.
func (t *Table) Files(dir storage.Dir, at tableformat.AsOf) ([]field.Field, []fileset.File, error) {
	m, err := t.load(dir)
	if err == nil && m.file == "" {
		err = checkEmpty(dir)
	}
	if err != nil {
		return nil, nil, err
	}
	l := &lister{Table: t, dir: dir, m: m, partitions: map[partitionKey]*fileset.Partition{}}
	label := newLabeller(m).label
	l.formats = map[string]fileset.Format{
		"PARQUET": fileset.Relabel(fileset.Parquet(parquet.Options{}), label),
		"ORC":     fileset.Relabel(fileset.ORC(), label),
		"AVRO":    fileset.Relabel(fileset.Avro(), label),
	}
	if l.columns, _, err = t.columns(m); err != nil {
		return nil, nil, err
	}
	snapshot, err := m.pick(at)
	if snapshot == nil {
		return l.columns, nil, err
	}
	var manifests [][]fileset.File
	err = t.readRecords(dir, m, snapshot.ManifestList, func(manifest record) error {
		files, err := l.list(manifest)
		manifests = append(manifests, files)
		return err
	})
	slices.Reverse(manifests) // writers put the newest first
	files := slices.Concat(manifests...)
	if err == nil && !t.foreign(m) {
		err = checkTotal(snapshot, files)
	}
	return l.columns, files, err
}

// checkTotal finds the loss of a part of a manifest that has no checksum.
func checkTotal(s *Snapshot, files []fileset.File) error {
	var rows int64
	for _, f := range files {
		rows += f.Rows
	}
	if total, err := strconv.ParseInt(s.Summary[totalRecords], 10, 64); err == nil && rows < total {
		return fmt.Errorf("the manifests of snapshot %d are damaged: they list %d of its %d rows", s.ID, rows, total)
	}
	return nil
}

// checkEmpty refuses to read a folder of other files as an empty table. A first append that was cut
// short leaves files only in data and metadata.
func checkEmpty(dir storage.Dir) error {
	return dir.Walk(".", func(name string, _ int64) error {
		if top, _, _ := strings.Cut(name, "/"); top == dataDir || top == metadataDir && !strings.Contains(name, ".metadata.json") {
			return nil
		}
		return fmt.Errorf("the folder holds %s, but no numbered Iceberg metadata", name)
	})
}

type lister struct {
	*Table
	dir        storage.Dir
	m          *metadata
	columns    []field.Field
	formats    map[string]fileset.Format
	partitions map[partitionKey]*fileset.Partition
}

type partitionKey struct {
	spec  int
	tuple row.Value
}

func (l *lister) list(manifest record) (files []fileset.File, err error) {
	specID := int(manifest.int(idSpec))
	err = l.readRecords(l.dir, l.m, manifest.string(idManifestPath), func(entry record) error {
		data, err := entry.record(idDataFile)
		if err != nil || entry.int(idStatus) == statusDeleted {
			return err
		}
		uri, format := data.string(idFilePath), strings.ToUpper(data.string(idFileFormat))
		f := fileset.File{Format: l.formats[format], Size: min(max(data.int(idFileSize), 0), 1<<40), Rows: data.int(idRecordCount)}
		switch {
		case data.int(idContent) != 0:
			return fmt.Errorf("Iceberg delete files, such as %s, cannot be read", path.Base(uri))
		case f.Format == nil:
			return fmt.Errorf("%.16s files, such as %s, cannot be read", format, path.Base(uri))
		}
		if f.Name, err = l.resolve(l.m, uri); err != nil {
			return err
		}
		_, tuple := data.get(idPartition)
		key := partitionKey{specID, tuple}
		if l.partitions[key] == nil {
			l.partitions[key], err = l.partition(specID, data)
		}
		f.Partition = l.partitions[key]
		files = append(files, f)
		return err
	})
	return files, err
}

// partition returns what the partition of a data file says of its rows.
func (l *lister) partition(specID int, data record) (*fileset.Partition, error) {
	p := &fileset.Partition{Bounds: map[string]scan.Stats{}}
	tuple, err := data.record(idPartition)
	if err != nil {
		return p, err
	}
	for _, sf := range l.m.specFields(specID) {
		result, v := tuple.get(sf.FieldID)
		if result == &field.Missing || sf.FieldID == 0 {
			continue
		}
		text := sf.Transform.text(result, v)
		p.Values, p.Path = append(p.Values, row.Cell{Name: sf.Name, Value: text}), path.Join(p.Path, folderName(sf.Name, text))
		c := slices.IndexFunc(l.columns, func(f field.Field) bool { return f.ID == sf.SourceID })
		if c >= 0 && (sf.Transform.Name == "identity" || l.transformsAlike(l.columns[c])) {
			describe(p, sf.Transform, &field.Optional(l.columns[c : c+1])[0], result, v)
		}
	}
	return p, nil
}

// transformsAlike reports whether a column's values hash and round as those of its field in the
// schema do. They do not if the catalog has a uuid as a STRING, say.
func (l *lister) transformsAlike(column field.Field) bool {
	theirs := &dataType{name: strings.TrimSuffix(withID(l.m.fields(), column.ID).Type.name, "tz")}
	ours := typeOf(stored(column))
	return theirs.promotes(ours) || ours.promotes(theirs)
}

func describe(p *fileset.Partition, t Transform, source, result *field.Field, v row.Value) {
	switch known := p.Bounds[source.Name]; {
	case t.Name == "identity":
		// If the types disagree, reading the file says so.
		if convert, err := field.Convert(result, source); err == nil {
			if v, err := convert.Apply(v); err == nil {
				p.Constants = append(p.Constants, row.Cell{Name: source.Name, Value: v})
			}
		}
	case known.Min.IsNull():
		p.Bounds[source.Name] = t.bounds(source, result, v)
	}
	if others := p.Excludes; t.Name == "bucket" {
		p.Excludes = func(c row.Cell) bool {
			if c.Name == source.Name {
				if bucket, err := t.apply(source, c.Value); err == nil && bucket != v {
					return true
				}
			}
			return others != nil && others(c)
		}
	}
}

func folderName(key string, text row.Value) string {
	if text.IsNull() {
		return key + "=null"
	}
	return key + "=" + hive.Escape(text.Bytes())
}
