package expr

// OpOf returns the operation of a binary operator, or OpCall if it is not built in.
func OpOf(spelling string) Op {
	for op := OpAdd; op <= OpOr; op++ {
		if opNames[op] == spelling {
			return op
		}
	}
	return OpCall
}

// Not returns the negation of a condition.
func Not(e *Expr) *Expr { return New(OpNot, Boolean, 0, e) }

// Or returns the disjunction of one or more conditions.
func Or(conditions ...*Expr) *Expr {
	if len(conditions) == 1 {
		return conditions[0]
	}
	return New(OpOr, Boolean, 0, conditions...)
}

// CompareTuples returns the lexicographic comparison of two tuples, given as one or more pairs.
func CompareTuples(op Op, rules Rules, pairs [][2]*Expr) *Expr {
	compare := func(op Op, i int) *Expr { return New(op, Boolean, rules, pairs[i][0], pairs[i][1]) }
	if len(pairs) == 1 {
		return compare(op, 0)
	}
	// Halving keeps the tree shallow however long the tuples are.
	head, tail := pairs[:len(pairs)/2], pairs[len(pairs)/2:]
	rest := CompareTuples(op, rules, tail)
	strict := op
	switch op {
	case OpEq:
		return And(CompareTuples(op, rules, head), rest)
	case OpNe:
		return Or(CompareTuples(op, rules, head), rest)
	case OpLe:
		strict = OpLt
	case OpGe:
		strict = OpGt
	}
	return Or(CompareTuples(strict, rules, head), And(CompareTuples(OpEq, rules, head), rest))
}
