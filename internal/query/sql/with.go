package sql

import (
	"slices"

	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
)

// commonTable is a query of WITH, in a list that goes outwards. It sees only those after it.
type commonTable struct {
	*ast.Derived
	next *commonTable
	// shared and columns are set by the first use of a query that all uses must read from one run.
	shared  *plan.Common
	columns []column
}

// common plans one use of a WITH query. A query that always gives the same rows is planned anew for
// each use, so that it needs no memory and each use's filters reach its tables.
func (b *binder) common(with *commonTable) relation {
	if with.shared != nil {
		return b.reused(with)
	}
	r := b.derived(with.Derived, with.next)
	if plan.Repeatable(r.node) {
		return r
	}
	with.shared = &plan.Common{Name: with.Alias.Name.Name, Query: plan.Query{Root: r.node}}
	with.columns = slices.Clone(r.columns)
	for _, c := range r.columns {
		if !slices.Contains(with.shared.Output, c.expr) {
			with.shared.Output = append(with.shared.Output, c.expr)
		}
	}
	r.node = &plan.Reuse{Of: with.shared, Out: with.shared.Output}
	return r
}

// reused reads a shared query again, under new columns.
func (b *binder) reused(with *commonTable) relation {
	b.spend(with.Pos, &b.sources, maxSources, "tables and subqueries")
	node := &plan.Reuse{Of: with.shared}
	for _, c := range with.shared.Output {
		out := expr.NewColumn(c.Name, c.Type)
		b.logical[out] = b.logical[c]
		node.Out = append(node.Out, out)
	}
	columns := slices.Clone(with.columns)
	for i, c := range columns {
		columns[i].expr = node.Out[slices.Index(with.shared.Output, c.expr)]
	}
	return relation{node: node, columns: columns}
}
