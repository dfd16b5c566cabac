// Package optimize rewrites a plan into a cheaper one with the same result: it moves filters
// towards the scans, finds join keys, orders joins and picks the side to hash. It also lowers
// totals, HAVING and DISTINCT aggregates to plain groups and joins. Unused columns are left for the
// executor, which compiles only those that are needed.
package optimize

import (
	"slices"

	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/decorrelate"
	"github.com/miniyt/miniyt/internal/query/plan"
)

// Query optimises a plan, changing its nodes. It also returns the common queries that are left in
// the plan, each after those that it reads.
func Query(q plan.Query, statistics Statistics) (plan.Query, []*plan.Common) {
	o := &optimizer{
		statistics: statistics,
		origins:    map[*expr.Column]*plan.Scan{},
		sources:    map[*expr.Column][]*expr.Expr{},
		estimates:  map[plan.Node]float64{},
		distincts:  map[*expr.Expr]float64{},
	}
	q = lowerTotals(q)
	lowerSets(&q.Root)
	q.Root = decorrelate.Plan(q.Root)
	commons := sharedQueries(&q.Root)
	narrowCommons(q.Root, commons)
	for _, c := range commons {
		c.Root = o.optimize(c.Root)
	}
	q.Root = o.optimize(q.Root)
	return q, commons
}

func (o *optimizer) optimize(root plan.Node) plan.Node {
	root = o.push(lowerGroups(root), nil)
	plan.Walk(&root, func(place *plan.Node) {
		if g, ok := (*place).(*plan.Group); ok {
			o.groupEarly(g)
			markExtremes(g)
		}
	})
	return root
}

type optimizer struct {
	statistics Statistics
	origins    map[*expr.Column]*plan.Scan
	sources    map[*expr.Column][]*expr.Expr // what the columns that no scan gives are made of

	// What has been estimated so far.
	estimates map[plan.Node]float64
	distincts map[*expr.Expr]float64
}

// within reports whether e uses no column but these.
func within(e *expr.Expr, columns []*expr.Column) bool {
	return !e.Contains(func(n *expr.Expr) bool { return n.Op == expr.OpColumn && !slices.Contains(columns, n) })
}

// take removes the conditions that match from a list, and returns them.
func take(conditions *[]*expr.Expr, match func(*expr.Expr) bool) (taken []*expr.Expr) {
	var rest []*expr.Expr
	for _, c := range *conditions {
		if match(c) {
			taken = append(taken, c)
		} else {
			rest = append(rest, c)
		}
	}
	*conditions = rest
	return taken
}

// takeFor removes the conditions that can be tested on the rows of n from a list, and returns them.
func takeFor(conditions *[]*expr.Expr, n plan.Node) []*expr.Expr {
	if len(*conditions) == 0 {
		return nil
	}
	columns := n.Columns()
	return take(conditions, func(c *expr.Expr) bool { return !c.Volatile() && within(c, columns) })
}

func filtered(n plan.Node, conditions []*expr.Expr) plan.Node {
	if len(conditions) == 0 {
		return n
	}
	return &plan.Filter{Input: n, Where: expr.And(conditions...)}
}

// inline replaces the columns that only rename a column or an invariant with what they stand for.
// Anything more would be computed twice.
func inline(conditions []*expr.Expr, bindings []plan.Binding) []*expr.Expr {
	inlined := make([]*expr.Expr, len(conditions))
	for i, c := range conditions {
		inlined[i] = c.Replace(func(n *expr.Expr) *expr.Expr {
			for _, b := range bindings {
				if b.Out == n && b.Expr.Type.Kind() == n.Type.Kind() && (b.Expr.Op == expr.OpColumn || b.Expr.Invariant()) {
					return b.Expr
				}
			}
			return nil
		})
	}
	return inlined
}

// push returns n, optimised, with only the rows for which the conditions, none volatile, hold.
func (o *optimizer) push(n plan.Node, conditions []*expr.Expr) plan.Node {
	var below []*expr.Expr
	o.trace(n)
	switch n := n.(type) {
	case *plan.Scan:
		n.Filter = expr.And(append([]*expr.Expr{n.Filter}, conditions...)...)
		return n
	case *plan.Filter:
		if !n.Where.Volatile() {
			return o.push(n.Input, append(factored(n.Where), conditions...))
		}
	case *plan.Join:
		return o.pushJoin(n, conditions)
	case *plan.UnionAll:
		return o.pushUnion(n, conditions)
	case *plan.Project:
		if !slices.ContainsFunc(n.Add, func(b plan.Binding) bool { return b.Expr.Volatile() }) {
			conditions = factored(expr.And(inline(conditions, n.Add)...))
			below = takeFor(&conditions, n.Input)
		}
	case *plan.Group:
		below = inline(take(&conditions, func(c *expr.Expr) bool {
			return len(n.Keys) > 0 && within(inline([]*expr.Expr{c}, n.Keys)[0], n.Input.Columns())
		}), n.Keys)
		if len(n.Keys) > 0 {
			for _, c := range conditions {
				below = append(below, allImplied(inline([]*expr.Expr{c}, n.Keys), n.Input.Columns())...)
			}
		}
	case *plan.Window:
		below = take(&conditions, func(c *expr.Expr) bool { return within(c, n.Partition) })
	case *plan.Sort:
		below, conditions = conditions, nil
	case *plan.ArrayJoin, *plan.Series:
		below = takeFor(&conditions, *n.Inputs()[0])
	}
	for _, input := range n.Inputs() {
		*input = o.push(*input, below)
	}
	if limit, ok := n.(*plan.Limit); ok {
		n = sinkLimit(limit)
	}
	return filtered(n, conditions)
}

func (o *optimizer) pushUnion(n *plan.UnionAll, conditions []*expr.Expr) plan.Node {
	for i := range n.Parts {
		part := &n.Parts[i]
		renamed := make([]*expr.Expr, len(conditions))
		for j, c := range conditions {
			renamed[j] = c.Replace(func(column *expr.Expr) *expr.Expr {
				at := slices.Index(n.Out, column)
				if at < 0 {
					return nil
				}
				if part.Output[at].Type.Kind() != column.Type.Kind() {
					return expr.New(expr.OpCast, column.Type, 0, part.Output[at])
				}
				return part.Output[at]
			})
		}
		part.Root = o.push(part.Root, renamed)
	}
	return n
}

// sinkLimit moves a limit below projections, so that they compute only the rows that are kept, and
// a sort below them learns of the limit.
func sinkLimit(n *plan.Limit) plan.Node {
	p, ok := n.Input.(*plan.Project)
	if !ok || slices.ContainsFunc(p.Add, func(b plan.Binding) bool { return b.Expr.Volatile() }) {
		return n
	}
	n.Input = p.Input
	p.Input = sinkLimit(n)
	return p
}
