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
	budget := max(b.Size(64<<20), 32<<20)
	ctx, rows, before := context.Background(), 10*budget/recordWeight+1, harness.HeapInUse()
	c := open(b, miniyt.Dir(b.TempDir()), miniyt.MemoryBudget(int64(budget)))
	b.Check(miniyt.WriteRows(ctx, c, in, func(yield func(record) bool) {
		r := rand.New(rand.NewPCG(1, 1))
		for i := 0; i < rows && yield(record{r.Int64(), fmt.Sprintf("%048x%048x", r.Uint64(), r.Uint64())}); i++ {
		}
	}))
	done := make(chan error)
	go func() { done <- ops.Sort("key").From(in).To(out).Run(ctx, c) }()
	peak, raw, err := peakHeap(done, uint64(budget/8))
	b.Check(err)
	if peak == 0 {
		b.Fatalf("no collection was quiet enough to measure the heap")
	}
	var sorted int
	b.Check(c.GetNode(ctx, out.Attr("row_count"), &sorted, nil))
	if sorted != rows {
		b.Fatalf("%d rows of %d are sorted", sorted, rows)
	}
	comparison := b.Compare("peak heap of a sort of ten budgets", "MiB")
	comparison.Record(harness.Ours, (peak-before)/(1<<20))
	comparison.Record("the budget", float64(budget)/(1<<20))
	comparison.Want("the budget", 1)
	comparison = b.Compare("the same, with garbage made during a collection", "MiB")
	comparison.Record(harness.Ours, (raw-before)/(1<<20))
	comparison.Record("the budget", float64(budget)/(1<<20))
}

// peakHeap collects garbage over and over until done, and returns the most that survived. Whatever is
// allocated during a collection survives it, garbage or not. So settled counts only the collections
// that saw at most slack bytes allocated, and overstates by no more; raw counts them all.
func peakHeap(done <-chan error, slack uint64) (settled, raw float64, err error) {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/heap/allocs:bytes"}}
	for tick := time.Tick(2 * time.Millisecond); ; {
		select {
		case err := <-done:
			return settled, raw, err
		case <-tick:
		}
		metrics.Read(samples)
		before := samples[1].Value.Uint64()
		runtime.GC()
		metrics.Read(samples)
		live := float64(samples[0].Value.Uint64())
		raw = max(raw, live)
		if samples[1].Value.Uint64()-before <= slack {
			settled = max(settled, live)
		}
	}
}
