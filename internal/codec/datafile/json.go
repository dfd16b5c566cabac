package datafile

import (
	"cmp"
	"context"
	"slices"

	"github.com/miniyt/miniyt/internal/codec/datafile/literal"
	"github.com/miniyt/miniyt/internal/data/row"
)

func (in *input) surveyJSON(ctx context.Context) (*survey, error) {
	s := &jsonSurvey{recordSurvey: in.newRecordSurvey(true)}
	s.newDecoder = in.newJSONDecoder
	var w window
	for start, size := in.body.start, int64(blockSize); start < in.body.end; {
		if size > maxRecordSize {
			return nil, problemAt(start, "a record is longer than %d MiB; the file must be an array of objects, or one object after another", maxRecordSize>>20)
		}
		block := span{start, min(start+size, in.body.end)}
		text, err := w.load(in, block)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		if block.end, err = s.study(text, start, block.end == in.body.end); err != nil {
			return nil, err
		}
		if block.end == start {
			size *= 4
			continue
		}
		in.advance(block)
		s.blocks, start, size = append(s.blocks, block), block.end, blockSize
	}
	if s.inArray {
		return nil, problemAt(in.body.end-1, "the array is not closed; the file may have been cut short")
	}
	return &s.survey, nil
}

type jsonSurvey struct {
	*recordSurvey
	parser  jsonParser
	inArray bool
}

// study takes the whole records at the start of text, and returns the offset of their end.
func (s *jsonSurvey) study(text string, base int64, last bool) (int64, error) {
	p, size := &s.parser, len(text)
	if last {
		text += "\n" // ends a comment
	}
	p.text, p.base, p.pos = text, base, 0
	for {
		c, err := p.peek()
		start := min(p.pos, size)
		if err == nil {
			err = s.step(c)
		}
		switch {
		case err == errShort && last && start < size:
			return 0, problemAt(base+int64(start), "this record is not closed; the file may have been cut short")
		case err == errShort:
			return base + int64(start), checkUTF8(text[:start], base)
		case err != nil:
			return 0, err
		}
	}
}

func (s *jsonSurvey) step(c byte) error {
	p := &s.parser
	switch {
	case c == '{':
		offset := p.offset()
		r, err := p.record()
		if err != nil {
			return err
		}
		return s.add(r, p.words, offset)
	case c == '[' && !s.inArray, c == ']' && s.inArray:
		s.inArray = !s.inArray
	case c != ',':
		return p.unexpected("an object for each row")
	}
	p.pos++
	return nil
}

type jsonDecoder struct {
	in      *input
	columns []*column
	jsonParser
}

func (in *input) newJSONDecoder(columns []*column) decoder {
	d := &jsonDecoder{in: in, columns: columns, jsonParser: jsonParser{surveyed: true, shapes: map[string]*shape{}}}
	for _, c := range columns {
		if c != nil && c.check.Composite {
			d.shapes[c.Name] = c.shape
		}
	}
	return d
}

func (d *jsonDecoder) start(block span) (err error) {
	d.base, d.pos = block.start, 0
	d.text, err = new(window).load(d.in, block) // never reused, so values may point into it
	return err
}

func (d *jsonDecoder) fill(b *row.Batch) error {
	for b.Len < row.BatchRows {
		if c, err := d.peek(); err != nil {
			break
		} else if c != '{' {
			d.pos++ // the survey has checked what stands between records
			continue
		}
		offset := d.offset()
		r, err := d.record()
		if err == nil {
			err = appendRecord(b, r, d.columns, d.convert)
		}
		if err != nil {
			return problemAt(offset, "%v", err)
		}
	}
	for i := range b.Cols {
		b.Cols[i].CopyStrings() // so that a kept value does not pin its block
	}
	return nil
}

func (d *jsonDecoder) convert(c *column, v row.Value, at int) (row.Value, error) {
	switch kind := v.Kind(); {
	case kind == row.KindString && slices.Contains(d.in.Nulls, v.Bytes()):
		v = row.Value{}
	case kind == row.KindString && c.check.Kind != row.KindAny:
		return c.parse(v.Bytes())
	case kind == row.KindDouble && c.check.Kind == row.KindAny && tooLong(d.words[at].number):
		v = row.String(d.words[at].number)
	case kind.Fixed() && kind != c.check.Kind && c.check.Kind != row.KindAny && c.unit == 0:
		plain := *c
		plain.mark = '.'
		number := d.words[at].number
		if number != "" && (c.check.Kind == row.KindString || literal.Plain(number) != literal.NotNumber) {
			return plain.parse(number)
		}
		return plain.parse(scalarText(v))
	}
	return c.store(v)
}
