package expr

// What a [Meter] allows: some hundred thousand operations, or millions of constants in lists.
const (
	maxWeight       = 8 << 20
	operationWeight = 64
)

// Meter adds up the size of a query's expressions. A shared node counts each time it is used, as
// it does in every walk: a short text can repeat an operand exponentially often.
type Meter struct{ weight int }

// Add counts e, and reports whether the query is still small enough. Its own cost is bounded too.
func (m *Meter) Add(e *Expr) bool {
	return !e.Contains(func(n *Expr) bool {
		m.weight++
		if len(n.Args) > 0 {
			m.weight += operationWeight
		}
		return m.weight > maxWeight
	})
}
