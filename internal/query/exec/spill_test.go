package exec

import (
	"errors"
	"runtime"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/miniyt/miniyt/internal/base/budget"
	"github.com/miniyt/miniyt/internal/base/vfs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// numbers returns a table of id (ascending), k (scattered, with repeats and nulls), s (k as text)
// and one (a constant).
func numbers(rows int) *memTable {
	t := &memTable{
		names: []string{"id", "k", "s", "one"}, types: []expr.Type{expr.Int64, expr.Int64, expr.String, expr.Int64},
		blockRows: min(1000, rows/10+1),
	}
	for i := range rows {
		k := i * 7919 % (rows*3/4 + 1)
		values := []row.Value{row.Int64(int64(i)), row.Int64(int64(k) * 2), row.String(strconv.Itoa(k)), row.Int64(1)}
		if i%1000 == 999 {
			values[1] = row.Value{}
		}
		t.rows = append(t.rows, values)
	}
	return t
}

// countingScratch counts the files that are made and closed.
type countingScratch struct {
	vfs.Scratch
	made, closed atomic.Int64
}

type countedFile struct {
	vfs.TempFile
	closed *atomic.Int64
}

func (s *countingScratch) Create() (vfs.TempFile, error) {
	s.made.Add(1)
	f, err := s.Scratch.Create()
	return countedFile{f, &s.closed}, err
}

func (f countedFile) Close() error {
	f.closed.Add(1)
	return f.TempFile.Close()
}

func aggregateOf(f plan.Func, t expr.Type, args ...*expr.Expr) plan.Aggregate {
	return plan.Aggregate{Out: expr.NewColumn(f.String(), t), Func: f, Args: args}
}

func groupBy(in plan.Node, keys []*expr.Expr, aggregates ...plan.Aggregate) *plan.Group {
	g := &plan.Group{Input: in, Aggregates: aggregates}
	for _, k := range keys {
		g.Keys = append(g.Keys, plan.Binding{Out: expr.NewColumn(k.String(), k.Type), Expr: k})
	}
	return g
}

func whole(n plan.Node) plan.Query { return plan.Query{Root: n, Output: n.Columns()} }

func TestSpillingChangesNoResult(t *testing.T) {
	table := numbers(16000)
	join := func(kind plan.JoinKind) func(a, b *plan.Scan) plan.Node {
		return func(a, b *plan.Scan) plan.Node {
			return &plan.Join{
				Kind: kind, Left: a, Right: b, LeftKeys: a.Out[:1], RightKeys: b.Out[1:2], Mark: expr.NewColumn("mark", expr.Boolean),
			}
		}
	}
	for name, build := range map[string]func(a, b *plan.Scan) plan.Node{
		"sort": func(a, _ *plan.Scan) plan.Node {
			return &plan.Sort{Input: a, Keys: []plan.SortKey{{Expr: a.Out[2]}}}
		},
		"top rows": func(a, _ *plan.Scan) plan.Node {
			return &plan.Limit{Input: &plan.Sort{Input: a, Keys: []plan.SortKey{{Expr: a.Out[2]}, {Expr: a.Out[0]}}}, Count: integer(8000)}
		},
		"common query": func(a, b *plan.Scan) plan.Node {
			common := &plan.Common{Query: whole(a)}
			first, second := &plan.Reuse{Of: common, Out: a.Out}, &plan.Reuse{Of: common, Out: b.Out}
			return &plan.UnionAll{Parts: []plan.Query{whole(first), whole(second)}, Out: table.scan(0).Out}
		},
		"group": func(a, _ *plan.Scan) plan.Node {
			id, s := a.Out[0], a.Out[2]
			return groupBy(a, a.Out[1:3], aggregateOf(plan.Sum, expr.Int64, id), aggregateOf(plan.ArgMax, expr.String, s, id),
				aggregateOf(plan.Median, expr.Double, id), aggregateOf(plan.ArrayAgg, expr.Any, id), aggregateOf(plan.Count, expr.Int64))
		},
		"window": func(a, _ *plan.Scan) plan.Node {
			id, s := a.Out[0], a.Out[2]
			wide := plan.Frame{Unit: plan.Groups, Start: plan.FrameBound{Preceding: true, At: integer(5000)}, Exclude: plan.ExcludeRow}
			return &plan.Window{Input: a, Calls: []plan.WindowCall{
				{Aggregate: aggregateOf(plan.Max, expr.String, s), Frame: wide},
				{Aggregate: aggregateOf(plan.Lead, expr.Int64, a.Out[1], id), IgnoreNulls: true},
			}}
		},
		"count distinct": func(a, _ *plan.Scan) plan.Node {
			count := aggregateOf(plan.Count, expr.Int64, a.Out[2])
			count.Distinct = true
			return groupBy(a, nil, count)
		},
		"inner join": join(plan.Inner), "full join": join(plan.Full), "anti join": join(plan.Anti), "mark join": join(plan.Mark),
		"join on one key": func(a, b *plan.Scan) plan.Node {
			a.Filter, a.Ordered = expr.New(expr.OpLt, expr.Boolean, 0, a.Out[0], integer(2)), true
			return &plan.Join{Left: a, Right: b, LeftKeys: a.Out[3:], RightKeys: b.Out[3:]}
		},
	} {
		t.Run(name, func(t *testing.T) {
			run := func(o Options) ([][]row.Value, error) {
				o.Tables, o.Workers = []scan.Table{table}, 2
				return query(t.Context(), t, whole(build(table.scan(0), table.scan(0))), o)
			}
			want, err := run(Options{})
			if err != nil {
				t.Fatal(err)
			}
			scratch := &countingScratch{Scratch: vfs.NewScratch(vfs.NewMem(), "tmp")}
			if got, err := run(Options{Budget: budget.New(1), Scratch: scratch}); err != nil || !sameRows(got, want) {
				t.Errorf("spilling gave %d rows and %+v, want %d rows", len(got), err, len(want))
			}
			if made, closed := scratch.made.Load(), scratch.closed.Load(); made == 0 || made != closed {
				t.Errorf("%d files made, %d closed", made, closed)
			}
			if _, err := run(Options{Budget: budget.New(1)}); name != "count distinct" && !errors.Is(err, yterrors.CodeMemoryLimitExceeded) {
				t.Errorf("with nowhere to spill: %v", err)
			}
		})
	}
}

func TestManyWorkersPartitionLargeGroupings(t *testing.T) {
	table := numbers(70000)
	s := table.scan(0)
	ids := groupBy(s, s.Out[:1], aggregateOf(plan.Count, expr.Int64))
	total := groupBy(ids, nil, aggregateOf(plan.Count, expr.Int64), aggregateOf(plan.Sum, expr.Int64, ids.Aggregates[0].Out))
	table.onBlock = runtime.Gosched
	got, err := query(t.Context(), t, whole(total), Options{Tables: []scan.Table{table}, Workers: 8, Budget: budget.New(1 << 30)})
	expect(t, got, err, "70000 70000")
}

func TestSpillingKeepsTheOrderOfADistinctAggregate(t *testing.T) {
	table := numbers(16000)
	s := table.scan(0)
	id := s.Out[0]
	first, last := aggregateOf(plan.First, expr.Int64, id), aggregateOf(plan.Last, expr.Int64, id)
	first.Distinct, last.Distinct = true, true
	group := groupBy(&plan.Sort{Input: s, Keys: []plan.SortKey{{Expr: id, Descending: true}}}, nil, first, last)
	o := Options{Tables: []scan.Table{table}, Workers: 2, Budget: budget.New(1), Scratch: vfs.NewScratch(vfs.NewMem(), "tmp")}
	got, err := query(t.Context(), t, whole(group), o)
	expect(t, got, err, "15999 0")
}
