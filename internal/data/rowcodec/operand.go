package rowcodec

import (
	"database/sql/driver"
	"errors"
	"reflect"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
)

// Operand returns a value that a caller compares with a column of the table, as for a key.
func (c *Codec) Operand(name string, given any, ordered bool) (row.Value, error) {
	return operand(given, c.column(name), ordered)
}

// Operand returns a value in the form that compares with those of a column, whose type may be nil.
// If they are compared by order, it refuses a time or a number whose column holds text.
func Operand(given any, beside schema.Column, ordered bool) (row.Value, error) {
	return operand(given, writeColumn(beside.Name, beside.LogicalType()), ordered)
}

func operand(given any, to *column, ordered bool) (row.Value, error) {
	switch given.(type) {
	case nil, int, int64, uint64, string, row.Value:
		return encodeAny(given, to)
	}
	c := cellOf(reflect.TypeOf(given)).value()
	if ordered && to.isText() && (c.form == formTime || c.number) {
		return row.Value{}, violation("The column holds text, which does not sort as %v does: "+
			"pass a string to compare as text, or move the values to a column of their own type", c.typ)
	}
	value, err := encodeAny(given, to)
	// A table does not store what Value returns, so the stored form comes first where it fits.
	if !has[driver.Valuer](c.typ) || err == nil && to.takesKindOf(value) {
		return value, err
	}
	given, err = Unwrap(given)
	if err != nil {
		return row.Value{}, err
	}
	return encodeAny(given, to)
}

func (c *column) takesKindOf(v row.Value) bool {
	return c.checker != nil && (v.Kind() == c.checker.Kind || isInteger(v) && c.checker.Kind.Fixed())
}

// Unwrap returns what a parameter stands for: what it points to, or what its method Value returns.
// A nil pointer or []byte stands for nil.
func Unwrap(given any) (any, error) {
	const maxWrappers = 16
	for range maxWrappers {
		v := reflect.ValueOf(given)
		if !v.IsValid() {
			return nil, nil
		}
		c := cellOf(v.Type())
		valuer, isValuer := given.(driver.Valuer)
		switch {
		case c.form == formPointer && v.IsNil(), c.plain.shape == shapeBytes && !isValuer && v.IsNil():
			return nil, nil
		case c.form == formPointer && (!isValuer || c.inner.form == formNullable):
			given = v.Elem().Interface()
		case c.form == formNullable && v.Type().PkgPath() == "database/sql" && v.Field(1).Bool():
			given = v.Field(0).Interface() // its Value would refuse a large uint64, and make a Duration a plain integer
		case isValuer:
			value, err := valuer.Value()
			if err != nil || reflect.TypeOf(value) == v.Type() {
				return value, err
			}
			given = value
		default:
			return given, nil
		}
	}
	return nil, errors.New("the value is wrapped too many times, or holds itself")
}

// IsPlain reports whether a value is of one of the commonest types, which stand for themselves.
func IsPlain(given any) bool {
	switch given.(type) {
	case int, int64, float64, bool, string:
		return true
	}
	return false
}

// IsNumber reports whether a value has a type that stands for a number and is written as text, as those
// of the decimal libraries are.
func IsNumber(given any) bool { return given != nil && cellOf(reflect.TypeOf(given)).value().number }

// ToWhole is [ToValue], but refuses a value that would lose a part.
func ToWhole(v any) (row.Value, error) { return encodeAny(v, untyped) }

// Items returns the members of a slice or an array, if v is written as a list of them.
func Items(v any) (items []any, isList bool) {
	items, isList = v.([]any)
	if isList {
		return items, true
	}
	list := reflect.ValueOf(v)
	if list.Kind() != reflect.Slice && list.Kind() != reflect.Array {
		return nil, false
	}
	t := list.Type()
	isBytes := t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8 && marshalMethod(t.Elem()) == ""
	if isBytes || marshalMethod(t) != "" || has[driver.Valuer](t) {
		return nil, false
	}
	items = make([]any, list.Len())
	for i := range items {
		items[i] = list.Index(i).Interface()
	}
	return items, true
}

// DependsOnColumn reports whether [Operand] may convert a value, or a member of it, by the column.
// It does not say so for a number, which beside a decimal is refused unless converted.
func DependsOnColumn(given any) bool { return dependsOnColumn(given, 0) }

func dependsOnColumn(given any, depth int) bool {
	const maxDepth = 2 // that of a list of tuples
	switch given := given.(type) {
	case nil, int, int64, uint64, float64, bool, []int, []int64, []uint64, []float64, row.Value:
		return false
	case string:
		return LooksNumeric(given)
	}
	if items, isList := Items(given); isList {
		for _, item := range items {
			if depth < maxDepth && dependsOnColumn(item, depth+1) {
				return true
			}
		}
		return false
	}
	c := cellOf(reflect.TypeOf(given))
	return c.form != formPlain || !c.plain.shape.isScalar() || c.plain.shape == shapeString || has[driver.Valuer](c.typ)
}
