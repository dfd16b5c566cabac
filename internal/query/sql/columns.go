package sql

import (
	"slices"
	"strconv"

	"github.com/miniyt/miniyt/internal/data/epoch"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/fn"
	"github.com/miniyt/miniyt/internal/query/sql/sqlval"
	"github.com/miniyt/miniyt/internal/query/sql/typing"
	"github.com/miniyt/miniyt/yt/schema"
)

var keepNull = false

// Spelling says how SQL holds the values that tables store in a form of their own: a struct has
// the names of its members, and a decimal or a UUID is text.
func Spelling() typecheck.Options {
	return typecheck.Options{DecimalMode: typecheck.Text, UUIDMode: typecheck.TextYQL, NullToEntity: &keepNull}
}

// typeOf returns the SQL type of a column.
func typeOf(c schema.Column) expr.Type {
	if t := sqlval.TypeOf(c.LogicalType()); t != expr.Null {
		return t
	}
	return expr.Any
}

// placeholder is the column that a table of nothing but its key has besides, since a sorted table needs one.
const placeholder = "$empty"

// isSystem reports whether a column is one that "*" leaves out, and that a statement cannot write.
func isSystem(name string) bool {
	switch name {
	case "$tablet_index", "$row_index", "$timestamp", "$cumulative_data_weight", RowNumber, placeholder:
		return true
	}
	return false
}

// load returns the column that a scan gives, and its value in SQL.
func (b *binder) load(c schema.Column) (stored *expr.Column, value *expr.Expr) {
	stored = expr.NewColumn(c.Name, typeOf(c))
	value = stored
	switch {
	case sqlval.InSeconds(c.LogicalType()):
		stored.Type = expr.Int64
		value = expr.New(expr.OpMul, expr.Timestamp, expr.Checked, stored, typing.Integer(epoch.Second))
	case stored.Type == expr.Time, stored.Type == expr.MonthInterval:
		stored.Type = expr.String
		value = expr.Call(sqlval.Cast(expr.String, typeOf(c), false), typeOf(c), stored)
	case stored.Type.IsComposite(), typecheck.ValueType(c.LogicalType()) == schema.TypeUUID:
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

// columnOf returns the column, which takes null, that holds every value of a type.
func columnOf(name string, t expr.Type) schema.Column {
	if t == expr.Null {
		t = expr.Any
	}
	declared := sqlval.Declare(t)
	if simple, ok := declared.(schema.Optional).Item.(schema.Type); ok {
		return schema.Column{Name: name, Type: simple}
	}
	return schema.Column{Name: name, ComplexType: declared}
}

// present converts the columns of a query's result, in place, to their [Spelling], and describes them.
func (b *binder) present(columns []column) *schema.Schema {
	s := &schema.Schema{Columns: make([]schema.Column, len(columns))}
	for i, c := range columns {
		s.Columns[i] = columnOf(c.name, c.expr.Type)
		if sqlval.SpeltAsText(c.expr.Type) {
			columns[i].expr = b.at(c.pos).Cast(c.expr, expr.String)
		}
	}
	return s
}

// asSpelt returns the schema of a stream of results. A format would take a decimal or a composite
// for its stored form, and spell it once more, so the stream calls them a string and an any.
func asSpelt(s *schema.Schema) *schema.Schema {
	spelt := &schema.Schema{Columns: slices.Clone(s.Columns)}
	for i, c := range s.Columns {
		switch typecheck.ValueType(c.LogicalType()).(type) {
		case schema.Type:
		case schema.Decimal:
			spelt.Columns[i] = schema.Column{Name: c.Name, Type: schema.TypeBytes}
		default:
			spelt.Columns[i] = schema.Column{Name: c.Name, Type: schema.TypeAny}
		}
	}
	return spelt
}
