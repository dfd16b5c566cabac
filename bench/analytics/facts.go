package analytics

import (
	"fmt"
	"iter"
	"math/rand/v2"
)

type fact struct {
	ID       int64   `yson:"id"`
	Account  int64   `yson:"account"` // a tenth as many values as rows, scattered widely
	Amount   float64 `yson:"amount"`
	Category string  `yson:"category"` // 100 values of 8 bytes
	Note     string  `yson:"note"`     // 12 bytes, nearly all distinct
	Flag     bool    `yson:"flag"`
	Item     int64   `yson:"item"` // a key of items, which has a hundredth of the rows
}

type item struct {
	ID     int64   `yson:"id"`
	Weight float64 `yson:"weight"`
}

// generate returns n rows that are the same on every iteration.
func generate[T any](seed uint64, n int, next func(r *rand.Rand, i int64) T) iter.Seq[T] {
	return func(yield func(T) bool) {
		r := rand.New(rand.NewPCG(seed, seed))
		for i := range int64(n) {
			if !yield(next(r, i)) {
				return
			}
		}
	}
}

func itemCount(facts int) int { return max(1, facts/100) }

func facts(rows int) iter.Seq[fact] {
	accounts, items := max(1, rows/10), itemCount(rows)
	categories := make([]string, 100)
	for i := range categories {
		categories[i] = fmt.Sprintf("cat-%04d", i)
	}
	return generate(1, rows, func(r *rand.Rand, i int64) fact {
		return fact{
			ID: i, Account: int64(r.Uint64N(uint64(accounts)) * 0xd1342543de82ef95 >> 1), Amount: r.Float64() * 1000,
			Category: pick(r, categories), Note: fmt.Sprintf("%012x", r.Uint64()>>16), Flag: r.IntN(2) == 0, Item: r.Int64N(int64(items)),
		}
	})
}

func factTables(rows int) []table {
	return []table{
		newTable("facts", facts(rows)),
		newTable("items", generate(2, itemCount(rows), func(r *rand.Rand, i int64) item { return item{ID: i, Weight: r.Float64()} })),
	}
}

func pick[T any](r *rand.Rand, choices []T) T { return choices[r.IntN(len(choices))] }

// The large results stay inside the engine: fetching millions of rows would time the peers' drivers.
var sixQueries = []query{
	{name: "filter and sum", text: "SELECT count(*) AS n, sum(amount) AS total FROM {facts} WHERE amount < 500 AND flag"},
	{name: "group into 100", text: "SELECT category, count(*) AS n, sum(amount) AS total FROM {facts} GROUP BY category ORDER BY category"},
	{name: "group into a tenth", text: `SELECT count(*) AS accounts, sum(n * n) AS squares, max(total) AS most
		FROM (SELECT account, count(*) AS n, sum(amount) AS total FROM {facts} GROUP BY account) AS g`},
	{name: "top 10", text: "SELECT id, amount FROM {facts} ORDER BY amount DESC LIMIT 10"},
	{name: "join", text: "SELECT count(*) AS n, sum(f.amount * i.weight) AS total FROM {facts} AS f JOIN {items} AS i ON f.item = i.id"},
	{
		name: "sort into a table",
		text: "CREATE TABLE {result} AS SELECT id, account, amount, category, note, flag FROM {facts} ORDER BY amount",
		check: `SELECT count(*) AS n, sum(id) AS ids, max(note) AS note FROM {result}
			UNION ALL SELECT id, account, note FROM (SELECT * FROM {result} LIMIT 20 OFFSET 1000) AS page`,
	},
}
