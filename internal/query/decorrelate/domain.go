package decorrelate

import (
	"slices"

	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
)

// onlyOuter reports whether e uses outer columns, and no others.
func (s *subquery) onlyOuter(e *expr.Expr) bool {
	isInner := func(n *expr.Expr) bool { return n.Op == expr.OpColumn && !s.isOuter(n) }
	return e.Contains(s.isOuter) && !e.Contains(isInner)
}

// tie returns the sides of a condition that equates an inner expression with an outer one, or nils.
func (s *subquery) tie(c *expr.Expr) (inner, outer *expr.Expr) {
	if c.Op != expr.OpEq || c.Volatile() {
		return nil, nil
	}
	for i, side := range c.Args {
		if other := c.Args[1-i]; s.onlyOuter(other) && !side.Contains(s.isOuter) {
			return side, other
		}
	}
	return nil, nil
}

// substitution has the inner expressions that stand for outer columns.
type substitution map[*expr.Column]*expr.Expr

func (values substitution) apply(e *expr.Expr) *expr.Expr {
	return e.Replace(func(n *expr.Expr) *expr.Expr { return values[n] })
}

// known returns what the conditions make the outer columns equal to, and whether that covers exprs.
func (s *subquery) known(conditions, exprs []*expr.Expr) (_ substitution, enough bool) {
	values := substitution{}
	for _, c := range conditions {
		if inner, outer := s.tie(c); inner != nil && s.isOuter(outer) && inner.Type == outer.Type {
			values[outer] = inner
		}
	}
	unknown := func(n *expr.Expr) bool { return s.isOuter(n) && values[n] == nil }
	return values, !slices.ContainsFunc(exprs, func(e *expr.Expr) bool { return e.Contains(unknown) })
}

// supply rewrites the expressions of n, which reads in, and the trees beside it, to use no outer
// columns. It returns what n must read instead.
func (s *subquery) supply(in rows, n plan.Node, beside ...plan.Node) rows {
	if s.outer == nil {
		return in
	}
	var needed []*expr.Expr
	for _, e := range plan.Exprs(n) {
		needed = append(needed, *e)
	}
	for _, tree := range beside {
		needed = append(needed, plan.Outer(tree)...)
	}
	values, enough := s.known(in.conditions, needed)
	if !enough {
		in, _ = s.onDomain(in)
		values, _ = s.known(in.conditions, nil)
	}
	for _, e := range plan.Exprs(n) {
		*e = values.apply(*e)
	}
	for _, tree := range beside {
		plan.Rewrite(tree, values.apply)
	}
	return in
}

// tied returns the same rows with only conditions that are ties, or use no inner column. The rows of
// one outer row are then all those that agree in the inner sides of the ties.
func (s *subquery) tied(in rows) rows {
	var kept, loose []*expr.Expr
	for _, c := range in.conditions {
		if inner, _ := s.tie(c); inner != nil || s.onlyOuter(c) {
			kept = append(kept, c)
		} else {
			loose = append(loose, c)
		}
	}
	values, enough := s.known(kept, loose)
	if !enough {
		in, _ = s.onDomain(in)
		return in
	}
	return rows{plan.Where(in.node, values.apply(expr.And(loose...))), kept}
}

// keys returns the inner sides of the ties among the conditions.
func (s *subquery) keys(conditions []*expr.Expr) (keys []*expr.Expr) {
	for _, c := range conditions {
		if inner, _ := s.tie(c); inner != nil && !inner.Invariant() {
			keys = append(keys, inner)
		}
	}
	return keys
}

// onDomain joins rows with the domain, and returns its columns: a copy of each outer one.
func (s *subquery) onDomain(in rows) (rows, []*expr.Column) {
	domain := s.readDomain()
	place := &in.node
	if sort, ok := in.node.(*plan.Sort); ok {
		place = &sort.Input // a join would lose the order
	}
	on := s.renaming(domain.Out).apply(expr.And(in.conditions...))
	*place = &plan.Join{Left: *place, Right: domain, On: on}
	return rows{in.node, same(domain.Out, s.outer)}, domain.Out
}

// readDomain returns a reader of the domain. The left side, which now has two, is computed once.
func (s *subquery) readDomain() *plan.Reuse {
	if s.domain != nil {
		return s.domain.Again()
	}
	left := &plan.Common{Name: "outer rows", Query: plan.Query{Root: *s.left, Output: (*s.left).Columns()}}
	*s.left = &plan.Reuse{Of: left, Out: left.Output}
	again := left.Again()
	distinct := &plan.Group{Input: again}
	for i, out := range plan.Fresh(s.outer) {
		value := again.Out[slices.Index(left.Output, s.outer[i])]
		distinct.Keys = append(distinct.Keys, plan.Binding{Out: out, Expr: value})
	}
	s.domain = &plan.Common{Name: "outer values", Query: plan.Query{Root: distinct, Output: distinct.Columns()}}
	s.done[left] = true
	s.done[s.domain] = true
	return s.domain.Again()
}

// renaming puts copies in the place of the outer columns.
func (s *subquery) renaming(copies []*expr.Column) substitution {
	values := substitution{}
	for i, c := range s.outer {
		values[c] = copies[i]
	}
	return values
}

// same returns the conditions that two lists are equal, null being a value.
func same(a, b []*expr.Column) []*expr.Expr {
	conditions := make([]*expr.Expr, len(a))
	for i := range a {
		conditions[i] = expr.New(expr.OpEq, expr.Boolean, expr.NullLeast, a[i], b[i])
	}
	return conditions
}
