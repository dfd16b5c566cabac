package rcfile

import (
	"cmp"
	"fmt"

	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/codec/hivetext"
	"github.com/miniyt/miniyt/internal/data/row"
)

// The properties of a table, and the classes that the first may name.
const (
	serdeProperty    = "serialization.lib"
	calendarProperty = "miniyt.calendar"

	binarySerde = "LazyBinaryColumnarSerDe"
	textSerde   = "ColumnarSerDe"
)

// Layout is how one table encodes its cells. Its columns match those of a file by position.
type Layout struct {
	fields   []field.Field
	text     bool
	declared bool              // the table says whether it is text
	dialect  *hivetext.Dialect // of a binary table, the default one, or nil if its columns could not be text
	calendar string
}

// NewLayout returns the layout of a table with these columns and properties.
func NewLayout(columns []field.Field, properties map[string]string) (_ *Layout, err error) {
	serde := properties[serdeProperty]
	l := &Layout{fields: field.Optional(columns), declared: serde != "", calendar: properties[calendarProperty]}
	if l.calendar != "" && l.calendar != hybridCalendar && l.calendar != gregorianCalendar {
		return nil, fmt.Errorf("%s must be %s or %s", calendarProperty, hybridCalendar, gregorianCalendar)
	}
	switch simpleName(cmp.Or(serde, binarySerde)) {
	case binarySerde:
		if l.dialect, err = hivetext.NewDialect(l.fields, [3]string{}, nil); err != nil {
			l.dialect, l.declared = nil, true
		}
		return l, nil
	case textSerde:
		l.text = true
		l.dialect, err = textDialect(l.fields, properties)
		return l, err
	}
	return nil, fmt.Errorf("an RCFILE with %s = %.128q cannot be read; %s and %s can", serdeProperty, serde, binarySerde, textSerde)
}

// textDialect takes the delimiters from Hive's properties, since the catalog has its own only for TEXTFILE.
func textDialect(columns []field.Field, properties map[string]string) (*hivetext.Dialect, error) {
	delimiters := [3]string{
		properties["field.delim"],
		cmp.Or(properties["collection.delim"], properties["colelction.delim"]), // as Hive 2 spells it
		properties["mapkey.delim"],
	}
	for _, d := range delimiters {
		if d != `\t` && len(d) > 1 || d >= "0" && d <= "9" { // Hive takes a number for the code of a byte
			return nil, fmt.Errorf("the delimiter %.16q must be one ASCII character other than a digit", d)
		}
	}
	dialect, err := hivetext.NewDialect(columns, delimiters, properties)
	if err != nil {
		return nil, err
	}
	return dialect, dialect.CheckCells()
}

func (l *Layout) parse(column int, cell string) (row.Value, error) {
	if l.text {
		return l.dialect.ParseCell(column, cell)
	}
	return l.parseBinary(&l.fields[column], cell)
}

// checkNotText refuses a group of a table that is binary only by default, if it all reads as text and
// then has other values: the text 5 is also the binary 53. One cell that is not text settles it for the file.
func (r *Reader) checkNotText(rows int64) error {
	differs := false
	for i, c := range r.columns[:min(r.width, len(r.fields))] {
		r.room = maxGroup
		for left := rows; left > 0 && (c.cells == nil || c.cells.data != ""); left-- {
			cell, err := r.nextCell(&c, left == 1)
			if err != nil {
				return err
			}
			if cell == "" {
				left, c.repeats = left-c.repeats, 0
				continue
			}
			asText, err := r.dialect.ParseCell(i, cell)
			if err != nil {
				r.sure, r.room = true, maxGroup
				return nil //nolint:nilerr // it shows that the cells are binary
			}
			asBinary, err := r.parseBinary(&r.fields[i], cell)
			differs = differs || err != nil || asBinary != asText
		}
	}
	r.room = maxGroup
	if differs {
		return fmt.Errorf("its cells may be text; set the table property %s to %s if so, and else to %s", serdeProperty, textSerde, binarySerde)
	}
	return nil
}
