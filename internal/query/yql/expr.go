package yql

import (
	"maps"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/query/yql/syntax"
	"github.com/miniyt/miniyt/internal/query/yql/yqlfn"
	"github.com/miniyt/miniyt/internal/query/yql/yqlval"
)

// block binds expressions in one place of a SELECT. It is copied to change that place.
type block struct {
	*binder
	from   relation // its columns are those in scope
	steps  *steps   // take the joins and windows that the expressions need
	params map[*syntax.Param]value
	// groups is set where an aggregate may stand, and windows where a window function may.
	groups  *grouping
	windows map[string]*syntax.Window
	// results are the select items, which ORDER BY sees before the columns.
	results []column
	// number gives that of the current row, for Random.
	number func(at syntax.Node) value
}

// steps are nodes that have no input yet, in the order in which they need each other.
type steps []plan.Node

// over puts the steps so far on top of a node.
func (s *steps) over(node plan.Node) plan.Node {
	for _, step := range *s {
		*step.Inputs()[0] = node
		node = step
	}
	*s = nil
	return node
}

func (b *binder) newBlock(from *relation) block {
	k := block{binder: b, steps: new(steps)}
	if from != nil {
		k.from = *from
	}
	k.number = func(at syntax.Node) value {
		if from != nil {
			b.at(at).Unsupported("A random number in this clause")
		}
		return yqlval.Const(yqlval.Int64, row.Int64(0))
	}
	return k
}

// whole binds an expression that is no operand of another.
func (k block) whole(n syntax.Node) value { return k.bounded(n, k.expr(n)) }

// filter adds the step of a condition, which may be nil.
func (k block) filter(condition syntax.Node, clause string) {
	if condition != nil {
		test := k.at(condition).Condition(k.whole(condition), "The condition of "+clause)
		*k.steps = append(*k.steps, &plan.Filter{Where: test.Expr})
	}
}

func (k block) expr(n syntax.Node) value {
	defer k.descend(n)()
	v := k.bind(n)
	k.checkType(n, v.Type)
	return v
}

func (k block) bind(n syntax.Node) value {
	if table, name, isColumn := columnName(n, k.from.columns); isColumn {
		return k.reference(n, table, name)
	}
	switch n := n.(type) {
	case *syntax.Literal:
		return yqlval.Const(n.Type, n.Value)
	case *syntax.TypeName:
		return yqlval.Const(n.Type, row.Value{})
	case *syntax.Member:
		return yqlfn.Member(k.newCall(n, "."), k.expr(n.Of), n.Name)
	case *syntax.Named:
		return block{binder: k.binder, steps: k.steps, params: k.params, number: k.number}.expr(n.Definition)
	case *syntax.Variable:
		return k.variables[n]
	case *syntax.Param:
		v, bound := k.params[n]
		if !bound {
			k.at(n).Unsupported("A parameter of a lambda inside a query")
		}
		return k.bounded(n, v)
	case *syntax.Lambda:
		return yqlval.Function(func(args ...value) value { return k.apply(n, args) })
	case *syntax.Function:
		return yqlval.Function(func(args ...value) value { return k.scalar(n).Bind(k.newCall(n, n.Name, args...)) })
	case *syntax.Call:
		return k.call(n)
	case *syntax.In:
		return k.in(n)
	case *syntax.Exists:
		return k.exists(n)
	case *syntax.Query:
		return k.single(n)
	}
	k.failf(n, "This cannot stand in an expression")
	return value{}
}

func (k block) reference(at syntax.Node, table, name string) value {
	if c := k.find(at, k.results, table, name); c != nil {
		return c.value
	}
	c := k.find(at, k.from.columns, table, name)
	if c == nil {
		k.failf(at, "Member not found: %.100s%s", name, k.suggest())
	}
	if k.groups != nil {
		return k.groups.key(at, *c)
	}
	return c.value
}

func (k block) suggest() string {
	const mostListed = 20
	if len(k.from.columns) == 0 || len(k.from.columns) > mostListed {
		return ""
	}
	return "; there are " + strings.Join(k.from.names(), ", ")
}

// apply binds the body of a lambda in the place of its call.
func (k block) apply(l *syntax.Lambda, args []value) value {
	if len(args) < l.Required || len(args) > len(l.Params) {
		k.failf(l, "The lambda takes %d arguments, not %d", len(l.Params), len(args))
	}
	params := map[*syntax.Param]value{}
	maps.Copy(params, k.params)
	for i, param := range l.Params {
		params[param] = yqlval.Const(yqlval.Null, row.Value{})
		if i < len(args) {
			params[param] = args[i]
		}
	}
	k.params, k.windows = params, nil
	return k.expr(l.Body)
}

func (k block) newCall(at syntax.Node, name string, args ...value) *yqlfn.Call {
	return &yqlfn.Call{
		Site: k.at(at), Name: name, Args: args, Names: make([]string, len(args)), Now: k.Now, LenientYSON: k.lenientYSON,
		Seed: k.seed, RowNumber: func() value { return k.number(at) },
	}
}

func (k block) arguments(call *syntax.Call, name string) *yqlfn.Call {
	c := k.newCall(call, name)
	for _, arg := range call.Args {
		c.Args, c.Names = append(c.Args, k.expr(arg.Expr)), append(c.Names, arg.Name)
	}
	return c
}

func (k block) scalar(f *syntax.Function) *yqlfn.Entry {
	entry := yqlfn.Lookup(f.Name)
	if entry == nil {
		k.at(f).Unsupported("The function " + f.Name)
	}
	if entry.Kind != yqlfn.Scalar {
		k.failf(f, "Function %s cannot be a value", f.Name)
	}
	return entry
}

func (k block) call(call *syntax.Call) value {
	f, named := call.Callee.(*syntax.Function)
	if named {
		if entry := yqlfn.Lookup(f.Name); entry != nil && entry.Kind != yqlfn.Scalar {
			return k.overRows(call, f.Name, entry)
		}
		if v, known := k.ofRow(call, f.Name); known {
			return v
		}
		k.scalar(f)
	}
	if call.Star || call.Distinct || call.IgnoreNulls || call.Over != nil {
		k.failf(call, "This is not an aggregate or window function")
	}
	if named {
		return k.scalar(f).Bind(k.arguments(call, f.Name))
	}
	callee, c := k.expr(call.Callee), k.arguments(call, "")
	if callee.Call == nil || slices.ContainsFunc(c.Names, func(name string) bool { return name != "" }) {
		k.failf(call, "A value of type %.200s cannot be called with these arguments", yqlval.NameOf(callee.Type))
	}
	return callee.Call(c.Args...)
}

// sortKeys binds ORDER BY, and also returns the value of each key.
func (k block) sortKeys(orderBy []syntax.Order) (keys []plan.SortKey, values []value) {
	for _, order := range orderBy {
		if _, isLiteral := order.Expr.(*syntax.Literal); isLiteral {
			k.failf(order.Expr, "Unable to ORDER BY constant expression")
		}
		v := k.whole(order.Expr)
		keys = append(keys, sortKey(k.at(order.Expr).Key(v, "A key of ORDER BY"), order.Descending))
		values = append(values, v)
	}
	return keys, values
}

// sortKey makes null the least value.
func sortKey(e *expr.Expr, descending bool) plan.SortKey {
	return plan.SortKey{Expr: e, Descending: descending, NullsLast: descending}
}

func sorted(node plan.Node, keys []plan.SortKey) plan.Node {
	if len(keys) == 0 {
		return node
	}
	return &plan.Sort{Input: node, Keys: keys}
}
