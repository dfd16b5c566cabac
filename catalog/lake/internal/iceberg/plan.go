package iceberg

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/catalog/lake/internal/fileset"
	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/catalog/lake/internal/tableformat"
	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/codec/parquet"
	"github.com/miniyt/miniyt/internal/data/row"
)

const (
	dataDir          = "data"
	firstPartitionID = 1000
)

// errForeign refuses to append to a table that another catalog made.
var errForeign = errors.New("its Iceberg metadata is another catalog's, which would not learn of the commit")

// appender is one append to a table: the schema and the spec that its files are written under.
type appender struct {
	table        *Table
	dir          storage.Dir
	base         *metadata
	columns      []field.Field // as stored
	lastColumnID int
	definition   definition
	schema       tableSchema
	spec         spec          // of the files
	defaultSpec  int           // another, if another writer has changed it
	kept         int           // versions of the metadata
	sources      []int         // the column of each field of the spec
	tuple        []field.Field // the result of each
	metrics      []metricsMode // of each column
}

// Append plans an append to the table as it now is.
func (t *Table) Append(dir storage.Dir) (tableformat.Append, error) { return t.planRows(dir) }

// planRows is plan for a commit that changes rows. It refuses now what would else fail after they are written.
func (t *Table) planRows(dir storage.Dir) (*appender, error) {
	a, err := t.plan(dir)
	if err != nil {
		return nil, err
	}
	if a.base.file != "" && a.base.FormatVersion != 2 {
		return nil, fmt.Errorf("rows cannot be written to a table of Iceberg format version %d, only to one of version 2", a.base.FormatVersion)
	}
	a.metrics, err = a.planMetrics()
	return a, err
}

// property returns one of the table's: that of the catalog, or else that of the metadata.
func (a *appender) property(name string) string {
	return cmp.Or(a.table.Properties[name], a.base.Properties[name])
}

func (t *Table) plan(dir storage.Dir) (*appender, error) {
	m, err := t.load(dir)
	switch {
	case err != nil:
		return nil, err
	case t.foreign(m) || t.MetadataURI != "":
		return nil, errForeign
	case m.file == "":
		if err := checkEmpty(dir); err != nil {
			return nil, err
		}
	}
	a := &appender{table: t, dir: dir, base: m}
	if a.columns, a.lastColumnID, err = t.columns(m); err != nil {
		return nil, err
	}
	a.columns = m.asWritten(a.columns)
	if a.kept, err = t.keptVersions(); err != nil {
		return nil, err
	}
	if err := a.planSchema(); err != nil {
		return nil, err
	}
	a.planSpec()
	if err := errors.Join(checkTuple(a.tuple), a.planDefaultSpec()); err != nil {
		return nil, err
	}
	return a, nil
}

func (a *appender) planSchema() (err error) {
	a.definition = a.table.define(a.columns, a.base)
	ours, theirs := a.definition.Schema, a.base.schema()
	if theirs == nil {
		a.schema = ours
		return nil
	}
	if a.schema, err = mergeSchemas(a.base.definition.Schema, *theirs, ours); err != nil {
		return err
	}
	next := 0
	for _, known := range append([]tableSchema{*theirs}, a.base.Schemas...) {
		a.schema.ID = known.ID
		if sameJSON(known, a.schema) {
			return nil
		}
		next = max(next, known.ID+1)
	}
	a.schema.ID = next
	return nil
}

func (a *appender) planSpec() {
	a.spec.Fields = []specField{}
	last := max(a.base.LastPartitionID, firstPartitionID-1)
	for _, p := range a.table.Partitions {
		source := field.Index(a.columns, p.Column)
		f := specField{SourceID: a.columns[source].ID, Name: a.partitionName(p), Transform: p.Transform}
		f = a.base.knownField(f, a.columns)
		if f.FieldID == 0 {
			last++
			f.FieldID = last
		}
		result := p.Transform.result(a.columns[source])
		result.ID, result.Name = f.FieldID, f.Name
		a.spec.Fields = append(a.spec.Fields, f)
		a.sources = append(a.sources, source)
		a.tuple = append(a.tuple, result)
	}
	for _, known := range a.base.Specs {
		if slices.Equal(known.Fields, a.spec.Fields) {
			a.spec.ID = known.ID
			return
		}
		a.spec.ID = max(a.spec.ID, known.ID+1)
	}
}

func (a *appender) planDefaultSpec() error {
	a.definition.Spec = a.spec.Fields
	was, theirs := a.base.definition.Spec, a.base.specFields(a.base.DefaultSpec)
	chosen, agreed := choose(was, theirs, a.spec.Fields, sameTransforms)
	if !agreed {
		return conflict("it has other partitions")
	}
	a.defaultSpec = a.base.DefaultSpec
	if slices.Equal(chosen, a.spec.Fields) {
		a.defaultSpec = a.spec.ID
	}
	return a.base.checkSources(a.schema, chosen)
}

// partitionName names a partition field as other writers do, but never as another column is named.
func (a *appender) partitionName(p Partition) string {
	if p.Transform.Name == "identity" {
		return p.Column
	}
	name := p.Column + "_" + strings.TrimSuffix(p.Transform.Name, "ate")
	if p.Transform.parameterized() {
		name += fmt.Sprint("_", p.Transform.Parameter)
	}
	for field.Index(a.columns, name) >= 0 {
		name += "_"
	}
	return name
}

// Layout returns how the rows become files.
func (a *appender) Layout() fileset.Layout {
	tuple := make([]row.Value, len(a.sources))
	return fileset.Layout{
		Columns: a.columns, Format: fileset.Parquet(parquet.Options{}), Folder: a.folder, Measured: true,
		Tuple: func(values []row.Value) (_ []row.Value, err error) {
			for i, source := range a.sources {
				if tuple[i], err = a.spec.Fields[i].Transform.apply(&a.columns[source], values[source]); err != nil {
					return nil, fmt.Errorf("partition %s: %w", a.spec.Fields[i].Name, err)
				}
			}
			return tuple, nil
		},
	}
}

// folder names a partition for people only, since manifests have the values. So it keeps to a few
// characters that no reader takes for a part of a URI.
func (a *appender) folder(tuple []row.Value) (string, error) {
	const maxValue = 64
	plain := func(r rune) rune {
		if r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r == '-' || r == '.' {
			return r
		}
		return '_'
	}
	folder := dataDir
	for i, f := range a.spec.Fields {
		text := f.Transform.text(&a.tuple[i], tuple[i])
		if name := strings.Map(plain, text.Bytes()); !text.IsNull() {
			text = row.String(name[:min(len(name), maxValue)])
		}
		folder = path.Join(folder, folderName(f.Name, text))
	}
	return folder, nil
}
