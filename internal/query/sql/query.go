package sql

import (
	"slices"
	"strconv"

	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
	"github.com/miniyt/miniyt/yt/schema"
)

func (b *binder) query(q *ast.Query, env environment) relation {
	b.spend(q.Pos, &b.depth, maxDepth, "levels of nesting")
	defer func() { b.depth-- }()
	for i, d := range q.With {
		b.spend(d.Pos, &b.sources, maxSources, "tables and subqueries")
		if slices.ContainsFunc(q.With[:i], func(other *ast.Derived) bool { return other.Alias.Name.Name == d.Alias.Name.Name }) {
			b.failf(d.Pos, "WITH names %q twice", d.Alias.Name.Name)
		}
		env.with = &commonTable{Derived: d, next: env.with}
	}
	r := b.body(q.Body, q.OrderBy, env)
	if q.Limit == nil && q.Offset == nil {
		return r
	}
	if r.correlation != nil {
		b.failf(q.Pos, "A subquery that uses columns of the outer query cannot have LIMIT or OFFSET")
	}
	r.node = &plan.Limit{Input: r.node, Count: b.count(q.Limit, "LIMIT"), Offset: b.count(q.Offset, "OFFSET")}
	return r
}

func (b *binder) count(e ast.Expr, clause string) *expr.Expr {
	if e == nil {
		return nil
	}
	count := b.coerce(e.Start(), b.constant(e, clause), expr.Int64, clause)
	if count.Op == expr.OpConst && count.Value.Int64() < 0 {
		b.failf(e.Start(), "%s cannot be negative", clause)
	}
	return count
}

// constant binds an expression that has no rows to draw on.
func (b *binder) constant(e ast.Expr, clause string) *expr.Expr {
	k := &block{binder: b, clause: clause}
	bound := k.whole(e)
	if k.subqueries != nil {
		b.failf(e.Start(), "A subquery cannot stand in %s", clause)
	}
	return bound
}

func (b *binder) body(body ast.Body, orderBy []ast.Order, env environment) (r relation) {
	b.spend(body.Start(), &b.sources, maxSources, "tables and subqueries")
	switch body := body.(type) {
	case *ast.Select:
		return b.selection(body, orderBy, env)
	case *ast.Query:
		r = b.query(body, env)
	case *ast.Values:
		r = b.values(body)
	case *ast.Compound:
		r = b.compound(body, env)
	}
	k := &block{binder: b, environment: env, scope: r.columns}
	keys := k.orderBy(orderBy, r.columns)
	r.node = sorted(k.attach(r.node), keys)
	return r
}

// alike gives each column of several lists, which must be equally long, one type, and returns a
// new column for each.
func (b *binder) alike(lists [][]*expr.Expr, positions []ast.Pos, name func(i int) string) []column {
	for i, list := range lists {
		if len(list) != len(lists[0]) || len(list) > maxColumns {
			b.failf(positions[i], "Expected %d columns, found %d", min(len(lists[0]), maxColumns), len(list))
		}
	}
	columns, values := make([]column, len(lists[0])), make([]*expr.Expr, len(lists))
	for c := range columns {
		for i, list := range lists {
			values[i] = list[c]
		}
		out := expr.NewColumn(name(c), b.unify(positions[len(lists)-1], values))
		logical := b.logical[values[0]]
		for i, list := range lists {
			list[c] = values[i]
			if logical != nil && !schema.EqualTypes(logical, b.logical[values[i]]) {
				logical = nil
			}
		}
		columns[c], b.logical[out] = column{name: out.Name, expr: out, pos: positions[0]}, logical
	}
	return columns
}

func (b *binder) values(v *ast.Values) relation {
	node, positions := &plan.Values{Rows: make([][]*expr.Expr, len(v.Rows))}, make([]ast.Pos, len(v.Rows))
	for i, tuple := range v.Rows {
		positions[i] = tuple.Pos
		for _, item := range tuple.Items {
			node.Rows[i] = append(node.Rows[i], b.constant(item, "VALUES"))
		}
	}
	columns := b.alike(node.Rows, positions, func(i int) string { return "column" + strconv.Itoa(i+1) })
	node.Out = exprsOf(columns)
	return relation{node: node, columns: columns}
}

func (b *binder) compound(c *ast.Compound, env environment) relation {
	parts, lists, positions := make([]relation, len(c.Parts)), make([][]*expr.Expr, len(c.Parts)), make([]ast.Pos, len(c.Parts))
	for i, body := range c.Parts {
		parts[i] = b.body(body, nil, env)
		if parts[i].correlation != nil {
			b.failf(body.Start(), "A part of %s cannot use columns of an outer query", c.Op)
		}
		lists[i], positions[i] = exprsOf(parts[i].columns), body.Start()
	}
	columns := b.alike(lists, positions, func(i int) string { return parts[0].columns[i].name })
	union := &plan.UnionAll{Out: exprsOf(columns)}
	r := relation{node: union, columns: columns}
	for i, part := range parts {
		if i > 0 && (c.Op == "INTERSECT" || c.Op == "EXCEPT") {
			join := &plan.Join{Kind: plan.Semi, Left: r.node, Right: part.node, NullsEqual: true}
			join.LeftKeys, join.RightKeys = allGroupedBy(exprsOf(columns)), allGroupedBy(lists[i])
			r.node = join
			if c.Op == "EXCEPT" {
				join.Kind = plan.Anti
			}
			continue
		}
		for j, e := range lists[i] {
			part.columns[j].expr = e
		}
		union.Parts = append(union.Parts, part.plan())
	}
	if c.Op != "UNION ALL" {
		g := b.group(r.node, exprsOf(columns), "")
		g.liftColumns(r.columns)
		r.node = g.node
	}
	return r
}
