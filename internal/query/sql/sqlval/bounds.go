package sqlval

import (
	"sync"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/epoch"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/fn"
	"github.com/miniyt/miniyt/yt/schema"
)

// Bounded returns the function that passes on a moment or an interval, and fails on one that no
// column can hold. For other types it is nil.
func Bounded(t expr.Type) *expr.Function { return bounds()[t] }

var bounds = sync.OnceValue(func() map[expr.Type]*expr.Function {
	const years = "the years -144168 to 148107"
	return map[expr.Type]*expr.Function{
		expr.Date:        bounded(expr.Date, schema.TypeDate32, years),
		expr.Timestamp:   bounded(expr.Timestamp, schema.TypeTimestamp64, years),
		expr.TimestampTZ: bounded(expr.Timestamp, schema.TypeTimestamp64, years),
		expr.Interval:    bounded(expr.Interval, schema.TypeInterval64, "292,276 years"),
	}
})

func bounded(t expr.Type, stored schema.Type, extent string) *expr.Function {
	low, high := typecheck.SignedRange(stored)
	check := func(n int64) error {
		if n < low || n > high {
			return errs.Generic("The %s is out of range: it must be within %s", t, extent)
		}
		return nil
	}
	return &expr.Function{
		Name: "bounded",
		Eval: func(args []row.Value) (row.Value, error) { return args[0], check(args[0].Int64()) },
		Vector: func(out *row.Vector, args []*row.Vector) error {
			for _, n := range row.As[int64](args[0].Bits) {
				if n < low || n > high {
					return check(n)
				}
			}
			copy(out.Bits, args[0].Bits)
			return nil
		},
	}
}

// WholeSeconds gives the seconds of a timestamp since 1970, rounded down.
var WholeSeconds = fn.Of1("seconds", func(micros int64) int64 { return epoch.FloorDiv(micros, epoch.Second) })
