package fn

import (
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/yt/schema"
)

// Conforming returns the function that gives its argument as a valid column would store it, and fails if that would refuse it.
func Conforming(c schema.Column) *expr.Function {
	column := typecheck.CompileColumn(c)
	return &expr.Function{Name: "cast", Instance: true, Variant: c.LogicalType().String(), Eval: func(args []row.Value) (row.Value, error) {
		return column.Check(args[0], typecheck.Stored())
	}}
}
