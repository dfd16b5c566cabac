package fn

import (
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
)

// RunningSum adds up a number over the rows so far.
var RunningSum = &expr.Function{Name: "running_sum", Volatile: true, New: func() expr.EvalFunc {
	var sum row.Value
	return func(args []row.Value) (row.Value, error) {
		if v := args[0]; v.Kind() == row.KindDouble {
			sum = row.Double(sum.Double() + v.Double())
		} else {
			sum = row.FromBits(v.Kind(), sum.Bits()+v.Bits())
		}
		return sum, nil
	}
}}

// RunningDifference is a number less the previous one that was not null; 0 for the first.
var RunningDifference = &expr.Function{Name: "running_difference", Volatile: true, New: func() expr.EvalFunc {
	var last row.Value
	return func(args []row.Value) (row.Value, error) {
		v, previous := args[0], last
		last = v
		if previous.IsNull() {
			previous = v
		}
		if v.Kind() == row.KindDouble {
			return row.Double(v.Double() - previous.Double()), nil
		}
		return row.FromBits(v.Kind(), v.Bits()-previous.Bits()), nil
	}
}}

// RunningUniq counts the distinct values, null included, in the rows so far.
var RunningUniq = &expr.Function{Name: "running_uniq", Volatile: true, TakesNulls: true, New: func() expr.EvalFunc {
	seen := map[row.Value]struct{}{}
	return func(args []row.Value) (row.Value, error) {
		seen[args[0]] = struct{}{}
		return row.Uint64(uint64(len(seen))), nil
	}
}}
