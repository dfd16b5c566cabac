package sql

import (
	"cmp"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
	"github.com/miniyt/miniyt/internal/query/sql/typing"
)

// unpivot repeats each row once for each entry of ON.
func (b *binder) unpivot(u *ast.Unpivot, env environment) relation {
	b.spend(u.Pos, &b.sources, maxSources, "tables and subqueries")
	from := b.source(u.Source, env)
	k := &block{binder: b, environment: env, scope: from.columns, place: place{clause: "UNPIVOT"}}
	var lists [][]*expr.Expr
	var positions []ast.Pos
	for _, o := range k.expand(u.On) {
		lists = append(lists, k.unpivotEntry(u, o))
		positions = append(positions, o.pos)
	}
	kept := k.unused(u.Pos, slices.Concat(lists...))
	names := append([]ast.Ident{u.Name}, u.Values...)
	columns := b.alike(lists, positions, func(i int) string { return names[i].Name })
	node, picked := inTurn(k.attach(from.node), lists)
	for i := range columns {
		columns[i].expr = picked[i]
	}
	r := b.computed(relation{node: node, columns: append(kept, columns...)})
	for _, c := range r.columns[len(kept)+1:] {
		if !u.IncludeNulls {
			r.node = plan.Where(r.node, expr.Not(typing.IsNull(c.expr)))
		}
	}
	distinguish(r.columns)
	return r
}

// unpivotEntry returns the name of an entry, and then its values. It is named for the columns that it uses.
func (k *block) unpivotEntry(u *ast.Unpivot, o output) []*expr.Expr {
	values := []*expr.Expr{o.expr}
	if o.source != nil {
		values, k.chosen = nil, o.chosen
		for _, e := range tupleItems(o.source) {
			values = append(values, k.whole(e))
		}
	}
	if len(values) != len(u.Values) {
		k.failf(o.pos, "Expected %d columns, found %d", len(u.Values), len(values))
	}
	item := u.On[o.item]
	name := o.name
	if item.Star == nil {
		var names []string
		for _, e := range values {
			i := slices.IndexFunc(k.scope, func(c column) bool { return uses(e, []*expr.Expr{c.expr}) })
			if i < 0 {
				k.failf(o.pos, "An entry of UNPIVOT must use a column")
			}
			names = append(names, k.scope[i].name)
		}
		name = cmp.Or(item.Alias.Name, strings.Join(names, "_"))
	}
	return append([]*expr.Expr{expr.Const(expr.String, row.String(name))}, values...)
}
