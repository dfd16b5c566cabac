package datafile

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/base/simd"
	"github.com/miniyt/miniyt/internal/data/row"
)

const longRowAdvice = "a quote may never be closed; " + quoteAdvice

// delimitedSurvey is what the first pass over a delimited file, or over a block of it, has found.
type delimitedSurvey struct {
	profiles []profile
	rows     int64
	empty    emptyRows
}

// emptyRows counts the rows of nulls.
type emptyRows struct{ rows, first int64 }

func (e *emptyRows) add(other emptyRows) {
	if e.rows == 0 {
		e.first = other.first
	}
	e.rows += other.rows
}

func (in *input) surveyDelimited(ctx context.Context, usual byte) (*survey, error) {
	l, err := in.findLayout(usual)
	if err != nil {
		return nil, err
	}
	l.nullRow = max(l.width, min(len(l.names), 2))
	whole := &delimitedSurvey{profiles: make([]profile, len(l.names))}
	blocks, err := in.studyBlocks(ctx, func() student {
		s := &delimitedStudent{in: in, layout: l, whole: whole, profiles: make([]profile, len(l.names))}
		s.records.dialect = l.dialect
		return s
	}, longRowAdvice)
	if err != nil {
		return nil, err
	}
	if whole.empty.rows > 0 {
		in.notice(whole.empty.first, "a row with no values is read as nulls, and the file has %d", whole.empty.rows)
	}
	found := &survey{in: in, fields: map[string]*fieldProfile{}, blocks: blocks, rows: whole.rows}
	for i, name := range l.names {
		if l.named[i] || !whole.profiles[i].empty() {
			found.names, found.fields[name] = append(found.names, name), &fieldProfile{profile: whole.profiles[i], position: i}
		}
	}
	found.newDecoder = func(columns []*column) decoder {
		d := &delimitedDecoder{in: in, columns: columns, padded: l.padded}
		d.records.dialect = l.dialect
		return d
	}
	return found, nil
}

// recordRun is some records, to be gone through a column at a time.
type recordRun struct {
	splitter
	starts  []int // where the cells of each are in all, and where those of the last end
	offsets []int64
}

func (r *recordRun) clear() {
	r.all, r.starts, r.offsets = r.all[:0], append(r.starts[:0], 0), r.offsets[:0]
}

// add adds the next record, and reports whether there is one.
func (r *recordRun) add() (bool, error) {
	ok, err := r.next()
	if ok {
		r.starts, r.offsets = append(r.starts, len(r.all)), append(r.offsets, r.offset)
	}
	return ok, err
}

// cell returns a cell of record i. One that the record lacks is empty.
func (r *recordRun) cell(i, field int) bounds {
	if at := r.starts[i] + field; at < r.starts[i+1] {
		return r.all[at]
	}
	return bounds{}
}

// column returns, in buf, the trimmed texts of a field. Those that stand for null are empty.
func (r *recordRun) column(buf []string, field int, nulls []string) []string {
	texts := row.Sized(buf, len(r.offsets))
	for i := range texts {
		b := r.cell(i, field)
		text := r.text[b.start:b.end]
		if b.doubled || text != "" && (text[0] == ' ' || text[len(text)-1] == ' ') {
			text = r.trimmed(b)
		}
		texts[i] = text
	}
	blankOut(texts, nulls)
	return texts
}

func blankOut(texts, nulls []string) {
	for _, null := range nulls {
		for i, text := range texts {
			if text == null {
				texts[i] = ""
			}
		}
	}
}

type delimitedStudent struct {
	in *input
	*layout
	whole *delimitedSurvey

	profiles []profile
	rows     int64
	empty    emptyRows

	records recordRun
	texts   []string
	digits  []simd.Digits
}

func (s *delimitedStudent) guess(text string) int {
	at := strings.IndexAny(text, "\r\n")
	if at >= 0 && strings.HasPrefix(text[at:], "\r\n") {
		at++
	}
	return at + 1
}

