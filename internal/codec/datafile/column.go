package datafile

import (
	"errors"
	"fmt"
	"strings"

	"github.com/miniyt/miniyt/internal/codec/datafile/literal"
	"github.com/miniyt/miniyt/internal/data/decimal"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/yt/schema"
)

// spelling is how text files spell the values that have a binary stored form. Times are left to a [shape].
var spelling = typecheck.Options{
	ComplexTypeMode: typecheck.Named, StringKeyedDictMode: typecheck.Named, IntegralToDouble: true,
	DecimalMode: typecheck.Text, UUIDMode: typecheck.TextYQL, PairsIfRepeated: true,
}

// column is a column of a file, and how to read its values.
type column struct {
	schema.Column
	field    int // its position in the file
	declared bool
	mark     byte
	dayFirst bool

	check *typecheck.Column
	*shape
	text bool // its values are plain strings
}

func (c *column) setType(to schema.ComplexType) {
	c.Column = schema.Column{Name: c.Name, ComplexType: to}.Normalize()
	c.check, c.shape = typecheck.CompileColumn(c.Column), shapeOf(to)
	c.text = c.Type == schema.TypeString || c.Type == schema.TypeBytes && !c.decimal
}

func (c *column) setOptional(to schema.ComplexType) { c.setType(typecheck.OrNull(to)) }

// parse reads a text as a value of the column, in stored form. A string may share memory with text.
func (c *column) parse(text string) (row.Value, error) {
	v, ok := c.parseUnchecked(text)
	switch {
	case !ok && text != "" && !literal.Missing(text):
		return v, fmt.Errorf("%.40q in column %q is not of type %v; if it stands for no value, pass it to --null", text, c.Name, c.typeName())
	case !ok:
		v = row.Value{}
	}
	if c.declared || c.decimal {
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
	v, err := c.check.Check(v, spelling)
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
		return row.String(decimal.Plain(text)), shape != literal.NotNumber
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
	if v, ok := parseJSON(text, c.shape); ok {
		return v, true
	}
	return row.String(strings.Clone(text)), text != "" && !c.check.Composite
}
