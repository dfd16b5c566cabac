package hive

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/lake/internal/fileset"
	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/catalog/lake/internal/tableformat"
	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/codec/hivetext"
	"github.com/miniyt/miniyt/internal/codec/parquet"
	"github.com/miniyt/miniyt/internal/codec/rcfile"
	"github.com/miniyt/miniyt/internal/data/row"
)

// Table implements [tableformat.Table]. Its file format is one that [Supports] accepts.
type Table struct {
	// Columns are in the files, and Keys in the names of their folders.
	Columns, Keys []field.Field
	Properties    map[string]string
	Storage       *catalog.Storage
}

// fileFormats are those that a table in this layout can have.
var fileFormats = map[catalog.Format]func(*Table) (fileset.Format, error){
	catalog.Parquet: func(t *Table) (fileset.Format, error) {
		// Decimals and timestamps are as Hive itself writes them.
		options := parquet.Options{FixedDecimals: true, Int96Timestamps: !t.is("hive.parquet.write.int64.timestamp")}
		return fileset.Relabel(fileset.Parquet(options), t.label), nil
	},
	catalog.Avro: func(t *Table) (fileset.Format, error) { return fileset.Relabel(fileset.Avro(), t.label), nil },
	catalog.ORC:  func(t *Table) (fileset.Format, error) { return fileset.Relabel(fileset.ORC(), t.label), nil },
	catalog.RCFile: func(t *Table) (fileset.Format, error) {
		layout, err := rcfile.NewLayout(t.Columns, t.Properties)
		return fileset.RCFile(layout), err
	},
	catalog.TextFile: func(t *Table) (fileset.Format, error) {
		delimiters := [3]string{t.Storage.FieldDelimiter, t.Storage.CollectionDelimiter, t.Storage.MapKeyDelimiter}
		dialect, err := hivetext.NewDialect(t.Columns, delimiters, t.Properties)
		return fileset.Text(dialect), err
	},
}

// Supports reports whether files of this format can be read.
func Supports(format catalog.Format) bool { return fileFormats[format] != nil }

// Files implements [tableformat.Table].
func (t *Table) Files(dir storage.Dir, at tableformat.AsOf) ([]field.Field, []fileset.File, error) {
	if at != (tableformat.AsOf{}) {
		return nil, nil, tableformat.ErrNoSnapshot
	}
	format, err := fileFormats[t.Storage.Format](t)
	if err != nil {
		return nil, nil, err
	}
	files, err := listFiles(dir, t.Keys, format)
	return slices.Concat(t.Columns, t.Keys), files, err
}

// Append implements [tableformat.Table].
func (t *Table) Append(dir storage.Dir) (tableformat.Append, error) {
	if t.Storage.Format == catalog.RCFile {
		return nil, fileset.ErrRCFileIsReadOnly
	}
	format, err := fileFormats[t.Storage.Format](t)
	return appender{table: t, dir: dir, format: format}, err
}

type appender struct {
	table  *Table
	dir    storage.Dir
	format fileset.Format
}

func (a appender) Layout() fileset.Layout {
	t := a.table
	return fileset.Layout{
		Columns: t.Columns, Format: a.format,
		Tuple:  func(values []row.Value) ([]row.Value, error) { return values[len(t.Columns):], nil },
		Folder: func(tuple []row.Value) (string, error) { return folderOf(t.Keys, tuple) },
	}
}

func (appender) Follow(tableformat.Table) {}

func (a appender) Commit(stage storage.Stage, _ []fileset.Written, _ time.Time) (int64, error) {
	if err := checkNoLog(a.dir, "the folder"); err != nil {
		return 0, err
	}
	return 0, stage.Commit()
}

func (t *Table) is(property string) bool { return strings.EqualFold(t.Properties[property], "true") }

// label gives the columns of another program's file the table's names, where they go by position, and
// refuses a file whose values would all be taken for missing.
func (t *Table) label(name string, columns []field.Field) ([]field.Field, error) {
	isORC := t.Storage.Format == catalog.ORC
	if fileset.Own(name) || isORC && len(columns) == 0 { // Spark 2 writes no columns where it has no rows
		return columns, nil
	}
	if unnamed(columns) || isORC && t.is("orc.force.positional.evolution") || !isORC && t.is("parquet.column.index.access") {
		return t.byPosition(columns), nil
	}
	inFile := func(f field.Field) bool { return field.Find(columns, &f) >= 0 }
	if !slices.ContainsFunc(t.Columns, inFile) {
		return nil, fmt.Errorf("it has none of the table's columns, but %.256s", cmp.Or(namesOf(columns), "none at all"))
	}
	for folder := range strings.SplitSeq(path.Dir(name), "/") {
		key, _, isPartition := strings.Cut(folder, "=")
		at := field.Find(t.Columns, &field.Field{Name: key})
		if isPartition && at >= 0 && !inFile(t.Columns[at]) {
			return nil, fmt.Errorf("only the name of its folder has column %s; declare that as a partition", key)
		}
	}
	return columns, nil
}

// unnamed reports whether the columns are _col0, _col1 and so on, as in the result of a Hive query.
func unnamed(columns []field.Field) bool {
	for i, f := range columns {
		if f.Name != "_col"+strconv.Itoa(i) {
			return false
		}
	}
	return len(columns) > 0
}

func (t *Table) byPosition(columns []field.Field) []field.Field {
	columns = slices.Clone(columns)
	for i := range columns {
		columns[i].Name = ""
		if i < len(t.Columns) {
			columns[i].Name = t.Columns[i].Name
		}
	}
	return columns
}

func namesOf(columns []field.Field) string {
	names := make([]string, len(columns))
	for i := range columns {
		names[i] = columns[i].Name
	}
	return strings.Join(names, ", ")
}
