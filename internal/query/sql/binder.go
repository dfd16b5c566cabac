package sql

import (
	"context"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/textpos"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
	"github.com/miniyt/miniyt/yt/schema"
)

// The limits of a statement, once its WITH queries and aliases are expanded at each use.
const (
	maxSources = 1000 // tables and SELECTs
	maxJoins   = 64   // a subquery in an expression is one too
	maxTerms   = 1 << 20
	maxColumns = 1024 // of a result, and also its keys, aggregates and windows
	maxDepth   = 4 * ast.MaxDepth
)

// binder resolves the names and types of one statement. At the first error it panics with a
// refusal, which [binder.statement] recovers, as go/parser does: checking a result at every
// operand would bury the rules.
type binder struct {
	Request
	ctx    context.Context
	tables []scan.Table
	opened []Name // of the tables
	// logical holds the type_v3 of the expressions that pass on a table's column unchanged. It tells
	// what SQL's types do not, such as int32 from int64.
	logical map[*expr.Expr]schema.ComplexType
	// numerals holds the parameters that are the text of a decimal.
	numerals map[*expr.Expr]bool

	sources, joins, terms, windowCalls, depth int
	size                                      expr.Meter
}

type refusal struct{ error }

func (b *binder) failf(pos ast.Pos, format string, args ...any) {
	panic(refusal{textpos.Errorf(b.Text, int(pos), format, args...)})
}

// check fails at pos if err is not nil.
func (b *binder) check(pos ast.Pos, err error) {
	if err != nil {
		b.failf(pos, "%v", err)
	}
}

// spend counts one more of something that a statement has a limited number of. As all
// work passes here, it also stops a statement that is no longer wanted.
func (b *binder) spend(pos ast.Pos, count *int, limit int, what string) {
	if err := b.ctx.Err(); err != nil {
		panic(refusal{err})
	}
	*count++
	if *count > limit {
		b.failf(pos, "The query is too complex: it has over %d %s", limit, what)
	}
}

// column is an expression that a name stands for.
type column struct {
	table, name string
	expr        *expr.Expr
	pos         ast.Pos
	system      bool // "*" leaves it out
	merged      bool // USING has replaced it, so only table.name finds it
}

// relation is rows with named columns, which are not computed yet.
type relation struct {
	node    plan.Node
	columns []column
	// correlation is the part of a subquery's WHERE that uses the query around it. It is still to be
	// applied, over the columns of node.
	correlation *expr.Expr
	// grouped tells that a correlated subquery aggregates: it has one row for every outer row, even
	// one that matches nothing, and its columns are right over a left join.
	grouped bool
}

func (r relation) plan() plan.Query {
	names, exprs := make([]string, len(r.columns)), make([]*expr.Expr, len(r.columns))
	for i, c := range r.columns {
		names[i], exprs[i] = c.name, c.expr
	}
	return plan.Select(r.node, names, exprs)
}

// computed returns r with its columns computed, as they must be below an outer join.
func (b *binder) computed(r relation) relation {
	q := r.plan()
	r.node, r.columns = q.Root, slices.Clone(r.columns)
	for i, out := range q.Output {
		c := &r.columns[i]
		b.logical[out] = b.logical[c.expr]
		c.expr = out
	}
	return r
}

// environment is what a query inherits from those around it.
type environment struct {
	with  *commonTable
	outer *block // the query that this one is an expression of
}

// block binds the expressions of one SELECT.
type block struct {
	*binder
	environment
	scope []column
	// aliases are the select items, which a name means if no column has it.
	aliases []ast.Item
	windows []ast.NamedWindow

	// clause names what is being bound. The flags say what may stand there.
	clause                                string
	mayAggregate, mayWindow, mayCorrelate bool

	keys           int // of GROUP BY and ORDER BY
	aggregates     []plan.Aggregate
	aggregateOrder []plan.SortKey // in which the aggregates take their rows
	windowed       []*plan.Window
	// subqueries are the joins that the expressions so far need, which have no left side yet.
	// Those in the arguments of aggregates are moved to early.
	subqueries, early []*plan.Join
	borrowed          []*expr.Expr // the outer query's columns that were used
	conjuncts         []ast.Expr   // of the condition being bound
}

// enter starts a clause that has no aggregates or windows.
func (k *block) enter(clause string) {
	k.clause, k.mayAggregate, k.mayWindow, k.mayCorrelate = clause, false, false, false
}

// find returns the column that a name means in a scope, or nil. An exact match beats others.
func (b *binder) find(scope []column, table, name ast.Ident) *column {
	for _, exact := range []bool{true, false} {
		var found *column
		for i := range scope {
			c := &scope[i]
			if !name.Matches(c.name) || exact && c.name != name.Name || !c.within(table) {
				continue
			}
			if found != nil && found.expr != c.expr {
				b.failf(name.Pos, "Column %q is ambiguous: say which table it is of", name.Name)
			}
			found = c
		}
		if found != nil {
			return found
		}
	}
	return nil
}

// within reports whether a qualifier, which may be empty, reaches the column.
func (c *column) within(table ast.Ident) bool {
	if table.Name == "" {
		return !c.merged
	}
	return table.Matches(c.table)
}

func (k *block) reference(e *ast.Column) *expr.Expr {
	if c := k.find(k.scope, e.Table, e.Name); c != nil {
		return c.expr
	}
	if k.outer != nil && k.mayCorrelate {
		if c := k.find(k.outer.scope, e.Table, e.Name); c != nil {
			if !slices.Contains(k.borrowed, c.expr) {
				k.borrowed = append(k.borrowed, c.expr)
			}
			return c.expr
		}
	}
	aliased := slices.IndexFunc(k.aliases, func(item ast.Item) bool { return e.Name.Matches(item.Alias.Name) })
	if e.Table.Name == "" && aliased >= 0 {
		// An item sees only the aliases before it, so none can define itself.
		all := k.aliases
		defer func() { k.aliases = all }()
		k.aliases = all[:aliased]
		return k.expr(all[aliased].Expr)
	}
	for outer := k.outer; outer != nil; outer = outer.outer {
		if k.find(outer.scope, e.Table, e.Name) != nil {
			k.failf(e.Pos, "A subquery may use a column of an outer query only in its own WHERE, and only of the query just around it")
		}
	}
	k.failf(e.Pos, "Unknown column %q%s", e.Name.Name, k.suggest(e))
	return nil
}

func (k *block) suggest(e *ast.Column) string {
	const mostListed = 20
	var names []string
	for _, c := range k.scope {
		if c.within(e.Table) {
			names = append(names, c.name)
		}
	}
	switch {
	case names == nil && e.Table.Name != "":
		return ": there is no table called " + e.Table.Name + " here"
	case e.Name.Quoted && k.Text[e.Name.Pos] == '"':
		return "; a string takes single quotes"
	case names == nil || len(names) > mostListed:
		return ""
	}
	return "; there are " + strings.Join(names, ", ")
}

// uses reports whether e, which may be nil, has one of the given nodes in it.
func uses(e *expr.Expr, nodes []*expr.Expr) bool {
	return len(nodes) > 0 && e.Contains(func(n *expr.Expr) bool { return slices.Contains(nodes, n) })
}
