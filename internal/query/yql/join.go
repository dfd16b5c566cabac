package yql

import (
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/query/sql/typing"
	"github.com/miniyt/miniyt/internal/query/yql/syntax"
	"github.com/miniyt/miniyt/internal/query/yql/yqlval"
)

var joinKinds = map[string]plan.JoinKind{
	"inner": plan.Inner, "cross": plan.Inner, "left": plan.Left, "right": plan.Right, "full": plan.Full, "exclusion": plan.Full,
	"left semi": plan.Semi, "right semi": plan.Semi, "left only": plan.Anti, "right only": plan.Anti,
}

// joinKey is two values that a join finds equal, one of each side.
type joinKey struct {
	at    syntax.Node
	sides [2]value
}

func (b *binder) join(j *syntax.Join) relation {
	b.spend(j, &b.joins, maxJoins, "joins, windows and subqueries in expressions")
	sides := [2]relation{b.from(j.Left), b.source(j.Right)}
	b.checkLabels(j, sides)
	keys := b.joinKeys(j, sides)
	node := &plan.Join{Kind: joinKinds[j.Kind]}
	var hashed [2][]*expr.Expr
	for _, key := range keys {
		site := b.at(key.at)
		left, right := site.Comparable(key.sides[0], key.sides[1])
		pair := [2]*expr.Expr{site.Matchable(left), site.Matchable(right)}
		node.On = expr.And(node.On, site.SQL().Equal(pair[0], pair[1]))
		hashed[0], hashed[1] = append(hashed[0], pair[0]), append(hashed[1], pair[1])
	}
	first, _ := j.Left.(*syntax.Source)
	for i, source := range []*syntax.Source{first, j.Right} {
		if source != nil && source.Any {
			sides[i].node = b.oneForEach(source, sides[i].node, hashed[i])
		}
	}
	if j.Kind == "right semi" || j.Kind == "right only" {
		sides[0], sides[1] = sides[1], sides[0]
	}
	node.Left, node.Right = sides[0].node, sides[1].node
	if node.Kind.TestsLeft() {
		return relation{node: node, columns: sides[0].columns, joined: true}
	}
	r := relation{node: node, joined: true}
	r.columns = slices.Concat(padded(sides[0].columns, node.Kind.KeepsRight()), padded(sides[1].columns, node.Kind.KeepsLeft()))
	for _, key := range keys {
		b.merge(r.columns, key, node.Kind)
	}
	if j.Kind == "exclusion" {
		r.node = unmatched(node)
	}
	return r
}

func (b *binder) checkLabels(j *syntax.Join, sides [2]relation) {
	for _, left := range sides[0].columns {
		if right := sides[1].columns; len(right) == 0 || left.table == "" || right[0].table == "" || left.table == right[0].table {
			b.failf(j, "Each source of a JOIN needs a name of its own, as in AS a")
		}
	}
}

func (b *binder) joinKeys(j *syntax.Join, sides [2]relation) (keys []joinKey) {
	for _, name := range j.Using {
		left, right := b.find(j, sides[0].columns, "", name), b.find(j, sides[1].columns, "", name)
		if left == nil || right == nil {
			b.failf(j, "Both sides of the join must have the column %.100q", name)
		}
		keys = append(keys, joinKey{j, [2]value{left.value, right.value}})
	}
	k := b.newBlock(&relation{columns: slices.Concat(sides[0].columns, sides[1].columns), joined: true})
	for _, test := range conjuncts(j.On) {
		operands := operandsOf(test, "=")
		if operands == nil {
			b.failf(test, "JOIN ON expression must be a conjunction of equality predicates")
		}
		key := joinKey{test, [2]value{k.whole(operands[0].Expr), k.whole(operands[1].Expr)}}
		if !isOver(key.sides[0], sides[0]) {
			key.sides[0], key.sides[1] = key.sides[1], key.sides[0]
		}
		if !isOver(key.sides[0], sides[0]) || !isOver(key.sides[1], sides[1]) {
			b.failf(test, "Each operand of an equality of JOIN must depend on exactly one side")
		}
		keys = append(keys, key)
	}
	return keys
}

// operandsOf returns those of an operator, or nil if n is something else.
func operandsOf(n syntax.Node, operator string) []syntax.Item {
	if call, ok := n.(*syntax.Call); ok {
		if f, ok := call.Callee.(*syntax.Function); ok && f.Name == operator {
			return call.Args
		}
	}
	return nil
}

func conjuncts(n syntax.Node) (all []syntax.Node) {
	operands := operandsOf(n, "operator and")
	if n != nil && operands == nil {
		return []syntax.Node{n}
	}
	for _, operand := range operands {
		all = append(all, conjuncts(operand.Expr)...)
	}
	return all
}

// isOver reports whether v uses some columns of r, and no others.
func isOver(v value, r relation) bool {
	offered := r.node.Columns()
	foreign := func(e *expr.Expr) bool { return e.Op == expr.OpColumn && !slices.Contains(offered, e) }
	return !v.Expr.Invariant() && !v.Expr.Contains(foreign)
}

// oneForEach applies ANY. A key with a null in it equals no other.
func (b *binder) oneForEach(at syntax.Node, node plan.Node, keys []*expr.Expr) plan.Node {
	if keys == nil {
		b.failf(at, "ANY cannot stand in a CROSS JOIN")
	}
	node, number := plan.Numbered(node, keys, nil)
	kept := []*expr.Expr{expr.New(expr.OpEq, expr.Boolean, 0, number, typing.Integer(1))}
	for _, key := range keys {
		kept = append(kept, typing.IsNull(key))
	}
	return plan.Where(node, expr.Or(kept...))
}

// padded returns the columns of a side, which are optional if the join may give rows without it.
func padded(columns []column, optional bool) []column {
	columns = slices.Clone(columns)
	renewed := map[*value]*value{}
	for i, c := range columns {
		if !optional {
			break
		}
		columns[i].Type = yqlval.OrNull(c.Type)
		if c.merged != nil && renewed[c.merged] == nil {
			renewed[c.merged] = new(c.merged.As(yqlval.OrNull(c.merged.Type)))
		}
		columns[i].merged = renewed[c.merged]
	}
	return columns
}

// merge makes one value of two key columns that have one name.
func (b *binder) merge(columns []column, key joinKey, kind plan.JoinKind) {
	gives := func(c column, v value) bool { return c.Expr == v.Expr || c.merged != nil && c.merged.Expr == v.Expr }
	for _, right := range columns {
		at := slices.IndexFunc(columns, func(c column) bool { return c.name == right.name && gives(c, key.sides[0]) })
		if at < 0 || right.Expr != key.sides[1].Expr {
			continue
		}
		left := columns[at]
		if left.merged != nil {
			left.value = *left.merged
		}
		both := left.value
		switch kind {
		case plan.Right:
			both = right.value
		case plan.Full:
			both = b.at(key.at).Coalesce(left.value, right.value)
		}
		for i, c := range columns {
			if c.name == right.name && (gives(c, left.value) || c.Expr == right.Expr) {
				columns[i].merged = &both
			}
		}
	}
}

// unmatched keeps the rows of a full join that lack a side.
func unmatched(join *plan.Join) plan.Node {
	var lacking []*expr.Expr
	for _, side := range join.Inputs() {
		present := expr.NewColumn("present", expr.Boolean)
		*side = &plan.Project{Input: *side, Add: []plan.Binding{{Out: present, Expr: expr.Const(expr.Boolean, row.Boolean(true))}}}
		lacking = append(lacking, typing.IsNull(present))
	}
	return plan.Where(join, expr.Or(lacking...))
}
