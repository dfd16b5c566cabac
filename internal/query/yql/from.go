package yql

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/query/yql/syntax"
	"github.com/miniyt/miniyt/internal/query/yql/yqlfn"
	"github.com/miniyt/miniyt/internal/query/yql/yqlval"
	"github.com/miniyt/miniyt/yt/schema"
)

func (b *binder) from(n syntax.Node) relation {
	switch n := n.(type) {
	case *syntax.Join:
		return b.join(n)
	case *syntax.Source:
		return b.source(n)
	}
	return relation{node: plan.OneRow()}
}

func (b *binder) source(s *syntax.Source) relation {
	r := b.rowsOf(s.Table).computed()
	if s.Columns != nil {
		r = b.renamed(s, r, s.Columns)
	}
	label := s.Alias
	if name, isLiteral := s.Table.Path.(*syntax.Literal); isLiteral {
		label = cmp.Or(label, name.Value.Bytes())
	}
	for i := range r.columns {
		r.columns[i].table = label
	}
	if s.Share != nil {
		r.node = b.sampled(s, r.node)
	}
	if s.FlattenKind == "columns" {
		return b.spread(s, r)
	}
	if s.Flatten != nil {
		r = b.flatten(s, r, label)
	}
	return r
}

// sampled keeps each row with the chance that a source asks for.
func (b *binder) sampled(s *syntax.Source, node plan.Node) plan.Node {
	share := b.evaluate(s.Share, yqlval.Double, "The size of a sample")
	if share.IsNull() || !(share.Double() >= 0 && share.Double() <= 1) {
		b.failf(s.Share, "A sample must have from 0 to 100 percent of the rows")
	}
	node, number := plan.Numbered(node, nil, nil)
	c := b.newBlock(nil).newCall(s, "Random", value{Expr: number, Type: yqlval.Int64})
	c.Seed += strconv.Itoa(int(s.Start()))
	if s.Seed != nil {
		c.Seed = row.Text(b.evaluate(s.Seed, yqlval.Int64, "The seed of REPEATABLE"))
	}
	drawn := yqlfn.Lookup(c.Name).Bind(c)
	return plan.Where(node, c.Compare(expr.OpLt, drawn, yqlval.Const(yqlval.Double, share)).Expr)
}

// rowsOf plans a table, a query or a function that gives rows.
func (b *binder) rowsOf(t *syntax.Table) relation {
	b.checkCluster(t)
	if q, isQuery := syntax.Resolved(t.Path).(*syntax.Query); isQuery {
		return b.query(q)
	}
	call, isCall := t.Path.(*syntax.Call)
	if !isCall {
		return b.table(t, b.tablePath(t))
	}
	f, named := call.Callee.(*syntax.Function)
	if !named {
		b.at(call).Unsupported("A call in FROM")
	}
	name := strings.ToLower(f.Name)
	if name == "as_table" && len(call.Args) == 1 {
		return b.asTable(call.Args[0].Expr)
	}
	return b.concatenated(t, b.pathsOf(t, name, call.Args))
}

// asTable plans a row for each struct of a list.
func (b *binder) asTable(n syntax.Node) relation {
	k := b.newBlock(nil)
	list := k.whole(n)
	t, isList := yqlval.Bare(list.Type).(schema.List)
	if _, ofStructs := t.Item.(schema.Struct); !isList || !ofStructs {
		b.failf(n, "AS_TABLE takes a list of structs, not %.200s", yqlval.NameOf(list.Type))
	}
	node, item := itemsOf(k.steps.over(plan.OneRow()), list, t.Item)
	members, names := yqlval.Members(item)
	r := relation{node: node}
	for i, member := range members {
		r.columns = append(r.columns, column{name: names[i], value: member})
	}
	b.checkNames(n, r.columns)
	return r
}

// itemsOf repeats each row of node for each item of a list.
func itemsOf(node plan.Node, list value, item yqlval.Type) (plan.Node, value) {
	out := expr.NewColumn("item", expr.Any)
	return &plan.ArrayJoin{Input: node, Lists: []plan.Binding{{Out: out, Expr: list.Expr}}}, yqlval.Unpacked(out, item)
}

// flatten applies FLATTEN BY. An item replaces its column, unless it has an alias.
func (b *binder) flatten(s *syntax.Source, r relation, label string) relation {
	k := b.newBlock(&r)
	r.columns = slices.Clone(r.columns)
	for _, item := range s.Flatten {
		b.spend(item.Expr, &b.joins, maxJoins, "joins, windows and subqueries in expressions")
		container := k.whole(item.Expr)
		flat := column{table: label, name: item.Name}
		r.node, flat.value = b.flattened(item.Expr, k.steps.over(r.node), container, s.FlattenKind)
		_, name, isColumn := columnName(item.Expr, r.columns)
		switch {
		case isColumn && (item.Name == "" || item.Name == name):
			flat.name = name
			r.columns[r.index(name)] = flat
		case item.Name == "":
			b.failf(item.Expr, "An expression in FLATTEN BY needs AS and a name")
		default:
			r.columns = append(r.columns, flat)
		}
	}
	b.checkNames(s, r.columns)
	return r.computed()
}

// spread applies FLATTEN COLUMNS: the members of each struct take its place.
func (b *binder) spread(s *syntax.Source, r relation) relation {
	var columns []column
	for _, c := range r.columns {
		if _, isStruct := yqlval.Bare(c.Type).(schema.Struct); !isStruct {
			columns = append(columns, c)
			continue
		}
		members, names := yqlval.Members(c.value)
		for i, member := range members {
			columns = append(columns, column{table: c.table, name: names[i], value: member})
		}
	}
	b.checkNames(s, columns)
	r.columns = columns
	return r.computed()
}

func (b *binder) flattened(at syntax.Node, node plan.Node, container value, kind string) (plan.Node, value) {
	t := container.Type
	if kind == "list" || kind == "dict" {
		t = yqlval.Bare(t)
	}
	switch t := t.(type) {
	case schema.Optional:
		if kind == "" || kind == "optional" {
			return plan.Where(node, yqlval.IsSet(container).Expr), yqlval.Inside(container)
		}
	case schema.List:
		if kind == "" || kind == "list" {
			return itemsOf(node, container, t.Item)
		}
	case schema.Dict:
		if kind == "" || kind == "dict" {
			return itemsOf(node, container, yqlval.TupleOf(t.Key, t.Value))
		}
	}
	if kind != "optional" {
		b.failf(at, "Cannot flatten %.200s", yqlval.NameOf(container.Type))
	}
	return node, container
}

func text(s string) value { return yqlval.Const(yqlval.String, row.String(s)) }
