package sql

import (
	"cmp"
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/fn"
	"github.com/miniyt/miniyt/internal/expr/ytql"
	"github.com/miniyt/miniyt/internal/query/sql/typing"
	"github.com/miniyt/miniyt/yt/schema"
)

// affected returns the columns that change when some are set: those, and the ones computed from them.
func (c *change) affected(set []schema.Column) []schema.Column {
	all := slices.Clone(set)
	isSet := func(name string) bool { return hasColumn(set, name) }
	for _, column := range c.Schema.Columns {
		if column.Expression != "" && slices.ContainsFunc(c.programOf(column).Columns(), isSet) {
			all = append(all, column)
		}
	}
	return all
}

func (c *change) programOf(computed schema.Column) *ytql.Program {
	return must(ytql.CompileColumn(computed.Expression, c.Schema))
}

// recomputed returns what the table will put in a computed column of a row.
func (c *change) recomputed(target schema.Column, values []column) *expr.Expr {
	program, width := c.programOf(target), len(c.Schema.Columns)
	inputs := program.Inputs()
	args := make([]*expr.Expr, len(inputs))
	checkers := make([]*typecheck.Column, len(inputs))
	for i, at := range inputs {
		input := c.Schema.Columns[at]
		args[i] = c.spelt(cmp.Or(valueNamed(values, input.Name), typing.Null(typeOf(input))), input)
		checkers[i] = typecheck.CompileColumn(input)
	}
	stored, value := c.load(target)
	isDecimal, checker := stored.Type.IsDecimal(), typecheck.CompileColumn(target)
	if isDecimal {
		stored = expr.NewColumn(target.Name, expr.String)
		value = c.at(0).Cast(stored, typeOf(target))
	}
	compute := fn.New("computed", stored.Type, nil, func(args []row.Value) (_ row.Value, err error) {
		cells := make([]row.Value, width)
		for i, at := range inputs {
			if cells[at], err = checkers[i].Check(args[i], Spelling()); err != nil {
				return row.Value{}, err
			}
		}
		v, err := program.Eval(cells)
		if isDecimal && err == nil {
			return checker.Present(v, Spelling())
		}
		if v.Kind() == row.KindUint64 && stored.Type.Kind() == row.KindInt64 {
			v = row.Int64(v.Int64()) // as a scan gives a date or a uint32
		}
		return v, err
	})
	compute.TakesNulls = true
	call := expr.Call(compute, stored.Type, args...)
	return value.Replace(func(e *expr.Expr) *expr.Expr {
		if e == stored {
			return call
		}
		return nil
	})
}

// asWritten returns a row as the table will give it back, with the computed columns that it lacks.
func (c *change) asWritten(values []column) []column {
	written := slices.Clone(values)
	for i, value := range written {
		if at := c.Schema.Index(value.name); at >= 0 {
			written[i].expr = readBack(value.expr, c.Schema.Columns[at])
		}
	}
	var order []string
	for _, target := range c.columns() {
		order = append(order, target.Name)
		if target.Expression != "" && valueNamed(values, target.Name) == nil {
			written = append(written, column{name: target.Name, expr: c.recomputed(target, values)})
		}
	}
	return inOrder(written, order, func(value column) string { return value.name })
}
