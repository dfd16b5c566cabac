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
	crlf      bool // lines end in CR LF, and so one within quotes stands for LF
}

// cell is a field of a record, without its quotes or the spaces around it.
type cell struct {
	text   string
	quoted bool
}

// splitter cuts a text into records and cells. It skips the records whose cells are all bare and empty.
type splitter struct {
	dialect
	text string
	base int64 // the offset of text in the input
	pos  int
	// The next LF, CR and quote, or len(text). Each is stale once pos has passed it.
	lf, cr, quote int

	cells  []cell
	offset int64 // of the current record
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
		s.offset, s.cells = s.base+int64(s.pos), s.cells[:0]
		end := min(s.find(&s.lf, '\n'), s.find(&s.cr, '\r'))
		if s.find(&s.quote, '"') < end {
			return true, s.splitQuoted()
		}
		line := s.text[s.pos:end]
		if s.pos = end + 1; line == "" {
			continue
		}
		s.splitBare(line)
		for i := range s.cells {
			if s.cells[i].text != "" {
				return true, nil
			}
		}
	}
	return false, nil
}

// splitBare looks for delimiters in eight bytes at a time: cells are too short for IndexByte to pay.
func (s *splitter) splitBare(line string) {
	const low7 = 0x7f7f7f7f7f7f7f7f
	data, pattern := unsafe.Slice(unsafe.StringData(line), len(line)), uint64(s.delimiter)*0x0101010101010101
	cells, start, i := s.cells, 0, 0
	for ; i+8 <= len(data); i += 8 {
		x := binary.LittleEndian.Uint64(data[i:]) ^ pattern
		for zeros := ^((x&low7 + low7) | x | low7); zeros != 0; zeros &= zeros - 1 {
			at := i + bits.TrailingZeros64(zeros)/8
			cells, start = append(cells, cell{text: trimSpaces(line[start:at])}), at+1
		}
	}
	for ; i < len(data); i++ {
		if data[i] == s.delimiter {
			cells, start = append(cells, cell{text: trimSpaces(line[start:i])}), i+1
		}
	}
	s.cells = append(cells, cell{text: trimSpaces(line[start:])})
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
		s.skipSpaces()
		if start := s.pos; start == len(s.text) || s.text[start] != '"' {
			for s.pos < len(s.text) && !s.ends(s.text[s.pos]) {
				s.pos++
			}
			s.cells = append(s.cells, cell{text: trimSpaces(s.text[start:s.pos])})
		} else if err := s.quotedCell(); err != nil {
			return err
		}
		if s.pos++; s.pos > len(s.text) || s.text[s.pos-1] != s.delimiter {
			return nil
		}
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
	if s.crlf {
		text = strings.ReplaceAll(text, "\r\n", "\n")
	}
	s.cells, s.pos = append(s.cells, cell{text, true}), end+1
	if s.skipSpaces(); s.pos < len(s.text) && !s.ends(s.text[s.pos]) {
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
		if end += 1 + i; end+1 == len(text) || text[end+1] != '"' {
			return end, doubled
		}
	}
}

// wholeRecords returns the length of the complete records at the start of text.
func (d *dialect) wholeRecords(text string) int {
	// Line ends count only outside quotes, so note where the last stretch with one ended.
	whole := 0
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
