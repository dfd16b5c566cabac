package datafile

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"runtime"
	"strconv"

	"github.com/miniyt/miniyt/internal/base/parallel"
	"github.com/miniyt/miniyt/internal/codec/parquet"
	"github.com/miniyt/miniyt/internal/data/epoch"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yson"
)

// Output says how to write rows.
type Output struct {
	Format string
	// Raw leaves text that a spreadsheet would take for a formula as it is.
	Raw bool
	// Delimiter, NoHeader and Null change CSV and TSV. Null is the text of no value.
	Delimiter byte
	NoHeader  bool
	Null      string
	// Notice, if set, is told of the values that were changed for want of Raw.
	Notice func(message string)
}

// NeedsColumns reports whether the format takes only the columns that a schema declares.
func (o Output) NeedsColumns() bool {
	return o.Format != JSON && o.Format != JSONArray && o.Format != YSON
}

// Validate refuses a format that cannot be written, and an option that it lacks.
func (o Output) Validate() error {
	if err := o.checkFormat(); err != nil {
		return err
	}
	if o.Format == CSV || o.Format == TSV {
		return (&Options{Delimiter: o.Delimiter}).validate()
	}
	if o.Delimiter != 0 || o.NoHeader || o.Null != "" {
		return fmt.Errorf("DELIMITER, HEADER and NULL are only for CSV and TSV, and the format is %s", o.Format)
	}
	if o.Raw {
		return fmt.Errorf("--raw is only for writing CSV and TSV, and the format is %s", o.Format)
	}
	return nil
}

func (o Output) checkFormat() error {
	switch o.Format {
	case CSV, TSV, JSON, JSONArray, YSON, Aligned, Parquet:
		return nil
	}
	return fmt.Errorf("unknown format %q: expected table, csv, tsv, json, json-array, yson or parquet", o.Format)
}

// encoder spells presented rows. Each core has one, which gets runs of consecutive rows.
type encoder interface {
	// begin appends what comes before all rows, and end what follows them.
	begin(dst []byte) []byte
	end(dst []byte, rows int64) []byte
	// append appends a row, which so many precede.
	append(dst []byte, r row.Row, before int64) ([]byte, error)
}

// textRun is the rows that one core is spelling.
type textRun struct {
	encoder
	presenter *presenter
	before    int64
	cells     row.Row
	ends      []int     // of each row, in cells
	batch     row.Batch // has the rows instead, if the source gives them so
	names     []string
	text      []byte
}

// Write writes the rows of src, which follow s and are spelled as [typecheck.OptionsOf] says, and counts them.
func (o Output) Write(out io.Writer, s *schema.Schema, src row.Source) (rows int64, err error) {
	if err := o.checkFormat(); err != nil {
		return 0, err
	}
	if o.Format == Parquet {
		return parquet.Write(out, s, src)
	}
	runs, newEncoder := make([]textRun, runtime.GOMAXPROCS(0)), o.encoders(s)
	batches := row.BatchesOf(src)
	if o.Format == Aligned {
		runs = runs[:1] // the widths of its columns come from the first rows
	}
	err = parallel.Ordered(len(runs), parallel.Steps{
		Take: func(i int) (more bool, err error) {
			if runs[i].encoder == nil {
				runs[i] = textRun{encoder: newEncoder(), presenter: newPresenter(s, src, o.Format == YSON)}
			}
			runs[i].before = rows
			if batches != nil {
				more, err = runs[i].readBatch(batches)
			} else {
				more, err = runs[i].read(src)
			}
			rows += int64(runs[i].len())
			return more, err
		},
		Work: func(i int) error { return runs[i].spell() },
		Finish: func(i int) error {
			_, err := out.Write(runs[i].text)
			return err
		},
	})
	if err == nil {
		_, err = out.Write(runs[0].end(nil, rows))
	}
	return rows, err
}

// read takes the next rows of src, and reports whether more may follow.
func (r *textRun) read(src row.Source) (more bool, _ error) {
	const runCells, runBytes = 8 << 10, 256 << 10
	r.cells, r.ends = r.cells[:0], r.ends[:0]
	for size := 0; len(r.cells)+len(r.ends) < runCells && size < runBytes; {
		record, err := src.Next()
		if err == io.EOF {
			return false, nil
		} else if err != nil {
			return false, err
		}
		if record.Type != row.RecordRow {
			continue
		}
		r.cells = append(r.cells, record.Row...)
		r.ends = append(r.ends, len(r.cells))
		for i := range record.Row {
			size += len(record.Row[i].Value.Bytes())
		}
	}
	return true, nil
}

