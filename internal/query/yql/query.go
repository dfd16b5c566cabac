package yql

import (
	"math"
	"slices"
	"strconv"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/query/sql/typing"
	"github.com/miniyt/miniyt/internal/query/yql/syntax"
	"github.com/miniyt/miniyt/internal/query/yql/yqlval"
)

func (b *binder) query(q *syntax.Query) (r relation) {
	defer b.descend(q)()
	if s, isSelect := q.Parts[0].(*syntax.Select); isSelect && len(q.Parts) == 1 {
		b.spend(s, &b.sources, maxSources, "tables and subqueries")
		r = b.selection(s, q.OrderBy)
	} else {
		r = b.ordered(b.compound(q), q.OrderBy)
	}
	if q.Limit != nil {
		r.node = &plan.Limit{Input: r.node, Count: b.count(q.Limit, "LIMIT"), Offset: b.count(q.Offset, "OFFSET")}
	}
	return r
}

// count returns the constant of LIMIT or OFFSET, or nil if there is none or it is null.
func (b *binder) count(n syntax.Node, clause string) *expr.Expr {
	if n == nil {
		return nil
	}
	v := b.evaluate(n, yqlval.Uint64, "The count of "+clause)
	if v.IsNull() {
		return nil
	}
	return typing.Integer(int64(min(v.Uint64(), math.MaxInt64/2)))
}

// part plans a query, a SELECT or VALUES.
func (b *binder) part(n syntax.Node) relation {
	switch n := n.(type) {
	case *syntax.Query:
		return b.query(n)
	case *syntax.Values:
		return b.values(n, nil)
	}
	return b.query(&syntax.Query{Pos: n.Start(), Parts: []syntax.Node{n}})
}

func (b *binder) compound(q *syntax.Query) relation {
	var parts []relation
	for i, part := range q.Parts {
		parts = append(parts, b.part(part))
		if i > 0 && b.positionalUnion {
			parts[len(parts)-1] = b.renamed(part, parts[len(parts)-1], parts[0].names())
		}
		if i+1 == q.DistinctParts {
			parts = []relation{b.distinct(q, b.union(q, parts))}
		}
	}
	return b.union(q, parts)
}

// renamed gives each column of r another name.
func (b *binder) renamed(at syntax.Node, r relation, names []string) relation {
	if len(names) != len(r.columns) {
		b.failf(at, "Expected %d columns, found %d", len(names), len(r.columns))
	}
	for i, name := range names {
		r.columns[i].name = name
	}
	b.checkNames(at, r.columns)
	return r
}

// union matches columns by name. One that a part lacks is null there.
func (b *binder) union(at syntax.Node, parts []relation) relation {
	if len(parts) == 1 {
		return parts[0]
	}
	var names []string
	for _, part := range parts {
		names = append(names, slices.DeleteFunc(part.names(), func(name string) bool { return slices.Contains(names, name) })...)
		if len(names) > 2*maxColumns {
			b.failf(at, "The query is too complex: it has over %d columns", maxColumns)
		}
	}
	node := &plan.UnionAll{}
	r, aligned := relation{node: node}, make([][]*expr.Expr, len(parts))
	for _, name := range names {
		given := make([]value, len(parts))
		for i, part := range parts {
			given[i] = yqlval.Const(yqlval.Null, row.Value{})
			if position := part.index(name); position >= 0 {
				given[i] = part.columns[position].value
			}
		}
		unified, t := b.at(at).Unify(given...)
		for i, v := range unified {
			aligned[i] = append(aligned[i], v.Expr)
		}
		r.columns = append(r.columns, column{name: name, value: yqlval.Column(name, t)})
	}
	node.Out = yqlval.Exprs(r.values()...)
	for i, part := range parts {
		node.Parts = append(node.Parts, plan.Select(part.node, names, aligned[i]))
	}
	return r
}

// values plans VALUES. A column that has a type among wanted takes that, so that its constants need only fit.
func (b *binder) values(v *syntax.Values, wanted []yqlval.Type) relation {
	columns := make([][]value, len(v.Rows[0]))
	for _, items := range v.Rows {
		if len(items) != len(columns) {
			b.failf(v, "Each row of VALUES must have the same number of values")
		}
		for i, item := range items {
			given := b.constant(item, "An item of VALUES")
			if i < len(wanted) && wanted[i] != nil {
				given = b.at(item).Convert(given, wanted[i], "The value for this column")
			}
			columns[i] = append(columns[i], given)
		}
	}
	node := &plan.Values{Rows: make([][]*expr.Expr, len(v.Rows))}
	r := relation{node: node}
	for i, given := range columns {
		unified, t := b.at(v).Unify(given...)
		for at, item := range unified {
			node.Rows[at] = append(node.Rows[at], item.Expr)
		}
		name := "column" + strconv.Itoa(i)
		r.columns = append(r.columns, column{name: name, value: yqlval.Column(name, t)})
	}
	b.checkNames(v, r.columns)
	node.Out = yqlval.Exprs(r.values()...)
	return r
}
