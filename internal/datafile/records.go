package datafile

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math/bits"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/row"
	"github.com/miniyt/miniyt/internal/typecheck"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yson"
)

// recordSurvey is the first pass over a file whose records name their own columns: JSON or YSON.
type recordSurvey struct {
	in     *input
	text   bool // strings may be dates, or stand for null
	dates  readings
	names  []string
	fields map[string]*fieldProfile
	rows   int64
}

type fieldProfile struct {
	profile         // of the strings
	kinds   uint8   // a bit for each row.Kind but null
	inexact bool    // there is an integer that a double would round
	lastRow int64   // counted from 1
	first   [8]spot // a value of each kind
}

func (in *input) newRecordSurvey(text bool) *recordSurvey {
	return &recordSurvey{in: in, text: text, dates: in.allowed() & date, fields: map[string]*fieldProfile{}}
}

func (s *recordSurvey) add(r row.Row, offset int64) error {
	s.rows++
	for _, c := range r {
		f := s.fields[c.Name]
		if f == nil {
			if len(s.names) == maxColumns {
				return problemAt(offset, "there are over %d columns", maxColumns)
			}
			name := strings.Clone(c.Name)
			f = &fieldProfile{}
			s.names, s.fields[name] = append(s.names, name), f
		}
		if f.lastRow == s.rows {
			return problemAt(offset, "the key %.40q is repeated in one record", c.Name)
		}
		f.lastRow = s.rows
		v := c.Value
		if v.IsNull() || v.Kind() == row.KindString && slices.Contains(s.in.Nulls, v.Bytes()) {
			continue
		}
		f.kinds |= 1 << v.Kind()
		f.first[v.Kind()].keepFirst(v.Kind().String(), offset)
		f.inexact = f.inexact || v.Kind() == row.KindInt64 && (v.Int64() > 1<<53 || v.Int64() < -1<<53)
		if v.Kind() == row.KindString && s.text && v.Bytes() != "" {
			f.add(v.Bytes(), offset, s.dates)
		}
	}
	return nil
}

var kindTypes = map[uint8]schema.Type{
	0:                                    schema.TypeString,
	1 << row.KindInt64:                   schema.TypeInt64,
	1 << row.KindUint64:                  schema.TypeUint64,
	1 << row.KindDouble:                  schema.TypeFloat64,
	1<<row.KindDouble | 1<<row.KindInt64: schema.TypeFloat64,
	1 << row.KindBoolean:                 schema.TypeBoolean,
	1 << row.KindString:                  schema.TypeBytes,
}

func (s *recordSurvey) columns() ([]*column, error) {
	columns, err := s.in.newColumns(s.names)
	if err != nil {
		return nil, err
	}
	for _, c := range columns {
		f := s.fields[c.Name]
		if c.declared || s.text && f.kinds == 1<<row.KindString {
			if err := s.in.settle(c, &f.profile, 0); err != nil {
				return nil, err
			}
			s.in.suspectQuotedNumbers(c, &f.profile)
			continue
		}
		t, uniform := kindTypes[f.kinds]
		if !uniform || t == schema.TypeFloat64 && f.inexact {
			t = schema.TypeAny
			s.explainAny(c, f)
		}
		c.setType(schema.Column{Type: t})
	}
	return columns, nil
}

func (s *recordSurvey) explainAny(c *column, f *fieldProfile) {
	if bits.OnesCount8(f.kinds) > 1 && s.text {
		seen := slices.DeleteFunc(f.first[:], func(s spot) bool { return s.text == "" })
		slices.SortFunc(seen, func(a, b spot) int { return int(a.offset - b.offset) })
		s.in.notice(seen[1].offset, "column %q has the type any, since a value of type %s follows one of type %s; --null or --type may settle it",
			c.Name, seen[1].text, seen[0].text)
	}
}

