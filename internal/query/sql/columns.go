package sql

import (
	"strconv"

	"github.com/miniyt/miniyt/internal/epoch"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/fn"
	"github.com/miniyt/miniyt/internal/row"
	"github.com/miniyt/miniyt/internal/typecheck"
	"github.com/miniyt/miniyt/yt/schema"
)

// Spelling says how SQL holds the values that tables store in a form of their own: a struct has
// the names of its members, and a decimal or a UUID is text.
func Spelling() typecheck.Options {
	return typecheck.Options{DecimalMode: typecheck.Text, UUIDMode: typecheck.TextYQL}
}

func shapeOf(c schema.Column) schema.ComplexType { return typecheck.ValueType(c.LogicalType()) }

// TypeOf returns the SQL type of a column.
func TypeOf(c schema.Column) expr.Type {
	switch shape := shapeOf(c).(type) {
	case schema.Decimal:
		return expr.Double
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
		case schema.TypeNull, schema.TypeVoid:
			return expr.Any
		}
	}
	return expr.Type(typecheck.Kind(c.LogicalType()))
}

func inSeconds(c schema.Column) bool {
	t, _ := shapeOf(c).(schema.Type)
	return epoch.Unit(t) == epoch.Second
}

// isSystem reports whether a column is one that an ordered table fills in itself.
func isSystem(name string) bool {
	return name == "$tablet_index" || name == "$row_index" || name == "$timestamp" || name == "$cumulative_data_weight"
}

// exactDecimal is a decimal column before it becomes a double, so that a write can keep every digit.
type exactDecimal struct {
	schema.Decimal
	text *expr.Expr
}

// load returns the column that a scan gives, and its value in SQL.
func (b *binder) load(c schema.Column) (stored *expr.Column, value *expr.Expr) {
	stored = expr.NewColumn(c.Name, TypeOf(c))
	value = stored
	switch shape := shapeOf(c).(type) {
	case schema.Decimal:
		stored.Type = expr.String
		text := presented(c, stored)
		value = b.cast(0, text, expr.Double)
		b.decimals[value] = &exactDecimal{shape, text}
		return stored, value
	case schema.Type:
		if inSeconds(c) {
			stored.Type = expr.Int64
			value = expr.New(expr.OpMul, expr.Timestamp, expr.Checked, stored, integer(epoch.Second))
		} else if shape == schema.TypeUUID {
			value = presented(c, stored)
		}
	default:
		value = presented(c, stored)
	}
	b.logical[value] = c.LogicalType()
	return stored, value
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

var storedTypes = [...]schema.Type{
	expr.Null: schema.TypeAny, expr.Int64: schema.TypeInt64, expr.Uint64: schema.TypeUint64, expr.Double: schema.TypeFloat64,
	expr.Boolean: schema.TypeBoolean, expr.String: schema.TypeBytes, expr.Any: schema.TypeAny,
	expr.Date: schema.TypeDate32, expr.Timestamp: schema.TypeTimestamp64, expr.Interval: schema.TypeInterval64,
}

func resultSchema(columns []column) *schema.Schema {
	s := &schema.Schema{Columns: make([]schema.Column, len(columns))}
	for i, c := range columns {
		s.Columns[i] = schema.Column{Name: c.name, Type: storedTypes[c.expr.Type]}
	}
	return s
}
