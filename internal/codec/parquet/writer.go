package parquet

import (
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"

	"github.com/miniyt/miniyt/internal/codec/blocksum"
	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/yt/schema"
)

const (
	// A row group is the unit of both pruning and parallel reads, and is held in memory until it ends.
	groupRows, groupWeight = 128 << 10, 32 << 20
	// Rows are handed to the library a run at a time.
	runRows, runWeight = 512, 1 << 20
	dictionaryBytes    = 256 << 10 // beyond it, a column chunk goes on without a dictionary
)

// Writer writes a Parquet file, compressed with Snappy. After an error it must be dropped.
type Writer struct {
	options Options
	out     sealer
	file    *parquet.GenericWriter[any]
	columns []*shredder
	leaves  [][]parquet.Value // the current run

	run, group struct{ rows, weight int64 }
}

// Options choose the older spellings of types, which are all that Hive reads before version 4.
type Options struct {
	FixedDecimals   bool // no decimal is an integer
	Int96Timestamps bool
}

// NewWriter starts a file with these columns. An any is written as YSON text.
func NewWriter(out io.Writer, columns []field.Field) (*Writer, error) {
	return Options{}.NewWriter(out, columns)
}

// NewWriter is [NewWriter] with these options.
func (o Options) NewWriter(out io.Writer, columns []field.Field) (*Writer, error) {
	if len(columns) == 0 {
		return nil, errors.New("a Parquet file needs at least one column")
	}
	w := &Writer{options: o, out: sealer{out: out}}
	root := w.addStruct(columns, &w.columns, 0)
	// Hive 2 takes a count of nulls without the deprecated bounds for bounds of 0. It would misorder the
	// bounds of strings, but passes over them as long as it cannot parse the writer's name, as here.
	hive := o != Options{}
	w.file = parquet.NewGenericWriter[any](&w.out, parquet.NewSchema("schema", root), parquet.Compression(&parquet.Snappy),
		parquet.DataPageVersion(1), parquet.DictionaryMaxBytes(dictionaryBytes), parquet.DataPageStatistics(false),
		parquet.CreatedBy(application, "1.0.0", blocksum.Blank), parquet.DeprecatedDataPageStatistics(hive))
	if hive { // without these, Hive shifts timestamps by its own zone, and takes old dates for Julian
		w.file.SetKeyValueMetadata("writer.time.zone", "UTC")
		w.file.SetKeyValueMetadata("writer.date.proleptic", "true")
	}
	return w, nil
}

// WriteRow adds a row of valid values in stored form, one for each column.
func (w *Writer) WriteRow(values []row.Value) error {
	for i, column := range w.columns {
		if err := w.shred(column, values[i], 0, 0); err != nil {
			return fmt.Errorf("column %s: %w", column.Name, err)
		}
		w.run.weight += values[i].Weight()
	}
	w.run.rows++
	if w.run.rows < runRows && w.run.weight < runWeight {
		return nil
	}
	return w.endRun()
}

func (w *Writer) endRun() error {
	for i, column := range w.file.ColumnWriters() {
		if _, err := column.WriteRowValues(w.leaves[i]); err != nil {
			return err
		}
		w.leaves[i] = w.leaves[i][:0]
	}
	w.group.rows, w.group.weight = w.group.rows+w.run.rows, w.group.weight+w.run.weight
	w.run.rows, w.run.weight = 0, 0
	if w.group.rows < groupRows && w.group.weight < groupWeight {
		return nil
	}
	w.group.rows, w.group.weight = 0, 0
	return w.file.Flush()
}

// Close writes the footer. It does not close the output.
func (w *Writer) Close() error {
	if w.run.rows > 0 {
		if err := w.endRun(); err != nil {
			return err
		}
	}
	if err := w.file.Flush(); err != nil {
		return err
	}
	return w.out.finish(w.file.Close)
}

// Write writes the rows of src as a whole file, and returns how many there were. They must follow
// s, spelt as [typecheck.OptionsOf] says; a cell that s does not list is an error.
func Write(out io.Writer, s *schema.Schema, src row.Source) (rows int64, err error) {
	columns := field.Of(s)
	w, err := NewWriter(out, columns)
	if err != nil {
		return 0, err
	}
	w.noteOwnTypes(columns)
	plain := schema.Schema{Strict: new(true)} // without expressions, whose values a checker would drop
	for _, c := range s.Columns {
		plain.Columns = append(plain.Columns, schema.Column{Name: c.Name, ComplexType: c.LogicalType()}.Normalize())
	}
	checker, spelling, values := typecheck.Compile(&plain), typecheck.OptionsOf(src), make([]row.Value, len(columns))
	for {
		record, err := src.Next()
		switch {
		case err == io.EOF:
			return rows, w.Close()
		case err != nil:
			return rows, err
		case record.Type != row.RecordRow:
			continue
		}
		if _, err = checker.Row(record.Row, spelling, values, nil); err == nil {
			err = w.WriteRow(values)
		}
		rows++
		if err != nil {
			return rows, fmt.Errorf("row %d: %w", rows, err)
		}
	}
}
