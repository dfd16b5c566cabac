package sql

import (
	"cmp"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
)

func (k *block) windowCall(e *ast.Call, f plan.Func) *expr.Expr {
	if !k.mayWindow {
		k.failf(e.Pos, "A window function cannot stand in %s; QUALIFY filters by one", k.clause)
	}
	k.spend(e.Pos, &k.windowCalls, maxColumns, "window functions")
	defer func(clause string, mayUnnest bool) {
		k.clause = clause
		k.mayWindow, k.mayUnnest = true, mayUnnest
	}(k.clause, k.mayUnnest)
	k.clause = "another window function"
	k.mayWindow, k.mayUnnest = false, false

	spec := k.complete(*e.Over, k.windows)
	if e.OrderBy != nil {
		k.failf(e.Pos, "The ORDER BY of a window function stands in its OVER")
	}
	node := &plan.Window{Order: k.sortKeys(spec.OrderBy)}
	for _, key := range spec.Partition {
		node.Partition = append(node.Partition, groupedBy(k.whole(key)))
	}
	call := plan.WindowCall{Frame: k.frame(spec)}
	if e.IgnoreNulls && (f == plan.Lag || f == plan.Lead || f == plan.NthValue) {
		plain := *e
		plain.IgnoreNulls, call.IgnoreNulls = false, true
		e = &plain
	}
	call.Aggregate = k.describe(e, f)

	if i := slices.IndexFunc(k.windowed, func(w *plan.Window) bool { return sameWindow(w, node) }); i >= 0 {
		node = k.windowed[i]
	} else {
		k.windowed = append(k.windowed, node)
	}
	for _, known := range node.Calls {
		if sameFrame(known.Frame, call.Frame) && known.IgnoreNulls == call.IgnoreNulls && sameCall(known.Aggregate, call.Aggregate) {
			return valueOf(known.Aggregate)
		}
	}
	node.Calls = append(node.Calls, call)
	return valueOf(call.Aggregate)
}

func (k *block) sortKeys(orderBy []ast.Order) (keys []plan.SortKey) {
	for _, order := range orderBy {
		keys = append(keys, k.sortKey(order, k.whole(order.Expr)))
	}
	return keys
}

func (b *binder) sortKey(order ast.Order, e *expr.Expr) plan.SortKey {
	return plan.SortKey{Expr: b.ordered(order.Expr.Start(), e), Descending: order.Descending, NullsLast: order.NullsLast}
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
		k.argument(e, a, 0, expr.Int64)
		return expr.Int64
	case plan.Lag, plan.Lead:
		k.arity(e, 1, 3)
	case plan.NthValue:
		k.arity(e, 2, 2)
	default:
		k.arity(e, 1, 1)
	}
	if len(a.Args) > 1 {
		k.argument(e, a, 1, expr.Int64)
	}
	if len(a.Args) > 2 {
		values := []*expr.Expr{a.Args[0], a.Args[2]}
		k.unify(e.Pos, values)
		a.Args[0], a.Args[2] = values[0], values[1]
	}
	return a.Args[0].Type
}