func (s *delimitedStudent) study(e excerpt, limit int) (end int, err error) {
	clear(s.profiles)
	s.rows, s.empty = 0, emptyRows{}
	s.records.begin(e, limit)
	for more := true; more && err == nil; {
		more, err = s.readRun()
		s.studyRun()
	}
	end = s.records.pos
	switch {
	case err == errShort && end == 0:
		return 0, err
	case err == errShort, err == nil:
		return end, checkUTF8(e.text[:end], e.base)
	}
	// A wrong encoding is the likelier cause.
	return 0, cmp.Or(checkUTF8(e.text[:strings.LastIndexAny(e.text, "\r\n")+1], e.base), err)
}

// readRun reads so few records that they stay in the cache while their columns are studied.
func (s *delimitedStudent) readRun() (more bool, _ error) {
	const runRows = 256
	r := &s.records
	for r.clear(); len(r.offsets) < runRows; s.rows++ {
		if ok, err := r.add(); !ok {
			return false, err
		}
		if r.empty {
			s.empty.add(emptyRows{1, r.offset})
		}
		if len(r.current) != len(s.profiles) {
			if err := s.checkWidth(&r.splitter); err != nil {
				return false, err
			}
		}
	}
	return true, nil
}

func (s *delimitedStudent) studyRun() {
	allowed := s.in.allowed()
	for i := range s.profiles {
		p := &s.profiles[i]
		if p.plainlyText() {
			p.misfits += int64(len(s.records.offsets))
			continue
		}
		s.texts = s.records.column(s.texts, i, s.in.Nulls)
		s.digits = digitsOf(s.digits, s.texts)
		p.addAll(s.texts, s.digits, s.records.offsets, allowed)
	}
}

func (s *delimitedStudent) checkWidth(r *splitter) error {
	switch n := len(r.current); {
	case n < s.width && !s.in.PadRows:
		return problemAt(r.offset, "the row has %d of %d fields; pass --pad-rows to read the missing ones as null, or --footer N to leave out the last N lines",
			n, s.width)
	case n > len(s.names) && slices.ContainsFunc(r.cells()[len(s.names):], func(c cell) bool { return c.text != "" }):
		return problemAt(r.offset, "the row has %d fields for %d columns; quote the value that holds a %q, or pass the right --delimiter or --header-line",
			n, len(s.names), s.delimiter)
	}
	return nil
}

func (s *delimitedStudent) adopt() (ok bool, _ error) {
	s.whole.rows += s.rows
	s.whole.empty.add(s.empty)
	for i := range s.profiles {
		s.whole.profiles[i].merge(&s.profiles[i])
	}
	return true, nil
}

type delimitedDecoder struct {
	in      *input
	columns []*column
	padded  bool
	window  window
	records recordRun
	filler  filler
}

func (d *delimitedDecoder) start(block span) error {
	text, err := d.window.load(d.in, block)
	d.records.reset(text, block.start)
	return err
}

func (d *delimitedDecoder) fill(b *row.Batch) error {
	r := &d.records
	for r.clear(); len(r.offsets) < row.BatchRows; {
		if ok, err := r.add(); err != nil {
			return err
		} else if !ok {
			break
		}
	}
	return d.filler.fill(b, d.columns, r.offsets, d)
}

// texts implements [cellSource].
func (d *delimitedDecoder) texts(buf []string, _ int, c *column) []string {
	texts := d.records.column(buf, c.field, d.in.Nulls)
	for i := 0; i < len(texts) && c.text && !d.padded; i++ {
		if b := d.records.cell(i, c.field); !b.quoted && texts[i] != "" {
			texts[i] = d.records.text[b.start:b.end]
		}
	}
	return texts
}

// value implements [cellSource].
func (d *delimitedDecoder) value(i, _ int, c *column) (row.Value, error) {
	b := d.records.cell(i, c.field)
	text := d.records.trimmed(b)
	null := slices.Contains(d.in.Nulls, text)
	if !d.padded && c.text {
		text = d.records.raw(b)
	}
	switch {
	case !null && (text != "" || b.quoted):
		return c.parse(text)
	case c.check.Required:
		return c.store(row.Value{})
	}
	return row.Value{}, nil
}
