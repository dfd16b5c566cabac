package optimize

import (
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
)

// cannotFail reports whether e only compares columns and invariants, so that it may be evaluated
// for rows that the conditions before it would have kept from it.
func cannotFail(e *expr.Expr) bool {
	switch {
	case e.Op == expr.OpColumn || e.Op == expr.OpConst || e.Op == expr.OpParam:
		return true
	case e.Op.IsComparison(), e.Op == expr.OpIn:
		if e.Rules&expr.NaNFails != 0 {
			return false
		}
	case e.Op != expr.OpAnd && e.Op != expr.OpOr && e.Op != expr.OpNot && e.Op != expr.OpIsNull:
		return false
	}
	return !slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return !cannotFail(arg) })
}

// disjuncts returns the conditions of which one must hold for e to.
func disjuncts(e *expr.Expr) (all []*expr.Expr) {
	if e.Op != expr.OpOr {
		return []*expr.Expr{e}
	}
	for _, arg := range e.Args {
		all = append(all, disjuncts(arg)...)
	}
	return all
}

// decided returns a condition, which may be nil, without the parts that compare constants. Those arise
// when a condition moves into a branch of a UNION that tells its rows by a constant.
func decided(e *expr.Expr) *expr.Expr {
	if e == nil || e.Op != expr.OpAnd && e.Op != expr.OpOr {
		return e
	}
	var open []*expr.Expr
	for _, arg := range e.Args {
		arg = decided(arg)
		holds, known := outcome(arg)
		if !known {
			open = append(open, arg)
		} else if holds == (e.Op == expr.OpOr) {
			return arg
		}
	}
	switch len(open) {
	case 0:
		return expr.Const(expr.Boolean, row.Boolean(e.Op == expr.OpAnd))
	case 1:
		return open[0]
	}
	return expr.New(e.Op, e.Type, e.Rules, open...)
}

// outcome reports whether a condition holds, if it is over constants alone.
func outcome(e *expr.Expr) (holds, known bool) {
	if slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return arg.Op != expr.OpConst }) ||
		e.Op != expr.OpConst && !e.Op.IsComparison() {
		return false, false
	}
	v, err := expr.EvalCheap(e, nil)
	return v.Boolean(), err == nil
}

// factored returns the conjuncts of a condition, which may be nil. What every branch of an OR
// repeats, such as the key of a join, becomes a conjunct of its own.
func factored(condition *expr.Expr) (conjuncts []*expr.Expr) {
	for _, c := range decided(condition).Conjuncts() {
		if c.Op == expr.OpOr {
			conjuncts = append(conjuncts, factor(c)...)
		} else {
			conjuncts = append(conjuncts, c)
		}
	}
	return conjuncts
}

func factor(or *expr.Expr) []*expr.Expr {
	const maxCompared = 64 // of the first branch's conjuncts, since each is looked for among all the rest
	var branches [][]*expr.Expr
	for _, branch := range disjuncts(or) {
		branches = append(branches, branch.Conjuncts())
	}
	var common []*expr.Expr
	for _, c := range branches[0][:min(len(branches[0]), maxCompared)] {
		lacks := func(branch []*expr.Expr) bool { return !containsCondition(branch, c) }
		if cannotFail(c) && !slices.ContainsFunc(branches, lacks) {
			common = append(common, c)
		}
	}
	if common == nil {
		return []*expr.Expr{or}
	}
	rests := make([]*expr.Expr, len(branches))
	for i, branch := range branches {
		rests[i] = expr.And(slices.DeleteFunc(branch, func(c *expr.Expr) bool { return containsCondition(common, c) })...)
		if rests[i] == nil {
			return common
		}
	}
	return append(common, expr.Or(rests...))
}

func containsCondition(list []*expr.Expr, c *expr.Expr) bool {
	return slices.ContainsFunc(list, func(other *expr.Expr) bool {
		if c.Op == expr.OpEq && other.Op == expr.OpEq && c.Rules == other.Rules &&
			expr.Equal(c.Args[0], other.Args[1]) && expr.Equal(c.Args[1], other.Args[0]) {
			return true
		}
		return expr.Equal(c, other)
	})
}

// implied returns a condition over some columns that holds wherever e does, or nil if it finds none.
// Of (a = 1 AND x = 2) OR (a = 3 AND x = 4) it makes a = 1 OR a = 3.
func implied(e *expr.Expr, columns []*expr.Column) *expr.Expr {
	if e.Op != expr.OpAnd && e.Op != expr.OpOr {
		if within(e, columns) && cannotFail(e) {
			return e
		}
		return nil
	}
	parts := make([]*expr.Expr, len(e.Args))
	for i, arg := range e.Args {
		parts[i] = implied(arg, columns)
		if parts[i] == nil && e.Op == expr.OpOr {
			return nil
		}
	}
	if e.Op == expr.OpOr {
		return expr.Or(parts...)
	}
	return expr.And(parts...)
}

// allImplied returns what the conditions imply for some columns.
func allImplied(conditions []*expr.Expr, columns []*expr.Column) (found []*expr.Expr) {
	for _, c := range conditions {
		if weaker := implied(c, columns); weaker != nil {
			found = append(found, factored(weaker)...)
		}
	}
	return found
}

// rejectsNulls reports whether a condition is never true where all of these columns are null.
func rejectsNulls(c *expr.Expr, columns []*expr.Column) bool {
	rejects := func(arg *expr.Expr) bool { return rejectsNulls(arg, columns) }
	switch {
	case c.Op == expr.OpAnd:
		return slices.ContainsFunc(c.Args, rejects)
	case c.Op == expr.OpOr:
		return !slices.ContainsFunc(c.Args, func(arg *expr.Expr) bool { return !rejects(arg) })
	case c.Op == expr.OpNot && c.Args[0].Op == expr.OpIsNull:
		return isNullWith(c.Args[0].Args[0], columns)
	}
	return isNullWith(c, columns)
}

// isNullWith reports whether e is null where all of these columns are.
func isNullWith(e *expr.Expr, columns []*expr.Column) bool {
	args := e.Args
	switch e.Op {
	case expr.OpColumn:
		return slices.Contains(columns, e)
	case expr.OpIsNull, expr.OpAnd, expr.OpOr, expr.OpCase, expr.OpCoalesce:
		return false
	case expr.OpIn:
		if e.Index > 1 || len(args) == 1 {
			return false
		}
		args = args[:1]
	}
	if e.Rules&expr.NullLeast != 0 || e.Op == expr.OpCall && e.Func.TakesNulls {
		return false
	}
	return slices.ContainsFunc(args, func(arg *expr.Expr) bool { return isNullWith(arg, columns) })
}
