package datafile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/datafile/literal"
	"github.com/miniyt/miniyt/internal/row"
)

// layout is what the two ends of a delimited file show: its syntax and its header. Finding it narrows
// the body of the input to the data rows.
type layout struct {
	dialect
	names []string
	// named tells the columns that the header names from those it leaves blank.
	named []bool
	// width is the number of cells that a record must have: up to the last named column.
	width int
}

// record is a sampled record.
type record struct {
	span
	cells         []cell
	filled, typed int
}

const (
	sampleRecords = 100
	// maxPreamble is how many records may stand above a header that is to be found unaided.
	maxPreamble = 30
)

func (in *input) findLayout(usual byte) (*layout, error) {
	head := in.peek(span{in.body.start, min(in.body.start+blockSize, in.body.end)})
	if hint, ok := strings.CutPrefix(strings.TrimPrefix(head, `"`), "sep="); ok && len(hint) > 1 && strings.IndexByte("\"\r\n", hint[1]) >= 0 {
		in.Delimiter, in.body.start = cmp.Or(in.Delimiter, hint[0]), in.startOfLine(2)
	}
	if in.NoHeader {
		in.body.start = in.startOfLine(in.DataLine)
	} else {
		in.body.start = in.startOfLine(in.HeaderLine)
	}
	l := &layout{dialect: dialect{quotes: !in.NoQuotes}}
	if i := strings.IndexAny(head, "\r\n"); i >= 0 {
		l.crlf = strings.HasPrefix(head[i:], "\r\n")
	}
	if in.Delimiter == 0 {
		in.Delimiter = in.findDelimiter(l.dialect, usual)
	}
	l.delimiter = in.Delimiter
	if err := in.cutFooter(l.dialect); err != nil {
		return nil, err
	}
	records, err := in.sample(l.dialect)
	if len(records) == 0 {
		return nil, cmp.Or(err, problemAt(in.body.start, "no rows are left from here on"))
	}
	return l, in.readHeader(l, records)
}

