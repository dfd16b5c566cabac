package sql

import (
	"cmp"
	"slices"

	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
)

// source plans FROM. Every column of the result is null where all those of its node are, so it can
// be computed above an outer join.
func (b *binder) source(from ast.Source, env environment) relation {
	switch from := from.(type) {
	case *ast.Join:
		return b.join(from, env)
	case *ast.Derived:
		return b.derived(from, env)
	case *ast.Generator:
		return b.generator(from, env)
	case *ast.Pivot:
		return b.pivot(from, env)
	case *ast.Unpivot:
		return b.unpivot(from, env)
	case *ast.Renamed:
		r := b.source(from.Source, env)
		r.columns = slices.DeleteFunc(r.columns, func(c column) bool { return c.merged })
		return b.renamed(r, from.Alias, "")
	case *ast.Table:
		if with := env.named(from); with != nil {
			return b.renamed(b.common(with), from.Alias, with.Alias.Name.Name)
		}
		return b.table(from)
	}
	return relation{node: plan.OneRow()}
}

func (b *binder) derived(d *ast.Derived, env environment) relation {
	r := b.query(d.Query, env)
	if d.OneColumn && len(r.columns) > 1 {
		b.failf(d.Pos, "The subquery gives %d columns where 1 is needed", len(r.columns))
	}
	return b.renamed(b.computed(r), d.Alias, "")
}

func (b *binder) renamed(r relation, alias ast.Alias, otherwise string) relation {
	if len(alias.Columns) > len(r.columns) {
		b.failf(alias.Name.Pos, "%d names are given for %d columns", len(alias.Columns), len(r.columns))
	}
	names := alias.Columns
	for i := range r.columns {
		c := &r.columns[i]
		c.table = cmp.Or(alias.Name.Name, otherwise)
		if len(names) > 0 && !c.system {
			c.name, names = names[0].Name, names[1:]
		}
	}
	return r
}
