package exec

import (
	"encoding/binary"
	"fmt"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/miniyt/miniyt/internal/base/budget"
	"github.com/miniyt/miniyt/internal/base/vfs"
	"github.com/miniyt/miniyt/internal/data/decimal"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/fn"
	"github.com/miniyt/miniyt/internal/query/plan"
)

// everyKind returns a table of a key, a unique id and a column of each kind, with nulls. The rows
// of a group lie far apart, in different splits; some groups have one row, and some only nulls.
func everyKind() *memTable {
	const rows, groups = 24000, 7000
	t := &memTable{
		names:     []string{"key", "id", "int", "uint", "double", "boolean", "string", "dict"},
		types:     []expr.Type{expr.Int64, expr.Int64, expr.Int64, expr.Uint64, expr.Double, expr.Boolean, expr.String, expr.Any},
		blockRows: 500,
	}
	for i := range rows {
		key, n := i%groups, int64(i*7919%1009)
		if i%97 == 0 {
			key = groups + i
		}
		values := []row.Value{
			row.Int64(int64(key)), row.Int64(int64(i * 7919 % rows)), row.Int64(n - 500), row.Uint64(uint64(n)),
			row.Double(float64(n)/7 - 50), row.Boolean(n%3 == 0), row.String(fmt.Sprint(n)),
			row.Any(fmt.Sprintf("{k%d=%d}", n%2, n)),
		}
		if i%11 == 0 || key%50 == 0 {
			clear(values[2:])
		}
		t.rows = append(t.rows, values)
	}
	return t
}

func decimalOf(integer *expr.Expr, precision int) *expr.Expr {
	t := expr.Decimal(precision, 2)
	return expr.Call(fn.New("decimal", t, nil, func(args []row.Value) (row.Value, error) {
		return expr.DecimalValue(decimal.FromInt64(args[0].Int64()), t), nil
	}), t, integer)
}

// callsOf returns a call of an aggregate for each kind that it takes.
func callsOf(f plan.Func, s *plan.Scan) (calls []plan.Aggregate) {
	id, values, numbers, text, dict := s.Out[1], s.Out[2:], s.Out[2:5], s.Out[6], s.Out[7]
	narrow, wide := decimalOf(numbers[0], 18), decimalOf(numbers[0], 38)
	values = append(slices.Clone(values), narrow, wide)
	for _, d := range []*expr.Expr{narrow, wide} {
		results := map[plan.Func]expr.Type{plan.Sum: wide.Type, plan.Avg: expr.Double, plan.Median: d.Type}
		if result, takesDecimals := results[f]; takesDecimals {
			calls = append(calls, aggregateOf(f, result, d))
		}
	}
	rare := expr.Call(fn.Of1("rare", func(n int64) bool { return n%50 == 0 }), expr.Boolean, id) // so its counts do not tie
	switch f {
	case plan.Count:
		return []plan.Aggregate{aggregateOf(f, expr.Int64), aggregateOf(f, expr.Uint64, text)}
	case plan.Sum:
		for _, c := range numbers {
			calls = append(calls, aggregateOf(f, c.Type, c))
		}
	case plan.Avg, plan.VarSamp, plan.VarPop, plan.StddevSamp, plan.StddevPop, plan.Median:
		for _, c := range numbers {
			calls = append(calls, aggregateOf(f, expr.Double, c))
		}
	case plan.Min, plan.Max, plan.First, plan.Last:
		for _, c := range values {
			calls = append(calls, aggregateOf(f, c.Type, c))
		}
	case plan.ArgMin, plan.ArgMax:
		for _, c := range values {
			calls = append(calls, aggregateOf(f, c.Type, c, id))
		}
	case plan.StringAgg:
		return []plan.Aggregate{aggregateOf(f, expr.String, text, expr.Const(expr.String, row.String("-")))}
	case plan.ArrayAgg:
		skipNulls := expr.Const(expr.Boolean, row.Boolean(true))
		return []plan.Aggregate{aggregateOf(f, expr.Any, text), aggregateOf(f, expr.Any, text, skipNulls)}
	case plan.BitAnd, plan.BitOr, plan.BitXor:
		return []plan.Aggregate{aggregateOf(f, expr.Int64, numbers[0]), aggregateOf(f, expr.Uint64, numbers[1])}
	case plan.Product:
		nearOne := fn.Of1("near_one", func(d float64) float64 { return 1 + d/1e4 })
		return []plan.Aggregate{aggregateOf(f, expr.Double, expr.Call(nearOne, expr.Double, numbers[2]))}
	case plan.Moments:
		return []plan.Aggregate{aggregateOf(f, expr.String, numbers[2])}
	case plan.Comoments:
		return []plan.Aggregate{aggregateOf(f, expr.String, numbers[2], numbers[2])}
	case plan.Mode:
		return []plan.Aggregate{aggregateOf(f, expr.Boolean, rare, rare)}
	case plan.Entropy, plan.Deviation:
		return []plan.Aggregate{aggregateOf(f, expr.Double, numbers[2], numbers[2])}
	case plan.Histogram:
		return []plan.Aggregate{aggregateOf(f, expr.Any, text, text)}
	case plan.QuantileDisc:
		return []plan.Aggregate{aggregateOf(f, expr.String, text, text, expr.Const(expr.Double, row.Double(0.3)))}
	case plan.Commonest:
		return []plan.Aggregate{aggregateOf(f, expr.Any, rare, rare, expr.Const(expr.Int64, row.Int64(2)))}
	case plan.Least, plan.Greatest:
		return []plan.Aggregate{aggregateOf(f, expr.Any, text, text, expr.Const(expr.Int64, row.Int64(3)))}
	case plan.DictSum:
		return []plan.Aggregate{aggregateOf(f, expr.Any, dict)}
	case plan.SetUnion:
		return []plan.Aggregate{aggregateOf(f, expr.String, expr.Call(fn.Singleton, expr.String, text))}
	case plan.SetSize:
		return []plan.Aggregate{aggregateOf(f, expr.Uint64, expr.Call(fn.Singleton, expr.String, text))}
	}
	return calls
}

