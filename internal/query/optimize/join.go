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
	if n.Kind == plan.Single {
		simplifySingle(n)
	}
	dropNullSides(n, conditions)
	if reorderable(n) {
		return o.reorder(n, conditions)
	}
	on := factored(n.On)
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
	if n.LeftAsSet && o.repeatsMuch(n.Left, n.Left.Columns()) && !slices.ContainsFunc(n.Left.Columns(), isUngroupable) {
		n.Left = distinctRows(n.Left, n.Left.Columns())
	}
	o.finishJoin(n, on)
	o.dropRepeats(n)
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

// simplifySingle makes a scalar subquery an ordinary join, which can be reordered, where it can.
func simplifySingle(n *plan.Join) {
	switch {
	case keepsOrder(n):
	case n.On == nil && len(n.LeftKeys) == 0:
		if isOneRow(n.Left) {
			return
		}
		if !isOneRow(n.Right) {
			n.Right = &plan.Join{Kind: plan.Single, Left: plan.OneRow(), Right: n.Right}
		}
		n.Kind = plan.Inner
	case uniqueOn(n.Right, fixedBy(n)):
		n.Kind = plan.Left
	}
}

// isOneRow reports whether n is sure to give exactly one row.
func isOneRow(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Values:
		return len(n.Rows) == 1
	case *plan.Group:
		return len(n.Keys) == 0 && n.Having == nil
	case *plan.Project:
		return isOneRow(n.Input)
	case *plan.Join:
		return n.Kind == plan.Single && isOneRow(n.Left)
	}
	return false
}

// fixedBy returns the expressions over the right input of a join to which a left row gives one value.
func fixedBy(n *plan.Join) []*expr.Expr {
	fixed, left := slices.Clone(n.RightKeys), n.Left.Columns()
	for _, c := range n.On.Conjuncts() {
		if !isEquation(c, false) && !isEquation(c, true) {
			continue
		}
		for i, side := range c.Args {
			if within(side, left) {
				fixed = append(fixed, c.Args[1-i])
			}
		}
	}
	return fixed
}

// uniqueOn reports whether no two rows of n can agree in all of these columns.
func uniqueOn(n plan.Node, columns []*expr.Column) bool {
	switch n := n.(type) {
	case *plan.Group:
		return !slices.ContainsFunc(n.Keys, func(k plan.Binding) bool { return !slices.Contains(columns, k.Out) })
	case *plan.Project:
		return uniqueOn(n.Input, inline(columns, n.Add))
	case *plan.Filter:
		return uniqueOn(n.Input, columns)
	}
	return false
}

// dropNullSides stops an outer join from padding rows with nulls, if a condition above would drop them.
func dropNullSides(n *plan.Join, conditions []*expr.Expr) {
	if n.Kind != plan.Left && n.Kind != plan.Right && n.Kind != plan.Full {
		return
	}
	padded := func(side plan.Node) bool {
		columns := side.Columns()
		return !slices.ContainsFunc(conditions, func(c *expr.Expr) bool { return rejectsNulls(c, columns) })
	}
	switch left, right := n.Kind.KeepsLeft() && padded(n.Right), n.Kind.KeepsRight() && padded(n.Left); {
	case left && right:
	case left:
		n.Kind = plan.Left
	case right:
		n.Kind = plan.Right
	default:
		n.Kind = plan.Inner
	}
}

// dropNullsBelow applies [dropNullSides] to a tree of joins, with the conditions of its inner joins too.
func dropNullsBelow(n plan.Node, conditions []*expr.Expr) {
	j, ok := n.(*plan.Join)
	if !ok || j.Kind != plan.Inner && !j.Kind.KeepsRight() && j.Kind != plan.Left {
		return
	}
	dropNullSides(j, conditions)
	if j.Kind == plan.Inner {
		conditions = slices.Concat(conditions, j.On.Conjuncts())
	}
	dropNullsBelow(j.Left, conditions)
	dropNullsBelow(j.Right, conditions)
}

// swapped gives the kind of a join once its inputs have changed places.
var swapped = map[plan.JoinKind]plan.JoinKind{
	plan.Inner: plan.Inner, plan.Left: plan.Right, plan.Right: plan.Left, plan.Full: plan.Full,
	plan.Semi: plan.RightSemi, plan.Anti: plan.RightAnti, plan.Mark: plan.RightMark,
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
	kind, ok := swapped[n.Kind]
	if !ok || n.Kind == plan.Mark && !n.Exists || n.Lookup != nil || keepsOrder(n.Left) {
		return
	}
	if o.rows(n.Left) < o.rows(n.Right) && (len(n.LeftKeys) > 0 || !n.Kind.TestsLeft()) {
		n.Kind = kind
		n.Left, n.Right = n.Right, n.Left
		n.LeftKeys, n.RightKeys = n.RightKeys, n.LeftKeys
	}
}

// dropRepeats groups the right input of a join that only asks whether a key is there, if keys repeat much.
func (o *optimizer) dropRepeats(n *plan.Join) {
	if !n.Kind.TestsLeft() || n.On != nil {
		return
	}
	if len(n.RightKeys) == 0 {
		n.Right = &plan.Limit{Input: n.Right, Count: expr.Const(expr.Int64, row.Int64(1))}
		return
	}
	if !o.repeatsMuch(n.Right, n.RightKeys) {
		return
	}
	g := &plan.Group{Input: n.Right}
	for _, key := range n.RightKeys {
		g.Keys = append(g.Keys, plan.Binding{Out: expr.NewColumn(key.String(), key.Type), Expr: key})
	}
	o.trace(g)
	n.Right, n.RightKeys = g, g.Columns()
}

func (o *optimizer) repeatsMuch(n plan.Node, keys []*expr.Expr) bool {
	const fewRows, repeats = 1 << 12, 4
	rows := o.rows(n)
	return rows >= fewRows && rows >= repeats*o.combinations(keys, n)
}

// distinctRows groups n by some of its columns, which keep their identities.
func distinctRows(n plan.Node, columns []*expr.Column) *plan.Group {
	g := &plan.Group{Input: n}
	for _, c := range columns {
		g.Keys = append(g.Keys, plan.Binding{Out: c, Expr: c})
	}
	return g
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
