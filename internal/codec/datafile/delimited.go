package datafile

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"

	"github.com/miniyt/miniyt/internal/base/parallel"
	"github.com/miniyt/miniyt/internal/data/row"
)

// nextBlock loads the whole records that start at an offset, about blockSize of them.
func (in *input) nextBlock(d dialect, w *window, start int64) (string, span, error) {
	for size := int64(blockSize); size <= maxRecordSize; size *= 4 {
		block := span{start, min(start+size, in.body.end)}
		text, err := w.load(in, block)
		if err != nil || block.end == in.body.end {
			return text, block, err
		}
		if n := d.wholeRecords(text); n > 0 {
			return text[:n], span{start, start + int64(n)}, nil
		}
	}
	return "", span{}, problemAt(start, "a row is longer than %d MiB, or a quote is never closed; %s", maxRecordSize>>20, quoteAdvice)
}

// delimitedSurvey is the first pass over a delimited file. Workers take turns to cut off a block,
// which is quick, and study their blocks in parallel.
type delimitedSurvey struct {
	in *input
	*layout

	mu       sync.Mutex // guards the rest
	next     int64
	blocks   []span
	profiles []profile
	rows     int64
	empty    emptyRows
	err      error // the one nearest the start of the file
}

func (in *input) surveyDelimited(ctx context.Context, usual byte) (*survey, error) {
	l, err := in.findLayout(usual)
	if err != nil {
		return nil, err
	}
	l.nullRow = max(l.width, min(len(l.names), 2))
	s := &delimitedSurvey{in: in, layout: l, next: in.body.start, profiles: make([]profile, len(l.names))}
	workers := int(min(int64(runtime.GOMAXPROCS(0)), (in.body.end-in.body.start)/blockSize+1))
	err = parallel.Each(workers, workers, func(int, int) error { return s.work(ctx) })
	if err = cmp.Or(err, s.err); err != nil {
		return nil, err
	}
	if s.empty.rows > 0 {
		in.notice(s.empty.first, "a row with no values is read as nulls, and the file has %d", s.empty.rows)
	}
	found := &survey{in: in, fields: map[string]*fieldProfile{}, blocks: s.blocks, rows: s.rows}
	for i, name := range l.names {
		if l.named[i] || !s.profiles[i].empty() {
			found.names, found.fields[name] = append(found.names, name), &fieldProfile{profile: s.profiles[i], position: i}
		}
	}
	found.newDecoder = func(columns []*column) decoder {
		return &delimitedDecoder{in: in, columns: columns, padded: l.padded, splitter: splitter{dialect: l.dialect}}
	}
	return found, nil
}

// emptyRows counts the rows of nulls.
type emptyRows struct{ rows, first int64 }

func (e *emptyRows) add(other emptyRows) {
	if other.rows > 0 && (e.rows == 0 || other.first < e.first) {
		e.first = other.first
	}
	e.rows += other.rows
}

func (s *delimitedSurvey) work(ctx context.Context) error {
	var w window
	records, profiles := splitter{dialect: s.dialect}, make([]profile, len(s.names))
	for ctx.Err() == nil {
		text, block, ok := s.take(&w)
		if !ok {
			break
		}
		clear(profiles)
		records.reset(text, block.start)
		var empty emptyRows
		rows, err := s.study(&records, profiles, &empty)
		s.report(rows, empty, profiles, err)
		s.in.advance(block)
	}
	return ctx.Err()
}

func (s *delimitedSurvey) take(w *window) (text string, block span, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err != nil || s.next >= s.in.body.end {
		return "", span{}, false
	}
	text, block, s.err = s.in.nextBlock(s.dialect, w, s.next)
	s.blocks, s.next = append(s.blocks, block), block.end
	return text, block, s.err == nil
}

func (s *delimitedSurvey) report(rows int64, empty emptyRows, profiles []profile, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rows += rows
	s.empty.add(empty)
	for i := range profiles {
		s.profiles[i].merge(&profiles[i])
	}
	known, _ := errors.AsType[*problem](s.err)
	if found, ok := errors.AsType[*problem](err); s.err == nil || ok && known != nil && found.offset < known.offset {
		s.err = err
	}
}

func (s *delimitedSurvey) study(records *splitter, profiles []profile, empty *emptyRows) (rows int64, _ error) {
	if err := checkUTF8(records.text, records.base); err != nil {
		return 0, err
	}
	allowed, nulls := s.in.allowed(), s.in.Nulls
	for ; ; rows++ {
		if ok, err := records.next(); !ok || err != nil {
			return rows, err
		}
		if records.empty {
			empty.add(emptyRows{1, records.offset})
		}
		fields := records.fields()
		if fields != len(profiles) {
			if err := s.checkWidth(records); err != nil {
				return rows, err
			}
		}
		for i := range min(fields, len(profiles)) {
			if p := &profiles[i]; p.plainlyText() {
				p.misfits++
			} else if text := records.textAt(i); text != "" && !slices.Contains(nulls, text) {
				p.add(text, records.offset, allowed)
			}
		}
	}
}

func (s *delimitedSurvey) checkWidth(r *splitter) error {
	switch n := r.fields(); {
	case n < s.width && !s.in.PadRows:
		return problemAt(r.offset, "the row has %d of %d fields; pass --pad-rows to read the missing ones as null, or --footer N to leave out the last N lines",
			n, s.width)
	case n > len(s.names) && slices.ContainsFunc(r.cells()[len(s.names):], func(c cell) bool { return c.text != "" }):
		return problemAt(r.offset, "the row has %d fields for %d columns; quote the value that holds a %q, or pass the right --delimiter or --header-line",
			n, len(s.names), s.delimiter)
	}
	return nil
}

type delimitedDecoder struct {
	in      *input
	columns []*column
	padded  bool
	window  window
	splitter
}

func (d *delimitedDecoder) start(block span) error {
	text, err := d.window.load(d.in, block)
	d.reset(text, block.start)
	return err
}

func (d *delimitedDecoder) fill(b *row.Batch) error {
	for ; b.Len < row.BatchRows; b.Len++ {
		if ok, err := d.next(); err != nil {
			return err
		} else if !ok {
			break
		}
		for i, c := range d.columns {
			v, err := d.value(c)
			if err != nil {
				return problemAt(d.offset, "%v", err)
			}
			b.Cols[i].Append(v)
		}
	}
	for i := range b.Cols {
		b.Cols[i].CopyStrings() // out of the window
	}
	return nil
}

func (d *delimitedDecoder) value(c *column) (row.Value, error) {
	if c == nil {
		return row.Value{}, nil
	}
	if c.field < d.fields() {
		text := d.textAt(c.field)
		null := slices.Contains(d.in.Nulls, text)
		if !d.padded && c.text {
			text = d.rawAt(c.field)
		}
		if !null && (text != "" || d.isQuoted(c.field)) {
			return c.parse(text)
		}
	}
	if c.check.Required {
		return c.store(row.Value{})
	}
	return row.Value{}, nil
}
