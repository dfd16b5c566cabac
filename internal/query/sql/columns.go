package sql

import (
	"slices"
	"strconv"
	"strings"

	"github.com/miniyt/miniyt/internal/epoch"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/fn"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
	"github.com/miniyt/miniyt/internal/query/sql/sqlfn"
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
	return t == schema.TypeDatetime || t == schema.TypeDatetime64
}

// load returns the column that a scan gives, and its value in SQL.
func (b *binder) load(c schema.Column) (stored *expr.Column, value *expr.Expr) {
	stored = expr.NewColumn(c.Name, TypeOf(c))
	value = stored
	_, decimal := shapeOf(c).(schema.Decimal)
	switch primitive, simple := shapeOf(c).(schema.Type); {
	case inSeconds(c):
		stored.Type = expr.Int64
		value = expr.New(expr.OpMul, expr.Timestamp, expr.Checked, stored, integer(epoch.Second))
	case !simple || primitive == schema.TypeUUID:
		checker := typecheck.CompileColumn(c)
		if !checker.NeedsPresent(Spelling()) {
			break
		}
		if decimal {
			stored.Type = expr.String
		}
		present := fn.New("present", stored.Type, nil, func(args []row.Value) (row.Value, error) {
			return checker.Present(args[0], Spelling())
		})
		value = b.cast(0, expr.Call(present, stored.Type, stored), TypeOf(c))
	}
	if !decimal { // which has become a double
		b.logical[value] = c.LogicalType()
	}
	return stored, value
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

// createColumns returns the columns of CREATE TABLE AS. One that comes straight from a table keeps
// its type, but takes null.
func (b *binder) createColumns(columns []column) []schema.Column {
	created := resultSchema(columns).Columns
	for i, c := range columns {
		if logical := b.logical[c.expr]; logical != nil {
			created[i] = schema.Column{Name: c.name, ComplexType: typecheck.OrNull(logical)}
		}
	}
	return created
}

// insertColumns returns the columns of the target that an INSERT fills, in order.
func (b *binder) insertColumns(columns []column) []schema.Column {
	writable := slices.DeleteFunc(slices.Clone(b.Into.Columns), func(c schema.Column) bool {
		return c.Expression != "" || strings.HasPrefix(c.Name, "$")
	})
	targets := writable
	if b.Parsed.Columns != nil {
		targets = nil
		for _, name := range b.Parsed.Columns {
			targets = append(targets, b.insertColumn(name, writable, targets))
		}
	} else if len(b.Into.Columns) == 0 {
		targets = resultSchema(columns).Columns
	}
	if len(targets) != len(columns) {
		b.failf(b.Parsed.Query.Pos, "The query gives %d columns, and INSERT fills %d", len(columns), len(targets))
	}
	return targets
}

func (b *binder) insertColumn(name ast.Ident, writable, listed []schema.Column) schema.Column {
	i := slices.IndexFunc(writable, func(c schema.Column) bool { return c.Name == name.Name })
	if i < 0 {
		i = slices.IndexFunc(writable, func(c schema.Column) bool { return name.Matches(c.Name) })
	}
	target := schema.Column{Name: name.Name, Type: schema.TypeAny}
	if i >= 0 {
		target = writable[i]
	} else if b.Into.IsStrict() {
		b.failf(name.Pos, "The table has no column %q that can be written", name.Name)
	}
	if slices.ContainsFunc(listed, func(c schema.Column) bool { return c.Name == target.Name }) {
		b.failf(name.Pos, "Column %q is listed twice", name.Name)
	}
	return target
}

// store converts columns, in place, to the form in which the targets take them.
func (b *binder) store(columns []column, targets []schema.Column) *schema.Schema {
	for i, c := range columns {
		target, t := targets[i], TypeOf(targets[i])
		decimal, isDecimal := shapeOf(target).(schema.Decimal)
		switch from := c.expr.Type; {
		case isDecimal && from == expr.Double:
			c.expr = expr.Call(fn.Of1("decimal", func(d float64) string {
				return strconv.FormatFloat(d, 'f', decimal.Scale, 64)
			}), expr.String, c.expr)
		case isDecimal:
			c.expr = b.cast(c.pos, c.expr, expr.String)
		case from == expr.String && isTemporal(t), from == expr.Timestamp && t == expr.Date, sqlfn.IsNumber(from) && sqlfn.IsNumber(t):
			c.expr = b.cast(c.pos, c.expr, t)
		default:
			c.expr = b.coerce(c.pos, c.expr, t, "The value for column "+strconv.Quote(target.Name))
		}
		if inSeconds(target) {
			c.expr = expr.Call(sqlfn.WholeSeconds, expr.Int64, c.expr)
		}
		columns[i] = c
	}
	return &schema.Schema{Columns: targets}
}
