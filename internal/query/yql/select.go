package yql

import (
	"slices"
	"strconv"

	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/query/yql/syntax"
	"github.com/miniyt/miniyt/internal/query/yql/yqlfn"
	"github.com/miniyt/miniyt/internal/query/yql/yqlval"
)

func (b *binder) selection(s *syntax.Select, orderBy []syntax.Order) relation {
	from, keys := b.withKeys(s, b.from(s.From))
	rows := b.newBlock(&from)
	numbered, number := plan.Numbered(from.node, nil, nil)
	rows.number = func(syntax.Node) value {
		from.node = numbered
		return value{Expr: number, Type: yqlval.Int64}
	}
	rows.filter(s.Where, "WHERE")

	k := b.newBlock(&from)
	k.groups = newGrouping(rows)
	k.number = func(at syntax.Node) value { return k.groups.key(at, column{name: "Random()", value: rows.number(at)}) }
	k.groups.groupBy(s, keys)
	k.filter(s.Having, "HAVING")
	k.windows = s.Windows
	r := relation{columns: k.items(s, keys)}
	k.results = r.columns
	order, _ := k.sortKeys(orderBy)
	r.node = k.steps.over(k.groups.over(rows.steps.over(from.node)))
	if s.Distinct {
		r = b.distinctInOrder(s, r, order)
	}
	r.node = sorted(r.node, order)
	return r
}

func (k block) items(s *syntax.Select, keys []column) (columns []column) {
	hasStar := false
	merged := map[*value]bool{}
	for i, item := range s.Items {
		star, isStar := item.Expr.(*syntax.Star)
		if !isStar {
			columns = append(columns, column{value: k.whole(item.Expr), name: k.nameOf(item, i)})
			continue
		}
		if star.Table == "" && len(s.Items) > 1 {
			k.failf(star, "Unable to use plain '*' with other projection items: name the table, as in t.*")
		}
		hasStar = true
		for _, c := range k.starColumns(s, star, keys) {
			other := slices.IndexFunc(columns, func(c column) bool { return c.name == otherColumn })
			switch {
			case merged[c.merged]:
			case c.name == otherColumn && other >= 0 && star.Table != "":
				columns[other].value = yqlfn.MergeDicts(k.newCall(star, otherColumn, columns[other].value, c.value))
			default:
				columns = append(columns, column{value: c.value, name: c.name})
			}
			merged[c.merged] = c.merged != nil
		}
	}
	if s.Without != nil && !hasStar {
		k.failf(s, "WITHOUT needs * among the items")
	}
	if hasStar {
		k.sortByName(columns)
	}
	k.checkNames(s, columns)
	return columns
}

// nameOf returns the name of the select item at a position.
func (k block) nameOf(item syntax.Item, position int) string {
	table, name, isColumn := columnName(item.Expr, k.from.columns)
	switch {
	case item.Name != "":
		return item.Name
	case isColumn && table != "" && k.from.joined:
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
	scope = k.without(scope, s)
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

func (k block) without(scope []column, s *syntax.Select) []column {
	scope = slices.Clone(scope)
	for _, n := range s.Without {
		table, name, isColumn := columnName(n, k.from.columns)
		named := func(c column) bool { return c.name == name && (table == "" || c.table == table) }
		if !isColumn || !s.IfExists && !slices.ContainsFunc(k.from.columns, named) {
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

// distinctInOrder also rewrites sort keys, which may use only what is selected, for the rows that stay.
func (b *binder) distinctInOrder(at syntax.Node, r relation, order []plan.SortKey) relation {
	result := b.distinct(at, r)
	for i, key := range order {
		order[i].Expr = key.Expr.Replace(func(e *expr.Expr) *expr.Expr {
			selected := slices.IndexFunc(r.columns, func(c column) bool { return expr.Equal(c.Expr, e) })
			if selected >= 0 && e.Op != expr.OpConst {
				return result.columns[selected].Expr
			}
			if e.Op == expr.OpColumn {
				b.failf(at, "With DISTINCT, ORDER BY can use only what is selected, and %.100q is not", e.Name)
			}
			return nil
		})
	}
	return result
}

// ordered sorts rows by their own columns.
func (b *binder) ordered(r relation, orderBy []syntax.Order) relation {
	k := b.newBlock(&r)
	keys, _ := k.sortKeys(orderBy)
	r.node = sorted(k.steps.over(r.node), keys)
	return r
}
