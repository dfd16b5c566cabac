package sql

import (
	"slices"
	"strconv"

	"github.com/miniyt/miniyt/internal/data/epoch"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/fn"
	"github.com/miniyt/miniyt/yt/schema"
)

// Spelling says how SQL holds the values that tables store in a form of their own: a struct has
// the names of its members, and a decimal or a UUID is text.
func Spelling() typecheck.Options {
	return typecheck.Options{DecimalMode: typecheck.Text, UUIDMode: typecheck.TextYQL}
}

func shapeOf(c schema.Column) schema.ComplexType { return typecheck.ValueType(c.LogicalType()) }

// typeOf returns the SQL type of a column.
func typeOf(c schema.Column) expr.Type {
	switch shape := shapeOf(c).(type) {
	case schema.Decimal:
		return expr.Decimal(shape.Precision, shape.Scale)
	case schema.Type:
		switch shape {
		case schema.TypeDate, schema.TypeDate32:
			return expr.Date
		case schema.TypeDatetime, schema.TypeDatetime64, schema.TypeTimestamp, schema.TypeTimestamp64:
			return expr.Timestamp
		case schema.TypeInterval, schema.TypeInterval64:
			return expr.Interval
		case schema.TypeUint8, schema.TypeUint16, schema.TypeUint32:
			return expr.Int64
		case schema.TypeJSON:
			return expr.JSON
		case schema.TypeNull, schema.TypeVoid:
			return expr.Any
		}
		return expr.Plain(typecheck.Kind(shape))
	default:
		return expr.Composite(shape)
	}
}

func inSeconds(c schema.Column) bool {
	t, _ := shapeOf(c).(schema.Type)
	return epoch.Unit(t) == epoch.Second
}

// isSystem reports whether a column is one that an ordered table fills in itself.
func isSystem(name string) bool {
	return name == "$tablet_index" || name == "$row_index" || name == "$timestamp" || name == "$cumulative_data_weight"
}

// load returns the column that a scan gives, and its value in SQL.
func (b *binder) load(c schema.Column) (stored *expr.Column, value *expr.Expr) {
	stored = expr.NewColumn(c.Name, typeOf(c))
	value = stored
	switch {
	case inSeconds(c):
		stored.Type = expr.Int64
		value = fromSeconds(stored)
	case stored.Type.IsComposite(), shapeOf(c) == schema.TypeUUID:
		value = presented(c, stored)
	}
	b.logical[value] = c.LogicalType()
	return stored, value
}

func fromSeconds(e *expr.Expr) *expr.Expr {
	return expr.New(expr.OpMul, expr.Timestamp, expr.Checked, e, integer(epoch.Second))
}

// presented returns the values of a column as [Spelling] has them.
func presented(c schema.Column, stored *expr.Column) *expr.Expr {
	checker := typecheck.CompileColumn(c)
	if !checker.NeedsPresent(Spelling()) {
		return stored
	}
	return expr.Call(fn.New("present", stored.Type, nil, func(args []row.Value) (row.Value, error) {
		return checker.Present(args[0], Spelling())
	}), stored.Type, stored)
}

// distinguish renames the columns that repeat a name, which a row cannot do.
func distinguish(columns []column) {
	taken := map[string]bool{}
	for _, c := range columns {
		taken[c.name] = false
	}
	for i, c := range columns {
		for n := 1; taken[c.name] && columns[i].name == c.name; n++ {
			candidate := c.name + "_" + strconv.Itoa(n)
			if _, exists := taken[candidate]; !exists {
				columns[i].name = candidate
			}
		}
		taken[columns[i].name] = true
	}
}

var storedTypes = map[expr.Type]schema.Type{
	expr.Null: schema.TypeAny, expr.Int64: schema.TypeInt64, expr.Uint64: schema.TypeUint64, expr.Double: schema.TypeFloat64,
	expr.Boolean: schema.TypeBoolean, expr.String: schema.TypeBytes, expr.JSON: schema.TypeJSON, expr.Any: schema.TypeAny,
	expr.Date: schema.TypeDate32, expr.Timestamp: schema.TypeTimestamp64, expr.Interval: schema.TypeInterval64,
}

// columnOf returns the column, which takes null, that holds every value of a type.
func columnOf(name string, t expr.Type) schema.Column {
	switch {
	case t.IsDecimal():
		return schema.Column{Name: name, ComplexType: schema.Optional{Item: schema.Decimal{Precision: t.Precision(), Scale: t.Scale()}}}
	case t.IsComposite():
		return schema.Column{Name: name, ComplexType: typecheck.OrNull(t.Declared())}
	}
	return schema.Column{Name: name, Type: storedTypes[t]}
}

// present converts the columns of a query's result, in place, to their [Spelling], and describes them.
func (b *binder) present(columns []column) *schema.Schema {
	s := &schema.Schema{Columns: make([]schema.Column, len(columns))}
	for i, c := range columns {
		s.Columns[i] = columnOf(c.name, c.expr.Type)
		if c.expr.Type.IsDecimal() {
			columns[i].expr = b.cast(c.pos, c.expr, expr.String)
		}
	}
	return s
}

// asSpelt returns the schema of a stream of results. A format would take a decimal or a composite
// for its stored form, and spell it once more, so the stream calls them a string and an any.
func asSpelt(s *schema.Schema) *schema.Schema {
	spelt := &schema.Schema{Columns: slices.Clone(s.Columns)}
	for i, c := range s.Columns {
		switch shapeOf(c).(type) {
		case schema.Type:
		case schema.Decimal:
			spelt.Columns[i] = schema.Column{Name: c.Name, Type: schema.TypeBytes}
		default:
			spelt.Columns[i] = schema.Column{Name: c.Name, Type: schema.TypeAny}
		}
	}
	return spelt
}
