package yql

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/query/sql/typing"
	"github.com/miniyt/miniyt/internal/query/yql/syntax"
	"github.com/miniyt/miniyt/internal/query/yql/yqlfn"
	"github.com/miniyt/miniyt/internal/query/yql/yqlval"
)

// grouping is the groups of a SELECT. With no GROUP BY, it has some only if an aggregate turns up.
type grouping struct {
	rows block // binds the arguments of aggregates
	node *plan.Group
	// keys are values over the rows, and outs the same over the groups.
	keys, outs []value
	explicit   bool
	// ungrouped refuses the first use of a column, once it is known that there are groups.
	ungrouped func()
}

func newGrouping(rows block) *grouping { return &grouping{rows: rows, node: &plan.Group{}} }

// index returns the position of a key, or -1.
func (g *grouping) index(v value) int {
	return slices.IndexFunc(g.keys, func(key value) bool { return expr.Equal(key.Expr, v.Expr) })
}

// add returns the position of a key, which it adds if that is new.
func (g *grouping) add(site yqlval.Site, v value) int {
	if at := g.index(v); at >= 0 {
		return at
	}
	g.explicit = true
	out := yqlval.Column(cmp.Or(v.Expr.Name, "key"), v.Type)
	binding := plan.Binding{Out: out.Expr, Expr: site.Key(v, "A key of GROUP BY or a column of DISTINCT")}
	if binding.Expr != v.Expr { // the key only stands for the value
		binding.Out = expr.NewColumn("key", binding.Expr.Type)
		g.node.Aggregates = append(g.node.Aggregates, plan.Aggregate{Func: plan.First, Args: yqlval.Exprs(v), Out: out.Expr})
	}
	g.node.Keys = append(g.node.Keys, binding)
	g.keys, g.outs = append(g.keys, v), append(g.outs, out)
	return len(g.keys) - 1
}

// key returns a column as the expressions after the grouping see it.
func (g *grouping) key(at syntax.Node, c column) value {
	if i := g.index(c.value); i >= 0 {
		return g.outs[i]
	}
	if g.ungrouped == nil {
		g.ungrouped = func() {
			g.rows.failf(at, "Column %.100q must be a key of GROUP BY, or stand inside an aggregate", c.name)
		}
	}
	return c.value
}

// over puts the grouping, if there is one, on top of the rows.
func (g *grouping) over(node plan.Node) plan.Node {
	if !g.explicit {
		return node
	}
	if g.ungrouped != nil {
		g.ungrouped()
	}
	g.node.Input = node
	return g.node
}

// withKeys computes the keys of GROUP BY that are no columns. They join the columns, so that WHERE sees their names.
func (b *binder) withKeys(s *syntax.Select, from relation) (_ relation, keys []column) {
	k := b.newBlock(&from)
	project := &plan.Project{}
	scope := slices.Clone(from.columns)
	// A name may come again in another grouping set. These are what each was given, and its key.
	given, named := map[string]value{}, map[string]column{}
	for i, item := range s.GroupBy {
		table, name, isColumn := columnName(item.Expr, from.columns)
		if earlier, known := named[name]; known && table == "" && item.Name == "" {
			keys = append(keys, earlier)
			continue
		}
		key := column{value: k.whole(item.Expr), name: item.Name}
		if isColumn && key.name == "" {
			key.name = name
			keys = append(keys, key)
			continue
		}
		if _, isLiteral := item.Expr.(*syntax.Literal); isLiteral && key.name == "" {
			b.failf(item.Expr, "Unable to GROUP BY constant expression")
		}
		key.name = cmp.Or(key.name, "group"+strconv.Itoa(i))
		if earlier, known := named[key.name]; known {
			if !expr.Equal(given[key.name].Expr, key.Expr) {
				b.failf(item.Expr, "Two keys of GROUP BY are called %.100q", key.name)
			}
			keys = append(keys, earlier)
			continue
		}
		given[key.name] = key.value
		if !isColumn || len(s.Sets) > 1 { // a set may have one name of a column without another
			out := yqlval.Column(key.name, key.Type)
			project.Add = append(project.Add, plan.Binding{Out: out.Expr, Expr: key.Expr})
			key.value = out
		}
		named[key.name], keys = key, append(keys, key)
		scope = shadowing(scope, key, from.joined)
	}
	from.node, from.columns = k.steps.over(from.node), scope
	if project.Add != nil {
		project.Input, from.node = from.node, project
	}
	return from, keys
}

// shadowing adds a named key to some columns. It replaces one of its name, which only a join still has under that of its table.
func shadowing(scope []column, key column, joined bool) []column {
	for i, c := range scope {
		if c.name != key.name {
			continue
		}
		if !joined {
			scope[i].value = key.value
			return scope
		}
		scope[i].shadowed = true
	}
	return append(scope, key)
}

