package exec

import (
	"context"
	"errors"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/miniyt/miniyt/internal/base/budget"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/yt/yson"
	"github.com/miniyt/miniyt/yt/yterrors"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// expect compares rows with their YSON text: cells apart by spaces, rows by commas.
func expect(t *testing.T, rows [][]row.Value, err error, want string) {
	t.Helper()
	var lines []string
	for _, r := range rows {
		var cells []string
		for _, v := range r {
			text, _ := yson.MarshalFormat(v, yson.FormatText)
			cells = append(cells, string(text))
		}
		lines = append(lines, strings.Join(cells, " "))
	}
	if got := strings.Join(lines, ", "); got != want || err != nil {
		t.Errorf("got %s (%+v)\nwant %s", got, err, want)
	}
}

// literal returns the rows of a YSON list of lists.
func literal(t *testing.T, text string, types ...expr.Type) *plan.Values {
	t.Helper()
	var rows [][]row.Value
	if err := yson.Unmarshal([]byte(text), &rows); err != nil {
		t.Fatal(err)
	}
	n := &plan.Values{Rows: make([][]*expr.Expr, len(rows))}
	for c, typ := range types {
		n.Out = append(n.Out, expr.NewColumn("c", typ))
		for i := range rows {
			n.Rows[i] = append(n.Rows[i], expr.Const(typ, rows[i][c]))
		}
	}
	return n
}

func compare(op expr.Op, a, b *expr.Expr) *expr.Expr { return expr.New(op, expr.Boolean, 0, a, b) }

func TestAggregates(t *testing.T) {
	in := literal(t, `[[#;"z";#]; [4;"a";{x=1;y={z=2}}]; [1;#;{x=-1}]; [7;"c";{y={z=3}}]]`, expr.Int64, expr.String, expr.Any)
	n, s, dict := in.Out[0], in.Out[1], in.Out[2]
	got, err := query(t.Context(), t, whole(groupBy(in, nil,
		aggregateOf(plan.First, expr.Int64, n), aggregateOf(plan.ArgMin, expr.String, s, n), aggregateOf(plan.ArgMax, expr.String, s, n),
		aggregateOf(plan.VarPop, expr.Double, n), aggregateOf(plan.StddevSamp, expr.Double, n),
		aggregateOf(plan.StringAgg, expr.String, s, expr.Const(expr.String, row.String("-"))),
		aggregateOf(plan.ArrayAgg, expr.Any, n), aggregateOf(plan.ArrayAgg, expr.Any, n, expr.Const(expr.Boolean, row.Boolean(true))),
		aggregateOf(plan.DictSum, expr.Any, dict))), Options{})
	expect(t, got, err, `4 # c 6. 3. z-a-c [#;4;1;7;] [4;1;7;] {y={z=5;};}`)
}

func TestCheckedSum(t *testing.T) {
	in := literal(t, `[[9223372036854775807]; [1]]`, expr.Int64)
	sum := aggregateOf(plan.Sum, expr.Int64, in.Out[0])
	got, err := query(t.Context(), t, whole(groupBy(in, nil, sum)), Options{})
	expect(t, got, err, "-9223372036854775808")
	sum.Rules = expr.Checked
	if _, err := query(t.Context(), t, whole(groupBy(in, nil, sum)), Options{}); err == nil || !strings.Contains(err.Error(), "overflow") {
		t.Errorf("a checked sum gave %v", err)
	}
}

func TestTotals(t *testing.T) {
	for totals, want := range map[plan.Totals]string{plan.TotalsBeforeHaving: "c 7, # 13", plan.TotalsAfterHaving: "c 7, # 12"} {
		in := literal(t, `[[a;1]; [b;5]; [c;3]; [c;4]]`, expr.String, expr.Int64)
		g := groupBy(in, in.Out[:1], aggregateOf(plan.Sum, expr.Int64, in.Out[1]))
		sum := g.Aggregates[0].Out
		g.Totals, g.Having = totals, compare(expr.OpGt, sum, integer(1))
		best := &plan.Limit{Input: &plan.Sort{Input: g, Keys: []plan.SortKey{{Expr: sum, Descending: true}}}, Count: integer(1)}
		got, err := query(t.Context(), t, whole(best), Options{})
		expect(t, got, err, want)
	}
}

func TestWindowFunctions(t *testing.T) {
	in := literal(t, `[[30]; [10]; [20]; [20]; [40]]`, expr.Int64)
	x, w := in.Out[0], &plan.Window{Input: in, Order: []plan.SortKey{{Expr: in.Out[0]}}}
	for _, a := range []plan.Aggregate{
		aggregateOf(plan.RowNumber, expr.Int64), aggregateOf(plan.Rank, expr.Int64), aggregateOf(plan.DenseRank, expr.Int64),
		aggregateOf(plan.Ntile, expr.Int64, integer(3)), aggregateOf(plan.PercentRank, expr.Double), aggregateOf(plan.CumeDist, expr.Double),
		aggregateOf(plan.Lag, expr.Int64, x), aggregateOf(plan.Lead, expr.Int64, x, integer(2), integer(0)),
		aggregateOf(plan.FirstValue, expr.Int64, x), aggregateOf(plan.LastValue, expr.Int64, x), aggregateOf(plan.NthValue, expr.Int64, x, integer(4)),
	} {
		w.Calls = append(w.Calls, plan.WindowCall{Aggregate: a, Frame: plan.Frame{Start: plan.FrameBound{Unbounded: true}}})
	}
	got, err := query(t.Context(), t, whole(w), Options{})
	expect(t, got, err, "10 1 1 1 1 0. 0.2 # 20 10 10 #, 20 2 2 2 1 0.25 0.6 10 30 10 20 #, 20 3 2 2 2 0.25 0.6 20 40 10 20 #, "+
		"30 4 4 3 2 0.75 0.8 20 0 10 30 30, 40 5 5 4 3 1. 1. 30 0 10 40 30")
}

func TestLongSlidingFrames(t *testing.T) {
	const rows, width = 5000, 3500
	table := numbers(rows)
	s := table.scan(0)
	w := &plan.Window{Input: s, Order: []plan.SortKey{{Expr: s.Out[0]}}, Calls: []plan.WindowCall{{
		Aggregate: aggregateOf(plan.Sum, expr.Int64, s.Out[0]), Frame: plan.Frame{Unit: plan.Rows, End: plan.FrameBound{At: integer(width)}},
	}}}
	got, err := query(t.Context(), t, plan.Query{Root: w, Output: []*expr.Column{w.Calls[0].Out}}, Options{Tables: []scan.Table{table}})
	if err != nil || len(got) != rows {
		t.Fatalf("%d rows, %v", len(got), err)
	}
	for i, r := range got {
		if last := min(i+width, rows-1); r[0].Int64() != int64((i+last)*(last-i+1)/2) {
			t.Fatalf("the sum from row %d is %d", i, r[0].Int64())
		}
	}
}

func TestArrayJoin(t *testing.T) {
	for left, want := range map[bool]string{false: "1 10 a, 1 30 #", true: "1 10 a, 1 30 #, 2 # #, 3 # #"} {
		in := literal(t, `[[1;[10;20;30];[a]]; [2;[];#]; [3;[20];[b]]]`, expr.Int64, expr.Any, expr.Any)
		x, y := expr.NewColumn("x", expr.Int64), expr.NewColumn("y", expr.String)
		j := &plan.ArrayJoin{
			Input: in, Lists: []plan.Binding{{Out: x, Expr: in.Out[1]}, {Out: y, Expr: in.Out[2]}},
			On: compare(expr.OpNe, x, integer(20)), Left: left,
		}
		got, err := query(t.Context(), t, plan.Query{Root: j, Output: []*expr.Column{in.Out[0], x, y}}, Options{})
		expect(t, got, err, want)
	}
}

func TestLookupJoinReadsOnlyWhatItNeeds(t *testing.T) {
	table, in := numbers(100), literal(t, `[[7]; [500]; [3]; [7]]`, expr.Int64)
	s := table.scan(0)
	j := &plan.Join{
		Kind: plan.Left, Left: in, Right: s, LeftKeys: in.Out, RightKeys: s.Out[:1],
		Lookup: func(keys []row.Value) ([]row.Value, error) { return []row.Value{keys[0]}, nil },
	}
	got, err := query(t.Context(), t, plan.Query{Root: j, Output: []*expr.Column{in.Out[0], s.Out[0]}},
		Options{Tables: []scan.Table{table}, InputRowLimit: 2})
	expect(t, got, err, "7 7, 500 #, 3 3, 7 7")
}

func TestScalarSubqueryHasOneRow(t *testing.T) {
	j := &plan.Join{Kind: plan.Single, Left: literal(t, `[[1]]`, expr.Int64), Right: literal(t, `[[1]; [2]]`, expr.Int64)}
	if _, err := query(t.Context(), t, whole(j), Options{}); err == nil || !strings.Contains(err.Error(), "more than one row") {
		t.Errorf("got %v", err)
	}
}

func TestRowLimits(t *testing.T) {
	table := numbers(100)
	for _, c := range []struct {
		o           Options
		limit, rows int
		err         error
	}{
		{Options{InputRowLimit: 100, OutputRowLimit: 100}, 1000, 100, nil},
		{Options{InputRowLimit: 5}, 5, 5, nil},
		{Options{InputRowLimit: 99}, 1000, 99, yterrors.CodeQueryInputRowCountLimitExceeded},
		{Options{OutputRowLimit: 22}, 1000, 22, yterrors.CodeQueryOutputRowCountLimitExceeded},
		{Options{InputRowLimit: 7, Truncate: true}, 1000, 7, nil},
		{Options{OutputRowLimit: 7, Truncate: true}, 1000, 7, nil},
	} {
		c.o.Tables, c.o.Params = []scan.Table{table}, []row.Value{row.Int64(int64(c.limit))}
		got, err := query(t.Context(), t, whole(&plan.Limit{Input: table.scan(0), Count: expr.Param(expr.Int64, 0)}), c.o)
		if len(got) != c.rows || !errors.Is(err, c.err) {
			t.Errorf("%+v: %d rows and %v, want %d and %v", c.o, len(got), err, c.rows, c.err)
		}
	}
}

func TestBlocksAreSkipped(t *testing.T) {
	table := numbers(1000)
	s := table.scan(0)
	q := plan.Query{Output: s.Out[:1], Root: &plan.Limit{Count: integer(2), Input: &plan.Sort{
		Keys: []plan.SortKey{{Expr: s.Out[0]}}, Input: &plan.Filter{Input: s, Where: compare(expr.OpGe, s.Out[0], integer(500))},
	}}}
	got, err := query(t.Context(), t, q, Options{Tables: []scan.Table{table}, Workers: 1})
	if expect(t, got, err, "500, 501"); table.blocksRead.Load() != 1 {
		t.Errorf("%d blocks were read", table.blocksRead.Load())
	}
}

func TestJoinOrder(t *testing.T) {
	tables := []*memTable{numbers(10), numbers(1000), numbers(100)}
	small, large, middle := tables[0].scan(0), tables[1].scan(1), tables[2].scan(2)
	where := expr.And(compare(expr.OpEq, large.Out[1], middle.Out[0]), compare(expr.OpEq, small.Out[0], middle.Out[1]),
		compare(expr.OpLt, small.Out[3], integer(5)))
	q := plan.Query{
		Root:   &plan.Filter{Where: where, Input: &plan.Join{Left: &plan.Join{Left: small, Right: large}, Right: middle}},
		Output: large.Out[2:3],
	}
	p, err := Prepare(q, NewSampler(t.Context(), []scan.Table{tables[0], tables[1], tables[2]}, nil, new(Distincts)))
	if err != nil {
		t.Fatal(err)
	}
	const want = `HashJoin inner [k] = [id]
  Scan t1 [k, s]
  HashJoin inner [k] = [id]
    Scan t2 [id, k]
    Scan t0 [id, one] where (one < 5)
`
	if got := p.Explain(); got != want {
		t.Errorf("the plan is\n%swant\n%s", got, want)
	}
}

// TestInterruptions stops each kind of stage in the middle of its input.
func TestInterruptions(t *testing.T) {
	for name, build := range map[string]func(a, b *plan.Scan) plan.Node{
		"filter": func(a, _ *plan.Scan) plan.Node {
			return &plan.Filter{Input: a, Where: compare(expr.OpEq, a.Out[0], a.Out[1])}
		},
		"group": func(a, _ *plan.Scan) plan.Node { return groupBy(a, a.Out[:1]) },
		"sort":  func(a, _ *plan.Scan) plan.Node { return &plan.Sort{Input: a, Keys: []plan.SortKey{{Expr: a.Out[1]}}} },
		"join":  func(a, b *plan.Scan) plan.Node { return &plan.Join{Left: a, Right: b} },
	} {
		for _, want := range []error{yterrors.CodeCanceled, yterrors.CodeGeneric} {
			table := numbers(2000)
			table.blockRows = 10
			ctx, cancel := context.WithCancel(t.Context())
			table.onBlock = func() {
				if table.blocksRead.Load() >= 20 {
					if want == yterrors.CodeGeneric {
						panic("broken source")
					}
					cancel()
				}
			}
			o := Options{Tables: []scan.Table{table}, Workers: 3, Budget: budget.New(1 << 30)}
			_, err := query(ctx, t, whole(build(table.scan(0), table.scan(0))), o)
			if cancel(); !errors.Is(err, want) || table.blocksRead.Load() > 40 {
				t.Errorf("%s: %v after %d blocks, want %v", name, err, table.blocksRead.Load(), want)
			}
		}
	}
}