// nearlyEqual allows for the last digits of doubles, which depend on the order of the rows.
func nearlyEqual(a, b row.Value) bool {
	if a.Kind() == row.KindDouble && b.Kind() == row.KindDouble {
		return math.Abs(a.Double()-b.Double()) <= 1e-9*(1+math.Abs(a.Double()))
	}
	const summarySize = 48 // the doubles of Moments and Comoments
	if a != b && len(a.Bytes()) == summarySize && len(b.Bytes()) == summarySize {
		for i := 0; i < summarySize; i += 8 {
			x := math.Float64frombits(binary.BigEndian.Uint64(a.YSON()[i:]))
			y := math.Float64frombits(binary.BigEndian.Uint64(b.YSON()[i:]))
			if math.Abs(x-y) > 1e-6*(1+math.Abs(x)) {
				return false
			}
		}
		return true
	}
	return a == b
}

func TestEveryAggregateMergesAndSpills(t *testing.T) {
	table := everyKind()
	for f := plan.Count; f < plan.RowNumber; f++ {
		t.Run(f.String(), func(t *testing.T) {
			if callsOf(f, table.scan(0)) == nil {
				t.Fatal("callsOf does not know this aggregate")
			}
			run := func(keys int, o Options) [][]row.Value {
				s := table.scan(0)
				o.Tables = []scan.Table{table}
				rows, err := query(t.Context(), t, whole(groupBy(s, s.Out[:keys], callsOf(f, s)...)), o)
				if err != nil {
					t.Fatalf("%+v", err)
				}
				slices.SortFunc(rows, func(a, b []row.Value) int { return row.Compare(a[0], b[0]) })
				return rows
			}
			same := func(how string, got, want [][]row.Value) {
				if len(got) != len(want) {
					t.Fatalf("%s: %d groups, want %d", how, len(got), len(want))
				}
				for i := range want {
					if !slices.EqualFunc(got[i], want[i], nearlyEqual) {
						t.Fatalf("%s: got %v, want %v", how, got[i], want[i])
					}
				}
			}
			table.onBlock = runtime.Gosched // so that every worker gets a split
			same("one group in many splits", run(0, Options{Workers: 4}), run(0, Options{Workers: 1}))
			want := run(1, Options{Workers: 1})
			same("many splits", run(1, Options{Workers: 4}), want)
			scratch := &countingScratch{Scratch: vfs.NewScratch(vfs.NewMem(), "tmp")}
			same("a spill", run(1, Options{Workers: 2, Budget: budget.New(1), Scratch: scratch}), want)
			if scratch.made.Load() == 0 {
				t.Error("nothing was spilled")
			}
		})
	}
}
