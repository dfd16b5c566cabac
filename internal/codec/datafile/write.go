package datafile

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/miniyt/miniyt/internal/codec/parquet"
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

// encoder writes presented rows. Errors of the output stay in its bufio.Writer.
type encoder interface {
	write(r row.Row) error
	finish()
}

// Write writes the rows of src, which follow s and are spelled as [typecheck.OptionsOf] says, and counts them.
func (o Output) Write(out io.Writer, s *schema.Schema, src row.Source) (rows int64, err error) {
	if err := o.checkFormat(); err != nil {
		return 0, err
	}
	if o.Format == Parquet {
		return parquet.Write(out, s, src)
	}
	w := bufio.NewWriterSize(out, 64<<10)
	e, p := o.newEncoder(w, s), newPresenter(s, src, o.Format == YSON)
	for {
		record, err := src.Next()
		if err == io.EOF {
			e.finish()
			return rows, w.Flush()
		} else if err != nil {
			return rows, err
		}
		if record.Type != row.RecordRow {
			continue
		}
		rows++
		r, err := p.present(record.Row)
		if err == nil {
			err = e.write(r)
		}
		if err != nil {
			return rows, fmt.Errorf("cannot write row %d: %w", rows, err)
		}
	}
}

func (o Output) newEncoder(w *bufio.Writer, s *schema.Schema) encoder {
	switch o.Format {
	case CSV:
		return newDelimitedEncoder(w, s, cmp.Or(o.Delimiter, ','), o)
	case TSV:
		return newDelimitedEncoder(w, s, cmp.Or(o.Delimiter, '\t'), o)
	case Aligned:
		return newAlignedEncoder(w, s)
	case YSON:
		return ysonEncoder{w, yson.NewWriterFormat(nil, yson.FormatText)}
	}
	return newJSONEncoder(w, s, o.Format == JSONArray)
}

// scalarText is [row.Text], but for doubles, which it spells as spreadsheets read them.
func scalarText(v row.Value) string {
	if size := math.Abs(v.Double()); v.Kind() != row.KindDouble || size == 0 || size >= 1e-6 && size < 1e15 {
		return row.Text(v)
	}
	return strings.Replace(strings.TrimPrefix(strconv.FormatFloat(v.Double(), 'e', -1, 64), "+"), "Inf", "Infinity", 1)
}

// cellText spells a value for a cell: a list or a map as JSON.
func cellText(v row.Value, s *shape) (string, error) {
	if v.Kind() != row.KindAny {
		v, _ = s.spell(v)
		return scalarText(v), nil
	}
	w := newJSONWriter()
	w.value(v, s)
	return string(w.Buf), w.Err
}

// valueAt returns a column of a row, which is usually at its position in the schema.
func valueAt(r row.Row, i int, name string) row.Value {
	if i < len(r) && r[i].Name == name {
		return r[i].Value
	}
	v, _ := r.Get(name)
	return v
}

type ysonEncoder struct {
	w    *bufio.Writer
	line *yson.Writer
}

func (e ysonEncoder) write(r row.Row) error {
	e.line.Reset()
	if err := cmp.Or(r.MarshalYSON(e.line), e.line.Err()); err != nil {
		return err
	}
	_, err := e.w.Write(append(e.line.Buffer(), ";\n"...))
	return err
}

func (ysonEncoder) finish() {}
