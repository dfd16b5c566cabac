package expr

import "slices"

// Factored returns the conjuncts of e, with those that all branches of an OR share taken out of it:
// (a AND b) OR (a AND c) gives a, and b OR c.
func Factored(e *Expr) (conjuncts []*Expr) {
	for _, c := range e.Conjuncts() {
		if c.Op == OpOr && !c.Volatile() {
			conjuncts = append(conjuncts, factorOr(c)...)
		} else {
			conjuncts = append(conjuncts, c)
		}
	}
	return conjuncts
}

func factorOr(or *Expr) []*Expr {
	has := func(list []*Expr, e *Expr) bool {
		return slices.ContainsFunc(list, func(other *Expr) bool { return Equal(e, other) })
	}
	branches := make([][]*Expr, len(or.Args))
	for i, arg := range or.Args {
		branches[i] = Factored(arg)
	}
	shared := slices.Clone(branches[0])
	for _, branch := range branches[1:] {
		shared = slices.DeleteFunc(shared, func(e *Expr) bool { return !has(branch, e) })
	}
	if len(shared) == 0 {
		return []*Expr{or}
	}
	rests := make([]*Expr, len(branches))
	for i, branch := range branches {
		rests[i] = And(slices.DeleteFunc(branch, func(e *Expr) bool { return has(shared, e) })...)
		if rests[i] == nil {
			return shared // this branch holds whenever they do
		}
	}
	return append(shared, Or(rests...))
}
