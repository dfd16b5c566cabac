package expr

// The weight of a tree that [Expr.TooLarge] allows: some hundred thousand operations, or millions
// of constants in lists.
const (
	maxWeight       = 8 << 20
	operationWeight = 64
)

// TooLarge reports whether e is too large to evaluate. A shared node counts each time it is used,
// since a short text can repeat an operand exponentially often. The cost of asking is bounded.
func (e *Expr) TooLarge() bool {
	weight := 0
	return e.Contains(func(n *Expr) bool {
		if weight++; len(n.Args) > 0 {
			weight += operationWeight
		}
		return weight > maxWeight
	})
}