// sample returns the first records of the body, up to any that is malformed.
func (in *input) sample(d dialect) (records []record, _ error) {
	text, _, err := in.nextBlock(d, new(window), in.body.start)
	if err != nil {
		return nil, err
	}
	s := splitter{dialect: d}
	for s.reset(text, in.body.start); len(records) < sampleRecords; {
		if ok, err := s.next(); !ok || err != nil {
			return records, err
		}
		r := record{span: span{s.offset, s.base + int64(min(s.pos, len(text)))}, cells: s.cells()}
		for _, c := range r.cells {
			r.filled += count(c.text != "")
			r.typed += count(isTyped(c.text))
		}
		records = append(records, r)
	}
	return records, nil
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

// usualWidth returns the commonest number of cells above one, and how many records have it.
func usualWidth(records []record) (width, times int) {
	seen := map[int]int{}
	width = 1
	for _, r := range records {
		n := len(r.cells)
		if seen[n]++; n > 1 && seen[n] >= times {
			width, times = n, seen[n]
		}
	}
	return width, times
}

// findDelimiter picks the one that splits the most records alike. The comma loses a tie to a
// delimiter that gives as many cells, since it also stands in text and in numbers.
func (in *input) findDelimiter(d dialect, usual byte) byte {
	best, bestScore := usual, []int{0}
	for _, d.delimiter = range []byte{'\t', ';', ',', '|'} {
		records, _ := in.sample(d)
		width, times := usualWidth(records)
		if d.delimiter != usual && 2*times < len(records) && width < 3 {
			continue // a stray character in a file of one column
		}
		if score := []int{times, width}; times > 0 && slices.Compare(score, bestScore) > 0 {
			best, bestScore = d.delimiter, score
		}
	}
	return best
}

var totalWords = []string{"total", "totals", "grand total", "sum", "summe", "gesamt", "totale", "итого", "всего", "合计", "总计", "合計"}

func (in *input) cutFooter(d dialect) error {
	if in.Footer != nil {
		for n := *in.Footer; n > 0 && in.body.end > in.body.start; n-- {
			_, in.body.end = in.lastLine()
		}
		return nil
	}
	line, at := in.lastLine()
	s := splitter{dialect: d}
	s.reset(line, at)
	if ok, err := s.next(); !ok || err != nil || at == in.body.start {
		return nil // the survey, which knows where records start, reports what is wrong
	}
	cells := slices.DeleteFunc(s.cells(), func(c cell) bool { return c.text == "" })
	if len(cells) > 1 && slices.Contains(totalWords, strings.ToLower(strings.TrimRight(cells[0].text, ": "))) {
		return problemAt(at, "the last row starts with %q, like a row of totals; pass --footer 1 to leave it out, or --footer 0 to keep it", cells[0].text)
	}
	return nil
}

func (in *input) readHeader(l *layout, records []record) error {
	if in.NoHeader {
		l.width = len(records[0].cells)
		return in.nameColumns(l, record{cells: make([]cell, l.width)})
	}
	at := 0
	if in.HeaderLine == 0 {
		at = in.findHeader(records)
		if looksLikeData(records[at], records[at+1:]) {
			return problemAt(records[at].start, "this row looks like data, not like column names; pass --no-header, or --header-line %d if these are the names",
				in.lineOf(records[at].start))
		}
	}
	header, data := records[at], records[at+1:]
	if at > 0 {
		in.notice(header.start, "the header is here, so the lines above are skipped; pass --header-line to choose another")
	}
	if in.body.start = header.end; in.DataLine > 0 {
		if in.DataLine <= in.lineOf(header.start) {
			return problemAt(header.start, "the header is here, and --data-line must be below it; pass --no-header if this row is data")
		}
		in.body.start = max(header.end, in.startOfLine(in.DataLine))
	} else if len(data) > 1 && looksLikeHeader(data[0], data[1:]) {
		line := in.lineOf(data[0].start)
		return problemAt(data[0].start, "this row has words above numbers or dates, like units or a second header; "+
			"pass --data-line %d to skip it, --header-line %d if it has the names, or --data-line %[2]d if it is data", in.lineOf(data[1].start), line)
	}
	return in.nameColumns(l, header)
}

// findHeader skips a title and notes: records that fill at most half the columns, or that fill fewer
// than the header does and are set off from it by a blank line.
func (in *input) findHeader(records []record) int {
	width, times := usualWidth(records)
	if 2*times < len(records) && width < 3 {
		return 0
	}
	most := 0
	for _, r := range records {
		most = max(most, min(r.filled, width))
	}
	top := records[:min(len(records), maxPreamble)]
	header := max(0, slices.IndexFunc(top, func(r record) bool {
		return 2*r.filled > most || r.cells[0].text == "" && r.filled == most-1 // above an index column
	}))
	for i := header + 1; i < len(top) && top[i-1].filled < most; i++ {
		gap := in.peek(span{top[i-1].end - 1, top[i].start})
		if gap != "\r\n" && len(gap) > 1 && top[i].filled >= most && top[i].typed == 0 {
			return i
		}
	}
	return header
}

// typedColumns returns the positions at which the records have numbers, dates or booleans only.
func typedColumns(records []record, width int) (positions []int) {
	for i := range width {
		var p profile
		for _, r := range records {
			if i < len(r.cells) && r.cells[i].text != "" {
				p.add(r.cells[i].text, 0, number|date|boolean)
			}
		}
		if p.typed() != 0 {
			positions = append(positions, i)
		}
	}
	return positions
}

func looksLikeData(r record, below []record) bool {
	if r.typed == 0 {
		return false
	}
	typed := typedColumns(below, len(r.cells))
	return (len(typed) > 0 || r.typed == r.filled) && !slices.ContainsFunc(typed, func(i int) bool { return isWord(r.cells[i].text) })
}

func looksLikeHeader(r record, below []record) bool {
	words := 0
	for _, i := range typedColumns(below, len(r.cells)) {
		words += count(isWord(r.cells[i].text))
	}
	return r.typed == 0 && words >= 2
}

func isWord(text string) bool {
	return text != "" && !isTyped(text) && !literal.Missing(text) && literal.Plain(text) != literal.Code
}

func (in *input) nameColumns(l *layout, header record) error {
	if len(header.cells) > row.MaxCells {
		return problemAt(header.start, "there are over %d columns", row.MaxCells)
	}
	taken := map[string]int{}
	for i, c := range header.cells {
		if err := checkUTF8(c.text, header.start); err != nil {
			return err
		}
		given := strings.TrimSpace(c.text)
		base := cmp.Or(given, fmt.Sprint("column", i+1))
		if s := in.Schema; in.NoHeader && s != nil && s.IsStrict() && i < len(s.Columns) {
			base = s.Columns[i].Name
		}
		name := base
		for taken[name] > 0 {
			taken[base]++
			name = fmt.Sprint(base, "_", taken[base])
		}
		if taken[name]++; name != base {
			in.notice(header.start, "column %q is repeated, and is named %q", base, name)
		}
		if given != "" {
			l.width = i + 1
		}
		l.names, l.named = append(l.names, name), append(l.named, given != "" || in.NoHeader)
	}
	return nil
}