func (in *input) openJSON(ctx context.Context) (*table, error) {
	s := &jsonSurvey{recordSurvey: in.newRecordSurvey(true)}
	t := &table{in: in, newDecoder: func(columns []*column) decoder { return &jsonDecoder{in: in, columns: columns} }}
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
		t.blocks, start, size = append(t.blocks, block), block.end, blockSize
	}
	if s.inArray {
		return nil, problemAt(in.body.end-1, "the array is not closed; the file may have been cut short")
	}
	var err error
	t.columns, err = s.columns()
	t.rows = s.rows
	return t, err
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
		return s.add(r, offset)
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

func (d *jsonDecoder) convert(c *column, v row.Value) (row.Value, error) {
	switch kind := v.Kind(); {
	case kind == row.KindString && slices.Contains(d.in.Nulls, v.Bytes()):
		v = row.Value{}
	case kind == row.KindString && c.check.Kind != row.KindAny:
		return c.parse(v.Bytes())
	case kind.Fixed() && c.decimal:
		v = row.String(scalarText(v))
	case kind.Fixed() && kind != c.check.Kind && c.check.Kind != row.KindAny && c.unit == 0:
		plain := *c
		plain.mark = '.'
		return plain.parse(scalarText(v))
	}
	return c.store(v)
}

func appendRecord(b *row.Batch, r row.Row, columns []*column, convert func(*column, row.Value) (row.Value, error)) (err error) {
	for i, c := range columns {
		var v row.Value
		if c != nil {
			if c.field < len(r) && r[c.field].Name == c.Name {
				v = r[c.field].Value
			} else {
				v, _ = r.Get(c.Name)
			}
			if v, err = convert(c, v); err != nil {
				return err
			}
		}
		b.Cols[i].Append(v)
	}
	b.Len++
	return nil
}

// openYSON reads a list fragment, as one block: it may be binary, and cannot be cut without parsing.
func (in *input) openYSON(ctx context.Context) (Table, error) {
	s, d := in.newRecordSurvey(false), &ysonDecoder{in: in}
	if err := d.start(in.body); err != nil {
		return nil, err
	}
	for {
		r, err := d.next()
		if err == io.EOF {
			break
		} else if err == nil {
			err = cmp.Or(ctx.Err(), s.add(r, d.reader.InputOffset()))
		}
		if err != nil {
			return nil, err
		}
	}
	in.advance(in.body)
	columns, err := s.columns()
	return &table{in: in, columns: columns, blocks: []span{in.body}, rows: s.rows, newDecoder: func(columns []*column) decoder {
		return &ysonDecoder{in: in, columns: columns}
	}}, err
}

type ysonDecoder struct {
	in      *input
	columns []*column
	reader  *yson.Reader
	decoder row.Decoder
	rows    int64
}

func (d *ysonDecoder) start(block span) error {
	d.reader = yson.NewReaderKind(d.in.section(block), yson.StreamListFragment)
	return nil
}

func (d *ysonDecoder) next() (row.Row, error) {
	d.rows++
	record, err := d.decoder.Record(d.reader)
	switch {
	case err == io.EOF:
		return nil, err
	case err != nil:
		return nil, fmt.Errorf("row %d: %w", d.rows, err)
	case record.Type != row.RecordRow || len(record.Attrs) > 0:
		return nil, fmt.Errorf("row %d: expected a map without attributes", d.rows)
	}
	return record.Row, nil
}

func (d *ysonDecoder) fill(b *row.Batch) error {
	convert := func(c *column, v row.Value) (row.Value, error) {
		if v.Kind() == row.KindString && slices.Contains(d.in.Nulls, v.Bytes()) {
			v = row.Value{}
		}
		return c.check.Check(v, typecheck.Options{IntegralToDouble: true})
	}
	for b.Len < row.BatchRows {
		r, err := d.next()
		if err == io.EOF {
			break
		} else if err != nil {
			return err
		}
		if err := appendRecord(b, r, d.columns, convert); err != nil {
			return fmt.Errorf("row %d: %w", d.rows, err)
		}
	}
	return nil
}
