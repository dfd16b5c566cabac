package files

import (
	"context"
	"database/sql"
	"fmt"
	"math"
	"slices"

	"github.com/miniyt/miniyt"
)

// orders is DuckDB's query for so many generated rows.
const orders = `SELECT i AS id,
	(hash(i, 1) %% 100000)::BIGINT AS customer,
	CASE WHEN hash(i, 2) %% 10 > 0 THEN (hash(i, 3) %% 50)::INTEGER END AS quantity,
	((hash(i, 4) %% 10000000)::BIGINT * 0.01)::DECIMAL(12, 2) AS price,
	(hash(i, 5) %% 1000000007) / 1000000.007::DOUBLE AS score,
	hash(i, 6) %% 3 = 0 AS paid,
	DATE '2015-01-01' + (hash(i, 7) %% 3650)::INTEGER AS due,
	TIMESTAMP '2020-01-01' + to_milliseconds((hash(i, 8) %% 100000000000)::BIGINT) AS placed,
	'region-' || hash(i, 9) %% 40 AS region,
	CASE WHEN hash(i, 10) %% 5 > 0 THEN
		['Leave at the door ', 'Call first, then ring ', 'Fragile: "glass" ', 'Livré à l''accueil ']
			[1 + (hash(i, 11) %% 4)::INTEGER] || md5(i::VARCHAR) || repeat(' and more', (hash(i, 12) %% 6)::INTEGER)
	END AS note
FROM range(%d) r(i)`

// A file's name goes between report and reportEnd.
const (
	report = `SELECT region, count(*) AS orders, CAST(sum(quantity) AS BIGINT) AS items,
		CAST(sum(price) AS DOUBLE) AS revenue FROM `
	reportEnd = ` WHERE due >= DATE '2017-01-01' GROUP BY region ORDER BY region`
)

// total is a row of the report.
type total struct {
	Region  string  `yson:"region"`
	Orders  int64   `yson:"orders"`
	Items   int64   `yson:"items"`
	Revenue float64 `yson:"revenue"`
}

func duckTotals(db *sql.DB, text string) (totals []total, _ error) {
	rows, err := db.Query(text)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var t total
		if err := rows.Scan(&t.Region, &t.Orders, &t.Items, &t.Revenue); err != nil {
			return nil, err
		}
		totals = append(totals, t)
	}
	return totals, rows.Err()
}

func ourTotals(c miniyt.Client, text string) (totals []total, _ error) {
	for t, err := range miniyt.Query[total](context.Background(), c, text) {
		if err != nil {
			return nil, err
		}
		totals = append(totals, t)
	}
	return totals, nil
}

// compareTotals allows for doubles that were added in another order.
func compareTotals(ours, theirs []total) error {
	agree := func(a, b total) bool {
		near := math.Abs(a.Revenue-b.Revenue) <= 1e-9*b.Revenue
		a.Revenue = b.Revenue
		return near && a == b
	}
	if len(ours) == 0 || !slices.EqualFunc(ours, theirs, agree) {
		return fmt.Errorf("miniyt answers %v, but DuckDB %v", ours, theirs)
	}
	return nil
}
