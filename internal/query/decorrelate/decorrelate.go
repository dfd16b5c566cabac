// Package decorrelate rewrites the joins whose right side uses columns of the left, which is what
// correlated subqueries and LATERAL are, into plain joins. No subquery is run once for each row.
//
// The conditions that use the outer columns are pulled up the right side until they reach the join.
// An equality passes a grouping, a window or a limit by becoming one of its keys. Where that is not
// enough, the rows are first joined with the domain: the distinct values of the outer columns. That
// leaves only equalities, between the domain and the outer columns.
//
// Outer joins are rewritten before those inside them, so the left side of the join at hand never
// uses outer columns itself.
package decorrelate

import (
	"slices"

	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/aggregate"
	"github.com/miniyt/miniyt/internal/query/plan"
)

// Plan returns a tree in which no node uses outer columns. It changes the nodes that it is given,
// which have no grouping sets.
func Plan(root plan.Node) plan.Node {
	return rewriter{done: map[*plan.Common]bool{}}.tree(root)
}

type rewriter struct {
	done map[*plan.Common]bool
}

// tree rewrites a tree that, as a whole, uses no outer columns.
func (r rewriter) tree(n plan.Node) plan.Node {
	s := &subquery{rewriter: r}
	return s.pull(n).node
}

// apply rewrites a join whose left side has been rewritten.
func (r rewriter) apply(j *plan.Join) plan.Node {
	outer := plan.Outer(j.Right)
	if outer == nil {
		j.Right = r.tree(j.Right)
		return j
	}
	if (j.Kind == plan.Single || j.Kind == plan.Left) && j.On == nil && givesOneRow(j.Right) {
		j.Kind = plan.Inner
	}
	if j.Kind == plan.Inner && worksByRow(j.Right) {
		return plan.Where(r.hoist(j.Left, j.Right), j.On)
	}
	s := &subquery{rewriter: r, outer: outer, left: &j.Left}
	if g, ok := j.Right.(*plan.Group); ok && j.Kind == plan.Inner && len(g.Keys) == 0 {
		groups := s.group(g)
		return plan.Where(padded(j.Left, g, expr.And(groups.conditions...)), j.On)
	}
	right := s.pull(j.Right)
	j.Right = right.node
	j.On = expr.And(append(right.conditions, j.On)...)
	return j
}

func givesOneRow(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Project:
		return givesOneRow(n.Input)
	case *plan.Group:
		return len(n.Keys) == 0
	case *plan.Join:
		return (n.Kind == plan.Single || n.Kind == plan.Mark) && givesOneRow(n.Left)
	}
	return plan.IsOneRow(n)
}

// worksByRow reports whether what a node gives for a row of its first input depends on no other row.
func worksByRow(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Project, *plan.Filter, *plan.ArrayJoin, *plan.Series:
		return true
	case *plan.Join:
		return n.Kind == plan.Single || n.Kind == plan.Mark || givesOneRow(n.Left) && n.Kind == plan.Inner
	}
	return false
}

// hoist returns the inner join of left and n, with n moved above it, where the outer columns are at hand.
func (r rewriter) hoist(left, n plan.Node) plan.Node {
	input := n.Inputs()[0]
	if plan.IsOneRow(*input) {
		*input = left
	} else {
		*input = r.apply(&plan.Join{Left: left, Right: *input})
	}
	if j, ok := n.(*plan.Join); ok {
		return r.apply(j)
	}
	return n
}

// padded joins left with an aggregation that had no keys, and so gives a row even to a left row
// that matches none of its groups. There a count is 0, not null.
func padded(left plan.Node, g *plan.Group, on *expr.Expr) plan.Node {
	project := &plan.Project{Input: &plan.Join{Kind: plan.Left, Left: left, Right: g, On: on}}
	for i := range g.Aggregates {
		a := &g.Aggregates[i]
		found := expr.NewColumn(a.Out.Name, a.Out.Type)
		if result := aggregate.OrEmpty(a, found); result != found {
			project.Add = append(project.Add, plan.Binding{Out: a.Out, Expr: result})
			a.Out = found
		}
	}
	if project.Add == nil {
		return project.Input
	}
	return project
}

// subquery is the right side of one join.
type subquery struct {
	rewriter
	outer  []*expr.Column // those of the left side that it uses
	left   *plan.Node
	domain *plan.Common // nil until it is needed
}

// rows stands for a part of a subquery. For any outer row, that part gives the rows of node for
// which the conditions hold. Only the conditions use outer columns, and each of them does.
type rows struct {
	node       plan.Node
	conditions []*expr.Expr
}

func (s *subquery) isOuter(e *expr.Expr) bool {
	return e.Op == expr.OpColumn && slices.Contains(s.outer, e)
}

// correlated reports whether a tree uses outer columns.
func (s *subquery) correlated(n plan.Node) bool {
	return s.outer != nil && slices.ContainsFunc(plan.Outer(n), s.isOuter)
}
