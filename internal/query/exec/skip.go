package exec

import (
	"slices"

	"github.com/miniyt/miniyt/internal/data/decimal"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/expr"
)

// This file decides, from their statistics, which blocks a scan need not read.

func (r *scanRun) skip(block []scan.Stats) bool {
	if r.Extremes {
		return r.extremes.add(r.layout, block)
	}
	if c := r.e.cutoff; c != nil {
		if i := slices.Index(r.layout, c.column); i >= 0 && c.excludes(block[i]) {
			return true
		}
	}
	for _, f := range r.keys {
		if !mayHaveKey(f.set().Ints, f.column, block[slices.Index(r.layout, f.column)]) {
			return true
		}
	}
	return r.Filter != nil && !r.mayHold(r.Filter, block)
}

func mayHaveKey(keys *row.IntSet, c *expr.Column, s scan.Stats) bool {
	low, high := statAs(s.Min, c), statAs(s.Max, c)
	if keys == nil || low.IsNull() || high.IsNull() {
		return !s.AllNulls
	}
	return keys.Meets(low.Bits(), high.Bits())
}

// mayHold reports whether a condition might be true of some row of a block.
func (r *scanRun) mayHold(e *expr.Expr, block []scan.Stats) bool {
	stats := func(c *expr.Expr) scan.Stats {
		if i := slices.Index(r.layout, c); i >= 0 {
			return block[i]
		}
		return scan.Stats{}
	}
	switch e.Op {
	case expr.OpAnd:
		return !slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return !r.mayHold(arg, block) })
	case expr.OpOr:
		return slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return r.mayHold(arg, block) })
	case expr.OpIsNull:
		return !stats(e.Args[0]).NoNulls
	case expr.OpNot:
		return e.Args[0].Op != expr.OpIsNull || !stats(e.Args[0].Args[0]).AllNulls
	case expr.OpIn:
		first := stats(e.Args[0])
		for i := e.Index; i < len(e.Args); i += e.Index {
			if r.mayCompare(expr.Bound{Column: e.Args[0], Op: expr.OpEq, Rules: e.Rules, Value: e.Args[i]}, first) {
				return true
			}
		}
		return false
	}
	b, ok := e.AsBound()
	return !ok || r.mayCompare(b, stats(b.Column))
}

func (r *scanRun) mayCompare(b expr.Bound, s scan.Stats) bool {
	v, err := expr.EvalCheap(b.Value, r.e.Params)
	nullLeast := b.Rules&expr.NullLeast != 0
	switch {
	case err != nil || b.Rules&expr.NaNFails != 0 && b.Column.Type == expr.Double:
		return true // the rows may raise an error
	case v.IsNull():
		return nullLeast
	case nullLeast && !s.NoNulls && b.Op.Holds(-1):
		return true
	case s.AllNulls:
		return false
	}
	lowest, highest := -1, 1
	if bound := statAs(s.Min, b.Column); !bound.IsNull() {
		lowest = row.Compare(bound, v)
	}
	if bound := statAs(s.Max, b.Column); !bound.IsNull() {
		highest = row.Compare(bound, v)
	}
	for order := lowest; order <= highest; order++ {
		if b.Op.Holds(order) {
			return true
		}
	}
	return false
}

// statAs returns a bound of a block in the kind that the column is read as, or null if it cannot.
func statAs(bound row.Value, c *expr.Column) row.Value {
	switch kind := c.Type.Kind(); {
	case bound.Kind() == kind || kind == row.KindAny:
		return bound
	case bound.Kind() == row.KindUint64 && kind == row.KindInt64:
		return row.Int64(bound.Int64())
	case bound.Kind() == row.KindString && c.Type.IsDecimal():
		return row.Int64(decimal.LoadNarrow(bound.Bytes()))
	}
	return row.Value{}
}
