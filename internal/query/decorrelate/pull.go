package decorrelate

import (
	"slices"

	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
)

// pull takes the uses of outer columns out of a tree, and rewrites the joins in it.
func (s *subquery) pull(n plan.Node) rows {
	switch n := n.(type) {
	case *plan.Reuse:
		if !s.done[n.Of] {
			s.done[n.Of] = true
			n.Of.Root = s.tree(n.Of.Root)
		}
	case *plan.Filter:
		in := s.pull(n.Input)
		own, correlated := s.split(n.Where)
		return rows{plan.Where(in.node, own), append(in.conditions, correlated...)}
	case *plan.Project, *plan.ArrayJoin, *plan.Series:
		return s.over(n, s.pull(*n.Inputs()[0]))
	case *plan.Sort:
		return s.over(n, s.tied(s.pull(n.Input))) // so that nothing above needs a join, which loses the order
	case *plan.Window:
		out := s.over(n, s.tied(s.pull(n.Input)))
		n.Partition = append(s.keys(out.conditions), n.Partition...)
		return out
	case *plan.Group:
		return s.aggregation(n)
	case *plan.Limit:
		return s.limit(n)
	case *plan.Join:
		return s.join(n)
	case *plan.UnionAll:
		if s.correlated(n) {
			return s.union(n)
		}
	case *plan.Recursive:
		if s.correlated(n) {
			return s.recursion(n)
		}
	}
	for _, input := range n.Inputs() {
		*input = s.tree(*input)
	}
	return rows{node: n}
}

// split divides a condition, which may be nil, into the part that uses no outer columns and the rest.
func (s *subquery) split(condition *expr.Expr) (own *expr.Expr, correlated []*expr.Expr) {
	if s.outer == nil || !condition.Contains(s.isOuter) {
		return condition, nil
	}
	var plain []*expr.Expr
	for _, c := range expr.Factored(condition) {
		if c.Contains(s.isOuter) {
			correlated = append(correlated, c)
		} else {
			plain = append(plain, c)
		}
	}
	return expr.And(plain...), correlated
}

// over makes in the input of n, which has one.
func (s *subquery) over(n plan.Node, in rows) rows {
	in = s.supply(in, n)
	*n.Inputs()[0] = in.node
	return rows{n, in.conditions}
}

func (s *subquery) aggregation(g *plan.Group) rows {
	hadKeys := len(g.Keys) > 0
	groups := s.group(g)
	if hadKeys || groups.conditions == nil {
		return groups
	}
	domain := s.readDomain()
	on := s.renaming(domain.Out).apply(expr.And(groups.conditions...))
	return rows{padded(domain, g, on), same(domain.Out, s.outer)}
}

// group makes the ties of its input keys. An outer row that has no input then has no groups.
func (s *subquery) group(g *plan.Group) rows {
	out := s.over(g, s.tied(s.pull(g.Input)))
	for i, c := range out.conditions {
		inner, outer := s.tie(c)
		if inner == nil || inner.Invariant() {
			continue
		}
		at := slices.IndexFunc(g.Keys, func(key plan.Binding) bool { return expr.Equal(key.Expr, inner) })
		if at < 0 {
			at = len(g.Keys)
			g.Keys = append(g.Keys, plan.Binding{Out: expr.NewColumn(inner.String(), inner.Type), Expr: inner})
		}
		out.conditions[i] = expr.New(expr.OpEq, expr.Boolean, c.Rules, g.Keys[at].Out, outer)
	}
	return out
}

// limit numbers the rows of each outer row, and keeps some by their numbers.
func (s *subquery) limit(n *plan.Limit) rows {
	in := s.tied(s.pull(n.Input))
	keys := s.keys(in.conditions)
	if keys == nil {
		return s.over(n, in)
	}
	var order []plan.SortKey
	if sort, ok := in.node.(*plan.Sort); ok {
		in.node, order = sort.Input, sort.Keys
	}
	numbered, number := plan.Numbered(in.node, keys, order)
	return rows{plan.Where(numbered, plan.Within(number, n.Offset, n.Count)), in.conditions}
}

func (s *subquery) join(j *plan.Join) rows {
	if (j.Kind == plan.Right || j.Kind == plan.Full) && s.correlated(j) {
		if j.Kind == plan.Full {
			return s.fullJoin(j)
		}
		j = &plan.Join{Kind: plan.Left, Left: j.Right, Right: j.Left, On: j.On}
	}
	left := s.pull(j.Left)
	j.Left = left.node
	if j.Kind == plan.Inner && s.outer != nil && s.independent(left, j.Right) {
		right := s.pull(j.Right)
		own, correlated := s.split(j.On)
		j.Right, j.On = right.node, own
		return rows{j, slices.Concat(left.conditions, right.conditions, correlated)}
	}
	// The left side provides the outer values, and the right becomes a subquery of it.
	left = s.supply(left, j, j.Right)
	j.Left = left.node
	return rows{s.apply(j), left.conditions}
}

// independent reports whether the sides of an inner join can be rewritten apart. If both were tied
// to the outer query, nothing would tie them to each other.
func (s *subquery) independent(left rows, right plan.Node) bool {
	return !slices.ContainsFunc(plan.Outer(right), func(c *expr.Column) bool {
		return !s.isOuter(c) || left.conditions != nil
	})
}

func (s *subquery) fullJoin(j *plan.Join) rows {
	left, leftCopies := s.onDomain(s.pull(j.Left))
	right, rightCopies := s.onDomain(s.pull(j.Right))
	j.Left, j.Right = left.node, right.node
	j.On = expr.And(append(same(leftCopies, rightCopies), s.renaming(leftCopies).apply(j.On))...)
	project := &plan.Project{Input: j}
	copies := plan.Fresh(s.outer)
	for i, c := range copies {
		either := expr.New(expr.OpCoalesce, c.Type, 0, leftCopies[i], rightCopies[i])
		project.Add = append(project.Add, plan.Binding{Out: c, Expr: either})
	}
	return rows{project, same(copies, s.outer)}
}

func (s *subquery) union(n *plan.UnionAll) rows {
	for i, part := range n.Parts {
		n.Parts[i] = s.withCopies(part)
	}
	return rows{n, s.addCopies(&n.Out)}
}

// recursion runs for all outer values at once. Each row carries those that it belongs to.
func (s *subquery) recursion(n *plan.Recursive) rows {
	plan.Walk(&n.Step.Root, func(place *plan.Node) {
		if previous, ok := (*place).(*plan.Previous); ok && previous.Of == n {
			*place = plan.Where(previous, expr.And(s.addCopies(&previous.Out)...))
		}
	})
	n.Base, n.Step = s.withCopies(n.Base), s.withCopies(n.Step)
	return rows{n, s.addCopies(&n.Out)}
}

// withCopies returns the rows of q for all outer values, with these as more columns.
func (s *subquery) withCopies(q plan.Query) plan.Query {
	all, copies := s.onDomain(s.pull(q.Root))
	return plan.Query{Root: all.node, Output: slices.Concat(q.Output, copies)}
}

// addCopies adds a column for each outer one, and returns the conditions that tie them.
func (s *subquery) addCopies(columns *[]*expr.Column) []*expr.Expr {
	copies := plan.Fresh(s.outer)
	*columns = slices.Concat(*columns, copies)
	return same(copies, s.outer)
}
