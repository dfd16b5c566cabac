package plan

import (
	"slices"
	"strconv"

	"github.com/miniyt/miniyt/internal/expr"
)

// Select returns the query that gives the values of exprs over the rows of input.
func Select(input Node, exprs []*expr.Expr) Query {
	q := Query{Root: input, Output: make([]*expr.Column, len(exprs))}
	var add []Binding
	for i, e := range exprs {
		if q.Output[i] = e; e.Op != expr.OpColumn {
			q.Output[i] = expr.NewColumn("#"+strconv.Itoa(i+1), e.Type)
			add = append(add, Binding{Out: q.Output[i], Expr: e})
		}
	}
	if add != nil {
		q.Root = &Project{Input: input, Add: add}
	}
	return q
}

// FuncOf returns the function whose [Func.String] is name.
func FuncOf(name string) (Func, bool) {
	i := slices.Index(funcNames[:], name)
	return Func(max(i, 0)), i >= 0
}