func (r *textRun) readBatch(src row.BatchSource) (more bool, _ error) {
	r.batch.Len = 0
	names, b, err := src.NextBatch()
	if err == io.EOF {
		return false, nil
	} else if err != nil {
		return false, err
	}
	r.names = names
	r.batch.AppendBatch(b)
	return true, nil
}

func (r *textRun) len() int { return len(r.ends) + r.batch.Len }

// row returns row i, which the caller may change.
func (r *textRun) row(i int) row.Row {
	switch {
	case r.batch.Len > 0:
		r.cells = row.Sized(r.cells, len(r.names))
		for c, name := range r.names {
			r.cells[c].Name, r.cells[c].Value = name, r.batch.Cols[c].Value(i)
		}
		return r.cells
	case i == 0:
		return r.cells[:r.ends[0]]
	}
	return r.cells[r.ends[i-1]:r.ends[i]]
}

func (r *textRun) spell() error {
	r.text = r.text[:0]
	if r.before == 0 {
		r.text = r.begin(r.text)
	}
	for i := range r.len() {
		cells, before := r.row(i), r.before+int64(i)
		err := r.presenter.present(cells)
		if err == nil {
			r.text, err = r.append(r.text, cells, before)
		}
		if err != nil {
			return fmt.Errorf("cannot write row %d: %w", before+1, err)
		}
	}
	return nil
}

// encoders returns what makes the encoders of one output.
func (o Output) encoders(s *schema.Schema) func() encoder {
	switch o.Format {
	case CSV:
		return newDelimitedOutput(s, cmp.Or(o.Delimiter, ','), o).encoder
	case TSV:
		return newDelimitedOutput(s, cmp.Or(o.Delimiter, '\t'), o).encoder
	case Aligned:
		return func() encoder { return newAlignedEncoder(s) }
	case YSON:
		return func() encoder { return ysonEncoder{yson.NewWriterFormat(nil, yson.FormatText)} }
	}
	return func() encoder { return newJSONEncoder(s, o.Format == JSONArray) }
}

// appendScalar is [row.AppendText], but for doubles, which it spells as spreadsheets read them.
func appendScalar(dst []byte, v row.Value) []byte {
	switch size := math.Abs(v.Double()); {
	case v.Kind() != row.KindDouble || size == 0 || size >= 1e-6 && size < 1e15:
		return row.AppendText(dst, v)
	case math.IsInf(v.Double(), 1):
		return append(dst, "Infinity"...)
	case math.IsInf(v.Double(), -1):
		return append(dst, "-Infinity"...)
	}
	return strconv.AppendFloat(dst, v.Double(), 'e', -1, 64)
}

func scalarText(v row.Value) string { return string(appendScalar(nil, v)) }

// appendCell spells a value for a cell: a list or a map as JSON.
func appendCell(dst []byte, v row.Value, s *shape) ([]byte, error) {
	switch {
	case v.Kind() == row.KindAny:
		w := newJSONWriter()
		w.Buf = dst
		w.value(v, s)
		return w.Buf, w.Err
	case s.unit != 0 && !v.IsNull():
		return epoch.AppendText(dst, v.Int64(), s.unit), nil
	}
	return appendScalar(dst, v), nil
}

// valueAt returns a column of a row, which is usually at its position in the schema.
func valueAt(r row.Row, i int, name string) row.Value {
	if i < len(r) && r[i].Name == name {
		return r[i].Value
	}
	v, _ := r.Get(name)
	return v
}

type ysonEncoder struct{ line *yson.Writer }

func (ysonEncoder) begin(dst []byte) []byte        { return dst }
func (ysonEncoder) end(dst []byte, _ int64) []byte { return dst }

func (e ysonEncoder) append(dst []byte, r row.Row, _ int64) ([]byte, error) {
	e.line.Reset()
	err := cmp.Or(r.MarshalYSON(e.line), e.line.Err())
	return append(append(dst, e.line.Buffer()...), ";\n"...), err
}
