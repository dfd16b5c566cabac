package datafile

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"

	"github.com/miniyt/miniyt/internal/data/epoch"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yson"
)

const (
	// alignedRows is how many rows are held back to find the widths of the columns.
	alignedRows = 1000
	// maxPadding keeps one long value from widening its whole column. No value is cut.
	maxPadding = 60
)

// alignedEncoder writes a table for a person at a terminal.
type alignedEncoder struct {
	columns []schema.Column
	shapes  []*shape
	widths  []int
	right   []bool
	spans   []bool     // the columns of intervals
	held    [][]string // the header and the first rows; nil once they are written
}

func newAlignedEncoder(s *schema.Schema) encoder {
	e := &alignedEncoder{columns: s.Columns, shapes: shapesOf(s), widths: make([]int, len(s.Columns))}
	var header []string
	for i, c := range s.Columns {
		shape := e.shapes[i]
		header = append(header, printable(c.Name))
		t := c.Normalize().Type
		e.spans = append(e.spans, t == schema.TypeInterval || t == schema.TypeInterval64)
		e.right = append(e.right, shape.decimal || shape.kind.Fixed() && shape.kind != row.KindBoolean && shape.unit == 0)
	}
	e.held = [][]string{header}
	return e
}

func (*alignedEncoder) begin(dst []byte) []byte { return dst }

func (e *alignedEncoder) append(dst []byte, r row.Row, _ int64) ([]byte, error) {
	cells := make([]string, len(e.columns))
	for i := range cells {
		v := valueAt(r, i, e.columns[i].Name)
		if e.spans[i] && !v.IsNull() {
			v = row.String(epoch.IntervalText(v.Int64()))
		}
		text, err := appendCell(nil, v, e.shapes[i])
		if err != nil { // binary strings within: YSON can show them
			if text, err = yson.MarshalFormat(v, yson.FormatText); err != nil {
				return dst, err
			}
		}
		cells[i] = printable(string(text))
		if v.IsNull() {
			cells[i] = "NULL"
		}
	}
	if e.held == nil {
		return e.line(dst, cells), nil
	}
	e.held = append(e.held, cells)
	if len(e.held) > alignedRows {
		dst = e.release(dst)
	}
	return dst, nil
}

func (e *alignedEncoder) release(dst []byte) []byte {
	rule := make([]string, len(e.widths))
	for i := range rule {
		for _, cells := range e.held {
			e.widths[i] = max(e.widths[i], min(displayWidth(cells[i]), maxPadding))
		}
		rule[i] = strings.Repeat("-", e.widths[i])
	}
	for _, cells := range append([][]string{e.held[0], rule}, e.held[1:]...) {
		dst = e.line(dst, cells)
	}
	e.held = nil
	return dst
}

func (e *alignedEncoder) line(dst []byte, cells []string) []byte {
	padded := make([]string, len(cells))
	for i, text := range cells {
		padding := strings.Repeat(" ", max(0, e.widths[i]-displayWidth(text)))
		padded[i] = text + padding
		if e.right[i] {
			padded[i] = padding + text
		}
	}
	return fmt.Appendln(dst, strings.TrimRight(strings.Join(padded, "  "), " "))
}

func (e *alignedEncoder) end(dst []byte, _ int64) []byte {
	if e.held == nil {
		return dst
	}
	return e.release(dst)
}

// printable escapes what a terminal would obey instead of showing.
func printable(s string) string {
	unsafe := func(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }
	if utf8.ValidString(s) && !strings.ContainsFunc(s, unsafe) {
		return s
	}
	quoted := strconv.QuoteToGraphic(s)
	return quoted[1 : len(quoted)-1]
}

func displayWidth(s string) (cells int) {
	for _, r := range s {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			cells += 2
		default:
			cells++
		}
	}
	return cells
}
