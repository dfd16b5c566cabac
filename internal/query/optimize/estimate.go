package optimize

import (
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
)

// rows guesses how many rows an optimised node gives. Tables tell only their size, so the rest is
// rules of thumb, good enough to tell a large input from a small one.
func (o *optimizer) rows(n plan.Node) float64 {
	switch n := n.(type) {
	case *plan.Scan:
		return max(1, float64(o.tableRows(n.Table))*selectivity(n.Filter))
	case *plan.Reuse:
		return o.estimates[n.Of.Root]
	case *plan.Values:
		return float64(len(n.Rows))
	case *plan.Series:
		return o.rows(n.Input) * float64(max(1, n.Count.Value.Int64()))
	case *plan.Previous:
		return 1
	case *plan.Filter:
		return max(1, o.rows(n.Input)*selectivity(n.Where))
	case *plan.Limit:
		if n.Count != nil && n.Count.Op == expr.OpConst && !n.Count.Value.IsNull() {
			return min(o.rows(n.Input), float64(n.Count.Value.Int64()))
		}
	case *plan.Group:
		if len(n.Keys) == 0 {
			return 1
		}
		return max(1, o.rows(n.Input)/4)
	case *plan.Join:
		if rows, ok := o.estimates[n]; ok {
			return rows
		}
		if n.Kind > plan.Full {
			return o.rows(n.Left)
		}
		return max(o.rows(n.Left), o.rows(n.Right))
	}
	total := 0.0
	for _, input := range n.Inputs() {
		total += o.rows(*input)
	}
	return total
}

func selectivity(condition *expr.Expr) float64 {
	share := 1.0
	for _, c := range condition.Conjuncts() {
		switch c.Op {
		case expr.OpEq, expr.OpIn, expr.OpIsNull:
			share *= 0.15
		case expr.OpNe, expr.OpNot:
			share *= 0.9
		default:
			share *= 0.4
		}
	}
	return share
}

// distinct bounds how many values an expression over n takes before n's filters.
func (o *optimizer) distinct(e *expr.Expr, n plan.Node) float64 {
	if s := o.origins[e]; s != nil {
		return float64(o.tableRows(s.Table))
	}
	return o.rows(n)
}
