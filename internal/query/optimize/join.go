package optimize

import (
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
)

func (o *optimizer) pushJoin(n *plan.Join, conditions []*expr.Expr) plan.Node {
	if n.Kind == plan.Mark {
		if test := markAsFilter(n, &conditions); test != nil {
			return o.push(test, conditions)
		}
	}
	dropNullSide(n, conditions)
	if reorderable(n) {
		return o.reorder(n, conditions)
	}
	on := n.On.Conjuncts()
	if n.Kind == plan.Inner {
		on, conditions = append(on, conditions...), nil
	}
	var left, right []*expr.Expr
	switch n.Kind {
	case plan.Inner, plan.Semi:
		left, right = takeFor(&on, n.Left), takeFor(&on, n.Right)
		left = append(left, takeFor(&conditions, n.Left)...)
	case plan.Right:
		left, right = takeFor(&on, n.Left), takeFor(&conditions, n.Right)
	case plan.Full:
	default:
		left, right = takeFor(&conditions, n.Left), takeFor(&on, n.Right)
	}
	n.Left, n.Right = o.push(n.Left, left), o.push(n.Right, right)
	o.finishJoin(n, on)
	return filtered(n, conditions)
}

// markAsFilter turns a mark join whose mark a condition decides into a semi or anti join, and
// removes that condition. It returns nil if there is none.
func markAsFilter(n *plan.Join, conditions *[]*expr.Expr) plan.Node {
	negated := func(c *expr.Expr) bool { return n.Exists && c.Op == expr.OpNot && c.Args[0] == n.Mark }
	switch {
	case len(take(conditions, func(c *expr.Expr) bool { return c == n.Mark })) > 0:
		n.Kind = plan.Semi
	case len(take(conditions, negated)) > 0:
		n.Kind = plan.Anti
	default:
		return nil
	}
	mark := expr.Const(expr.Boolean, row.Boolean(n.Kind == plan.Semi))
	return &plan.Project{Input: n, Add: []plan.Binding{{Out: n.Mark, Expr: mark}}}
}

// dropNullSide makes an outer join inner if a condition above would drop the rows it pads with nulls.
func dropNullSide(n *plan.Join, conditions []*expr.Expr) {
	side := n.Right
	if n.Kind == plan.Right {
		side = n.Left
	} else if n.Kind != plan.Left {
		return
	}
	for _, c := range conditions {
		if c.Op.IsComparison() && c.Rules&expr.NullLeast == 0 &&
			slices.ContainsFunc(side.Columns(), func(column *expr.Column) bool { return slices.Contains(c.Args, column) }) {
			n.Kind = plan.Inner
		}
	}
}

// finishJoin gives a join the conditions that are left for it, as keys where it can, and puts the
// smaller input on the right, which is hashed.
func (o *optimizer) finishJoin(n *plan.Join, on []*expr.Expr) {
	if n.Lookup == nil && (n.Kind != plan.Mark || n.Exists) {
		findKeys(n, &on)
		if len(n.LeftKeys) == 0 {
			n.NullsEqual = !n.NullsEqual
			findKeys(n, &on)
		}
	}
	n.On = expr.And(on...)
	if n.Kind > plan.Full || n.Lookup != nil || keepsOrder(n.Left) {
		return
	}
	if o.rows(n.Left) < o.rows(n.Right) {
		n.Left, n.Right, n.LeftKeys, n.RightKeys = n.Right, n.Left, n.RightKeys, n.LeftKeys
		n.Kind = [...]plan.JoinKind{plan.Inner: plan.Inner, plan.Left: plan.Right, plan.Right: plan.Left, plan.Full: plan.Full}[n.Kind]
	}
}

// isEquation reports whether a hash table can test c, under one rule for nulls.
func isEquation(c *expr.Expr, nullsEqual bool) bool {
	return c.Op == expr.OpEq && (c.Rules&expr.NullLeast != 0) == nullsEqual && !c.Volatile() &&
		c.Args[0].Type.Kind() == c.Args[1].Type.Kind() && !c.Args[0].Invariant() && !c.Args[1].Invariant()
}

func findKeys(n *plan.Join, on *[]*expr.Expr) {
	left, right := n.Left.Columns(), n.Right.Columns()
	take(on, func(c *expr.Expr) bool {
		if !isEquation(c, n.NullsEqual) {
			return false
		}
		l, r := c.Args[0], c.Args[1]
		if !within(l, left) {
			l, r = r, l
		}
		if !within(l, left) || !within(r, right) {
			return false
		}
		n.LeftKeys, n.RightKeys = append(slices.Clip(n.LeftKeys), l), append(slices.Clip(n.RightKeys), r)
		return true
	})
}

// keepsOrder reports whether the rows of n come in an order that the query may rely on.
func keepsOrder(n plan.Node) bool {
	if s, ok := n.(*plan.Scan); ok {
		return s.Ordered
	}
	return slices.ContainsFunc(n.Inputs(), func(input *plan.Node) bool { return keepsOrder(*input) })
}
