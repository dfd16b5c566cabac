package sql

import (
	"cmp"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
	"github.com/miniyt/miniyt/internal/query/sql/sqlfn"
	"github.com/miniyt/miniyt/internal/query/sql/typing"
)

func (k *block) windowCall(e *ast.Call, f *sqlfn.Entry) *expr.Expr {
	if !k.mayWindow {
		k.failf(e.Pos, "A window function cannot stand in %s; QUALIFY filters by one", k.clause)
	}
	defer func(before place) { k.place = before }(k.place)
	k.place = place{clause: "another window function", mayAggregate: k.mayAggregate}

	spec := k.complete(*e.Over, k.windows)
	if e.OrderBy != nil && e.OrderBy[0].Expr != append(e.Args, nil)[0] {
		k.failf(e.Pos, "The ORDER BY of a window function stands in its OVER")
	}
	node := &plan.Window{Order: k.sortKeys(spec.OrderBy)}
	for _, key := range spec.Partition {
		node.Partition = append(node.Partition, typing.GroupedBy(k.whole(key)))
	}
	call := plan.WindowCall{Frame: k.frame(spec)}
	add := func(a plan.Aggregate) *expr.Expr {
		call.Aggregate = a
		return k.addWindowCall(e.Pos, node, call)
	}
	if f.Kind == sqlfn.Aggregate {
		return k.bindAggregate(e, f, add)
	}
	if e.Star || e.Distinct || e.Filter != nil {
		k.failf(e.Pos, "Function %s cannot take *, DISTINCT or FILTER", e.Name)
	}
	a := plan.Aggregate{Func: f.Func, Args: k.arguments(e)}
	a.Out = expr.NewColumn(e.Name, k.typeWindowFunction(e, &a))
	switch {
	case !e.IgnoreNulls:
	case a.Func == plan.FirstValue:
		a.Func = plan.First
	case a.Func == plan.LastValue:
		a.Func = plan.Last
	case a.Func == plan.Lag, a.Func == plan.Lead, a.Func == plan.NthValue:
		call.IgnoreNulls = true
	default:
		k.failf(e.Pos, "Function %s cannot take IGNORE NULLS", e.Name)
	}
	return add(a)
}

// addWindowCall adds a call over a window to the block, unless it has the same, and returns its result.
func (k *block) addWindowCall(pos ast.Pos, node *plan.Window, call plan.WindowCall) *expr.Expr {
	k.spend(pos, &k.windowCalls, maxColumns, "window functions")
	if i := slices.IndexFunc(k.windowed, func(w *plan.Window) bool { return sameWindow(w, node) }); i >= 0 {
		node = k.windowed[i]
	} else {
		k.windowed = append(k.windowed, node)
	}
	for _, known := range node.Calls {
		if sameFrame(known.Frame, call.Frame) && known.IgnoreNulls == call.IgnoreNulls && sameCall(known.Aggregate, call.Aggregate) {
			return known.Out
		}
	}
	node.Calls = append(node.Calls, call)
	return call.Out
}

func (k *block) sortKeys(orderBy []ast.Order) (keys []plan.SortKey) {
	for _, order := range orderBy {
		keys = append(keys, k.sortKey(order, k.whole(order.Expr)))
	}
	return keys
}

func (b *binder) sortKey(order ast.Order, e *expr.Expr) plan.SortKey {
	return plan.SortKey{Expr: typing.Ordered(e), Descending: order.Descending, NullsLast: order.NullsLast}
}

func sameWindow(a, b *plan.Window) bool {
	return slices.EqualFunc(a.Partition, b.Partition, expr.Equal) && sameOrder(a.Order, b.Order)
}

func sameOrder(a, b []plan.SortKey) bool {
	return slices.EqualFunc(a, b, func(x, y plan.SortKey) bool {
		return x.Descending == y.Descending && x.NullsLast == y.NullsLast && expr.Equal(x.Expr, y.Expr)
	})
}

func (k *block) checkWindowNames() {
	named := map[string]bool{}
	for _, w := range k.windows {
		name := strings.ToLower(w.Name.Name)
		if named[name] {
			k.failf(w.Name.Pos, "WINDOW names %q twice", w.Name.Name)
		}
		named[name] = true
	}
}

// complete fills a window in from the named one that it builds on. That may build on an earlier one.
func (k *block) complete(w ast.Window, named []ast.NamedWindow) ast.Window {
	for name := w.Base; name.Name != ""; {
		i := slices.IndexFunc(named, func(n ast.NamedWindow) bool { return name.Matches(n.Name.Name) })
		if i < 0 {
			k.failf(name.Pos, "Unknown window %q", name.Name)
		}
		base := named[i].Window
		if w.Partition != nil || w.OrderBy != nil && base.OrderBy != nil || w.Frame != nil && base.Frame != nil {
			k.failf(name.Pos, "A window cannot change what %q says", name.Name)
		}
		w.Partition, w.OrderBy, w.Frame = base.Partition, slices.Concat(w.OrderBy, base.OrderBy), cmp.Or(w.Frame, base.Frame)
		name, named = base.Base, named[:i]
	}
	return w
}

// typeWindowFunction checks and converts the arguments, and returns the type of the result.
func (k *block) typeWindowFunction(e *ast.Call, a *plan.Aggregate) expr.Type {
	switch a.Func {
	case plan.RowNumber, plan.Rank, plan.DenseRank:
		k.arity(e, 0, 0)
		return expr.Int64
	case plan.PercentRank, plan.CumeDist:
		k.arity(e, 0, 0)
		return expr.Double
	case plan.Ntile:
		k.arity(e, 1, 1)
		k.countArgument(e, a, 0)
		return expr.Int64
	case plan.Lag, plan.Lead:
		k.arity(e, 1, 3)
	case plan.NthValue:
		k.arity(e, 2, 2)
	default:
		k.arity(e, 1, 1)
	}
	if len(a.Args) > 1 {
		k.countArgument(e, a, 1)
	}
	if len(a.Args) > 2 {
		values := []*expr.Expr{a.Args[0], a.Args[2]}
		k.at(e.Pos).Unify(values)
		a.Args[0], a.Args[2] = values[0], values[1]
	}
	return a.Args[0].Type
}

func (k *block) countArgument(e *ast.Call, a *plan.Aggregate, i int) {
	a.Args[i] = k.at(e.Args[i].Start()).Coerce(a.Args[i], expr.Int64, "This argument of "+e.Name)
}
