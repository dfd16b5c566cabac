package expr

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestDividingByAConstantIsExactOrDeclines(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		d := max(2, uint64(r.Uint32()>>r.IntN(32)))
		multiple := math.MaxUint32 / d * d
		a := []uint64{0, 1, d - 1, d, multiple - 1, multiple, math.MaxUint32, uint64(r.Uint32())}
		quotients, remainders := make([]uint64, len(a)), make([]uint64, len(a))
		if !divideSmall(OpDiv, quotients, a, int64(d)) || !divideSmall(OpMod, remainders, a, int64(d)) {
			t.Fatalf("it declines %d", d)
		}
		for i, x := range a {
			if quotients[i] != x/d || remainders[i] != x%d {
				t.Fatalf("%d by %d gives %d and %d", x, d, quotients[i], remainders[i])
			}
		}
	}
	for _, c := range [][2]int64{{-1, 3}, {1 << 32, 3}, {5, 1}, {5, 0}, {5, -3}, {5, 1 << 32}} {
		if divideSmall(OpMod, make([]uint64, 1), []uint64{uint64(c[0])}, c[1]) {
			t.Errorf("it takes %d by %d", c[0], c[1])
		}
	}
}
