package datafile

import (
	"encoding/binary"
	"math/bits"
	"strings"
	"unsafe"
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

// splitter cuts a text into records and cells. It skips blank lines.
type splitter struct {
	dialect
	text string
	base int64 // the offset of text in the input
	pos  int
	// The next LF, CR and quote, or len(text). Each is stale once pos has passed it.
	lf, cr, quote int

	offset int64 // of the current record
	empty  bool  // it is a row of nulls
	// A record with quotes is in quoted. Of one without, bounds has the position before each cell and
	// after the last, so that a cell costs nothing until it is asked for.
	quoted []cell
	bounds []int
}

func (s *splitter) reset(text string, base int64) {
	s.text, s.base, s.pos, s.lf, s.cr, s.quote = text, base, 0, -1, -1, -1
	if !s.quotes {
		s.quote = len(text)
	}
}

func (s *splitter) find(known *int, c byte) int {
	if *known < s.pos {
		*known = len(s.text)
		if i := strings.IndexByte(s.text[s.pos:], c); i >= 0 {
			*known = s.pos + i
		}
	}
	return *known
}

// next moves to the next record, and reports whether there is one.
func (s *splitter) next() (bool, error) {
	for s.pos < len(s.text) {
		s.offset, s.quoted, s.bounds = s.base+int64(s.pos), s.quoted[:0], s.bounds[:0]
		s.empty = false
		start, end := s.pos, min(s.find(&s.lf, '\n'), s.find(&s.cr, '\r'))
		if s.find(&s.quote, '"') < end {
			return true, s.splitQuoted()
		}
		s.pos = s.after(end)
		for i := start; i < end; i++ {
			if c := s.text[i]; c != ' ' && c != s.delimiter {
				s.splitBare(start, end)
				return true, nil
			}
		}
		s.splitBare(start, end)
		if s.nullRow > 0 && s.fields() >= s.nullRow {
			s.empty = true
			return true, nil
		}
	}
	return false, nil
}

// after returns the position that follows the line end at i.
func (s *splitter) after(i int) int {
	if i+1 < len(s.text) && s.text[i] == '\r' && s.text[i+1] == '\n' {
		return i + 2
	}
	return i + 1
}

// splitBare looks for delimiters in eight bytes at a time: cells are too short for IndexByte to pay.
func (s *splitter) splitBare(start, end int) {
	const low7 = 0x7f7f7f7f7f7f7f7f
	data, pattern := unsafe.Slice(unsafe.StringData(s.text), len(s.text)), uint64(s.delimiter)*0x0101010101010101
	bounds, i := append(s.bounds, start-1), start
	// The matches of 64 bytes are gathered in a mask first, which spares most mispredicted branches.
	for ; i < end && i+64 <= len(data); i += 64 {
		var mask uint64
		run := (*[64]byte)(data[i:])
		for j := 0; j < 64 && i+j < end; j += 8 {
			x := binary.LittleEndian.Uint64(run[j&56:]) ^ pattern
			zeros := ^((x&low7 + low7) | x | low7)
			mask |= zeros >> 7 * 0x0102040810204080 >> 56 << (j & 56)
		}
		for mask &= 1<<uint(end-i) - 1; mask != 0; mask &= mask - 1 {
			bounds = append(bounds, i+bits.TrailingZeros64(mask))
		}
	}
	for ; i < end; i++ {
		if data[i] == s.delimiter {
			bounds = append(bounds, i)
		}
	}
	s.bounds = append(bounds, end)
}

// fields returns the number of cells in the current record.
func (s *splitter) fields() int { return max(len(s.quoted), len(s.bounds)-1) }

// rawAt returns a cell, with the spaces around it unless it has quotes.
func (s *splitter) rawAt(i int) string {
	if len(s.bounds) == 0 {
		return s.quoted[i].text
	}
	return s.text[s.bounds[i]+1 : s.bounds[i+1]]
}

// textAt returns a cell with only the spaces that are within its quotes.
func (s *splitter) textAt(i int) string {
	if s.isQuoted(i) {
		return s.quoted[i].text
	}
	return trimSpaces(s.rawAt(i))
}

func (s *splitter) isQuoted(i int) bool { return i < len(s.quoted) && s.quoted[i].quoted }

// cells returns a copy of the current record.
func (s *splitter) cells() []cell {
	cells := make([]cell, s.fields())
	for i := range cells {
		cells[i] = cell{s.textAt(i), s.isQuoted(i)}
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

func (s *splitter) skipSpaces() {
	for s.pos < len(s.text) && s.text[s.pos] == ' ' && s.delimiter != ' ' {
		s.pos++
	}
}

func (d *dialect) ends(c byte) bool { return c == d.delimiter || c == '\n' || c == '\r' }

func (s *splitter) splitQuoted() error {
	for {
		start := s.pos
		s.skipSpaces()
		if s.pos == len(s.text) || s.text[s.pos] != '"' {
			for s.pos < len(s.text) && !s.ends(s.text[s.pos]) {
				s.pos++
			}
			s.quoted = append(s.quoted, cell{text: s.text[start:s.pos]})
		} else if err := s.quotedCell(); err != nil {
			return err
		}
		if s.pos == len(s.text) || s.text[s.pos] != s.delimiter {
			s.pos = s.after(s.pos)
			return nil
		}
		s.pos++
	}
}

const quoteAdvice = "if quotes are plain text in this file, pass --no-quotes"

func (s *splitter) quotedCell() error {
	open := s.pos
	end, doubled := closingQuote(s.text, open)
	if end < 0 {
		return problemAt(s.base+int64(open), "a quote is never closed; %s", quoteAdvice)
	}
	text := s.text[open+1 : end]
	if doubled {
		text = strings.ReplaceAll(text, `""`, `"`)
	}
	s.quoted, s.pos = append(s.quoted, cell{text, true}), end+1
	s.skipSpaces()
	if s.pos < len(s.text) && !s.ends(s.text[s.pos]) {
		return problemAt(s.base+int64(open), "text follows the closing quote of %.40q; a quote within quotes is written twice, or %s", text, quoteAdvice)
	}
	return nil
}

// closingQuote returns the position of the quote that closes the one at open, or -1.
func closingQuote(text string, open int) (end int, doubled bool) {
	for end = open; ; end, doubled = end+1, true {
		i := strings.IndexByte(text[end+1:], '"')
		if i < 0 {
			return -1, doubled
		}
		end += 1 + i
		if end+1 == len(text) || text[end+1] != '"' {
			return end, doubled
		}
	}
}

// wholeRecords returns the length of the complete records at the start of text.
func (d *dialect) wholeRecords(text string) int {
	// Line ends count only outside quotes, so note where the last stretch with one ended.
	whole := 0
	text = strings.TrimSuffix(text, "\r") // its LF may follow
	for pos := 0; ; {
		open := len(text)
		if d.quotes {
			open = d.openingQuote(text, pos)
		}
		for i := open; i > pos; i-- {
			if c := text[i-1]; c == '\n' || c == '\r' {
				whole = i
				break
			}
		}
		if open == len(text) {
			return whole
		}
		end, _ := closingQuote(text, open)
		if end < 0 {
			return whole
		}
		pos = end + 1
	}
}

// openingQuote returns the first quote from pos on that starts a cell, or len(text).
func (d *dialect) openingQuote(text string, pos int) int {
	for ; ; pos++ {
		i := strings.IndexByte(text[pos:], '"')
		if i < 0 {
			return len(text)
		}
		pos += i
		before := pos
		for before > 0 && text[before-1] == ' ' && d.delimiter != ' ' {
			before--
		}
		if before == 0 || d.ends(text[before-1]) {
			return pos
		}
	}
}
