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
	Item     int64   `yson:"item"` // a hundredth as many values as rows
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

func facts(rows int) iter.Seq[fact] {
	accounts, items := max(1, rows/10), max(1, rows/100)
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

func pick[T any](r *rand.Rand, choices []T) T { return choices[r.IntN(len(choices))] }