// groupBy adds the keys of a SELECT, and its grouping sets.
func (g *grouping) groupBy(s *syntax.Select, keys []column) {
	positions := make([]int, len(keys))
	for i, key := range keys {
		positions[i] = g.add(g.rows.at(s.GroupBy[i].Expr), key.value)
	}
	g.explicit = s.Sets != nil || s.Having != nil
	if len(s.Sets) < 2 {
		return
	}
	g.node.Set = expr.NewColumn("set", expr.Int64)
	for _, given := range s.Sets {
		set := []int{}
		for _, at := range given {
			set = append(set, positions[at])
		}
		g.node.Sets = append(g.node.Sets, set)
	}
	for i, out := range g.outs {
		if slices.ContainsFunc(g.node.Sets, func(set []int) bool { return !slices.Contains(set, i) }) {
			g.outs[i] = yqlval.NullIf(value{Expr: typing.IsNull(g.node.Keys[i].Out)}, out)
		}
	}
}

// groupingCall binds GROUPING(keys), which has a bit for each key: 1 if the group's set lacks it.
func (k block) groupingCall(call *syntax.Call) value {
	const bits = 64
	g := k.groups
	if g == nil || g.node.Sets == nil || len(call.Args) == 0 || len(call.Args) > bits {
		k.failf(call, "GROUPING takes keys of ROLLUP, CUBE or GROUPING SETS")
	}
	masks := make([]uint64, len(g.node.Sets))
	for _, arg := range call.Args {
		at := g.index(g.rows.whole(arg.Expr))
		if at < 0 {
			k.failf(arg.Expr, "An argument of GROUPING must be a key of GROUP BY")
		}
		for s, set := range g.node.Sets {
			masks[s] <<= 1
			if !slices.Contains(set, at) {
				masks[s]++
			}
		}
	}
	return value{Expr: plan.Nth(expr.Uint64, masks, g.node.Set), Type: yqlval.Uint64}
}

// overRows binds an aggregate or a window function.
func (k block) overRows(call *syntax.Call, name string, entry *yqlfn.Entry) value {
	isCount := entry == yqlfn.Lookup("COUNT")
	switch {
	case call.Star != (isCount && len(call.Args) == 0):
		k.failf(call, "Only COUNT takes *, and it needs that or an argument")
	case call.Over != nil:
		return k.windowCall(call, name, entry)
	case entry.Kind == yqlfn.Window || call.IgnoreNulls:
		k.failf(call, "Function %s needs OVER", name)
	case k.groups == nil:
		k.failf(call, "An aggregate cannot stand here")
	}
	g := k.groups
	c := g.rows.boundedArguments(call, name)
	c.HasRows = len(g.keys) > 0 && !slices.ContainsFunc(g.node.Sets, func(set []int) bool { return len(set) == 0 })
	c.Add = func(a plan.Aggregate) *expr.Expr {
		a = distinctly(call, a)
		if at := slices.IndexFunc(g.node.Aggregates, func(known plan.Aggregate) bool { return sameAggregate(known, a) }); at >= 0 {
			return g.node.Aggregates[at].Out
		}
		if len(g.node.Aggregates) >= maxColumns {
			k.failf(call, "The query is too complex: it has over %d aggregates", maxColumns)
		}
		g.explicit = true
		g.node.Aggregates = append(g.node.Aggregates, a)
		return a.Out
	}
	return entry.Bind(c)
}

func sameAggregate(a, b plan.Aggregate) bool {
	return a.Func == b.Func && a.Distinct == b.Distinct && a.Out.Type == b.Out.Type && a.Rules == b.Rules &&
		expr.Equal(a.Filter, b.Filter) && slices.EqualFunc(a.Args, b.Args, expr.Equal)
}

func (k block) boundedArguments(call *syntax.Call, name string) *yqlfn.Call {
	c := k.arguments(call, name)
	for _, arg := range c.Args {
		k.bounded(call, arg)
	}
	if call.Distinct && len(c.Args) > 0 {
		c.Key(c.Args[0], "The argument of DISTINCT")
		c.Args[0] = yqlval.Canonical(c.Args[0])
	}
	return c
}

// distinctly applies the DISTINCT of a call. A count tells lists apart by their values, and not their bytes.
func distinctly(call *syntax.Call, a plan.Aggregate) plan.Aggregate {
	a.Distinct = (a.Distinct || call.Distinct) && len(a.Args) > 0
	if a.Distinct && a.Func == plan.Count {
		a.Args = typing.AllGroupedBy(a.Args)
	}
	return a
}
