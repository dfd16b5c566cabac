package ytql

import (
	"slices"

	"github.com/miniyt/miniyt/internal/expr"
)

// Filter returns the predicate, which may be nil, and the columns of the input as it names them.
func (q *InputQuery) Filter() (*expr.Expr, []*expr.Column) { return q.where, q.layout }

// Columns returns the names of the input's columns that the query reads. It is never nil.
func (q *InputQuery) Columns() []string {
	names := []string{}
	for i, column := range q.layout {
		isColumn := func(e *expr.Expr) bool { return e == column }
		shown := slices.ContainsFunc(q.items, func(item Item) bool { return item.Expr.Contains(isColumn) })
		if shown || q.where != nil && q.where.Contains(isColumn) {
			names = append(names, q.input.Columns[i].Name)
		}
	}
	return names
}
