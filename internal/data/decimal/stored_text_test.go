package decimal

import (
	"math/big"
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestStoredTextAgreesWithBigRat(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 0))
	digits := func(n int) (text string) {
		for range n {
			text += string("000123456789"[r.IntN(12)])
		}
		return text
	}
	for range 5000 {
		precision := 1 + r.IntN(76)
		scale := r.IntN(precision + 1)
		text := []string{"", "-"}[r.IntN(2)] + digits(1+r.IntN(precision-scale+1)) + "." + digits(r.IntN(scale+2))
		text += "e" + strconv.Itoa(r.IntN(5)-2)
		want, _ := new(big.Rat).SetString(text)
		shortest, _ := want.FloatPrec()
		if got := Plain(text); got != want.FloatString(shortest) {
			t.Fatalf("Plain(%s) = %s", text, got)
		}
		scaled := new(big.Rat).Mul(want, new(big.Rat).SetInt(bigPower(scale)))
		fits := scaled.IsInt() && scaled.Num().CmpAbs(bigPower(precision)) < 0
		n, _ := ParseNotation(text)
		stored, err := n.Stored(precision, scale)
		if fits != (err == nil) {
			t.Fatalf("%s as decimal(%d,%d): %v", text, precision, scale, err)
		}
		if fits && (StoredText(stored, scale) != want.FloatString(scale) || !StoredFits(stored, precision)) {
			t.Fatalf("%s as decimal(%d,%d) is %s", text, precision, scale, StoredText(stored, scale))
		}
	}
}
