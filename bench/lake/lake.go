// Package lake measures filtered aggregates over the tables of the catalog: Parquet and Iceberg beside
// DuckDB on the same files, and ORC and Delta Lake beside miniyt on Parquet. It needs cgo.
package lake

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/bench/harness"
)

// Workloads are the comparisons of this package.
var Workloads = []harness.Workload{
	{Name: "lake/parquet", Run: func(b *harness.B) {
		t := newTrial(b)
		t.compare("lake/parquet", plainTable, t.duckDB(t.file), 1)
	}},
	{Name: "lake/iceberg", Run: func(b *harness.B) {
		t := newTrial(b)
		t.compare("lake/iceberg", icebergTable, t.duckDB(t.addIceberg()), 1)
	}},
	{Name: "lake/orc", Run: func(b *harness.B) {
		t := newTrial(b)
		t.addORC()
		t.compare("lake/orc", orcTable, t.miniyt("miniyt on Parquet", plainTable), 1.5)
	}},
	{Name: "lake/delta", Run: func(b *harness.B) {
		t := newTrial(b)
		t.addDelta()
		t.compare("lake/delta", deltaTable, t.miniyt("miniyt on Parquet", plainTable), 1.5)
	}},
}

// queries have a place for the table, and give rows of [total].
var queries = []struct{ name, text string }{
	{"filter and sum", "SELECT 'all' AS label, count(*) AS n, sum(amount) AS amount FROM %s WHERE amount < 500 AND flag"},
	{"filter and group", "SELECT category AS label, count(*) AS n, sum(amount) AS amount FROM %s WHERE item %% 4 = 1 GROUP BY category ORDER BY category"},
}

type total struct {
	Label  string  `yson:"label"`
	N      int64   `yson:"n"`
	Amount float64 `yson:"amount"`
}

// agrees allows for sums that were added in another order.
func (t total) agrees(other total) bool {
	return t.Label == other.Label && t.N == other.N && math.Abs(t.Amount-other.Amount) <= 1e-9*t.Amount
}

// engine runs one of the queries over its table.
type engine struct {
	name string
	run  func(query string) ([]total, error)
}

func (t *trial) miniyt(name, table string) engine {
	return engine{name, func(query string) (totals []total, _ error) {
		for row, err := range miniyt.Query[total](context.Background(), t.ours, fmt.Sprintf(query, "default."+table)) {
			if err != nil {
				return nil, err
			}
			totals = append(totals, row)
		}
		return totals, nil
	}}
}

func (t *trial) duckDB(files string) engine {
	return engine{"DuckDB", func(query string) (totals []total, _ error) {
		rows, err := t.duck.Query(fmt.Sprintf(query, quoted(files)))
		if err != nil {
			return nil, err
		}
		defer rows.Close()
		for err == nil && rows.Next() {
			var row total
			err = rows.Scan(&row.Label, &row.N, &row.Amount)
			totals = append(totals, row)
		}
		return totals, errors.Join(err, rows.Err())
	}}
}

// compare times the two in turn, so that a slow spell of the machine hits both alike.
func (t *trial) compare(name, table string, peer engine, ratio float64) {
	const rounds = 7
	for _, q := range queries {
		times := t.Compare(name+": "+q.name, "ms")
		times.Want(peer.name, ratio)
		for range rounds {
			var answers [2][]total
			for i, e := range []engine{peer, t.miniyt(harness.Ours, table)} {
				times.Once(e.name, 1, func() (err error) {
					answers[i], err = e.run(q.text)
					return err
				})
			}
			if len(answers[0]) == 0 || !slices.EqualFunc(answers[0], answers[1], total.agrees) {
				t.Fatalf("%s: %s answers %v, but miniyt %v", q.name, peer.name, answers[0], answers[1])
			}
		}
	}
}
