package sql

import (
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
	"github.com/miniyt/miniyt/internal/query/sql/typing"
)

func (b *binder) parts(bodies []ast.Body, env environment) []relation {
	parts := make([]relation, len(bodies))
	for i, body := range bodies {
		parts[i] = b.body(body, nil, env)
	}
	return parts
}

// combine applies a set operation to one or more parts.
func (b *binder) combine(op ast.Operator, parts []relation) relation {
	if op.ByName {
		b.alignByName(parts)
	}
	lists, positions := make([][]*expr.Expr, len(parts)), make([]ast.Pos, len(parts))
	for i, part := range parts {
		lists[i], positions[i] = exprsOf(part.columns), part.columns[0].pos
	}
	columns := b.alike(lists, positions, func(i int) string { return parts[0].columns[i].name })
	union := &plan.UnionAll{Out: exprsOf(columns)}
	r := relation{node: union, columns: columns}
	for i, part := range parts {
		for j, e := range lists[i] {
			part.columns[j].expr = e
		}
		if i == 0 || op.Op == "UNION" {
			union.Parts = append(union.Parts, part.plan())
		} else {
			r.node = compared(op, plan.Query{Root: r.node, Output: union.Out}, part.plan())
		}
	}
	if !op.All {
		g := b.group(r.node, exprsOf(columns), "")
		g.liftColumns(r.columns)
		r.node = g.node
	}
	return r
}

// compared returns the rows of left that right has, for INTERSECT, or lacks. With ALL, the nth copy
// of a row matches only the nth.
func compared(op ast.Operator, left, right plan.Query) plan.Node {
	side := func(q plan.Query) (plan.Node, []*expr.Expr) {
		keys := typing.AllGroupedBy(q.Output)
		if !op.All {
			return q.Root, keys
		}
		node, number := plan.Numbered(q.Root, keys, nil)
		return node, append(keys, number)
	}
	join := &plan.Join{Kind: plan.Semi, NullsEqual: true, LeftAsSet: !op.All}
	if op.Op == "EXCEPT" {
		join.Kind = plan.Anti
	}
	join.Left, join.LeftKeys = side(left)
	join.Right, join.RightKeys = side(right)
	return join
}

// alignByName gives each part the columns of all, with null for those that it lacks.
func (b *binder) alignByName(parts []relation) {
	var all []column
	places := map[string]int{}
	for _, part := range parts {
		for _, c := range part.columns {
			if _, known := places[strings.ToLower(c.name)]; !known {
				places[strings.ToLower(c.name)] = len(all)
				all = append(all, column{name: c.name, pos: c.pos, expr: typing.Null(expr.Null)})
			}
		}
		if len(all) > maxColumns {
			b.failf(all[maxColumns].pos, "The query is too complex: it has over %d columns", maxColumns)
		}
	}
	for i, part := range parts {
		parts[i].columns = slices.Clone(all)
		for _, c := range part.columns {
			at := places[strings.ToLower(c.name)]
			if parts[i].columns[at] != all[at] {
				b.failf(c.pos, "A part of UNION BY NAME has two columns called %q", c.name)
			}
			parts[i].columns[at].expr = c.expr
		}
	}
}

// positional turns into positions the keys that repeat a select item of a part of a set operation.
func positional(orderBy []ast.Order, body ast.Body) []ast.Order {
	orderBy = slices.Clone(orderBy)
	for i, order := range orderBy {
		ref, ok := order.Expr.(*ast.Column)
		if !ok {
			continue
		}
		at := itemPosition(body, func(item ast.Item) bool { return ref.Name.Matches(itemName(item)) && ref.Table.Name == "" })
		if at < 0 {
			at = itemPosition(body, func(item ast.Item) bool {
				c, ok := item.Expr.(*ast.Column)
				return ok && ref.Name.Matches(c.Name.Name) && (ref.Table.Name == "" || ref.Table.Matches(c.Table.Name))
			})
		}
		if at >= 0 {
			orderBy[i].Expr = &ast.Literal{Pos: ref.Pos, Value: row.Int64(int64(at + 1))}
		}
	}
	return orderBy
}

func itemName(item ast.Item) string {
	if c, ok := item.Expr.(*ast.Column); ok && item.Alias.Name == "" {
		return c.Name.Name
	}
	return item.Alias.Name
}

// itemPosition returns the position of the first select item in body that matches. It gives -1 if
// there is none, or if a part before it has columns that only binding tells.
func itemPosition(body ast.Body, match func(ast.Item) bool) int {
	pending := []ast.Body{body}
	for len(pending) > 0 {
		first := pending[0]
		pending = pending[1:]
		switch first := first.(type) {
		case *ast.Query:
			pending = slices.Insert(pending, 0, first.Body)
		case *ast.Compound:
			if first.ByName {
				return -1
			}
			pending = slices.Concat(first.Parts, pending)
		case *ast.Select:
			if slices.ContainsFunc(first.Items, standsForMany) {
				return -1
			}
			if at := slices.IndexFunc(first.Items, match); at >= 0 {
				return at
			}
		default:
			return -1
		}
	}
	return -1
}

func standsForMany(item ast.Item) bool {
	call, ok := item.Expr.(*ast.Call)
	return item.Star != nil || ok && call.Name == "unnest"
}
