package optimize

import (
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/aggregate"
	"github.com/miniyt/miniyt/internal/query/plan"
)

// lowerGroups turns Having into filters, and DISTINCT aggregates into a group over a group, so
// that they run in parallel and spill as any other does.
func lowerGroups(n plan.Node) plan.Node {
	for _, input := range n.Inputs() {
		*input = lowerGroups(*input)
	}
	g, ok := n.(*plan.Group)
	if !ok {
		return n
	}
	having := g.Having.Conjuncts()
	g.Having = nil
	if slices.ContainsFunc(g.Aggregates, isDistinct) {
		n = lowerDistinct(g)
	}
	return filtered(n, having)
}

func isDistinct(a plan.Aggregate) bool { return a.Distinct && a.Func != plan.Min && a.Func != plan.Max }

func sameInput(a, b plan.Aggregate) bool {
	return slices.EqualFunc(a.Args, b.Args, expr.Equal) && expr.Equal(a.Filter, b.Filter)
}

// distinctLowering builds two groups. The inner has the arguments of the DISTINCT aggregates among
// its keys, and the outer aggregates those. If the aggregates have several different inputs, each
// row is repeated once for each, with a number that tells whose turn it is.
type distinctLowering struct {
	inner, outer *plan.Group
	turn         *expr.Column // nil if there is one input
	turns        plan.Values
	counts       []plan.Binding
}

func lowerDistinct(g *plan.Group) plan.Node {
	l := &distinctLowering{inner: &plan.Group{Input: g.Input}}
	l.outer = &plan.Group{Input: l.inner}
	for _, k := range g.Keys {
		l.outer.Keys = append(l.outer.Keys, plan.Binding{Out: k.Out, Expr: l.addKey(k.Expr)})
	}
	if slices.ContainsFunc(g.Aggregates, func(a plan.Aggregate) bool { return !isDistinct(a) || !sameInput(a, g.Aggregates[0]) }) {
		l.turn = expr.NewColumn("turn", expr.Int64)
		l.turns.Out = []*expr.Column{l.turn}
		l.inner.Input = &plan.Join{Left: g.Input, Right: &l.turns}
	}
	var plainTurn *expr.Expr
	for i, a := range g.Aggregates {
		switch first := slices.IndexFunc(g.Aggregates, func(b plan.Aggregate) bool { return isDistinct(b) && sameInput(a, b) }); {
		case !isDistinct(a):
			if plainTurn == nil {
				plainTurn = l.nextTurn()
			}
			l.addPlain(a, plainTurn)
		case first == i:
			l.addDistinct(a)
		default:
			a.Distinct, a.Args, a.Filter = false, l.outer.Aggregates[first].Args, l.outer.Aggregates[first].Filter
			l.outer.Aggregates = append(l.outer.Aggregates, a)
		}
	}
	minds := func(a plan.Aggregate) bool { return isDistinct(a) && aggregate.Ordered(a.Func) }
	if sort, sorted := g.Input.(*plan.Sort); sorted && slices.ContainsFunc(g.Aggregates, minds) {
		l.keepOrder(sort.Keys)
	}
	return &plan.Project{Input: l.outer, Add: l.counts}
}

// keepOrder sorts the inner groups as their first rows were, since a group that spills gives them in any order.
func (l *distinctLowering) keepOrder(keys []plan.SortKey) {
	keys = slices.Clone(keys)
	for i, key := range keys {
		keys[i].Expr = expr.NewColumn(key.Expr.String(), key.Expr.Type)
		l.inner.Aggregates = append(l.inner.Aggregates, plan.Aggregate{Out: keys[i].Expr, Func: plan.First, Args: []*expr.Expr{key.Expr}})
	}
	l.outer.Input = &plan.Sort{Input: l.inner, Keys: keys}
}

func (l *distinctLowering) addKey(e *expr.Expr) *expr.Column {
	out := expr.NewColumn(e.String(), e.Type)
	l.inner.Keys = append(l.inner.Keys, plan.Binding{Out: out, Expr: e})
	return out
}

// nextTurn repeats the rows once more, and returns the condition that picks the new copy.
func (l *distinctLowering) nextTurn() *expr.Expr {
	if l.turn == nil {
		return nil
	}
	number := expr.Const(expr.Int64, row.Int64(int64(len(l.turns.Rows))))
	l.turns.Rows = append(l.turns.Rows, []*expr.Expr{number})
	return equation(l.turn, number)
}

func (l *distinctLowering) addDistinct(a plan.Aggregate) {
	counted, args := expr.And(l.nextTurn(), a.Filter), slices.Clone(a.Args)
	for i, arg := range args {
		if i > 0 && arg.Invariant() {
			continue
		}
		if counted != nil {
			arg = expr.New(expr.OpCase, arg.Type, 0, counted, arg)
		}
		args[i] = l.addKey(arg)
	}
	a.Distinct, a.Args = false, args
	// Otherwise the null that stands in the other rows is enough to keep them out.
	a.Filter = nil
	if counted != nil && (len(args) != 1 || a.Func == plan.ArrayAgg) {
		a.Filter = l.addKey(counted)
	}
	l.outer.Aggregates = append(l.outer.Aggregates, a)
}

// addPlain computes an ordinary aggregate in the inner group. Its rows all fall in one inner group
// of each outer one, and in the others it is null or 0, so the outer takes the greatest.
func (l *distinctLowering) addPlain(a plan.Aggregate, turn *expr.Expr) {
	out, partial := a.Out, expr.NewColumn(a.Out.Name, a.Out.Type)
	a.Out, a.Distinct, a.Filter = partial, false, expr.And(turn, a.Filter)
	l.inner.Aggregates = append(l.inner.Aggregates, a)
	if a.Func == plan.Count {
		count, zero := expr.NewColumn(out.Name, out.Type), expr.Const(out.Type, row.FromBits(out.Type.Kind(), 0))
		l.counts = append(l.counts, plan.Binding{Out: out, Expr: expr.New(expr.OpCoalesce, out.Type, 0, count, zero)})
		out = count
	}
	l.outer.Aggregates = append(l.outer.Aggregates, plan.Aggregate{Out: out, Func: plan.Max, Args: []*expr.Expr{partial}})
}
