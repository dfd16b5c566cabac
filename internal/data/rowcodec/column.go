package rowcodec

import (
	"github.com/miniyt/miniyt/internal/data/epoch"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/yt/schema"
)

// column is what a conversion knows of the column that a value is for, or from.
type column struct {
	typ      schema.ComplexType // without its optional; nil if no schema lists the column
	simple   schema.Type        // typ, if it is primitive
	decimal  schema.Decimal     // typ, if it is a decimal
	required bool
	sql      bool              // of a SQL result, where a decimal is its text
	parts    []*column         // of a composite in a SQL result; a dict has one, which is a pair
	members  []string          // the names of those of a struct
	checker  *typecheck.Column // set if values are written

	// find, if set, may know better. It is slow, so only a value that needs it calls it.
	find func() (*column, error)
}

// untyped is a column that no schema lists.
var untyped = &column{}

// readColumn returns the column of a type, which may be nil.
func readColumn(t schema.ComplexType) *column {
	if t == nil {
		return untyped
	}
	c := &column{typ: typecheck.ValueType(t), required: !schema.Nullable(t)}
	c.simple, _ = c.typ.(schema.Type)
	c.decimal, _ = c.typ.(schema.Decimal)
	return c
}

// writeColumn is [readColumn] for a column that values are converted to.
func writeColumn(name string, t schema.ComplexType) *column {
	c := readColumn(t)
	if t != nil {
		c.checker = typecheck.CompileColumn(schema.Column{Name: name, ComplexType: t})
	}
	return c
}

// known returns all that can be found out about the column.
func (c *column) known() (*column, error) {
	if c.find == nil {
		return c, nil
	}
	return c.find()
}

func (c *column) isDecimal() bool { return c.decimal.Precision > 0 }

func (c *column) isText() bool { return c.simple == schema.TypeString || c.simple == schema.TypeBytes }

func (c *column) isMoment() bool { return epoch.Unit(c.simple) != 0 }

func (c *column) isInterval() bool {
	return c.simple == schema.TypeInterval || c.simple == schema.TypeInterval64
}

// unit returns the microseconds in what a moment or an interval counts, or 0 for another column.
func (c *column) unit() int64 {
	if c.isInterval() {
		return epoch.Microsecond
	}
	return epoch.Unit(c.simple)
}
