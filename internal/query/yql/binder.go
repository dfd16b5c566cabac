package yql

import (
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/query/yql/syntax"
	"github.com/miniyt/miniyt/internal/query/yql/yqlval"
)

// The limits of a statement, once its named expressions are expanded at each use.
const (
	maxSources = 1000    // tables and SELECTs
	maxJoins   = 64      // a subquery in an expression is one too, and so is a window
	maxColumns = 1024    // of a result, and also its keys and aggregates
	maxTerms   = 1 << 20 // of the whole script
	maxDepth   = 4 * syntax.MaxDepth
	// A type may have so many parts, so deep.
	maxTypeSize, maxTypeDepth = 4096, 32
)

type value = yqlval.Value

// binder resolves the names and types of one statement.
type binder struct {
	*script
	tables []scan.Table
	shapes []*Table        // of tables
	opened map[opening]int // positions in those

	sources, joins, depth int
	size                  expr.Meter
}

// spend counts one more of something that a statement has a limited number of. As all work passes here, it also
// stops a statement that is no longer wanted.
func (b *binder) spend(at syntax.Node, count *int, limit int, what string) {
	check(b.ctx.Err())
	*count++
	if *count > limit {
		b.failf(at, "The query is too complex: it has over %d %s", limit, what)
	}
}

// descend enters a level of nesting, and returns the function that leaves it.
func (b *binder) descend(at syntax.Node) (ascend func()) {
	b.spend(at, &b.terms, maxTerms, "terms")
	b.spend(at, &b.depth, maxDepth, "levels of nesting")
	return func() { b.depth-- }
}

// bounded refuses an expression that repeats its operands too often to walk. Call it before any walk.
func (b *binder) bounded(at syntax.Node, v value) value {
	if !b.size.Add(v.Expr) {
		b.failf(at, "The query is too complex: its expressions are too many, or repeat their operands too often")
	}
	return v
}

// checkType refuses a type that is too large to walk.
func (b *binder) checkType(at syntax.Node, t yqlval.Type) {
	size := 0
	var walk func(t yqlval.Type, depth int)
	walk = func(t yqlval.Type, depth int) {
		size++
		if size > maxTypeSize || depth > maxTypeDepth {
			b.failf(at, "The type is too complex: it may nest %d deep, and have %d parts", maxTypeDepth, maxTypeSize)
		}
		parts, _ := yqlval.PartsOf(t)
		for _, part := range parts {
			walk(part, depth+1)
		}
	}
	walk(t, 0)
}

// column is a value that a name stands for.
type column struct {
	value
	table, name string
	// merged is shared by the columns of one name that a join has found equal. "*" and the bare name give it.
	merged *value
	// shadowed says that a key of GROUP BY has taken the bare name.
	shadowed bool
}

// relation is rows with named columns, which are not computed yet.
type relation struct {
	node    plan.Node
	columns []column
	joined  bool
	path    value // of the table that each row is from; it has no type unless they come straight from tables
}

func (r relation) names() []string {
	names := make([]string, len(r.columns))
	for i, c := range r.columns {
		names[i] = c.name
	}
	return names
}

func (r relation) values() []value {
	values := make([]value, len(r.columns))
	for i, c := range r.columns {
		values[i] = c.value
	}
	return values
}

func (r relation) plan() plan.Query {
	return plan.Select(r.node, r.names(), yqlval.Exprs(r.values()...))
}

// computed returns r with its columns computed, as they must be below an outer join.
func (r relation) computed() relation {
	q := r.plan()
	r.node, r.columns = q.Root, slices.Clone(r.columns)
	for i, out := range q.Output {
		r.columns[i].Expr = out
	}
	return r
}

// index returns the position of the first column of a name, or -1.
func (r relation) index(name string) int {
	return slices.IndexFunc(r.columns, func(c column) bool { return c.name == name })
}

// sortByName gives columns the order that YQL has where none is asked for.
func (b *binder) sortByName(columns []column) {
	if !b.orderedColumns && !b.positionalUnion {
		slices.SortStableFunc(columns, func(x, y column) int { return strings.Compare(x.name, y.name) })
	}
}

// checkNames refuses columns that no row could have.
func (b *binder) checkNames(at syntax.Node, columns []column) {
	if len(columns) == 0 || len(columns) > maxColumns {
		b.failf(at, "A row must have from 1 to %d columns, not %d", maxColumns, len(columns))
	}
	seen := map[string]bool{}
	for _, c := range columns {
		if seen[c.name] {
			b.failf(at, "Unable to use duplicate column names. Collision in name: %.100s", c.name)
		}
		seen[c.name] = true
	}
}

// find returns the column that a name, which may have no table, means in a scope, or nil.
func (b *binder) find(at syntax.Node, scope []column, table, name string) (found *column) {
	for _, c := range scope {
		if c.name != name || table != "" && c.table != table || table == "" && c.shadowed {
			continue
		}
		if table == "" && c.merged != nil {
			c.value = *c.merged
		}
		if found != nil && found.Expr != c.Expr {
			b.failf(at, "Column %.100q is ambiguous: say which table it is of", name)
		}
		found = &c
	}
	return found
}

// columnName returns the parts of "name" or "table.name", if n is one of those for a scope.
func columnName(n syntax.Node, scope []column) (table, name string, ok bool) {
	switch n := n.(type) {
	case *syntax.Name:
		return "", n.Name, true
	case *syntax.Member:
		if of, isName := n.Of.(*syntax.Name); isName && slices.ContainsFunc(scope, func(c column) bool { return c.table == of.Name }) {
			return of.Name, n.Name, true
		}
	}
	return "", "", false
}
