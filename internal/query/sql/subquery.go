package sql

import (
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
	"github.com/miniyt/miniyt/internal/query/sql/typing"
)

// subquery plans a query in an expression as a join, which [block.attach] later gives its left side.
// The query may use any column of that side, anywhere: the optimiser rewrites such joins.
func (k *block) subquery(e *ast.Subquery) *expr.Expr {
	switch {
	case e.Exists:
		q := *e.Query
		if limit, ok := q.Limit.(*ast.Literal); ok && limit.Value.Kind() == row.KindInt64 && limit.Value.Int64() > 0 &&
			q.Offset == nil && !q.Percent {
			q.Limit, q.OrderBy = nil, nil // they change nothing
		}
		return k.exists(k.inner(&q, 0), nil)
	case e.In != nil:
		return k.quantified(e)
	}
	return k.rowOf(e, 1)[0]
}

// rowOf returns the values of a subquery that gives at most one row.
func (k *block) rowOf(e *ast.Subquery, width int) []*expr.Expr {
	r := k.inner(e.Query, width)
	k.subqueries = append(k.subqueries, &plan.Join{Kind: plan.Single, Right: r.node})
	return exprsOf(r.columns)
}

// inner plans a subquery of so many columns, or of any number if the width is 0.
func (k *block) inner(q *ast.Query, width int) relation {
	if k.lambda != nil {
		k.failf(q.Pos, "A subquery cannot stand in a lambda")
	}
	k.spend(q.Pos, &k.joins, maxJoins, "joins and subqueries in expressions")
	r := k.query(q, environment{with: k.with, outer: k})
	if width == 0 {
		return r
	}
	if len(r.columns) != width {
		k.failf(q.Pos, "The subquery gives %d columns where %d are needed", len(r.columns), width)
	}
	return k.computed(r)
}

// exists returns whether r has a row for which on, which may be nil, is true.
func (k *block) exists(r relation, on *expr.Expr) *expr.Expr {
	mark := expr.NewColumn("exists", expr.Boolean)
	k.subqueries = append(k.subqueries, &plan.Join{Kind: plan.Mark, Exists: true, Mark: mark, Right: r.node, On: on})
	return mark
}

// quantified binds "tested op ANY (query)".
func (k *block) quantified(e *ast.Subquery) *expr.Expr {
	tested := k.tuple(e.In)
	for _, value := range tested {
		k.bounded(e.Pos, value)
	}
	r := k.inner(e.Query, len(tested))
	keys := []*expr.Expr{tested[0], r.columns[0].expr}
	if len(tested) == 1 && plan.Outer(r.node) == nil && k.at(e.Pos).Hashable(keys...) {
		if e.Op != "=" {
			return k.againstExtremes(e, tested[0], r)
		}
		k.at(e.Pos).Unify(keys)
		join := &plan.Join{Kind: plan.Mark, Right: r.node, LeftKeys: keys[:1:1], RightKeys: keys[1:]}
		join.Mark = expr.NewColumn("in", expr.Boolean)
		k.subqueries = append(k.subqueries, join)
		return join.Mark
	}
	matches := func(r relation) *expr.Expr { return k.at(e.Pos).Compare(expr.OpOf(e.Op), tested, exprsOf(r.columns)) }
	found := k.exists(r, matches(r))
	if slices.Contains(k.conjuncts, ast.Expr(e)) {
		return found // only true keeps a row, so null need not be told from false
	}
	r = k.inner(e.Query, len(tested))
	return orUnknown(found, k.exists(r, typing.IsNull(matches(r))))
}

// orUnknown is true where found is, and otherwise null or false.
func orUnknown(found, unknown *expr.Expr) *expr.Expr {
	return expr.New(expr.OpCase, expr.Boolean, 0, found, typing.Boolean(true), unknown, typing.Null(expr.Boolean), typing.Boolean(false))
}

