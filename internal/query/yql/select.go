package yql

import (
	"slices"
	"strconv"

	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/query/yql/syntax"
)

func (b *binder) selection(s *syntax.Select, orderBy []syntax.Order) relation {
	from, keys := b.withKeys(s, b.from(s.From))
	rows := b.newBlock(&from)
	node := rows.filter(from.node, s.Where, "WHERE")

	k := b.newBlock(&from)
	k.groups = newGrouping(rows)
	k.groups.groupBy(s, keys)
	if s.Having != nil {
		having := k.at(s.Having).Condition(k.whole(s.Having), "The condition of HAVING")
		*k.steps = append(*k.steps, &plan.Filter{Where: having.Expr})
	}
	k.windows = s.Windows
	r := relation{columns: k.items(s, keys)}
	if s.Distinct {
		r.node = k.steps.over(k.groups.over(node))
		return b.ordered(b.distinct(s, r), orderBy)
	}
	k.results = r.columns
	order := k.sortKeys(orderBy)
	r.node = sorted(k.steps.over(k.groups.over(node)), order)
	return r
}

func (k block) items(s *syntax.Select, keys []column) (columns []column) {
	hasStar := slices.ContainsFunc(s.Items, func(item syntax.Item) bool {
		_, is := item.Expr.(*syntax.Star)
		return is
	})
	if s.Without != nil && !hasStar {
		k.failf(s, "WITHOUT needs * among the items")
	}
	merged := map[*value]bool{}
	for i, item := range s.Items {
		star, isStar := item.Expr.(*syntax.Star)
		if !isStar {
			columns = append(columns, column{value: k.whole(item.Expr), name: k.nameOf(item, i, hasStar)})
			continue
		}
		for _, c := range k.starColumns(s, star, keys) {
			if !merged[c.merged] {
				columns = append(columns, column{value: c.value, name: c.name})
			}
			merged[c.merged] = c.merged != nil
		}
	}
	if hasStar {
		k.sortByName(columns)
	}
	k.checkNames(s, columns)
	return columns
}

// nameOf returns the name of the select item at a position.
func (k block) nameOf(item syntax.Item, position int, besideStar bool) string {
	table, name, isColumn := columnName(item.Expr, k.from.columns)
	switch {
	case item.Name != "":
		return item.Name
	case isColumn && table != "" && k.from.joined && !besideStar:
		return table + "." + name
	case isColumn:
		return name
	}
	return "column" + strconv.Itoa(position)
}

// starColumns returns what "*" stands for: the keys of GROUP BY, if there is one.
func (k block) starColumns(s *syntax.Select, star *syntax.Star, keys []column) (columns []column) {
	scope := k.from.columns
	if keys != nil && star.Table == "" {
		scope = keys
	}
	scope = k.without(scope, s.Without)
	if star.Table != "" && !slices.ContainsFunc(k.from.columns, func(c column) bool { return c.table == star.Table }) {
		k.failf(star, "There is no table called %.100q here", star.Table)
	}
	for _, c := range scope {
		if star.Table != "" && c.table != star.Table {
			continue
		}
		if c.merged != nil && keys == nil {
			c.value = *c.merged
		}
		c.value = k.groups.key(star, c)
		columns = append(columns, c)
	}
	return columns
}

func (k block) without(scope []column, names []syntax.Node) []column {
	scope = slices.Clone(scope)
	for _, n := range names {
		table, name, isColumn := columnName(n, k.from.columns)
		named := func(c column) bool { return c.name == name && (table == "" || c.table == table) }
		if !isColumn || !slices.ContainsFunc(k.from.columns, named) {
			k.failf(n, "There is no such column for WITHOUT")
		}
		scope = slices.DeleteFunc(scope, named)
	}
	return scope
}

// distinct drops repeated rows.
func (b *binder) distinct(at syntax.Node, r relation) relation {
	g := newGrouping(b.newBlock(nil))
	result := relation{}
	for _, c := range r.columns {
		position := g.add(b.at(at), c.value)
		result.columns = append(result.columns, column{name: c.name, value: g.outs[position].As(c.Type)})
	}
	result.node = g.over(r.node)
	return result
}

// ordered sorts rows by their own columns.
func (b *binder) ordered(r relation, orderBy []syntax.Order) relation {
	k := b.newBlock(&r)
	keys := k.sortKeys(orderBy)
	r.node = sorted(k.steps.over(r.node), keys)
	return r
}
