package datafile

import (
	"slices"

	"github.com/miniyt/miniyt/internal/codec/datafile/literal"
	"github.com/miniyt/miniyt/internal/data/row"
)

type jsonDecoder struct {
	in      *input
	columns []*column
	places  map[string]int32 // in columns, by name
	window  window
	recordReader

	cells   [][]token // by column and record
	offsets []int64   // of the records
	filler  filler
}

// unwanted is the field of a key that is not among the columns.
const unwanted = -1

func (in *input) newJSONDecoder(columns []*column) decoder {
	d := &jsonDecoder{in: in, columns: columns, places: map[string]int32{}, cells: make([][]token, len(columns))}
	d.surveyed, d.fieldOf, d.nest = true, d.placeOf, d.readNested
	for i, c := range columns {
		if c != nil {
			d.places[c.Name] = int32(i)
		}
	}
	return d
}

func (d *jsonDecoder) placeOf(key string) (int32, error) {
	if place, wanted := d.places[key]; wanted {
		return place, nil
	}
	return unwanted, nil
}

func (d *jsonDecoder) readNested(field int32) (row.Value, error) {
	switch {
	case field == unwanted:
		return row.Value{}, d.skipNested()
	case d.columns[field].check.Composite:
		return d.jsonParser.value(d.columns[field].shape)
	}
	return d.jsonParser.value(nil)
}

func (d *jsonDecoder) start(block span) error {
	text, err := d.window.load(d.in, block)
	d.begin(text, block.start)
	return err
}

func (d *jsonDecoder) fill(b *row.Batch) error {
	d.offsets, d.decoded = d.offsets[:0], d.decoded[:0]
	for i := range d.cells {
		d.cells[i] = d.cells[i][:0]
	}
	for len(d.offsets) < row.BatchRows {
		if c, err := d.peek(); err != nil {
			break
		} else if c != '{' {
			d.pos++ // the survey has checked what stands between records
			continue
		}
		if err := d.addRecord(); err != nil {
			return err
		}
	}
	for i, c := range d.columns {
		if c != nil && d.places[c.Name] != int32(i) { // it has been asked for twice
			d.cells[i] = append(d.cells[i][:0], d.cells[d.places[c.Name]]...)
		}
	}
	return d.filler.fill(b, d.columns, d.offsets, d)
}

func (d *jsonDecoder) addRecord() error {
	offset, n := d.offset(), len(d.offsets)
	if err := d.record(); err != nil {
		return problemAt(offset, "%v", err)
	}
	d.offsets = append(d.offsets, offset)
	for i := range d.cells {
		d.cells[i] = append(d.cells[i], token{})
	}
	for i := range d.tokens {
		if field := d.tokens[i].field; field != unwanted {
			d.cells[field][n] = d.tokens[i]
		}
	}
	return nil
}

// texts implements [cellSource].
func (d *jsonDecoder) texts(buf []string, at int, c *column) []string {
	texts := row.Sized(buf, len(d.offsets))
	for i, t := range d.cells[at] {
		texts[i] = ""
		if t.form == bareForm && !c.text || t.form == stringForm && !slices.Contains(d.in.Nulls, t.text) {
			texts[i] = t.text
		}
	}
	return texts
}

// value implements [cellSource].
func (d *jsonDecoder) value(i, at int, c *column) (row.Value, error) {
	switch t := d.cells[at][i]; t.form {
	case bareForm:
		v, _ := jsonWord(t.text)
		return d.convert(c, v, numberIn(v, t.text))
	case stringForm:
		return d.convert(c, row.String(t.text), "")
	case escapedForm:
		text, err := d.unescape(t.text, d.offsets[i])
		if err != nil {
			return row.Value{}, err
		}
		return d.convert(c, row.String(text), "")
	case nestedForm:
		return d.convert(c, row.Any(t.text), "")
	}
	return d.convert(c, row.Value{}, "")
}

// convert gives a value the type of its column. number is its text, if it is one.
func (d *jsonDecoder) convert(c *column, v row.Value, number string) (row.Value, error) {
	switch kind := v.Kind(); {
	case kind == row.KindString && slices.Contains(d.in.Nulls, v.Bytes()):
		v = row.Value{}
	case kind == row.KindString && c.check.Kind != row.KindAny:
		return c.parse(v.Bytes())
	case kind == row.KindDouble && c.check.Kind == row.KindAny && tooLong(number):
		v = row.String(number)
	case kind.Fixed() && kind != c.check.Kind && c.check.Kind != row.KindAny && c.unit == 0:
		plain := *c
		plain.mark = '.'
		if number != "" && (c.check.Kind == row.KindString || literal.Plain(number) != literal.NotNumber) {
			return plain.parse(number)
		}
		return plain.parse(scalarText(v))
	}
	return c.store(v)
}
