package sql

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/exec"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
	"github.com/miniyt/miniyt/internal/query/sql/typing"
)

// pivotValue is what a column of a pivot is for: the rows that meet a condition.
type pivotValue struct {
	name      string
	condition *expr.Expr
}

// pivot plans a grouping that has each aggregate once for each value, filtered by it.
func (b *binder) pivot(v *ast.Pivot, env environment) relation {
	b.spend(v.Pos, &b.sources, maxSources, "tables and subqueries")
	from := b.source(v.Source, env)
	k := &block{binder: b, environment: env, scope: from.columns, place: place{clause: "PIVOT"}}
	var used []*expr.Expr
	values := []pivotValue{{}}
	for _, key := range v.On {
		tested := make([]*expr.Expr, len(key.Exprs))
		for i, e := range key.Exprs {
			tested[i] = k.whole(e)
		}
		used = append(used, tested...)
		values = k.crossed(v.Pos, values, k.pivotValues(v, key, tested))
	}
	for _, key := range v.GroupBy {
		k.groupBy.keys = append(k.groupBy.keys, k.whole(key))
	}
	k.early, k.subqueries = k.subqueries, nil

	using := v.Using
	if using == nil {
		using = []ast.Item{{Pos: v.Pos, Expr: &ast.Call{Pos: v.Pos, Name: "count", Star: true}, Text: "count(*)"}}
	}
	k.mayAggregate = true
	results := k.items(using)
	for _, c := range results {
		if !slices.ContainsFunc(k.aggregates, func(a plan.Aggregate) bool { return uses(c.expr, []*expr.Expr{a.Out}) }) {
			k.failf(c.pos, "What a PIVOT computes must have an aggregate in it")
		}
	}
	for _, a := range k.aggregates {
		used = append(append(used, a.Filter), a.Args...)
	}
	sel := &selection{relation: relation{node: from.node}}
	sel.columns = k.pivotGroups(v, used)
	named := len(results) > 1 || using[0].Alias.Name != "" || v.On == nil
	sel.columns = append(sel.columns, k.pivotColumns(v.Pos, values, results, named)...)
	k.aggregate(v.Pos, sel)
	sel.node = k.attach(sel.node)
	distinguish(sel.columns)
	return b.computed(sel.relation)
}

// pivotGroups returns the columns that tell the rows of a pivot apart, and makes them the keys.
func (k *block) pivotGroups(v *ast.Pivot, used []*expr.Expr) (columns []column) {
	for i, key := range v.GroupBy {
		ref, ok := key.(*ast.Column)
		if !ok {
			k.failf(key.Start(), "The GROUP BY of a PIVOT takes the names of columns")
		}
		columns = append(columns, column{name: ref.Name.Name, expr: k.groupBy.keys[i], pos: ref.Pos})
	}
	if v.GroupBy == nil {
		columns = k.unused(v.Pos, used)
		k.groupBy.keys = exprsOf(columns)
	}
	return columns
}

// unused returns the columns of "*" that are in none of the expressions.
func (k *block) unused(pos ast.Pos, used []*expr.Expr) (columns []column) {
	for _, o := range k.starColumns(ast.Ident{}) {
		if !slices.ContainsFunc(used, func(e *expr.Expr) bool { return uses(e, []*expr.Expr{o.expr}) }) {
			columns = append(columns, column{name: o.name, expr: o.expr, pos: pos})
		}
	}
	return columns
}

// pivotColumns repeats the aggregates of the block, and the results computed from them, for each value.
func (k *block) pivotColumns(pos ast.Pos, values []pivotValue, results []column, named bool) (columns []column) {
	if len(values)*max(len(results), len(k.aggregates)) > maxColumns {
		k.failf(pos, "The query is too complex: it has over %d columns", maxColumns)
	}
	aggregates := k.aggregates
	k.aggregates = nil
	for _, value := range values {
		copies := map[*expr.Column]*expr.Column{}
		for _, a := range aggregates {
			copies[a.Out] = expr.NewColumn(a.Out.Name, a.Out.Type)
			k.setOrder(copies[a.Out], k.orderOf[a.Out])
			a.Out, a.Args = copies[a.Out], slices.Clone(a.Args)
			a.Filter = k.bounded(pos, expr.And(value.condition, a.Filter))
			k.aggregates = append(k.aggregates, a)
		}
		for _, c := range results {
			c.expr = k.bounded(pos, c.expr.Replace(func(n *expr.Expr) *expr.Expr { return copies[n] }))
			switch {
			case !named:
				c.name = value.name
			case value.condition != nil:
				c.name = value.name + "_" + c.name
			}
			columns = append(columns, c)
		}
	}
	return columns
}

