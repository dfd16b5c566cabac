package plan

import (
	"slices"

	"github.com/miniyt/miniyt/internal/expr"
)

// OneRow returns one row of no columns, which is what SELECT without FROM reads.
func OneRow() *Values { return &Values{Rows: [][]*expr.Expr{nil}} }

// IsOneRow reports whether n is such as [OneRow] returns.
func IsOneRow(n Node) bool {
	values, ok := n.(*Values)
	return ok && len(values.Rows) == 1 && len(values.Out) == 0
}

// Series repeats each row of its input, and numbers the copies from 0. It keeps the order.
type Series struct {
	Input Node
	Count *expr.Expr // int64; null or less than 1 drops the row
	Out   *expr.Column
}

// Columns implements [Node].
func (n *Series) Columns() []*expr.Column { return append(slices.Clip(n.Input.Columns()), n.Out) }

// Inputs implements [Node].
func (n *Series) Inputs() []*Node { return []*Node{&n.Input} }

// Recursive gives the rows of Base, and then those of Step, round after round, until a round gives none.
type Recursive struct {
	Name       string // for EXPLAIN
	Base, Step Query  // each Output matches Out in number and kinds
	Out        []*expr.Column
	Distinct   bool // a row that has been given is dropped
}

// Columns implements [Node].
func (n *Recursive) Columns() []*expr.Column { return n.Out }

// Inputs implements [Node].
func (n *Recursive) Inputs() []*Node { return []*Node{&n.Base.Root, &n.Step.Root} }

// Previous gives the rows of the round before, in the Step of a recursion.
type Previous struct {
	Of  *Recursive
	Out []*expr.Column // one for each of Of.Out
}

// Columns implements [Node].
func (n *Previous) Columns() []*expr.Column { return n.Out }

// Inputs implements [Node].
func (n *Previous) Inputs() []*Node { return nil }

// VariesByRound reports whether n reads the previous round of a recursion that lies around it.
func VariesByRound(n Node) bool {
	open := map[*Recursive]bool{}
	WalkAll(&n, func(place *Node) {
		switch n := (*place).(type) {
		case *Previous:
			open[n.Of] = true
		case *Recursive:
			delete(open, n)
		}
	})
	return len(open) > 0
}
