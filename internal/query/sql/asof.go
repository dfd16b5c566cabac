package sql

import (
	"slices"

	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
	"github.com/miniyt/miniyt/internal/query/sql/typing"
)

// asOfSide is an input of an ASOF join, with its part of the condition.
type asOfSide struct {
	node    plan.Node
	columns []*expr.Column
	keys    []*expr.Expr
	time    *expr.Expr
	filter  *expr.Expr
}

// asOf plans a join that matches a left row with the nearest right row only. It sorts the rows of both
// sides together, and each left row takes the best right row before it, as a window function would.
func (b *binder) asOf(pos ast.Pos, join *plan.Join, columns []column) relation {
	if join.Kind == plan.Right || join.Kind == plan.Full {
		b.failf(pos, "ASOF RIGHT JOIN and ASOF FULL JOIN are not supported")
	}
	left := &asOfSide{node: join.Left, columns: join.Left.Columns()}
	right := &asOfSide{node: join.Right, columns: join.Right.Columns()}
	op := b.divide(pos, join.On, left, right)
	backwards := op == expr.OpLt || op == expr.OpLe

	// Of rows of one time, a left one comes last, so as to see the others, unless they must differ.
	strict := op == expr.OpLt || op == expr.OpGt
	union := &plan.UnionAll{Parts: []plan.Query{left.rows(left, right), right.rows(left, right)}}
	union.Out = plan.Fresh(union.Parts[0].Output)
	isLeft, time := union.Out[0], union.Out[1]
	keys, carried := union.Out[2:][:len(left.keys)], union.Out[2+len(left.keys):]
	w := &plan.Window{Input: union, Partition: slices.Clone(keys)}
	w.Order = []plan.SortKey{{Expr: time, Descending: backwards}, {Expr: isLeft, Descending: strict}}
	nearest := func(value *expr.Column) *expr.Column {
		call := plan.WindowCall{Frame: plan.Frame{Unit: plan.Rows, Start: plan.FrameBound{Unbounded: true}}}
		call.Func, call.Out = plan.ArgMax, expr.NewColumn(value.Name, value.Type)
		if backwards {
			call.Func = plan.ArgMin
		}
		call.Args, call.Filter = []*expr.Expr{value, time}, expr.Not(isLeft)
		w.Calls = append(w.Calls, call)
		return call.Out
	}
	results := map[*expr.Column]*expr.Column{}
	for i, c := range slices.Concat(left.columns, right.columns) {
		results[c] = carried[i]
		if i >= len(left.columns) {
			results[c] = nearest(carried[i])
		}
	}
	kept := isLeft
	if unmatched := typing.IsNull(nearest(time)); join.Kind == plan.Anti {
		kept = expr.And(kept, unmatched)
	} else if join.Kind != plan.Left {
		kept = expr.And(kept, expr.Not(unmatched))
	}
	for i, c := range columns {
		columns[i].expr = c.expr.Replace(func(n *expr.Expr) *expr.Expr { return results[n] })
		b.logical[columns[i].expr] = b.logical[c.expr]
	}
	return relation{node: plan.Where(w, kept), columns: columns}
}

// divide gives each side its part of the condition, and returns the inequality, with left on its left.
func (b *binder) divide(pos ast.Pos, on *expr.Expr, left, right *asOfSide) (inequality expr.Op) {
	mirrored := map[expr.Op]expr.Op{
		expr.OpEq: expr.OpEq, expr.OpLt: expr.OpGt, expr.OpLe: expr.OpGe, expr.OpGt: expr.OpLt, expr.OpGe: expr.OpLe,
	}
	const rule = "The condition of an ASOF JOIN must be equalities and one inequality between its sides"
	for _, c := range on.Conjuncts() {
		if !uses(c, left.columns) {
			right.filter = expr.And(right.filter, c)
			continue
		}
		if !uses(c, right.columns) {
			left.filter = expr.And(left.filter, c)
			continue
		}
		op, compares := mirrored[c.Op]
		if !compares {
			b.failf(pos, rule)
		}
		r, l := c.Args[0], c.Args[1]
		if uses(r, left.columns) {
			l, r = r, l
			op = c.Op
		}
		if uses(l, right.columns) || uses(r, left.columns) || op != expr.OpEq && left.time != nil {
			b.failf(pos, rule)
		}
		if op == expr.OpEq {
			left.keys, right.keys = append(left.keys, l), append(right.keys, r)
		} else {
			left.time, right.time = l, r
			inequality = op
		}
	}
	if left.time == nil {
		b.failf(pos, rule)
	}
	return inequality
}

// rows returns whether s is the left side, its time, its keys, and the columns of both sides, with null
// for those of the other. A row that can match nothing has no time, and so comes first.
func (s *asOfSide) rows(left, right *asOfSide) plan.Query {
	matchable := s.filter
	for _, key := range s.keys {
		matchable = expr.And(matchable, expr.Not(typing.IsNull(key)))
	}
	time := s.time
	if matchable != nil {
		time = expr.New(expr.OpCase, time.Type, 0, matchable, time)
	}
	exprs := append([]*expr.Expr{typing.Boolean(s == left), time}, s.keys...)
	names := append([]string{"is_left", "time"}, slices.Repeat([]string{"key"}, len(s.keys))...)
	for _, side := range []*asOfSide{left, right} {
		for _, c := range side.columns {
			names = append(names, c.Name)
			if side != s {
				c = typing.Null(c.Type)
			}
			exprs = append(exprs, c)
		}
	}
	return plan.Select(s.node, names, exprs)
}
