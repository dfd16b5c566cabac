package yql

import (
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/query/yql/syntax"
	"github.com/miniyt/miniyt/internal/query/yql/yqlfn"
	"github.com/miniyt/miniyt/internal/query/yql/yqlval"
	"github.com/miniyt/miniyt/yt/schema"
)

// inner plans a query in an expression, which sees none of the columns around it.
func (k block) inner(q syntax.Node) relation {
	k.spend(q, &k.joins, maxJoins, "joins, windows and subqueries in expressions")
	return k.part(q).computed()
}

func (k block) oneColumn(q *syntax.Query) (plan.Node, value) {
	r := k.inner(q)
	if len(r.columns) != 1 {
		k.failf(q, "The subquery gives %d columns where 1 is needed", len(r.columns))
	}
	return r.node, r.columns[0].value
}

// single binds a query that gives at most one row.
func (k block) single(q *syntax.Query) value {
	node, v := k.oneColumn(q)
	*k.steps = append(*k.steps, &plan.Join{Kind: plan.Single, Right: node})
	return v.As(yqlval.OrNull(v.Type))
}

func (k block) exists(e *syntax.Exists) value {
	found := yqlval.Column("exists", yqlval.Bool)
	*k.steps = append(*k.steps, &plan.Join{Kind: plan.Mark, Exists: true, Mark: found.Expr, Right: k.inner(e.Query).node})
	return found
}

// in gives null for a null on its left or a null collection. It passes over the nulls among the items, unless a pragma asks
// for the standard's rules.
func (k block) in(n *syntax.In) value {
	tested := k.bounded(n, k.expr(n.Tested))
	var collection value
	if _, isQuery := syntax.Resolved(n.Collection).(*syntax.Query); n.Collection != nil && !isQuery {
		collection = k.whole(n.Collection)
	}
	found := k.standardIn(n, tested, collection)
	if k.ansiIn {
		return found
	}
	if found.Expr.Op == expr.OpIn { // its items are constants, and none is null
		return found
	}
	found = yqlval.Operate(expr.OpCoalesce, yqlval.Bool, found, yqlval.Const(yqlval.Bool, row.Boolean(false)))
	for _, operand := range []value{tested, collection} {
		if yqlval.MayBeNull(operand.Type) {
			found = yqlval.NullIf(yqlval.IsNull(operand), found)
		}
	}
	return found
}

// standardIn takes the value of the collection, if n has one that is no query.
func (k block) standardIn(n *syntax.In, tested, collection value) value {
	site := k.at(n)
	if n.Collection == nil {
		items := make([]value, len(n.Items))
		for i, item := range n.Items {
			items[i] = k.expr(item)
		}
		return site.In(tested, items)
	}
	if q, isQuery := syntax.Resolved(n.Collection).(*syntax.Query); isQuery {
		return k.inQuery(n, tested, q)
	}
	if _, isTuple := collection.Type.(schema.Tuple); isTuple {
		items, _ := yqlval.Members(collection)
		return site.In(tested, items)
	}
	if items, known := constantItems(collection); known {
		return site.In(tested, items)
	}
	return yqlfn.In(k.newCall(n, "IN"), tested, collection)
}

// constantItems returns the items of a list that no row changes, so that they can be hashed and can bound a key.
func constantItems(list value) (items []value, known bool) {
	t, isList := list.Type.(schema.List)
	if !isList || !list.Expr.Invariant() || !yqlval.IsInteger(t.Item) && !yqlval.IsText(t.Item) {
		return nil, false
	}
	v, err := expr.EvalCheap(list.Expr, nil)
	for _, item := range yqlval.Items(v) {
		items = append(items, yqlval.Const(t.Item, item))
	}
	return items, err == nil
}

func (k block) inQuery(n *syntax.In, tested value, q *syntax.Query) value {
	site := k.at(n)
	if len(k.params) > 0 {
		site.Unsupported("IN with a query inside a lambda")
	}
	node, item := k.oneColumn(q)
	if tested.Type == yqlval.Null || item.Type == yqlval.Null {
		return yqlval.Const(yqlval.OrNull(yqlval.Bool), row.Value{})
	}
	tested, item = site.Comparable(tested, item)
	if tested.Expr.Type != item.Expr.Type { // integers of two signs: one that the other type lacks matches nothing
		cast := site.Cast(item, yqlval.Widest(tested.Type))
		node = plan.Where(node, yqlval.Junction(expr.OpOr, yqlval.IsNull(item), yqlval.IsSet(cast)).Expr)
		item = cast
	}
	found := yqlval.Column("in", yqlval.OrNull(yqlval.Bool))
	*k.steps = append(*k.steps, &plan.Join{
		Kind: plan.Mark, Mark: found.Expr, Right: node,
		LeftKeys: []*expr.Expr{site.Matchable(tested)}, RightKeys: []*expr.Expr{site.Matchable(item)},
	})
	return found
}
