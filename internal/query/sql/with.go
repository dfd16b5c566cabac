package sql

import (
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
)

// commonTable is a query of WITH. Its environment has those before it, which makes a list.
type commonTable struct {
	*ast.Derived
	environment
	recursive bool // it may read itself

	// shared is set by the first use of a query that all uses must read from one run.
	shared *plan.Common
	// recursion is set where the name stands for the previous round. read tells that it was used so.
	recursion *plan.Recursive
	read      bool
	columns   []column // of either
}

// define returns env with the WITH queries of q.
func (b *binder) define(q *ast.Query, env environment) environment {
	for i, d := range q.With {
		b.spend(d.Pos, &b.sources, maxSources, "tables and subqueries")
		sameName := func(other *ast.Derived) bool { return strings.EqualFold(other.Alias.Name.Name, d.Alias.Name.Name) }
		if slices.ContainsFunc(q.With[:i], sameName) {
			b.failf(d.Pos, "WITH names %q twice", d.Alias.Name.Name)
		}
		env.with = &commonTable{Derived: d, environment: env, recursive: q.Recursive}
	}
	return env
}

// detached returns env for another plan, which can share no node with this one.
func (env environment) detached() environment {
	if env.with != nil {
		with := *env.with
		with.shared, with.environment = nil, with.detached()
		env.with = &with
	}
	return env
}

// named returns the WITH query that a table's name means, or nil.
func (env environment) named(t *ast.Table) *commonTable {
	for with := env.with; with != nil && len(t.Parts) == 1; with = with.with {
		if t.Parts[0].Matches(with.Alias.Name.Name) {
			return with
		}
	}
	return nil
}

// common plans one use of a WITH query. A query that always gives the same rows is planned anew for
// each use, so that it needs no memory and each use's filters reach its tables. So is one whose rows
// depend on an outer row or on a round.
func (b *binder) common(with *commonTable) relation {
	switch {
	case with.recursion != nil:
		with.read = true
		previous := &plan.Previous{Of: with.recursion, Out: plan.Fresh(with.recursion.Out)}
		return b.reread(with, previous, with.recursion.Out)
	case with.shared != nil:
		return b.reread(with, with.shared.Again(), with.shared.Output)
	}
	r := b.definition(with)
	if plan.Repeatable(r.node) || plan.Outer(r.node) != nil || plan.VariesByRound(r.node) {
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

// reread returns the relation of a node that has new columns for the original ones of a WITH query.
func (b *binder) reread(with *commonTable, node plan.Node, original []*expr.Column) relation {
	b.spend(with.Pos, &b.sources, maxSources, "tables and subqueries")
	columns, fresh := slices.Clone(with.columns), node.Columns()
	for i, c := range columns {
		columns[i].expr = fresh[slices.Index(original, c.expr)]
		b.logical[columns[i].expr] = b.logical[c.expr]
	}
	return relation{node: node, columns: columns}
}

// definition plans a WITH query. In a recursive one, the last part of a UNION may read the query.
func (b *binder) definition(with *commonTable) relation {
	q := with.Query
	for q.With == nil && !hasTail(q) {
		inner, ok := q.Body.(*ast.Query)
		if !ok {
			break
		}
		q = inner
	}
	union, ok := q.Body.(*ast.Compound)
	if !with.recursive || !ok || union.Op != "UNION" {
		return b.derived(with.Derived, with.environment)
	}
	b.spend(q.Pos, &b.depth, maxDepth, "levels of nesting")
	defer func() { b.depth-- }()
	last := len(union.Parts) - 1
	first := b.combine(ast.Operator{Op: "UNION", All: true}, b.parts(union.Parts[:last], b.define(q, with.environment)))
	first = b.renamed(first, with.Alias, "")
	node := &plan.Recursive{Name: with.Alias.Name.Name, Out: plan.Fresh(exprsOf(first.columns)), Distinct: !union.All}
	self := &commonTable{Derived: with.Derived, environment: with.environment, recursion: node}
	bindStep := func() relation {
		self.columns = slices.Clone(first.columns)
		for i, out := range node.Out {
			self.columns[i].expr = out
		}
		return b.body(union.Parts[last], nil, b.define(q, environment{with: self, outer: with.outer}))
	}
	step := bindStep()
	switch {
	case !self.read:
		with.recursive = false
		return b.definition(with)
	case hasTail(q) || union.ByName:
		b.failf(q.Pos, "A recursive query cannot have ORDER BY, LIMIT, OFFSET or BY NAME: put them in the query that reads it")
	case len(step.columns) != len(first.columns):
		b.failf(union.Parts[last].Start(), "Expected %d columns, found %d", len(first.columns), len(step.columns))
	}
	if typeNulls(node.Out, step.columns) {
		step = bindStep()
	}
	node.Base, node.Step = b.converted(first, node.Out), b.converted(step, node.Out)
	return relation{node: node, columns: self.columns}
}

func hasTail(q *ast.Query) bool { return q.OrderBy != nil || q.Limit != nil || q.Offset != nil }

// typeNulls gives the columns that start as a bare NULL the types of later rounds, if there are such.
func typeNulls(out []*expr.Column, step []column) (changed bool) {
	for i, c := range step {
		if out[i].Type == expr.Null && c.expr.Type != expr.Null {
			out[i] = expr.NewColumn(out[i].Name, c.expr.Type)
			changed = true
		}
	}
	return changed
}

// converted returns the query of r, with its columns cast to the types of out.
func (b *binder) converted(r relation, out []*expr.Column) plan.Query {
	for i, c := range r.columns {
		r.columns[i].expr = b.at(c.pos).Cast(c.expr, out[i].Type)
	}
	return r.plan()
}
