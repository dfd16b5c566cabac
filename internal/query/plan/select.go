package plan

import (
	"fmt"
	"math"
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
)

// Select returns the query that gives the values of exprs over the rows of input. The names are for EXPLAIN.
func Select(input Node, names []string, exprs []*expr.Expr) Query {
	q := Query{Root: input, Output: make([]*expr.Column, len(exprs))}
	var add []Binding
	offered := input.Columns()
	for i, e := range exprs {
		q.Output[i] = e
		if !slices.Contains(offered, e) {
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

// Fresh returns a new column of the name and type of each of these.
func Fresh(columns []*expr.Column) []*expr.Column {
	fresh := make([]*expr.Column, len(columns))
	for i, c := range columns {
		fresh[i] = expr.NewColumn(c.Name, c.Type)
	}
	return fresh
}

// Numbered returns the rows of input with the column that numbers them, from 1 in each partition.
func Numbered(input Node, partition []*expr.Expr, order []SortKey) (Node, *expr.Column) {
	number := Aggregate{Func: RowNumber, Out: expr.NewColumn("row_number", expr.Int64)}
	calls := []WindowCall{{Aggregate: number}}
	return &Window{Input: input, Partition: slices.Clone(partition), Order: slices.Clone(order), Calls: calls}, number.Out
}

// Nth returns the value of a table at an int64 position, which is never null. The table holds the
// bits of values of type t.
func Nth(t expr.Type, table []uint64, position *expr.Expr) *expr.Expr {
	f := &expr.Function{Name: fmt.Sprint("nth", table), Instance: true}
	f.Eval = func(args []row.Value) (row.Value, error) {
		return row.FromBits(t.Kind(), table[args[0].Int64()]), nil
	}
	f.Vector = func(out *row.Vector, args []*row.Vector) error {
		for i, at := range args[0].Bits {
			out.Bits[i] = table[at]
		}
		return nil
	}
	return expr.Call(f, t, position)
}

// Within returns the condition that the row of a number, from 1, is one that a [Limit] would keep.
func Within(number, offset, count *expr.Expr) *expr.Expr {
	bound := func(e *expr.Expr, absent int64) *expr.Expr {
		otherwise := expr.Const(expr.Int64, row.Int64(absent))
		switch {
		case e == nil:
			return otherwise
		case e.Op == expr.OpConst && !e.Value.IsNull():
			return e
		}
		return expr.New(expr.OpCoalesce, expr.Int64, 0, e, otherwise)
	}
	if offset != nil {
		number = expr.New(expr.OpSub, expr.Int64, 0, number, bound(offset, 0))
	}
	past := expr.New(expr.OpGt, expr.Boolean, 0, number, bound(nil, 0))
	return expr.And(past, expr.New(expr.OpLe, expr.Boolean, 0, number, bound(count, math.MaxInt64)))
}
