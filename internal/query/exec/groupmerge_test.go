package exec

import (
	"sync/atomic"
	"testing"

	"github.com/miniyt/miniyt/internal/base/budget"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
)

// sharedOut returns options under which each worker is sure to read a block of a table of numbers.
func sharedOut(workers, blocks int) Options {
	table := numbers(blocks * row.BatchRows)
	table.blockRows = row.BatchRows
	var arrived atomic.Int64
	all := make(chan struct{})
	table.onBlock = func() {
		if arrived.Add(1) == int64(workers) {
			close(all)
		}
		<-all
	}
	return Options{Tables: []scan.Table{table}, Workers: workers}
}

func TestManyWorkersGroupAsOneDoes(t *testing.T) {
	for name, columns := range map[string][]int{"no key": nil, "one group": {3}, "nullable": {1}, "text and number": {2, 1}, "unique": {0}} {
		t.Run(name, func(t *testing.T) {
			o := sharedOut(12, 24)
			table := o.Tables[0].(*memTable)
			build := func() plan.Query {
				in := table.scan(0)
				var keys []*expr.Expr
				for _, c := range columns {
					keys = append(keys, in.Out[c])
				}
				id, s := in.Out[0], in.Out[2]
				return whole(groupBy(in, keys, aggregateOf(plan.Count, expr.Int64), aggregateOf(plan.Sum, expr.Int64, id),
					aggregateOf(plan.ArgMax, expr.String, s, id), aggregateOf(plan.Median, expr.Double, id)))
			}
			got, err := query(t.Context(), t, build(), o)
			if err != nil {
				t.Fatal(err)
			}
			o.Workers = 1
			want, err := query(t.Context(), t, build(), o)
			if err != nil || !sameRows(got, want) {
				t.Errorf("%d groups differ from the %d of one worker: %v", len(got), len(want), err)
			}
		})
	}
}

func TestMergingWithNoKeysNeedsNoRoomForASecondCopy(t *testing.T) {
	o := sharedOut(16, 16)
	o.Budget = budget.New(5 << 20) // which holds the states once, and not twice
	in := o.Tables[0].(*memTable).scan(0)
	got, err := query(t.Context(), t, whole(groupBy(in, nil, aggregateOf(plan.Mode, expr.Int64, in.Out[0], in.Out[0]))), o)
	if err != nil || len(got) != 1 {
		t.Errorf("%d rows: %v", len(got), err)
	}
}
