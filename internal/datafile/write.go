package datafile

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/miniyt/miniyt/internal/row"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yson"
)

// Output says how to write rows.
type Output struct {
	Format string
	// Raw leaves text that a spreadsheet would take for a formula as it is.
	Raw bool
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
	if o.Raw && o.Format != CSV && o.Format != TSV {
		return fmt.Errorf("--raw is only for writing CSV and TSV, and the format is %s", o.Format)
	}
	return nil
}

func (o Output) checkFormat() error {
	switch o.Format {
	case CSV, TSV, JSON, JSONArray, YSON, Aligned:
		return nil
	case Parquet:
		if parquet.Write == nil {
			return errNoParquet
		}
		return nil
	}
	return fmt.Errorf("unknown format %q: expected table, csv, tsv, json, json-array, yson or parquet", o.Format)
}

// encoder writes presented rows. Errors of the output stay in its bufio.Writer.
type encoder interface {
	write(r row.Row) error
	finish()
}

// Write writes the rows of src, which follow s and are in stored or named form, and counts them.
func (o Output) Write(out io.Writer, s *schema.Schema, src row.Source) (rows int64, err error) {
	if err := o.checkFormat(); err != nil {
		return 0, err
	}
	if o.Format == Parquet {
		return parquet.Write(out, s, src)
	}
	w := bufio.NewWriterSize(out, 64<<10)
	e, p := o.newEncoder(w, s), newPresenter(s, o.Format == YSON)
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
		return newDelimitedEncoder(w, s, ',', o.Raw)
	case TSV:
		return newDelimitedEncoder(w, s, '\t', o.Raw)
	case Aligned:
		return newAlignedEncoder(w, s)
	case YSON:
		return ysonEncoder{w, yson.NewWriterFormat(nil, yson.FormatText)}
	}
	return &jsonEncoder{w: w, array: o.Format == JSONArray}
}

// scalarText is [row.Text], but for doubles, which it spells as spreadsheets read them.
func scalarText(v row.Value) string {
	if size := math.Abs(v.Double()); v.Kind() != row.KindDouble || size == 0 || size >= 1e-6 && size < 1e15 {
		return row.Text(v)
	}
	return strings.Replace(strings.TrimPrefix(strconv.FormatFloat(v.Double(), 'e', -1, 64), "+"), "Inf", "Infinity", 1)
}

// cellText spells a value for a cell: a list or a map as JSON.
func cellText(v row.Value) (string, error) {
	if v.Kind() != row.KindAny {
		return scalarText(v), nil
	}
	text, err := appendJSON(nil, v)
	return string(text), err
}

// valueAt returns a column of a row, which is usually at its position in the schema.
func valueAt(r row.Row, i int, name string) row.Value {
	if i < len(r) && r[i].Name == name {
		return r[i].Value
	}
	v, _ := r.Get(name)
	return v
}

type delimitedEncoder struct {
	w         *bufio.Writer
	columns   []schema.Column
	delimiter byte
	raw       bool
	line      []byte
}

func newDelimitedEncoder(w *bufio.Writer, s *schema.Schema, delimiter byte, raw bool) encoder {
	e := &delimitedEncoder{w: w, columns: s.Columns, delimiter: delimiter, raw: raw}
	for _, c := range s.Columns {
		e.appendText(c.Name)
		e.line = append(e.line, delimiter)
	}
	_ = e.endLine() // a later write or the flush reports it
	return e
}

func (e *delimitedEncoder) write(r row.Row) error {
	for i := range e.columns {
		v := valueAt(r, i, e.columns[i].Name)
		text, err := cellText(v)
		switch {
		case err != nil:
			return fmt.Errorf("column %q: %w", e.columns[i].Name, err)
		case !utf8.ValidString(text):
			return fmt.Errorf("column %q: %w", e.columns[i].Name, errBinary)
		case v.Kind() >= row.KindString:
			e.appendText(text)
		default:
			e.line = append(e.line, text...)
		}
		e.line = append(e.line, e.delimiter)
	}
	if len(e.line) == len(e.columns) {
		e.line = append([]byte(`""`), e.line...) // or readers would skip the row as blank
	}
	return e.endLine()
}

func (e *delimitedEncoder) appendText(text string) {
	if !e.raw && isFormula(text) {
		text = "'" + text
	}
	// All the usual delimiters are quoted, since a spreadsheet may split on any, and so expose a formula.
	if text != "" && text == trimSpaces(text) && !strings.ContainsAny(text, "\",;|\t\r\n") {
		e.line = append(e.line, text...)
		return
	}
	e.line = append(append(append(e.line, '"'), strings.ReplaceAll(text, `"`, `""`)...), '"')
}

func isFormula(text string) bool {
	if text = trimSpaces(text); text == "" || strings.IndexByte("=+-@\t\r\n", text[0]) < 0 {
		return false
	}
	return text[0] != '-' || text == "-" || strings.Trim(text[1:], "0123456789.") != ""
}

func (e *delimitedEncoder) endLine() error {
	_, err := e.w.Write(append(e.line[:max(0, len(e.line)-1)], '\n'))
	e.line = e.line[:0]
	return err
}

func (*delimitedEncoder) finish() {}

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
