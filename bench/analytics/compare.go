package analytics

import (
	"fmt"
	"maps"
	"math"
	"runtime"
	"slices"
	"strconv"

	"github.com/miniyt/miniyt/bench/harness"
)

// Workloads are the comparisons of this package.
var Workloads = []harness.Workload{
	{Name: "query/duckdb", Run: besideDuckDB},
	{Name: "query/sqlite", Run: besideSQLite},
	{Name: "query/tpch", Run: tpch},
	{Name: "query/parquet", Run: parquet},
	{Name: "query/csv", Run: csvBesideDuckDB},
}

const fasterDuckDB = "the faster DuckDB"

func besideDuckDB(b *harness.B) {
	tables := factTables(b.Size(10_000_000))
	engines := append(openDuckDB(b, tables), openOurs(b, tables))
	ours, theirs := 1.0, 1.0
	for _, q := range sixQueries {
		c := measure(b, "query/"+q.name, q, engines)
		c.Record(fasterDuckDB, min(c.Median(engines[0].name), c.Median(engines[1].name)))
		c.Want(fasterDuckDB, 2)
		ours, theirs = ours*c.Median(harness.Ours), theirs*c.Median(fasterDuckDB)
	}
	mean := b.Compare("query/geometric mean of the six", "ms")
	mean.Record(harness.Ours, math.Pow(ours, 1/float64(len(sixQueries))))
	mean.Record(fasterDuckDB, math.Pow(theirs, 1/float64(len(sixQueries))))
	mean.Want(fasterDuckDB, 1)
}

// besideSQLite has a tenth of the rows, to end in reasonable time, and one core, as SQLite uses.
func besideSQLite(b *harness.B) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	tables := factTables(b.Size(1_000_000))
	engines := []engine{openSQLite(b, tables), openOurs(b, tables)}
	for _, q := range sixQueries {
		measure(b, "query/1M rows, one core: "+q.name, q, engines)
	}
}

func tpch(b *harness.B) {
	tables := tpchTables(b.Size(10_000))
	engines := append(openDuckDB(b, tables), openOurs(b, tables))
	for _, q := range tpchQueries {
		measure(b, "query/"+q.name, q, engines)
	}
}

// query is a statement to time. One that creates the table "result" has a check, whose answer is
// compared in its place.
type query struct{ name, text, check string }

// measure times a query on each engine in turn, so that a slow spell of the machine hits all alike.
func measure(b *harness.B, name string, q query, engines []engine) *harness.Comparison {
	c, rounds := b.Compare(name, "ms"), 5
	if q.check != "" {
		rounds = 3
	}
	for range rounds {
		answers := make([][]record, len(engines))
		for i, e := range engines {
			var err error
			c.Once(e.name, 1, func() error {
				answers[i], err = e.query(q.text)
				return err
			})
			if q.check != "" {
				answers[i], err = e.query(q.check)
				b.Check(err)
				b.Check(e.drop("result"))
			}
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
