package plan

import "github.com/miniyt/miniyt/internal/expr"

// Select returns the query that gives the values of exprs over the rows of input. The names are for EXPLAIN.
func Select(input Node, names []string, exprs []*expr.Expr) Query {
	q := Query{Root: input, Output: make([]*expr.Column, len(exprs))}
	var add []Binding
	for i, e := range exprs {
		q.Output[i] = e
		if e.Op != expr.OpColumn {
			q.Output[i] = expr.NewColumn(names[i], e.Type)
			add = append(add, Binding{Out: q.Output[i], Expr: e})
		}
	}
	if add != nil {
		q.Root = &Project{Input: input, Add: add}
	}
	return q
}

// Where returns the rows of input for which a condition, which may be nil, is true.
func Where(input Node, condition *expr.Expr) Node {
	if condition == nil {
		return input
	}
	return &Filter{Input: input, Where: condition}
}
