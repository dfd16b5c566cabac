package operations

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"runtime/metrics"
	"time"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/bench/harness"
	"github.com/miniyt/miniyt/ops"
)

type record struct {
	Key     int64  `yson:"key"`
	Payload string `yson:"payload"`
}

// recordWeight is the data weight of a record.
const recordWeight = 1 + 8 + 96

// spillingSort sorts ten times the memory budget, on disk, and takes the peak of the live heap.
func spillingSort(b *harness.B) {
	budget := max(b.Size(64<<20), 8<<20)
	ctx, rows, before := context.Background(), 10*budget/recordWeight+1, harness.HeapInUse()
	c := open(b, miniyt.Dir(b.TempDir()), miniyt.MemoryBudget(int64(budget)))
	b.Check(miniyt.WriteRows(ctx, c, in, func(yield func(record) bool) {
		r := rand.New(rand.NewPCG(1, 1))
		for i := 0; i < rows && yield(record{r.Int64(), fmt.Sprintf("%048x%048x", r.Uint64(), r.Uint64())}); i++ {
		}
	}))
	done := make(chan error)
	go func() { done <- ops.Sort("key").From(in).To(out).Run(ctx, c) }()
	peak, err := peakHeap(done)
	b.Check(err)
	var sorted int
	if b.Check(c.GetNode(ctx, out.Attr("row_count"), &sorted, nil)); sorted != rows {
		b.Fatalf("%d rows of %d are sorted", sorted, rows)
	}
	comparison := b.Compare("peak heap of a sort of ten budgets", "MiB")
	comparison.Record(harness.Ours, (peak-before)/(1<<20))
	comparison.Record("the budget", float64(budget)/(1<<20))
	comparison.Want("the budget", 1)
}

// peakHeap collects garbage over and over until done, and returns the most that survived.
func peakHeap(done <-chan error) (peak float64, err error) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for tick := time.Tick(10 * time.Millisecond); ; {
		select {
		case err := <-done:
			return peak, err
		case <-tick:
			runtime.GC()
			metrics.Read(live)
			peak = max(peak, float64(live[0].Value.Uint64()))
		}
	}
}
