package aggregate

import (
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
)

// OrEmpty returns result, which an outer join leaves null where a group is missing, with what the
// aggregate gives over no rows in that place.
func OrEmpty(a *plan.Aggregate, result *expr.Expr) *expr.Expr {
	accumulator := New(a)
	accumulator.Resize(1)
	var empty row.Vector
	if accumulator.Result(&empty, 0, 1) != nil || empty.IsNull(0) {
		return result
	}
	return expr.New(expr.OpCoalesce, result.Type, 0, result, expr.Const(result.Type, empty.Value(0)))
}
