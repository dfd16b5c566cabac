package sql

import (
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
)

// subquery plans a query in an expression as a join, which [block.attach] later gives its left side.
func (k *block) subquery(e *ast.Subquery) *expr.Expr {
	k.spend(e.Pos, &k.joins, maxJoins, "joins and subqueries in expressions")
	switch {
	case e.Exists:
		q := *e.Query
		if limit, ok := q.Limit.(*ast.Literal); ok && q.Offset == nil && limit.Value.Kind() == row.KindInt64 && limit.Value.Int64() > 0 {
			q.Limit, q.OrderBy = nil, nil // they change nothing, and would not let the query be correlated
		}
		return k.exists(k.inner(&q, 0), nil)
	case e.In != nil:
		return k.inQuery(e)
	}
	r := k.query(e.Query, environment{with: k.with, outer: k})
	k.checkWidth(e.Pos, r, 1)
	if !r.grouped {
		r = k.computed(r)
	}
	k.subqueries = append(k.subqueries, &plan.Join{Kind: plan.Single, Right: r.node, On: r.correlation})
	return r.columns[0].expr
}

func (k *block) checkWidth(pos ast.Pos, r relation, width int) {
	if len(r.columns) != width {
		k.failf(pos, "The subquery gives %d columns where %d are needed", len(r.columns), width)
	}
}

// inner plans the query of EXISTS, for a width of 0, or of IN.
func (k *block) inner(q *ast.Query, width int) relation {
	r := k.query(q, environment{with: k.with, outer: k})
	if r.grouped {
		k.failf(q.Pos, "A correlated subquery with aggregates gives one value: compare with it, without EXISTS or IN")
	}
	if width > 0 {
		k.checkWidth(q.Pos, r, width)
	}
	return r
}

// exists returns whether r has a row for which on, which may be nil, is true.
func (k *block) exists(r relation, on *expr.Expr) *expr.Expr {
	mark := expr.NewColumn("exists", expr.Boolean)
	k.subqueries = append(k.subqueries, &plan.Join{Kind: plan.Mark, Exists: true, Mark: mark, Right: r.node, On: expr.And(r.correlation, on)})
	return mark
}

func (k *block) inQuery(e *ast.Subquery) *expr.Expr {
	mayWindow, mayCorrelate := k.mayWindow, k.mayCorrelate
	k.mayWindow, k.mayCorrelate = false, false
	tested := k.tuple(e.In)
	k.mayWindow, k.mayCorrelate = mayWindow, mayCorrelate
	for _, value := range tested {
		k.bounded(e.Pos, value)
	}

	r := k.inner(e.Query, len(tested))
	if keys := []*expr.Expr{tested[0], r.columns[0].expr}; e.Op == "=" && len(tested) == 1 && r.correlation == nil && k.hashable(e.Pos, keys...) {
		k.unify(e.Pos, keys)
		mark := expr.NewColumn("in", expr.Boolean)
		k.subqueries = append(k.subqueries, &plan.Join{Kind: plan.Mark, Mark: mark, Right: r.node, LeftKeys: keys[:1:1], RightKeys: keys[1:]})
		return mark
	}
	matches := func(r relation) *expr.Expr { return k.compare(e.Pos, expr.OpOf(e.Op), tested, exprsOf(r.columns)) }
	found := k.exists(r, matches(r))
	if slices.Contains(k.conjuncts, ast.Expr(e)) {
		return found // only true keeps a row, so null need not be told from false
	}
	r = k.inner(e.Query, len(tested))
	unknown := k.exists(r, isNull(matches(r)))
	return expr.New(expr.OpCase, expr.Boolean, 0, found, boolean(true), unknown, null(expr.Boolean), boolean(false))
}

func exprsOf(columns []column) []*expr.Expr {
	exprs := make([]*expr.Expr, len(columns))
	for i, c := range columns {
		exprs[i] = c.expr
	}
	return exprs
}

// attach joins the subqueries bound so far to node.
func (k *block) attach(node plan.Node) plan.Node {
	for _, join := range k.subqueries {
		join.Left, node = node, join
	}
	k.subqueries = nil
	return node
}

// filter applies a condition to node, and returns the part of it that uses the outer query instead.
func (k *block) filter(node plan.Node, condition ast.Expr) (_ plan.Node, correlation *expr.Expr) {
	k.conjuncts = []ast.Expr{condition}
	if and, ok := condition.(*ast.Operation); ok && and.Op == "AND" {
		k.conjuncts = and.Args
	}
	var own, correlated []*expr.Expr
	for _, conjunct := range k.condition(condition).Conjuncts() {
		if uses(conjunct, k.borrowed) {
			correlated = append(correlated, conjunct)
		} else {
			own = append(own, conjunct)
		}
	}
	return plan.Where(k.attach(node), expr.And(own...)), expr.And(correlated...)
}

// groupByCorrelation turns the aggregation of a correlated subquery into one over every group that
// an outer row could select. Its conditions must be equalities, whose inner sides become the keys.
func (k *block) groupByCorrelation(pos ast.Pos, r *relation, group *plan.Group) {
	inner := group.Input.Columns()
	var on []*expr.Expr
	for _, condition := range r.correlation.Conjuncts() {
		sides := slices.Clone(condition.Args)
		if condition.Op == expr.OpEq && uses(sides[0], k.borrowed) {
			slices.Reverse(sides)
		}
		if condition.Op != expr.OpEq || uses(sides[0], k.borrowed) || uses(sides[1], inner) {
			k.failf(pos, "A subquery with aggregates can be tied to the outer query only by equalities, as in inner.k = outer.k")
		}
		key := expr.NewColumn("key", sides[0].Type)
		group.Keys = append(group.Keys, plan.Binding{Out: key, Expr: sides[0]})
		on = append(on, expr.New(expr.OpEq, expr.Boolean, 0, sides[1], key))
	}
	r.correlation, r.grouped = expr.And(on...), true
	// Where there is no group, the join gives null for each aggregate. Only a count is not null over no rows.
	for i, c := range r.columns {
		r.columns[i].expr = c.expr.Replace(func(n *expr.Expr) *expr.Expr {
			if slices.ContainsFunc(group.Aggregates, func(a plan.Aggregate) bool { return a.Out == n && a.Func == plan.Count }) {
				return expr.New(expr.OpCoalesce, n.Type, 0, n, integer(0))
			}
			return nil
		})
	}
}
