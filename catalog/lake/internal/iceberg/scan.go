package iceberg

import (
	"context"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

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

// Files returns the table's columns, with their ids, and the data files of a snapshot, oldest first. Their
// deletes can be read while dir is open.
func (t *Table) Files(dir storage.Dir, at tableformat.AsOf) ([]field.Field, []fileset.File, error) {
	r, err := t.Read(dir, at, tableformat.Means{Folder: openDir{dir, t.URI}, Memory: math.MaxInt64})
	if err != nil {
		return nil, nil, err
	}
	set := r.Rows()
	err = set.List(context.Background())
	return set.Columns, set.Files, err
}

// reading is one snapshot of a table. It reads each manifest when a scan first needs it.
type reading struct {
	*contents
	columns []field.Field
	label   fileset.Label
	loaded  memo // the delete files that several data files share

	mu         sync.Mutex // guards the rest
	partitions map[partitionKey]*fileset.Partition
}

// Read implements [tableformat.Editable].
func (t *Table) Read(dir storage.Dir, at tableformat.AsOf, means tableformat.Means) (tableformat.Reading, error) {
	m, err := t.load(dir)
	if err == nil && m.file == "" {
		err = checkEmpty(dir)
	}
	if err != nil {
		return nil, err
	}
	r := &reading{label: newLabeller(m).label, partitions: map[partitionKey]*fileset.Partition{}}
	r.loaded.limit = means.Memory
	if r.columns, _, err = t.columns(m); err != nil {
		return nil, err
	}
	snapshot, err := m.pick(at)
	if err != nil {
		return nil, err
	}
	if r.contents, err = t.contentsOf(means.Folder, m, snapshot); err != nil {
		return nil, err
	}
	return r, nil
}

// SnapshotID implements [tableformat.Reading].
func (r *reading) SnapshotID() int64 { return r.snapshotID }

// Rows implements [tableformat.Reading].
func (r *reading) Rows() *fileset.Table {
	set := &fileset.Table{Folder: r.source, Columns: r.columns}
	for _, mf := range r.oldestFirst(contentData) {
		set.Groups = append(set.Groups, fileset.Group{
			Rows:  mf.rows(),
			Stats: func(column string) scan.Stats { return r.manifestStats(mf, column) },
			Files: func(ctx context.Context) ([]fileset.File, error) { return r.list(ctx, mf) },
		})
	}
	return set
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

// fileFormats are those that data files and delete files can have, by their names in manifests.
var fileFormats = map[string]fileset.Format{
	"PARQUET": fileset.Parquet(parquet.Options{}),
	"AVRO":    fileset.Avro(),
	"ORC":     fileset.ORC(),
}

// fileOf returns the file of an entry, whose columns label gives their ids.
func (c *contents) fileOf(e *entry, label fileset.Label) (f fileset.File, err error) {
	format := fileFormats[e.format()]
	if format == nil {
		return f, fmt.Errorf("%.16s files, such as %s, cannot be read", e.format(), path.Base(e.uri))
	}
	f = fileset.File{Partition: &fileset.Partition{}, Format: fileset.Relabel(format, label), Size: e.size(), Rows: e.rows()}
	f.Name, err = c.nameOf(e)
	return f, err
}

// nameOf returns the name of a file that is to be read.
func (c *contents) nameOf(e *entry) (string, error) {
	if e.string(idFileKey) != "" {
		return "", encrypted(e.uri)
	}
	return c.table.resolve(c.m, e.uri)
}

func encrypted(uri string) error {
	return fmt.Errorf("encrypted Iceberg files, such as %s, cannot be read", path.Base(uri))
}

// list returns the data files of a manifest.
func (r *reading) list(ctx context.Context, mf *manifest) ([]fileset.File, error) {
	entries, err := mf.entries()
	if err != nil {
		return nil, err
	}
	deletes, err := r.deletes()
	if err != nil {
		return nil, err
	}
	files := make([]fileset.File, len(entries))
	for i, e := range entries {
		f := &files[i]
		if *f, err = r.fileOf(e, r.label); err != nil {
			return nil, err
		}
		f.Partition = r.partitionOf(e)
		f.Stats = func(column string) scan.Stats { return r.fileStats(e, column) }
		if byPosition := deletes.byPosition(e); len(byPosition) > 0 {
			f.Deleted = func(ctx context.Context) (*roaring64.Bitmap, error) { return r.positions(ctx, e, byPosition) }
		}
		if byEquality := deletes.byEquality(e); len(byEquality) > 0 {
			f.Filters = func(ctx context.Context) ([]fileset.Filter, error) { return r.filters(ctx, e, byEquality) }
		}
	}
	return files, ctx.Err()
}

// partitionOf returns what the partition of a data file says of its rows.
func (r *reading) partitionOf(e *entry) *fileset.Partition {
	r.mu.Lock()
	defer r.mu.Unlock()
	if p := r.partitions[e.partition]; p != nil {
		return p
	}
	p := &fileset.Partition{Bounds: map[string]scan.Stats{}}
	for _, sf := range r.m.specFields(e.partition.spec) {
		result, v := e.tuple.get(sf.FieldID)
		if result == &field.Missing || sf.FieldID == 0 {
			continue
		}
		text := sf.Transform.text(result, v)
		p.Values, p.Path = append(p.Values, row.Cell{Name: sf.Name, Value: text}), path.Join(p.Path, folderName(sf.Name, text))
		c := slices.IndexFunc(r.columns, func(f field.Field) bool { return f.ID == sf.SourceID })
		if c >= 0 && (sf.Transform.Name == "identity" || r.transformsAlike(r.columns[c])) {
			describe(p, sf.Transform, &field.Optional(r.columns[c : c+1])[0], result, v)
		}
	}
	r.partitions[e.partition] = p
	return p
}

// transformsAlike reports whether a column's values hash and round as those of its field in the
// schema do. They do not if the catalog has a uuid as a STRING, say.
func (r *reading) transformsAlike(column field.Field) bool {
	theirs := &dataType{name: strings.TrimSuffix(withID(r.m.fields(), column.ID).Type.name, "tz")}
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
