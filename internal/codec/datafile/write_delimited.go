package datafile

import (
	"bufio"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
)

type delimitedEncoder struct {
	w         *bufio.Writer
	columns   []schema.Column
	delimiter byte
	shapes    []*shape
	output    Output
	guarded   []int // how many values of each column got an apostrophe
	line      []byte
}

func newDelimitedEncoder(w *bufio.Writer, s *schema.Schema, delimiter byte, o Output) encoder {
	e := &delimitedEncoder{w: w, columns: s.Columns, delimiter: delimiter, shapes: shapesOf(s), output: o}
	e.guarded = make([]int, len(s.Columns))
	if o.NoHeader {
		return e
	}
	for i, c := range s.Columns {
		e.appendText(c.Name, i)
		e.line = append(e.line, delimiter)
	}
	_ = e.endLine() // a later write or the flush reports it
	return e
}

func (e *delimitedEncoder) write(r row.Row) error {
	for i := range e.columns {
		v := valueAt(r, i, e.columns[i].Name)
		text, err := cellText(v, e.shapes[i])
		switch {
		case err != nil:
			return fmt.Errorf("column %q: %w", e.columns[i].Name, err)
		case v.IsNull():
			e.line = append(e.line, e.output.Null...)
		case !utf8.ValidString(text):
			return fmt.Errorf("column %q: %w", e.columns[i].Name, errBinary)
		case v.Kind() >= row.KindString && !e.shapes[i].decimal, e.output.Delimiter != 0 && strings.IndexByte(text, e.delimiter) >= 0:
			e.appendText(text, i)
		default:
			e.line = append(e.line, text...)
		}
		e.line = append(e.line, e.delimiter)
	}
	// Some readers skip a blank line. Quotes keep the row for them, except where they would make it an empty string.
	if len(e.line) == 1 && (e.shapes[0].kind != row.KindString || e.shapes[0].decimal) {
		e.line = append([]byte(`""`), e.line...)
	}
	return e.endLine()
}

func (e *delimitedEncoder) appendText(text string, column int) {
	if !e.output.Raw && isFormula(text) {
		e.guarded[column]++
		text = "'" + text
	}
	// All the usual delimiters are quoted, since a spreadsheet may split on any, and so expose a formula.
	plain := !strings.ContainsAny(text, "\",;|\t\r\n") && strings.IndexByte(text, e.delimiter) < 0
	if plain && text != "" && text != e.output.Null && text == trimSpaces(text) {
		e.line = append(e.line, text...)
		return
	}
	e.line = append(append(append(e.line, '"'), strings.ReplaceAll(text, `"`, `""`)...), '"')
}

// harmless is a number, a telephone number or a handle. None can call a function or a program.
var harmless = lazyRegexp(`^(-[\d.]*|\+\d[\d ().-]*|@[\pL\d_.]+)$`)

func isFormula(text string) bool {
	text = trimSpaces(text)
	if text == "" || strings.IndexByte("=+-@\t\r\n", text[0]) < 0 {
		return false
	}
	return !harmless().MatchString(text)
}

func (e *delimitedEncoder) endLine() error {
	_, err := e.w.Write(append(e.line[:max(0, len(e.line)-1)], '\n'))
	e.line = e.line[:0]
	return err
}

func (e *delimitedEncoder) finish() {
	for i, n := range e.guarded {
		if n > 0 && e.output.Notice != nil {
			e.output.Notice(fmt.Sprintf("in column %q, an apostrophe was put before text that a spreadsheet would run as a formula "+
				"(values changed: %d); pass --raw to write it as it is", e.columns[i].Name, n))
		}
	}
}
