package literal

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/miniyt/miniyt/internal/base/simd"
)

// typo changes one byte of a text, now and then.
func typo(r *rand.Rand, text string) (string, *simd.Digits) {
	const bytes = "0019-.:TZ e"
	changed := []byte(text)
	if r.IntN(3) == 0 {
		changed[r.IntN(len(changed))] = bytes[r.IntN(len(bytes))]
	}
	var digits [1]simd.Digits
	simd.ReadDigits(digits[:], []string{string(changed)})
	return string(changed), &digits[0]
}

func TestQuickNumbersAreThoseOfStrconv(t *testing.T) {
	r, shortest := rand.New(rand.NewPCG(1, 2)), 0
	for range 300_000 {
		f := math.Ldexp(float64(int64(r.Uint64())>>r.IntN(64)|1), -r.IntN(70))
		text, digits := typo(r, strconv.FormatFloat(f, 'f', max(-1, r.IntN(30)-12), 64))
		n, ok := QuickNumber(text, digits)
		if !ok {
			continue
		}
		want, err := strconv.ParseFloat(text, 64)
		if got, ok := n.Float(); err != nil || Plain(text) <= Code || ok && math.Float64bits(got) != math.Float64bits(want) {
			t.Fatalf("%s is read as %v, want %v (%v)", text, got, want, err)
		}
		if whole, _ := strconv.ParseInt(text, 10, 64); n.Scale == 0 && n.Int() != whole {
			t.Fatalf("%s is read as the integer %d", text, n.Int())
		}
		var quick, slow Size
		quick.AddNumber(text, n)
		slow.Add(text)
		if quick != slow {
			t.Fatalf("%s has the size %+v, want %+v", text, quick, slow)
		}
		shortest += int(simd.Bit(!n.Exact() && n.Shortest()))
	}
	if shortest < 10_000 {
		t.Errorf("only %d long numbers were known for printed doubles", shortest)
	}
}

func TestQuickTimesAreThoseOfTime(t *testing.T) {
	r, read := rand.New(rand.NewPCG(1, 2)), 0
	layouts := []string{time.DateOnly, time.DateTime, time.RFC3339, time.DateTime + ".000", "2006-01-02T15:04:05.999999Z", time.RFC3339Nano}
	for range 100_000 {
		text, digits := typo(r, time.Unix(r.Int64N(3e11)-6e10, r.Int64N(1e9)).UTC().Format(layouts[r.IntN(len(layouts))]))
		micros, hasClock, ok := QuickTime(text, digits)
		if !ok {
			continue
		}
		read++
		if want, wantClock, ok := Time(text, false); !ok || micros != want || hasClock != wantClock {
			t.Fatalf("%s is read as %d, want %d (%v)", text, micros, want, ok)
		}
	}
	if read < 50_000 {
		t.Errorf("only %d were read", read)
	}
}
