package datafile

import (
	"strings"

	"github.com/miniyt/miniyt/internal/base/simd"
)

// dialect is the syntax of a delimited file.
type dialect struct {
	delimiter byte
	quotes    bool
	// nullRow is how many bare and empty cells make a row of nulls. A record of fewer is a blank line,
	// and so is any while this is 0.
	nullRow int
}

// cell is a field of a record, without its quotes.
type cell struct {
	text   string
	quoted bool
}

// bounds is where the text of a cell lies.
type bounds struct {
	start, end      uint32
	quoted, doubled bool // it is in quotes, and has some written twice
}

// splitter cuts a text into records and cells. It skips blank lines.
type splitter struct {
	dialect
	excerpt
	pos   int
	limit int      // no record is read that starts from here on
	marks []uint32 // the delimiters, line ends and quotes from pos on, and then the end of the text
	room  []uint32 // of marks

	offset int64 // of the current record
	empty  bool  // it is a row of nulls
	// all has the cells of the records since it was last emptied, and current those of the last.
	all, current []bounds
}

// reset starts on a text that ends with a record.
func (s *splitter) reset(text string, base int64) { s.begin(excerpt{text, base, true}, len(text)) }

func (s *splitter) begin(e excerpt, limit int) {
	quote := s.delimiter
	if s.quotes {
		quote = '"'
	}
	s.excerpt, s.pos, s.limit, s.all = e, 0, min(limit, len(e.text)), s.all[:0]
	s.room = append(simd.FindAll(s.room, e.text, [4]byte{s.delimiter, '\n', '\r', quote}), uint32(len(e.text)))
	s.marks = s.room
}

// next moves to the next record, and reports whether there is one. After an error, pos is at its start.
func (s *splitter) next() (bool, error) {
	for s.pos < s.limit {
		start, first := s.pos, len(s.all)
		s.offset = s.base + int64(start)
		end, err := s.split()
		if err == nil {
			s.pos, err = s.afterLine(end)
		}
		if err != nil {
			s.pos, s.all = start, s.all[:first]
			return false, err
		}
		s.current = s.all[first:]
		s.empty = s.isBlank(s.text[start:end])
		if !s.empty || s.nullRow > 0 && len(s.current) >= s.nullRow {
			return true, nil
		}
		s.all = s.all[:first]
	}
	return false, nil
}

func (d *dialect) isBlank(line string) bool {
	for i := range len(line) {
		if line[i] != ' ' && line[i] != d.delimiter {
			return false
		}
	}
	return true
}

// afterLine returns the position that follows the line end at i, and passes its marks.
func (s *splitter) afterLine(i int) (int, error) {
	switch {
	case !s.last && (i == len(s.text) || i+1 == len(s.text) && s.text[i] == '\r'): // its LF may follow
		return 0, errShort
	case i == len(s.text):
		return i, nil
	case strings.HasPrefix(s.text[i:], "\r\n"):
		s.marks = s.marks[2:]
		return i + 2, nil
	}
	s.marks = s.marks[1:]
	return i + 1, nil
}

// split adds the cells of the record at pos, and returns where its line ends. That is the first of marks then.
func (s *splitter) split() (end int, _ error) {
	text, marks, all, delimiter := s.text, s.marks, s.all, s.delimiter
	cell := bounds{start: uint32(s.pos)}
	for m := 0; ; m++ {
		at, c := marks[m], byte('\n')
		if int(at) < len(text) {
			c = text[at]
		}
		if c == '"' {
			if !cell.quoted && s.skipSpaces(cell.start) == at {
				quoted, passed, err := s.quotedCell(marks[m:])
				if err != nil {
					return 0, err
				}
				cell, m = quoted, m+passed
			}
			continue
		}
		if !cell.quoted {
			cell.end = at
		}
		all = append(all, cell)
		if c != delimiter {
			s.marks, s.all = marks[m:], all
			return int(at), nil
		}
		cell = bounds{start: at + 1}
	}
}

func (s *splitter) skipSpaces(at uint32) uint32 {
	for int(at) < len(s.text) && s.text[at] == ' ' && s.delimiter != ' ' {
		at++
	}
	return at
}

const quoteAdvice = "if quotes are plain text in this file, pass --no-quotes"

// quotedCell reads the cell that the first of marks opens, and returns which of them closes it.
func (s *splitter) quotedCell(marks []uint32) (cell bounds, closing int, _ error) {
	text, open := s.text, marks[0]
	cell = bounds{start: open + 1, quoted: true}
	for closing = 1; closing < len(marks)-1; closing++ {
		at := marks[closing]
		if text[at] != '"' {
			continue
		}
		if int(at)+1 < len(text) && text[at+1] == '"' {
			cell.doubled = true
			closing++
			continue
		}
		cell.end = at
		if after := s.skipSpaces(at + 1); int(after) < len(text) && !s.ends(text[after]) {
			return cell, 0, problemAt(s.base+int64(open), "text follows the closing quote of %.40q; a quote within quotes is written twice, or %s",
				s.raw(cell), quoteAdvice)
		}
		return cell, closing, nil
	}
	if !s.last {
		return cell, 0, errShort
	}
	return cell, 0, problemAt(s.base+int64(open), "a quote is never closed; %s", quoteAdvice)
}

func (d *dialect) ends(c byte) bool { return c == d.delimiter || c == '\n' || c == '\r' }

// raw returns a cell, with the spaces around it unless it has quotes.
func (s *splitter) raw(b bounds) string {
	if b.doubled {
		return strings.ReplaceAll(s.text[b.start:b.end], `""`, `"`)
	}
	return s.text[b.start:b.end]
}

// trimmed returns a cell with only the spaces that are within its quotes.
func (s *splitter) trimmed(b bounds) string {
	if b.quoted {
		return s.raw(b)
	}
	return trimSpaces(s.text[b.start:b.end])
}

// cells returns a copy of the current record.
func (s *splitter) cells() []cell {
	cells := make([]cell, len(s.current))
	for i, b := range s.current {
		cells[i] = cell{s.trimmed(b), b.quoted}
	}
	return cells
}

func trimSpaces(s string) string {
	for s != "" && s[0] == ' ' {
		s = s[1:]
	}
	for s != "" && s[len(s)-1] == ' ' {
		s = s[:len(s)-1]
	}
	return s
}
