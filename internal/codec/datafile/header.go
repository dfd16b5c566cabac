package datafile

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/miniyt/miniyt/internal/codec/datafile/literal"
	"github.com/miniyt/miniyt/internal/data/row"
)

// maxPreamble is how many records may stand above a header that is to be found unaided.
const maxPreamble = 30

func (in *input) readHeader(l *layout, records []record) (err error) {
	if in.NoHeader {
		l.width = len(records[0].cells)
		return in.nameColumns(l, record{cells: make([]cell, l.width)})
	}
	at := 0
	if in.HeaderLine == 0 {
		if at, err = in.findHeader(l, records); err != nil {
			return err
		}
	}
	header, data := records[at], records[at+1:]
	l.padded = header.padded
	if l.padded {
		in.notice(header.start, "the names have spaces around them, so the spaces around values are dropped too")
	}
	in.body.start = header.end
	if in.DataLine > 0 {
		if in.DataLine <= in.lineOf(header.start) {
			return problemAt(header.start, "the header is here, and --data-line must be below it; "+
				"pass --no-header if this row is data")
		}
		in.body.start = max(header.end, in.startOfLine(in.DataLine))
	} else if len(data) > 1 && looksLikeHeader(data[0], data[1:]) {
		line := in.lineOf(data[0].start)
		return problemAt(data[0].start, "this row has words above numbers or dates, like units or a second header; "+
			"pass --data-line %d to skip it, --header-line %d if it has the names, or --data-line %[2]d if it is data",
			in.lineOf(data[1].start), line)
	}
	return in.nameColumns(l, header)
}

// findHeader returns the record that has the names, and refuses a file in which that is not plain.
func (in *input) findHeader(l *layout, records []record) (int, error) {
	at := firstFullRecord(records)
	header, below := records[at], records[at+1:]
	line := in.lineOf(header.start)
	switch {
	case at > 0 && !followsPreamble(l, records, at):
		advice := fmt.Sprintf("--header-line %d if the first row has them", in.lineOf(records[0].start))
		if len(records[0].cells) == 1 && l.unusual {
			advice = fmt.Sprintf("--delimiter %q if the file has one column", string(l.usual))
		}
		return 0, problemAt(header.start, "this row has more fields than those above, which may be a title or the names of the columns; "+
			"pass --header-line %d if this row has the names, or %s", line, advice)
	case at > 0:
		in.notice(header.start, "the header is here, so the lines above are skipped; pass --header-line to choose another")
	}
	switch {
	case !looksLikeData(header, below):
	case namesPeriods(header, below):
		in.notice(header.start, "the years or dates of this row are read as names; pass --no-header if they are data")
	default:
		return 0, problemAt(header.start, "this row looks like data, not like column names; "+
			"pass --no-header, or --header-line %d if these are the names", line)
	}
	return at, nil
}

// firstFullRecord skips what may be a title and notes: records that fill at most half the columns, or
// that fill fewer than the next does and are set off from it by a blank line.
func firstFullRecord(records []record) int {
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
		if top[i].start > top[i-1].end && top[i].filled >= most && top[i].typed == 0 {
			return i
		}
	}
	return header
}

// followsPreamble reports whether the records above a position cannot be the header: they are
// comments, a blank line sets them off, or the record there has words above numbers and dates.
func followsPreamble(l *layout, records []record, at int) bool {
	header, above, below := records[at], records[at-1], records[at+1:]
	// In a file of one column a blank line is a null.
	mayBeOneColumn := l.unusual && len(records[0].cells) == 1
	if header.start > above.end && !mayBeOneColumn {
		return true
	}
	if !slices.ContainsFunc(records[:at], func(r record) bool { return !strings.HasPrefix(r.cells[0].text, "# ") }) {
		return true
	}
	for i, c := range above.cells {
		if c.text != "" && header.textAt(i) == "" {
			return false // the row above names a column that this one does not
		}
	}
	typed := typedColumns(below, len(header.cells))
	if header.typed > 0 {
		return namesPeriods(header, below)
	}
	return slices.ContainsFunc(typed, func(i int) bool { return isWord(header.cells[i].text) })
}

func profileOf(records []record, position int) *profile {
	p := new(profile)
	for _, r := range records {
		if text := r.textAt(position); text != "" {
			p.add(text, 0, number|date|boolean)
		}
	}
	return p
}

// typedColumns returns the positions at which the records have numbers, dates or booleans only.
func typedColumns(records []record, width int) (positions []int) {
	for i := range width {
		if profileOf(records, i).typed() != 0 {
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

// namesPeriods reports whether all the numbers and dates of a record head columns of something else:
// they are dates above numbers, or a run of years.
func namesPeriods(r record, below []record) bool {
	var years []int
	for i, c := range r.cells {
		if !isTyped(c.text) {
			continue
		}
		column := profileOf(below, i)
		otherThanYear := func(r record) bool { return r.textAt(i) != "" && yearOf(r.textAt(i)) == 0 }
		switch year := yearOf(c.text); {
		case year != 0 && (column.empty() || slices.ContainsFunc(below, otherThanYear)):
			years = append(years, year)
		case profileOf([]record{r}, i).typed()&date == 0 || column.typed()&number == 0:
			return false
		}
	}
	return len(below) > 0 && (len(years) == 0 || isRun(years))
}

// yearOf returns the year that a text may be, or 0.
func yearOf(text string) int {
	year, _ := strconv.Atoi(text)
	if year < 1800 || year > 2200 {
		return 0
	}
	return year
}

// isRun reports whether years follow one another, or if there are over two, lie at equal steps.
func isRun(years []int) bool {
	if len(years) < 2 {
		return false
	}
	step := years[1] - years[0]
	for i := 2; i < len(years); i++ {
		if years[i]-years[i-1] != step {
			return false
		}
	}
	return step == 1 || step == -1 || step != 0 && len(years) > 2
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
		taken[name]++
		if name != base {
			in.notice(header.start, "column %q is repeated, and is named %q", base, name)
		}
		if given != "" {
			l.width = i + 1
		}
		l.names, l.named = append(l.names, name), append(l.named, given != "" || in.NoHeader)
	}
	return nil
}
