package keytable

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/miniyt/miniyt/internal/data/row"
)

// TestIntegersOfEverySpread covers the three ways in which a finished table is searched.
func TestIntegersOfEverySpread(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, spread := range []int64{2000, 200_000, math.MaxInt64} {
		table, model := New(t.Context(), []row.Kind{row.KindInt64}), map[row.Value]uint32{}
		keys := row.Vector{Kind: row.KindInt64}
		for _, insert := range []bool{true, true, false} {
			if !insert {
				table.Finish()
				keys.Append(row.Int64(math.MinInt64))
			}
			for range 700 {
				keys.Append(row.Int64(r.Int64N(spread) - spread/2))
			}
			keys.Append(row.Value{})
			ids, err := table.Finder(insert).Find([]row.Vector{keys}, keys.Len())
			if err != nil {
				t.Fatal(err)
			}
			for i, id := range ids {
				want, known := model[keys.Value(i)]
				if !known {
					if want = None; insert {
						want = uint32(len(model))
						model[keys.Value(i)] = want
					}
				}
				if id != want {
					t.Fatalf("spread %d: key %v has number %d, want %d", spread, keys.Value(i), id, want)
				}
			}
		}
	}
}

func TestDoublesAreEqualAsTheyCompare(t *testing.T) {
	keys := row.Vector{Kind: row.KindDouble}
	for _, x := range []float64{0, math.NaN(), math.Copysign(0, -1), -math.NaN()} {
		keys.Append(row.Double(x))
	}
	table := New(t.Context(), []row.Kind{row.KindDouble})
	if ids, err := table.Finder(true).Find([]row.Vector{keys}, 4); err != nil || table.Len() != 2 {
		t.Fatalf("numbers %v, error %v", ids, err)
	}
}
