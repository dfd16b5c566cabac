package yql

import (
	"slices"

	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/query/yql/yqlval"
)

var wholePartition = plan.Frame{Unit: plan.Rows, Start: plan.FrameBound{Unbounded: true}, End: plan.FrameBound{Unbounded: true}}

// count asks for a function that counts rows, or picks among such counts.
func (w window) count(f plan.Func, args ...value) value {
	out := yqlval.Column(f.String(), yqlval.Int64)
	w.add(plan.WindowCall{Aggregate: plan.Aggregate{Func: f, Args: yqlval.Exprs(args...), Out: out.Expr}, Frame: wholePartition})
	return out
}

// Size implements [yqlfn.Ranking].
func (w window) Size() value { return yqlval.BitCast(w.count(plan.Count), yqlval.Uint64) }

// Rank implements [yqlfn.Ranking]. Unless a pragma asks for the standard's rule, a key with a null in it ties with no other.
func (w window) Rank(f plan.Func, args []value) value {
	if len(args) > 0 && (len(w.keys) != 1 || !expr.Equal(args[0].Expr, w.keys[0].Expr)) {
		w.at(w.call).Unsupported("A rank by anything but the key of its ORDER BY")
	}
	var nulls []*expr.Expr
	for _, key := range w.keys {
		if yqlval.MayBeNull(key.Type) && !w.ansiRank {
			nulls = append(nulls, yqlval.IsNull(key).Expr)
		}
	}
	if nulls == nil {
		return yqlval.BitCast(w.count(f), yqlval.Uint64)
	}
	hasNull := value{Expr: expr.Or(nulls...), Type: yqlval.Bool}
	if len(w.keys) == 1 {
		return yqlval.BitCast(w.rankOfPresent(f, hasNull), yqlval.Uint64)
	}
	untied := yqlval.NullIf(yqlval.Junction(expr.OpNot, hasNull), w.count(plan.RowNumber))
	w.order = append(slices.Clone(w.order), sortKey(untied.Expr, false))
	return yqlval.BitCast(w.count(f), yqlval.Uint64)
}

// rankOfPresent does not count the rows whose only key is null. They get the rank of the row before them, if any.
func (w window) rankOfPresent(f plan.Func, isNull value) value {
	apart := w
	apart.partition = append(slices.Clone(w.partition), isNull.Expr)
	rank := yqlval.NullIf(isNull, apart.count(f))
	if !w.order[0].NullsLast {
		return rank
	}
	w.order = nil
	return yqlval.Operate(expr.OpCoalesce, rank.Type, rank, w.count(plan.Max, rank))
}
