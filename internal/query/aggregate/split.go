package aggregate

import (
	"github.com/miniyt/miniyt/internal/data/decimal"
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

// Stages computes an aggregate in two groupings, of which the second unites groups of the first.
type Stages struct {
	First, Second []plan.Aggregate
	// Result is over the columns of Second. It is null where that has no rows.
	Result *expr.Expr
}

// InStages returns the stages of an aggregate, if it has any.
func InStages(a *plan.Aggregate) (s Stages, ok bool) {
	add := func(first, second plan.Func, t expr.Type) *expr.Column {
		part := *a
		part.Func, part.Args, part.Out = first, Args(a), expr.NewColumn(first.String(), t)
		total := plan.Aggregate{Func: second, Args: []*expr.Expr{part.Out}, Rules: a.Rules}
		total.Out = expr.NewColumn(first.String(), t)
		s.First = append(s.First, part)
		s.Second = append(s.Second, total)
		return total.Out
	}
	switch {
	case a.Distinct:
	case a.Func == plan.Count, a.Func == plan.Sum:
		s.Result = add(a.Func, plan.Sum, a.Out.Type)
	case a.Func == plan.Min, a.Func == plan.Max:
		s.Result = add(a.Func, a.Func, a.Out.Type)
	case a.Func == plan.Avg:
		t := expr.Double
		if given := a.Args[0].Type; given.IsDecimal() {
			t = expr.Decimal(decimal.MaxDigits, given.Scale())
		}
		s.Result = mean(add(plan.Sum, plan.Sum, t), add(plan.Count, plan.Sum, expr.Int64))
	}
	return s, s.Result != nil
}

// mean divides a sum, which is null if the count is 0, as avg does.
func mean(sum, count *expr.Expr) *expr.Expr {
	divide := func(args []row.Value) (row.Value, error) {
		if sum.Type.IsDecimal() {
			return row.Double(expr.Digits(args[0]).Quotient(uint64(args[1].Int64()), sum.Type.Scale())), nil
		}
		return row.Double(args[0].Double() / float64(args[1].Int64())), nil
	}
	return expr.Call(&expr.Function{Name: "mean", Eval: divide}, expr.Double, sum, count)
}
