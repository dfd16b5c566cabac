package datafile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/datafile/literal"
	"github.com/miniyt/miniyt/internal/epoch"
	"github.com/miniyt/miniyt/internal/field"
	"github.com/miniyt/miniyt/internal/row"
	"github.com/miniyt/miniyt/internal/typecheck"
	"github.com/miniyt/miniyt/yt/schema"
)

// spelling is how text files spell the values that have a binary stored form.
var spelling = typecheck.Options{
	ComplexTypeMode: typecheck.Named, StringKeyedDictMode: typecheck.Named, IntegralToDouble: true,
	DecimalMode: typecheck.Text, TimeMode: typecheck.Text, UUIDMode: typecheck.TextYQL,
}

// column is a column of a file, and how to read its values.
type column struct {
	schema.Column
	field    int // its position in the file
	declared bool
	mark     byte
	dayFirst bool

	check   *typecheck.Column
	unit    int64 // of a date or a time, in microseconds
	decimal bool
}

func (c *column) setType(to schema.Column) {
	c.Column = schema.Column{Name: c.Name, ComplexType: to.LogicalType()}.Normalize()
	c.check, c.unit = typecheck.CompileColumn(c.Column), epoch.Unit(c.Type)
	_, c.decimal = typecheck.ValueType(c.ComplexType).(schema.Decimal)
}

// newColumns makes the columns of a file, and gives those that the schema declares their types.
func (in *input) newColumns(names []string) ([]*column, error) {
	columns := make([]*column, len(names))
	for i, name := range names {
		columns[i] = &column{Column: schema.Column{Name: name}, field: i}
		if strings.HasPrefix(name, "$") {
			in.notice(in.body.start, "column %.100q starts with $, as system columns do: SELECT * reads it, but a table cannot have it", name)
		}
	}
	if in.Schema == nil {
		return columns, nil
	}
	for _, declared := range in.Schema.Columns {
		if i := slices.Index(names, declared.Name); i >= 0 {
			columns[i].declared = true
			columns[i].setType(declared)
		} else if !in.Schema.IsStrict() {
			return nil, fmt.Errorf("a type is given for column %q, but the file has only %.40q", declared.Name, names[:min(len(names), 50)])
		}
	}
	return columns, nil
}

// settle decides the type and the spelling of a column. mark is the decimal mark that the rest of
// the file shows, if any.
func (in *input) settle(c *column, p *profile, mark byte) error {
	if !c.declared {
		c.setType(schema.Column{Type: schema.TypeString})
		if p.typed() == 0 {
			in.explainText(c, p)
			return nil
		}
	} else if c.check.Kind == row.KindString && !c.decimal {
		return nil
	}
	if err := in.settleSpelling(c, p, mark); err != nil {
		return err
	}
	if !c.declared {
		c.setType(schema.Column{Type: c.inferredType(p)})
		in.suspectSerialDates(c, p)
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
		return problemAt(value.offset, "%q in column %q may have the day or the month first, and no row tells; pass --date-order dmy or --date-order mdy",
			value.text, c.Name)
	case left&commaNumber == 0:
	case left&pointNumber == 0, mark == ',':
		c.mark = ','
	case unsure && mark == 0 && (in.Delimiter == ';' || strings.Contains(value.text, ",")):
		return problemAt(value.offset, "%q in column %q may have a decimal mark or a thousands separator, and no row tells; pass --decimal point or --decimal comma",
			value.text, c.Name)
	}
	return nil
}

func (c *column) inferredType(p *profile) schema.Type {
	switch left := p.typed(); {
	case left&boolean != 0:
		return schema.TypeBoolean
	case left&date != 0 && p.hasClock:
		return schema.TypeTimestamp64
	case left&date != 0:
		return schema.TypeDate32
	case c.mark == '.' && left&pointInteger != 0, c.mark == ',' && left&commaInteger != 0:
		return schema.TypeInt64
	}
	return schema.TypeFloat64
}

// markOf returns the decimal mark that the columns of a file agree on, or 0.
func markOf(profiles []profile) byte {
	var point, comma bool
	for i := range profiles {
		left := profiles[i].typed()
		point = point || left&pointNumber != 0 && left&commaNumber == 0
		comma = comma || left&commaNumber != 0 && left&pointNumber == 0
	}
	switch {
	case point == comma:
		return 0
	case point:
		return '.'
	}
	return ','
}

// parse reads a text as a value of the column, in stored form. A string may share memory with text.
func (c *column) parse(text string) (row.Value, error) {
	v, ok := c.parseUnchecked(text)
	switch {
	case !ok && text != "" && !literal.Missing(text):
		return v, fmt.Errorf("%.40q in column %q is not of type %v; if it stands for no value, pass it to --null", text, c.Name, c.typeName())
	case !ok:
		v = row.Value{}
	}
	if c.declared {
		return c.store(v)
	}
	return v, nil
}

func (c *column) typeName() any {
	if c.decimal || c.check.Composite {
		return c.LogicalType()
	}
	return c.Type
}

func (c *column) store(v row.Value) (row.Value, error) {
	o := spelling
	if c.unit != 0 {
		o.TimeMode = typecheck.Binary
	}
	v, err := c.check.Check(v, o)
	if err != nil {
		return v, errors.New(err.Error()) // the message may quote a block that is about to be overwritten
	}
	return v, nil
}

func (c *column) parseUnchecked(text string) (row.Value, bool) {
	switch kind := c.check.Kind; {
	case c.unit != 0:
		micros, _, ok := literal.Time(text, c.dayFirst)
		if !ok && c.declared {
			micros, ok = literal.Serial(text, c.mark)
		}
		return row.Int64(micros / c.unit), ok && micros%c.unit == 0
	case c.decimal:
		text, shape := literal.Normalize(text, c.mark)
		return row.String(plainDecimal(text)), shape != literal.NotNumber
	case kind == row.KindString:
		return row.String(text), true
	case kind == row.KindInt64:
		n, ok := literal.Int(text, c.mark)
		return row.Int64(n), ok
	case kind == row.KindDouble:
		f, ok := literal.Float(text, c.mark)
		return row.Double(f), ok
	case kind == row.KindUint64:
		n, ok := literal.Uint(text, c.mark)
		return row.Uint64(n), ok
	case kind == row.KindBoolean:
		b, ok := literal.Bool(text)
		return row.Boolean(b || text == "1"), ok || text == "0" || text == "1"
	}
	if v, ok := parseJSON(text); ok {
		return v, true
	}
	return row.String(strings.Clone(text)), text != "" && !c.check.Composite
}

// plainDecimal spells a number with no exponent, and no zeros at the end of its fraction.
func plainDecimal(text string) string {
	if strings.HasSuffix(text, "0") || strings.ContainsAny(text, "eE") {
		if r, err := field.ParseNumber(text); err == nil {
			digits, _ := r.FloatPrec()
			return r.FloatString(digits)
		}
	}
	return text
}
