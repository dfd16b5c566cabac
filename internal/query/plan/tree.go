package plan

import (
	"slices"

	"github.com/miniyt/miniyt/internal/expr"
)

func withBindings(columns []*expr.Column, bindings []Binding) []*expr.Column {
	columns = slices.Clip(columns)
	for _, b := range bindings {
		columns = append(columns, b.Out)
	}
	return columns
}

// Columns implements [Node].
func (n *Scan) Columns() []*expr.Column { return n.Out }

// Columns implements [Node].
func (n *Values) Columns() []*expr.Column { return n.Out }

// Columns implements [Node].
func (n *Filter) Columns() []*expr.Column { return n.Input.Columns() }

// Columns implements [Node].
func (n *Project) Columns() []*expr.Column { return withBindings(n.Input.Columns(), n.Add) }

// Columns implements [Node].
func (n *Sort) Columns() []*expr.Column { return n.Input.Columns() }

// Columns implements [Node].
func (n *Limit) Columns() []*expr.Column { return n.Input.Columns() }

// Columns implements [Node].
func (n *UnionAll) Columns() []*expr.Column { return n.Out }

// Columns implements [Node].
func (n *ArrayJoin) Columns() []*expr.Column {
	columns := withBindings(n.Input.Columns(), n.Lists)
	if n.Ordinal != nil {
		columns = append(columns, n.Ordinal)
	}
	return columns
}

// Columns implements [Node].
func (n *Join) Columns() []*expr.Column {
	switch n.Kind {
	case Semi, Anti:
		return n.Left.Columns()
	case Mark:
		return append(slices.Clip(n.Left.Columns()), n.Mark)
	case RightSemi, RightAnti:
		return n.Right.Columns()
	case RightMark:
		return append(slices.Clip(n.Right.Columns()), n.Mark)
	default:
		return slices.Concat(n.Left.Columns(), n.Right.Columns())
	}
}

// Columns implements [Node].
func (n *Group) Columns() []*expr.Column {
	columns := withBindings(nil, n.Keys)
	for _, a := range n.Aggregates {
		columns = append(columns, a.Columns()...)
	}
	if n.Sets != nil {
		columns = append(columns, n.Set)
	}
	return columns
}

// Columns implements [Node].
func (n *Window) Columns() []*expr.Column {
	columns := slices.Clip(n.Input.Columns())
	for _, c := range n.Calls {
		columns = append(columns, c.Out)
	}
	return columns
}

// Inputs implements [Node].
func (n *Scan) Inputs() []*Node { return nil }

// Inputs implements [Node].
func (n *Values) Inputs() []*Node { return nil }

// Inputs implements [Node].
func (n *Filter) Inputs() []*Node { return []*Node{&n.Input} }

// Inputs implements [Node].
func (n *Project) Inputs() []*Node { return []*Node{&n.Input} }

// Inputs implements [Node].
func (n *Sort) Inputs() []*Node { return []*Node{&n.Input} }

// Inputs implements [Node].
func (n *Limit) Inputs() []*Node { return []*Node{&n.Input} }

// Inputs implements [Node].
func (n *ArrayJoin) Inputs() []*Node { return []*Node{&n.Input} }

// Inputs implements [Node].
func (n *Join) Inputs() []*Node { return []*Node{&n.Left, &n.Right} }

// Inputs implements [Node].
func (n *Group) Inputs() []*Node { return []*Node{&n.Input} }

// Inputs implements [Node].
func (n *Window) Inputs() []*Node { return []*Node{&n.Input} }

// Inputs implements [Node].
func (n *UnionAll) Inputs() []*Node {
	inputs := make([]*Node, len(n.Parts))
	for i := range n.Parts {
		inputs[i] = &n.Parts[i].Root
	}
	return inputs
}
