package epoch

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

func TestDaysAndTextAgreeWithPackageTime(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		year, month, day := r.IntN(10000)/[]int{1, 100}[r.IntN(2)]*[]int{1, 100}[r.IntN(2)]%10000, r.IntN(14), r.IntN(33)
		want := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
		exists := want.Day() == day && int(want.Month()) == month
		if days, ok := Days(uint32(year), uint32(month), uint32(day)); ok != exists || ok && days*Day != want.UnixMicro() {
			t.Fatalf("%d-%d-%d: %d days, %v", year, month, day, days, ok)
		}
		round := int64(math.Pow10(r.IntN(8)))
		micros := int64(r.Uint64()) >> r.IntN(20) / round * round
		if got, want := Text(micros, Microsecond), time.UnixMicro(micros).UTC().Format(time.DateTime+".999999"); got != want {
			t.Fatalf("%d is printed as %s, want %s", micros, got, want)
		}
	}
}
