package hivetext

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/codec/sniff"
	"github.com/miniyt/miniyt/internal/data/row"
)

// Writer is a [field.RowWriter]. It refuses a value that would read back as another.
type Writer struct {
	*Dialect
	out     *bufio.Writer
	line    []byte
	started bool
}

// NewWriter starts a file with its header lines, of which the first names the columns.
func (d *Dialect) NewWriter(out io.Writer) (*Writer, error) {
	w := &Writer{Dialect: d, out: bufio.NewWriterSize(out, 64<<10), started: d.header > 0}
	if d.header == 0 {
		return w, nil
	}
	names := make([]string, len(d.columns))
	for i := range names {
		names[i] = d.columns[i].Name
	}
	_, err := w.out.WriteString(strings.Join(names, string(d.separators[0])) + strings.Repeat("\n", d.header))
	return w, err
}

// WriteRow implements [field.RowWriter].
func (w *Writer) WriteRow(values []row.Value) (err error) {
	w.line = w.line[:0]
	for i := range w.columns {
		if i > 0 {
			w.line = append(w.line, w.separators[0])
		}
		if err := w.value(&w.columns[i], values[i], 1); err != nil {
			return fmt.Errorf("column %s: %w", w.columns[i].Name, err)
		}
	}
	if len(w.line) >= maxLine {
		return fmt.Errorf("a line may take at most %d MiB", maxLine>>20)
	}
	if !w.started && (bytes.HasPrefix(w.line, []byte(sniff.ByteOrderMark)) || foreignFormat(w.line) != "") {
		_, _ = w.out.WriteString(sniff.ByteOrderMark) // so that the row is not taken for a file's signature
	}
	w.started = true
	_, err = w.out.Write(append(w.line, '\n')) // the buffer keeps an earlier error
	return err
}

// value appends v, which lies inside depth levels of separators.
func (w *Writer) value(f *field.Field, v row.Value, depth int) (err error) {
	if v.IsNull() {
		w.line = append(w.line, w.null...)
		return nil
	}
	start := len(w.line)
	if f.Composite() {
		err = w.composite(f, v, depth)
	} else {
		err = w.scalar(f, v, depth)
	}
	if err == nil && string(w.line[start:]) == w.null {
		return fmt.Errorf("a value spelt %q would read as null; see serialization.null.format", w.null)
	}
	return err
}

func (w *Writer) composite(f *field.Field, v row.Value, depth int) error {
	start := len(w.line)
	items, err := f.Split(v)
	for i := 0; err == nil && i < len(items); i++ {
		if i > 0 {
			w.line = append(w.line, w.separators[depth])
		}
		err = w.value(f.Part(i), items[i], depth+1)
	}
	if err == nil && f.Type == field.List && len(items) > 0 && len(w.line) == start {
		return fmt.Errorf("a list of one empty item would read as an empty list")
	}
	return err
}

func (w *Writer) scalar(f *field.Field, v row.Value, depth int) error {
	text, ok := Format(f, v)
	if !ok {
		return fmt.Errorf("TEXTFILE cannot hold %s", text)
	}
	for _, b := range []byte(text) {
		// A deeper separator ends nothing here, so a printable one, as the colon of a time, may stay.
		level := bytes.IndexByte(w.separators, b)
		special := b == '\n' || b == '\r' || level >= 0 && (level < depth || b < '\t')
		switch {
		case w.escape == "" && special:
			return fmt.Errorf("%.64q holds the separator %q; the table property escape.delim would allow that", text, b)
		case b == '\n':
			w.line = append(w.line, w.escape[0], 'n')
		case b == '\r':
			w.line = append(w.line, w.escape[0], 'r')
		case special || w.escape != "" && b == w.escape[0]:
			w.line = append(w.line, w.escape[0], b)
		default:
			w.line = append(w.line, b)
		}
	}
	return nil
}

// Close implements [field.RowWriter].
func (w *Writer) Close() error { return w.out.Flush() }
