package analytics

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/miniyt/miniyt/bench/harness"
)

// Workloads are the comparisons of this package.
var Workloads = []harness.Workload{
	{Name: "query/parquet", Run: parquet},
	{Name: "query/csv", Run: csvBesideDuckDB},
}

// query is a statement to time.
type query struct{ name, text string }

// measure times a query on each engine in turn, so that a slow spell of the machine hits all alike.
func measure(b *harness.B, name string, q query, engines []engine) *harness.Comparison {
	const rounds = 5
	c := b.Compare(name, "ms")
	for range rounds {
		answers := make([][]record, len(engines))
		for i, e := range engines {
			var err error
			c.Once(e.name, 1, func() error {
				answers[i], err = e.query(q.text)
				return err
			})
			if !slices.EqualFunc(answers[0], answers[i], func(x, y record) bool { return maps.EqualFunc(x, y, agree) }) {
				b.Fatalf("%s: %s answers %v, but %s %v", q.name, engines[0].name, answers[0], e.name, answers[i])
			}
		}
	}
	return c
}

// agree compares numbers whatever their Go type, allowing for sums that were added in another order.
func agree(x, y any) bool {
	first, second := fmt.Sprint(x), fmt.Sprint(y)
	a, errA := strconv.ParseFloat(first, 64)
	b, errB := strconv.ParseFloat(second, 64)
	_, inexact := x.(float64)
	return first == second || inexact && errA == nil && errB == nil && math.Abs(a-b) <= 1e-9*math.Abs(a)
}