// againstExtremes binds an inequality with ANY. If any value satisfies it, the least or the greatest does.
func (k *block) againstExtremes(e *ast.Subquery, tested *expr.Expr, r relation) *expr.Expr {
	pair := []*expr.Expr{tested, r.columns[0].expr}
	t := k.at(e.Pos).Unify(pair)
	group := &plan.Group{Input: r.node}
	over := func(f plan.Func, t expr.Type, args ...*expr.Expr) *expr.Expr {
		a := plan.Aggregate{Func: f, Args: args, Out: expr.NewColumn(f.String(), t)}
		group.Aggregates = append(group.Aggregates, a)
		return a.Out
	}
	test := func(op expr.Op, a, b *expr.Expr) *expr.Expr { return expr.New(op, expr.Boolean, 0, a, b) }
	op := expr.OpOf(e.Op)
	found := expr.Or(test(op, pair[0], over(plan.Min, t, pair[1])), test(op, pair[0], over(plan.Max, t, pair[1])))
	rows, values := over(plan.Count, expr.Int64), over(plan.Count, expr.Int64, pair[1])
	k.subqueries = append(k.subqueries, &plan.Join{Kind: plan.Single, Right: group})
	someNull := expr.Or(typing.IsNull(tested), test(expr.OpLt, values, rows))
	return orUnknown(found, expr.And(test(expr.OpGt, rows, typing.Integer(0)), someNull))
}

func exprsOf(columns []column) []*expr.Expr {
	exprs := make([]*expr.Expr, len(columns))
	for i, c := range columns {
		exprs[i] = c.expr
	}
	return exprs
}

// resultsOf returns the columns that the join of a subquery adds.
func resultsOf(join *plan.Join) []*expr.Column {
	if join.Kind == plan.Mark {
		return []*expr.Column{join.Mark}
	}
	return join.Right.Columns()
}

// needsOf returns expressions that have in them the columns which a subquery needs of its left side.
func needsOf(join *plan.Join) []*expr.Expr {
	return append(slices.Concat(plan.Outer(join.Right), join.LeftKeys), join.On)
}

// attach joins the subqueries bound so far to node.
func (k *block) attach(node plan.Node) plan.Node {
	for _, join := range k.subqueries {
		join.Left, node = node, join
	}
	k.subqueries = nil
	return node
}

// attachUsed joins to node only the subqueries that e uses, and those that they use.
func (k *block) attachUsed(node plan.Node, e *expr.Expr) plan.Node {
	for {
		i := slices.IndexFunc(k.subqueries, func(join *plan.Join) bool { return uses(e, resultsOf(join)) })
		if i < 0 {
			return node
		}
		join := k.subqueries[i]
		k.subqueries = slices.Delete(k.subqueries, i, i+1)
		for _, needed := range needsOf(join) {
			node = k.attachUsed(node, needed)
		}
		join.Left, node = node, join
	}
}

// attachFor joins to node the subqueries that the node above it uses.
func (k *block) attachFor(node, above plan.Node) plan.Node {
	for _, e := range plan.Exprs(above) {
		node = k.attachUsed(node, *e)
	}
	return node
}

// restrict applies a condition, which may be nil, to node. Each subquery in it sees only the rows that
// the plain conjuncts, and those before its own, have kept.
func (k *block) restrict(node plan.Node, condition *expr.Expr) plan.Node {
	var results []*expr.Column
	for _, join := range k.subqueries {
		results = append(results, resultsOf(join)...)
	}
	var plain, rest []*expr.Expr
	for _, conjunct := range condition.Conjuncts() {
		if uses(conjunct, results) {
			rest = append(rest, conjunct)
		} else {
			plain = append(plain, conjunct)
		}
	}
	node = plan.Where(node, expr.And(plain...))
	for _, conjunct := range rest {
		node = plan.Where(k.attachUsed(node, conjunct), conjunct)
	}
	return node
}

// filter binds a condition, which may be nil, and applies it to node.
func (k *block) filter(node plan.Node, condition ast.Expr) plan.Node {
	k.conjuncts = []ast.Expr{condition}
	if and, ok := condition.(*ast.Operation); ok && and.Op == "AND" {
		k.conjuncts = and.Args
	}
	node = k.restrict(node, k.condition(condition))
	k.subqueries = nil // any that is left was folded away
	return node
}
