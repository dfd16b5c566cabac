package plan

import (
	"slices"

	"github.com/miniyt/miniyt/internal/expr"
)

// Common is a query that is computed once in a run, however many [Reuse] nodes read it.
type Common struct {
	Name string // for EXPLAIN
	Query
}

// Reuse gives the rows of a common query, in its order. The optimiser puts a query that has only
// one reader in that reader's place.
type Reuse struct {
	Of  *Common
	Out []*expr.Column // one for each of Of.Output, which it may be
}

// Columns implements [Node].
func (n *Reuse) Columns() []*expr.Column { return n.Out }

// Inputs implements [Node]. The common query is none, since it has other parents too.
func (n *Reuse) Inputs() []*Node { return nil }

// Again returns a reader of the query under new columns.
func (c *Common) Again() *Reuse { return &Reuse{Of: c, Out: Fresh(c.Output)} }

// Repeatable reports whether n gives the very same rows each time that it is computed. A sum of
// doubles depends on the order of its rows, and a limit or a window on how ties fall. A recursion
// is too costly to repeat.
func Repeatable(n Node) bool {
	switch n.(type) {
	case *Group, *Window, *Limit, *Recursive:
		return false
	}
	if slices.ContainsFunc(Exprs(n), func(e **expr.Expr) bool { return (*e).Volatile() }) {
		return false
	}
	return !slices.ContainsFunc(n.Inputs(), func(input *Node) bool { return !Repeatable(*input) })
}
