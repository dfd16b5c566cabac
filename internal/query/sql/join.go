package sql

import (
	"slices"

	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
)

var joinKinds = map[string]plan.JoinKind{
	"inner": plan.Inner, "left": plan.Left, "right": plan.Right, "full": plan.Full,
	"semi": plan.Semi, "anti": plan.Anti,
}

func (b *binder) join(j *ast.Join, env environment) relation {
	b.spend(j.Pos, &b.joins, maxJoins, "joins")
	left := b.source(j.Left, env)
	before := &block{binder: b, environment: env, scope: left.columns, place: place{clause: "FROM"}}
	right := b.source(j.Right, environment{with: env.with, outer: before})
	node := &plan.Join{Kind: joinKinds[j.Kind], Left: left.node, Right: right.node}
	if before.references > 0 && (node.Kind == plan.Right || node.Kind == plan.Full || j.AsOf || j.Positional) {
		b.failf(j.Pos, "The right side of a RIGHT, FULL, ASOF or POSITIONAL join cannot use the columns of the left")
	}
	k := &block{binder: b, environment: env, scope: slices.Concat(left.columns, right.columns), place: place{clause: "ON"}}
	r := relation{node: node, columns: k.scope}
	switch {
	case j.Positional:
		r.node = byPosition(left.node, right.node)
	case j.On == nil:
		r.columns = b.using(j, node, slices.Clone(left.columns), right.columns)
	case node.Kind == plan.Inner && !j.AsOf:
		r.node = k.filter(node, j.On)
	default:
		node.On = k.condition(j.On)
		k.attachToSides(j.Pos, node)
	}
	if j.Kind == "semi" || j.Kind == "anti" {
		r.columns = left.columns // they only test the left rows
	}
	if j.AsOf {
		return b.asOf(j.Pos, node, r.columns)
	}
	return r
}

// attachToSides joins each subquery of the condition to the side of the join that it uses. If one uses
// both, the right side is filtered by the whole condition, as that of a lateral join may be.
func (k *block) attachToSides(pos ast.Pos, node *plan.Join) {
	for len(k.subqueries) > 0 {
		join := k.subqueries[0]
		needs := func(side plan.Node) bool {
			columns := side.Columns()
			return slices.ContainsFunc(needsOf(join), func(e *expr.Expr) bool { return uses(e, columns) })
		}
		switch {
		case !needs(node.Left):
			join.Left, node.Right = node.Right, join
		case !needs(node.Right):
			join.Left, node.Left = node.Left, join
		case node.Kind == plan.Full:
			k.failf(pos, "A subquery in the ON of a FULL JOIN cannot use both its sides")
		case node.Kind == plan.Right:
			node.Kind = plan.Left
			node.Left, node.Right = node.Right, node.Left
			fallthrough
		default:
			node.Right, node.On = k.restrict(node.Right, node.On), nil
			return
		}
		k.subqueries = k.subqueries[1:]
	}
}

// byPosition pairs the nth rows of two inputs, and pads the shorter with nulls.
func byPosition(left, right plan.Node) plan.Node {
	left, l := plan.Numbered(left, nil, nil)
	right, r := plan.Numbered(right, nil, nil)
	join := &plan.Join{Kind: plan.Full, Left: left, Right: right, On: expr.New(expr.OpEq, expr.Boolean, 0, l, r)}
	return sorted(join, []plan.SortKey{{Expr: expr.New(expr.OpCoalesce, expr.Int64, 0, l, r)}})
}

// using joins on the columns that USING or NATURAL names, if any. Each pair becomes one column, in
// the place of the left one.
func (b *binder) using(j *ast.Join, node *plan.Join, left, right []column) []column {
	names := j.Using
	for _, c := range left {
		name := ast.Ident{Pos: j.Pos, Name: c.name}
		if j.Natural && !c.merged && !c.system && b.find(right, ast.Ident{}, name) != nil {
			names = append(names, name)
		}
	}
	if j.Natural && names == nil {
		b.failf(j.Pos, "The sides of a NATURAL JOIN have no column in common: use CROSS JOIN")
	}
	merged := map[*column]column{}
	for i, name := range names {
		l, r := b.find(left, ast.Ident{}, name), b.find(right, ast.Ident{}, name)
		if l == nil || r == nil {
			b.failf(name.Pos, "Both sides of the join must have the column %q", name.Name)
		}
		op := expr.OpEq
		if j.AsOf && i == len(names)-1 {
			op = expr.OpGe
		}
		node.On = expr.And(node.On, b.at(name.Pos).Compare(op, []*expr.Expr{l.expr}, []*expr.Expr{r.expr}))
		value := l.expr
		switch both := []*expr.Expr{l.expr, r.expr}; node.Kind {
		case plan.Right:
			value = r.expr
		case plan.Full:
			value = expr.New(expr.OpCoalesce, b.at(name.Pos).Unify(both), 0, both...)
		}
		l.merged, r.merged = true, true
		merged[l] = column{name: l.name, expr: value}
	}
	var columns []column
	for i := range left {
		if both, ok := merged[&left[i]]; ok {
			columns = append(columns, both)
		}
		columns = append(columns, left[i])
	}
	return append(columns, right...)
}
