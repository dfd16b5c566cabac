package datafile

import (
	"cmp"
	"slices"
	"strings"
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
	// usual is the delimiter of the format, and unusual says that another was found in its place.
	usual   byte
	unusual bool
	// padded says that the file has spaces around its fields only for the eye.
	padded bool
}

// record is a sampled record.
type record struct {
	span
	cells         []cell
	filled, typed int
	padded        bool // a cell has spaces around it
}

func (r record) textAt(i int) string {
	if i < len(r.cells) {
		return r.cells[i].text
	}
	return ""
}

const sampleRecords = 100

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
	l := &layout{dialect: dialect{quotes: !in.NoQuotes}, usual: usual}
	if in.Delimiter == 0 {
		in.Delimiter = in.findDelimiter(l.dialect, usual)
		l.unusual = in.Delimiter != usual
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
	var w window
	for size := int64(blockSize); ; size *= 4 {
		e, err := in.excerpt(&w, in.body.start, size)
		if err == nil {
			records, err = sampleOf(d, e)
		}
		switch {
		case err != errShort:
			return records, err
		case records != nil:
			return records, nil
		case size >= maxRecordSize:
			return nil, problemAt(e.base, "a record is longer than %d MiB; %s", maxRecordSize>>20, longRowAdvice)
		}
	}
}

func sampleOf(d dialect, e excerpt) (records []record, _ error) {
	s := splitter{dialect: d}
	for s.begin(e, len(e.text)); len(records) < sampleRecords; {
		if ok, err := s.next(); !ok || err != nil {
			return records, err
		}
		r := record{span: span{s.offset, s.base + int64(s.pos)}, cells: s.cells()}
		for i, c := range r.cells {
			r.padded = r.padded || s.raw(s.current[i]) != c.text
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
		seen[n]++
		if n > 1 && seen[n] >= times {
			width, times = n, seen[n]
		}
	}
	return width, times
}

// findDelimiter picks the one that splits the most records alike. The tab wins a tie, and the comma
// loses one to a delimiter that gives as many cells, since it also stands in text and in numbers.
func (in *input) findDelimiter(d dialect, usual byte) byte {
	best, bestScore := usual, []int{0}
	for _, d.delimiter = range []byte{'\t', ';', ',', '|'} {
		records, _ := in.sample(d)
		width, times := usualWidth(records)
		if d.delimiter != usual && 2*times < len(records) && width < 3 {
			continue // a stray character in a file of one column
		}
		if score := []int{times, count(d.delimiter == '\t'), width}; times > 0 && slices.Compare(score, bestScore) > 0 {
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
