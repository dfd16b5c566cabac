package selectrows

import (
	"strings"

	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/fn"
	"github.com/miniyt/miniyt/internal/expr/ytql"
	"github.com/miniyt/miniyt/internal/expr/ytql/syntax"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/yt/schema"
)

// beginGroup plans GROUP BY and HAVING, if the query has them. The aggregates are known only once
// the later clauses are bound, so endGroup adds them.
func (p *planner) beginGroup(b *block, q *syntax.Query) *plan.Group {
	if len(q.GroupBy) > ytql.MaxColumns {
		p.Failf("Too many keys in GROUP BY: %d, the limit is %d", len(q.GroupBy), ytql.MaxColumns)
	}
	if q.GroupBy == nil || p.Err() != nil {
		return nil
	}
	p.PinsLiterals = p.Builder2 // which knows a key by its expression
	names, keys := make([]string, len(q.GroupBy)), make([]*expr.Expr, len(q.GroupBy))
	for i, key := range q.GroupBy {
		keys[i] = p.Expr(key)
		if p.Err() != nil {
			return nil
		}
		names[i] = p.Name(key)
		if p.Shape(keys[i]) == schema.TypeAny {
			p.Failf("Cannot group by %q, which is of type any: convert it first", names[i])
		}
	}
	group := &plan.Group{Input: b.node}
	b.node, b.sources = group, map[*expr.Column]*expr.Expr{}
	for i, out := range p.BeginGroup(names, keys) {
		group.Keys = append(group.Keys, plan.Binding{Out: out, Expr: keys[i]})
		b.sources[out] = keys[i]
	}
	group.Having = p.Predicate(q.Having, "HAVING-clause")
	switch q.Totals {
	case syntax.TotalsBeforeHaving:
		group.Totals = plan.TotalsBeforeHaving
	case syntax.TotalsAfterHaving:
		group.Totals = plan.TotalsAfterHaving
	}
	return group
}

func (p *planner) endGroup(group *plan.Group) {
	if group == nil {
		return
	}
	p.PinsLiterals = false
	for _, a := range p.EndGroup() {
		group.Aggregates = append(group.Aggregates, planAggregate(a))
	}
}

func planAggregate(a ytql.Aggregate) plan.Aggregate {
	call := plan.Aggregate{Out: a.Out, Args: a.Args}
	switch f, known := plan.FuncOf(a.Name); {
	case known:
		call.Func = f
	// The rest estimate a distinct count. The exact one is the best of estimates.
	case strings.HasSuffix(a.Name, "_merge"):
		call.Func = plan.SetSize
	case strings.HasSuffix(a.Name, "_merge_state"):
		call.Func = plan.SetUnion
	case strings.HasSuffix(a.Name, "_state"):
		member := fn.SketchMember
		if a.Name == "uniq_state" {
			member = fn.Singleton
		}
		call.Func, call.Distinct, call.Args = plan.SetUnion, true, []*expr.Expr{expr.Call(member, expr.String, a.Args...)}
	default:
		call.Func, call.Distinct = plan.Count, true
	}
	return call
}
