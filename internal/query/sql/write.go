package sql

import (
	"slices"
	"strconv"

	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
	"github.com/miniyt/miniyt/internal/query/sql/sqlfn"
	"github.com/miniyt/miniyt/yt/schema"
)

// createColumns returns the columns of CREATE TABLE AS. One that comes straight from a table keeps
// its type, but takes null.
func (b *binder) createColumns(columns []column) []schema.Column {
	created := make([]schema.Column, len(columns))
	for i, c := range columns {
		created[i] = columnOf(c.name, c.expr.Type)
		if logical := b.logical[c.expr]; logical != nil {
			created[i] = schema.Column{Name: c.name, ComplexType: typecheck.OrNull(logical)}
		}
	}
	return created
}

// insertColumns returns the columns of the target that an INSERT fills, in order.
func (b *binder) insertColumns(s *ast.Insert, into *schema.Schema, columns []column) []schema.Column {
	writable := slices.DeleteFunc(slices.Clone(into.Columns), func(c schema.Column) bool {
		return c.Expression != "" || isSystem(c.Name)
	})
	targets := writable
	if s.Columns != nil {
		targets = nil
		for _, name := range s.Columns {
			targets = append(targets, b.insertColumn(name, into, writable, targets))
		}
	} else if len(into.Columns) == 0 {
		for _, c := range columns {
			t := c.expr.Type
			if t.IsDecimal() {
				t = expr.Any // a table with no schema has no decimals
			}
			targets = append(targets, columnOf(c.name, t))
		}
	}
	if len(targets) != len(columns) {
		b.failf(s.Query.Pos, "The query gives %d columns, and INSERT fills %d", len(columns), len(targets))
	}
	return targets
}

func (b *binder) insertColumn(name ast.Ident, into *schema.Schema, writable, listed []schema.Column) schema.Column {
	i := slices.IndexFunc(writable, func(c schema.Column) bool { return c.Name == name.Name })
	if i < 0 {
		i = slices.IndexFunc(writable, func(c schema.Column) bool { return name.Matches(c.Name) })
	}
	target := schema.Column{Name: name.Name, Type: schema.TypeAny}
	if i >= 0 {
		target = writable[i]
	} else if into.IsStrict() {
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
		target, t := targets[i], typeOf(targets[i])
		if t.IsComposite() {
			b.checkTimes(c, target)
			c.expr = asHeld(c.expr)
			t = expr.Any // the writer checks each value
		}
		switch from := c.expr.Type; {
		case from == expr.String && (t.IsTemporal() || t.IsDecimal()), from == expr.Timestamp && t == expr.Date,
			from.IsNumber() && t.IsNumber(), t == expr.JSON:
			c.expr = b.cast(c.pos, c.expr, t)
		default:
			c.expr = b.coerce(c.pos, c.expr, t, "The value for column "+strconv.Quote(target.Name))
		}
		if t.IsDecimal() {
			c.expr = b.cast(c.pos, c.expr, expr.String)
		}
		if inSeconds(target) {
			c.expr = expr.Call(sqlfn.WholeSeconds, expr.Int64, c.expr)
		}
		columns[i] = c
	}
	return &schema.Schema{Columns: targets}
}

// checkTimes refuses a composite value with a time that its target would take for another kind of count.
func (b *binder) checkTimes(c column, target schema.Column) {
	into := timesIn(shapeOf(target))
	for place, t := range timesIn(c.expr.Type.Declared()) {
		if into[place] != t {
			b.failf(c.pos, "The value for column %q must be %s, not %s", target.Name, typeOf(target), c.expr.Type)
		}
	}
}

// timeCount says what the count of a time means.
type timeCount struct {
	expr.Type
	unit int64
}

// timesIn returns the times that a declared type has, by their places in it.
func timesIn(declared schema.ComplexType) map[string]timeCount {
	declared = typecheck.ValueType(declared)
	if unit := typecheck.TimeUnit(declared); unit != 0 {
		return map[string]timeCount{"": {typeOf(schema.Column{ComplexType: declared}), unit}}
	}
	times := map[string]timeCount{}
	parts, names := typecheck.Parts(declared)
	for i, part := range parts {
		step := strconv.Itoa(i)
		if names != nil {
			step = strconv.Quote(names[i])
		}
		for place, t := range timesIn(part) {
			times[step+"/"+place] = t
		}
	}
	return times
}
