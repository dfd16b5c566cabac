package hive

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/miniyt/miniyt/catalog/lake/internal/fileset"
	"github.com/miniyt/miniyt/internal/codec/avro"
	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/codec/hivetext"
	"github.com/miniyt/miniyt/internal/codec/parquet"
	"github.com/miniyt/miniyt/internal/data/row"
)

// Table is what the catalog knows of a table in Hive's layout. Each of its exported methods returns
// how the table is read and written in one format.
type Table struct {
	Columns, Keys []field.Field
	Properties    map[string]string
}

// Parquet has decimals and timestamps as Hive itself writes them.
func (t *Table) Parquet() (*fileset.Format, fileset.Layout, error) {
	options := parquet.Options{FixedDecimals: true, Int96Timestamps: !t.is("hive.parquet.write.int64.timestamp")}
	layout := t.layout(".parquet", func(out *os.File) (field.RowWriter, error) { return options.NewWriter(out, t.Columns) })
	return fileset.Parquet.Relabel(t.label), layout, nil
}

// Avro has the spellings of [avro.NewWriter].
func (t *Table) Avro() (*fileset.Format, fileset.Layout, error) {
	layout := t.layout(".avro", func(out *os.File) (field.RowWriter, error) { return avro.NewWriter(out, t.Columns), nil })
	return fileset.Avro.Relabel(t.label), layout, nil
}

// Text takes the delimiters of [hivetext.NewDialect].
func (t *Table) Text(delimiters [3]string) (*fileset.Format, fileset.Layout, error) {
	dialect, err := hivetext.NewDialect(t.Columns, delimiters, t.Properties)
	layout := t.layout(".txt", func(out *os.File) (field.RowWriter, error) { return dialect.NewWriter(out) })
	open := func(name string, file *os.File, _ int64) (field.File, error) {
		r, err := dialect.NewReader(name, file, fileset.Own(name))
		return field.Sequential(r), err
	}
	return &fileset.Format{Open: open}, layout, err
}

func (t *Table) is(property string) bool { return strings.EqualFold(t.Properties[property], "true") }

func (t *Table) layout(extension string, newWriter func(*os.File) (field.RowWriter, error)) fileset.Layout {
	return fileset.Layout{
		Stored: len(t.Columns), Extension: extension, NewWriter: newWriter,
		Tuple:  func(values []row.Value) ([]row.Value, error) { return values[len(t.Columns):], nil },
		Folder: func(tuple []row.Value) (string, error) { return folderOf(t.Keys, tuple) },
	}
}

// label gives the columns of another program's file the table's names, where they go by position, and
// refuses a file whose values would all be taken for missing.
func (t *Table) label(name string, columns []field.Field) ([]field.Field, error) {
	if fileset.Own(name) {
		return columns, nil
	}
	if unnamed(columns) || t.is("parquet.column.index.access") {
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
