package datafile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/codec/datafile/literal"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
)

// settleColumns gives types to the columns of surveyed files, which have one format.
func (in *input) settleColumns(format string, names []string, fields map[string]*fieldProfile) ([]*column, error) {
	columns, err := in.newColumns(names)
	if err != nil {
		return nil, err
	}
	mark := in.markOf(fields)
	for _, c := range columns {
		if format == JSON || format == YSON {
			err = in.settleField(c, fields[c.Name], format == JSON)
		} else {
			err = in.settle(c, &fields[c.Name].profile, mark)
		}
		if err != nil {
			return nil, err
		}
		if c.Type == schema.TypeFloat64 && fields[c.Name].hasPrecise(c.mark) {
			in.rounded = append(in.rounded, c.Name)
		}
	}
	return columns, nil
}

// hasPrecise reports whether the column has a number that no double stands for.
func (f *fieldProfile) hasPrecise(mark byte) bool {
	return f.size.Precise || f.numbersWith(mark).Precise
}

// Rounded returns the columns of a text file that lose digits, because the schema makes them doubles.
func (f *File) Rounded() []string { return f.in.rounded }

// newColumns makes the columns of a file, and gives those that the schema declares their types.
func (in *input) newColumns(names []string) ([]*column, error) {
	columns := make([]*column, len(names))
	for i, name := range names {
		columns[i] = &column{Column: schema.Column{Name: name}}
		if strings.HasPrefix(name, "$") {
			in.note(fmt.Sprintf("column %.100q starts with $, as system columns do: "+
				"SELECT * reads it, but a table cannot have it", name))
		}
	}
	if in.Schema == nil {
		return columns, nil
	}
	for _, declared := range in.Schema.Columns {
		if i := slices.Index(names, declared.Name); i >= 0 {
			columns[i].declared = true
			columns[i].setType(declared.LogicalType())
		} else if !in.Schema.IsStrict() {
			return nil, fmt.Errorf("a type is given for column %q, but the file has only %.40q",
				declared.Name, names[:min(len(names), 50)])
		}
	}
	return columns, nil
}

// settle decides the type and the spelling of a column of texts. mark is the decimal mark that the
// rest of the file shows, if any.
func (in *input) settle(c *column, p *profile, mark byte) error {
	if !c.declared {
		c.setOptional(schema.TypeString)
		if p.typed() == 0 {
			in.explainText(c, p)
			return nil
		} else if p.typed()&number != 0 && in.quantities(p) == 0 {
			in.explainDoubt(c, p)
			return nil
		}
	} else if c.check.Kind == row.KindString && !c.decimal {
		return nil
	}
	if err := in.settleSpelling(c, p, mark); err != nil {
		return err
	}
	if !c.declared && !in.infer(c, p) {
		return nil
	}
	if p.missing.text != "" {
		in.notice(p.missing.offset, "%q in column %q is read as null", p.missing.text, c.Name)
	}
	return nil
}

func (in *input) settleSpelling(c *column, p *profile, mark byte) error {
	left, value := p.left(), p.ambiguous
	if left == 0 {
		left = in.allowed()
	}
	c.mark, c.dayFirst = '.', left&dayFirst != 0
	switch unsure := value.text != ""; {
	case unsure && left&date == date:
		return problemAt(value.offset, "%q in column %q may have the day or the month first, and no row tells; "+
			"pass --date-order dmy or --date-order mdy",
			value.text, c.Name)
	case left&commaNumber == 0:
	case left&pointNumber == 0, mark == ',':
		c.mark = ','
	case unsure && mark == 0 && (in.Delimiter == ';' || strings.Contains(value.text, ",")):
		return problemAt(value.offset, "%q in column %q may have a decimal mark or a thousands separator, and no row tells; "+
			"pass --decimal point or --decimal comma",
			value.text, c.Name)
	}
	return nil
}

// infer gives a column the type that its texts have, and reports false if they have to stay text.
func (in *input) infer(c *column, p *profile) bool {
	left, found := p.typed(), p.numbersWith(c.mark)
	switch {
	case left&boolean != 0:
		c.setOptional(schema.TypeBoolean)
		return true
	case left&date != 0 && p.hasClock:
		c.setOptional(schema.TypeTimestamp64)
		return true
	case left&date != 0:
		c.setOptional(schema.TypeDate32)
		return true
	case in.quantities(p)&readingsWith(c.mark) == 0:
		in.explainDoubt(c, p)
		return false
	case found.Special && found.Whole+found.Scale == 0: // Nan and Inf are words too
		return false
	case left&readingsWith(c.mark)&integer != 0:
		c.setOptional(schema.TypeInt64)
	case !in.inferFractional(c, found.Size):
		return false
	}
	if found.marks&(literal.Grouped|literal.Fraction|literal.CommaFraction) == literal.Grouped {
		in.notice(p.doubt.offset, "%q in column %q is read as one number because of --decimal; "+
			"--type can keep it as text", p.doubt.text, c.Name)
	}
	if p.hasTenths && p.padded.text != "" {
		in.notice(p.padded.offset, "column %q is read as numbers; if %s is a version or a code, "+
			"give the column the type utf8 with --type", c.Name, p.padded.text)
	}
	in.suspectSerialDates(c, p)
	return true
}

// decimalDigits is the precision of an inferred decimal: the most that SQL computes with.
const decimalDigits = 38

// inferFractional makes a column a double, or a decimal if a double would change its numbers. If no
// type holds them it makes it text, and reports false.
func (in *input) inferFractional(c *column, size literal.Size) bool {
	switch {
	case size.Long && !size.Special && size.Whole+size.Scale <= decimalDigits:
		c.setOptional(schema.Decimal{Precision: decimalDigits, Scale: size.Scale})
	case !size.Precise:
		c.setOptional(schema.TypeFloat64)
	default:
		c.setOptional(schema.TypeString)
		in.note(fmt.Sprintf("column %q is read as text because neither a double nor a decimal holds all its digits; "+
			"to round them, give it the type double with --type", c.Name))
		return false
	}
	return true
}

// quantities returns the readings of a column as numbers under which its values can be nothing else.
// A spelling such as 101,102 or 40e012 may be a list or a code, unless the column also has a fraction.
func (in *input) quantities(p *profile) (sure readings) {
	for _, mark := range []byte{'.', ','} {
		marks := p.numbersWith(mark).marks
		// Semicolons stand between fields where the comma is the decimal mark.
		if marks&literal.CommaFraction != 0 && (in.Delimiter == ';' || in.Decimal == ',') {
			marks |= literal.Fraction
		}
		doubts := marks &^ literal.Minus
		if marks&literal.Minus != 0 {
			doubts &^= literal.OddSign
		}
		if in.Decimal != 0 {
			doubts &^= literal.Grouped
		}
		if doubts == 0 || marks&literal.Fraction != 0 {
			sure |= readingsWith(mark)
		}
	}
	return sure & p.typed()
}

// markOf returns the decimal mark that the columns of a file agree on, or 0.
func (in *input) markOf(fields map[string]*fieldProfile) byte {
	var point, comma bool
	for _, f := range fields {
		left, sure := f.typed(), in.quantities(&f.profile) != 0
		point = point || sure && left&commaNumber == 0
		comma = comma || sure && left&pointNumber == 0
	}
	switch {
	case point == comma:
		return 0
	case point:
		return '.'
	}
	return ','
}
