package rowcodec

import (
	"reflect"
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
)

// SQLColumn converts the values of one column of a SQL result.
type SQLColumn struct {
	name string
	column
}

// NewSQLColumn compiles a column of a SQL result.
func NewSQLColumn(of schema.Column) SQLColumn {
	return SQLColumn{name: of.Name, column: *sqlColumn(of.LogicalType())}
}

// Untyped returns a value as an empty interface holds it.
func (c *SQLColumn) Untyped(v row.Value) (any, error) {
	switch {
	case c.unit() != 0 && isInteger(v):
		return temporalValue(v.Int64(), &c.column), nil
	case c.isDecimal() && v.Kind() == row.KindString:
		return untypedDecimal(v.Bytes()), nil
	case c.parts != nil:
		var whole any
		err := c.Scan(v, &whole)
		return whole, err
	}
	return ToAny(v)
}

// Scan stores a value in what target points to.
func (c *SQLColumn) Scan(v row.Value, target any) error {
	dst, err := pointee(target)
	if err != nil {
		return err
	}
	dst.SetZero()
	if err := cellOf(dst.Type()).decode(dst, v, &c.column); err != nil {
		return columnError("scan", c.name, err)
	}
	return nil
}

// IsCell reports whether a struct, or a pointer to one, is the value of a column, as time.Time is,
// rather than a row with a field for it.
func IsCell(t reflect.Type, column string) bool {
	c := cellOf(indirect(t))
	name := nameOf(column)
	hasField := slices.ContainsFunc(layoutOf(t).fields, func(f layoutField) bool { return name.matches(&f, looseBareName) })
	return c.form != formPlain || !readsYSON(c.typ) && (c.readsText || c.scans && !hasField)
}