// crossed returns each of the values so far with each of the next key.
func (b *binder) crossed(pos ast.Pos, before, next []pivotValue) (all []pivotValue) {
	if len(before)*len(next) > maxColumns {
		b.failf(pos, "The query is too complex: it has over %d columns", maxColumns)
	}
	for _, first := range before {
		for _, value := range next {
			if first.condition != nil {
				value = pivotValue{first.name + "_" + value.name, expr.And(first.condition, value.condition)}
			}
			all = append(all, value)
		}
	}
	return all
}

func (k *block) pivotValues(v *ast.Pivot, key ast.PivotKey, tested []*expr.Expr) (values []pivotValue) {
	add := func(pos ast.Pos, alias string, constants []*expr.Expr) {
		if len(constants) != len(tested) {
			k.failf(pos, "Cannot compare %d values with %d", len(tested), len(constants))
		}
		var names []string
		var condition *expr.Expr
		for i, c := range constants {
			text, err := expr.EvalRow(k.at(pos).Cast(c, expr.String), nil, nil, nil)
			k.check(pos, err)
			if text.IsNull() {
				names, condition = append(names, "NULL"), expr.And(condition, typing.IsNull(tested[i]))
				continue
			}
			if c.Type == expr.String {
				c = k.at(pos).Cast(c, tested[i].Type)
			}
			names, condition = append(names, text.Bytes()), expr.And(condition, k.at(pos).Equal(tested[i], c))
		}
		values = append(values, pivotValue{cmp.Or(alias, strings.Join(names, "_")), condition})
	}
	for _, item := range key.Values {
		add(item.Pos, item.Alias.Name, k.pivotConstants(item))
	}
	if key.Values == nil {
		for _, constants := range k.lookUp(v.Pos, cmp.Or(key.Query, valuesIn(v, key)), k.environment) {
			add(v.Pos, "", constants)
		}
	}
	return values
}

// pivotConstants binds an entry of IN, in which a bare name is a string.
func (k *block) pivotConstants(item ast.Item) (constants []*expr.Expr) {
	if item.Star != nil {
		k.failf(item.Pos, "The IN of a PIVOT takes constants")
	}
	for _, e := range tupleItems(item.Expr) {
		if ref, ok := e.(*ast.Column); ok && ref.Table.Name == "" {
			e = &ast.Literal{Pos: ref.Pos, Value: row.String(ref.Name.Name)}
		}
		constants = append(constants, k.constant(e, "PIVOT"))
	}
	return constants
}

func tupleItems(e ast.Expr) []ast.Expr {
	if tuple, ok := e.(*ast.Tuple); ok {
		return tuple.Items
	}
	return []ast.Expr{e}
}

// valuesIn returns the query for the values, but null, that a key has in the rows of a pivot.
func valuesIn(v *ast.Pivot, key ast.PivotKey) *ast.Query {
	s := &ast.Select{Pos: v.Pos, Distinct: true, From: v.Source}
	known := &ast.Operation{Pos: v.Pos, Op: "OR"}
	for _, e := range key.Exprs {
		s.Items = append(s.Items, ast.Item{Pos: e.Start(), Expr: e})
		known.Args = append(known.Args, &ast.Operation{Pos: v.Pos, Op: "IS NULL", Args: []ast.Expr{e}})
	}
	s.Where = &ast.Operation{Pos: v.Pos, Op: "NOT", Args: []ast.Expr{known}}
	return &ast.Query{Pos: v.Pos, Body: s, OrderBy: []ast.Order{{}}}
}

// lookUp runs a query whose rows, at most one more than a result has columns, the plan depends on.
func (b *binder) lookUp(pos ast.Pos, q *ast.Query, env environment) (rows [][]*expr.Expr) {
	r := b.query(q, env.detached())
	r.node = &plan.Limit{Input: r.node, Count: typing.Integer(maxColumns + 1)}
	query := r.plan()
	if plan.Outer(query.Root) != nil || plan.VariesByRound(query.Root) {
		b.failf(pos, "A PIVOT of rows that depend on an outer query must list its values with IN")
	}
	program, err := exec.Prepare(query, b.sampler())
	if err != nil {
		panic(refusal{err})
	}
	b.fleeting = true
	options := b.Options
	options.Params = b.params
	options.Tables = b.tables
	batches, err := program.Run(b.ctx, options)
	if err != nil {
		panic(refusal{err})
	}
	defer batches.Close()
	for {
		batch, err := batches.Next()
		if err == io.EOF {
			return rows
		} else if err != nil {
			panic(refusal{err})
		}
		for i := range batch.Len {
			constants := make([]*expr.Expr, len(query.Output))
			for c, out := range query.Output {
				constants[c] = expr.Const(out.Type, batch.Cols[c].Value(i))
			}
			rows = append(rows, constants)
		}
	}
}
