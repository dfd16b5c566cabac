package decimal

import (
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
)

func random(r *rand.Rand) Int {
	digits := make([]byte, 1+r.IntN(MaxDigits))
	for i := range digits {
		digits[i] = "01234567899950"[r.IntN(14)]
	}
	x, _ := Notation{Negative: r.IntN(2) == 0, Whole: string(digits)}.Int(0)
	return x
}

func bigPower(n int) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }

func TestArithmeticAgreesWithBigIntegers(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		x, y := random(r), random(r)
		check := func(op string, got Int, ok bool, want *big.Int) {
			fits := want.CmpAbs(bigPower(MaxDigits)) < 0
			if ok = ok && got.Fits(MaxDigits); ok != fits || ok && got.big().Cmp(want) != 0 {
				t.Fatalf("%v %s %v = %v, %v; want %v", x.big(), op, y.big(), got.big(), ok, want)
			}
		}
		check("+", x.Add(y), true, new(big.Int).Add(x.big(), y.big()))
		check("-", x.Sub(y), true, new(big.Int).Sub(x.big(), y.big()))
		product, ok := x.Mul(y)
		check("*", product, ok, new(big.Int).Mul(x.big(), y.big()))
		a, b := int64(x.Low), int64(y.Low)
		check("* of the low halves", Product(a, b), true, new(big.Int).Mul(big.NewInt(a), big.NewInt(b)))
		if y.Sign() != 0 {
			check("%", x.Rem(y), true, new(big.Int).Rem(x.big(), y.big()))
		}
		if x.Compare(y) != x.big().Cmp(y.big()) {
			t.Fatalf("%v and %v are in the wrong order", x.big(), y.big())
		}
		power := 1 + r.IntN(MaxDigits+5)
		shifted, ok := x.Shift(power, Nearest)
		check("shifted up", shifted, ok, new(big.Int).Mul(x.big(), bigPower(power)))
		floor := new(big.Int).Div(x.big(), bigPower(power))
		nearest, _ := new(big.Int).SetString(new(big.Rat).SetFrac(x.big(), bigPower(power)).FloatString(0), 10)
		ceiling := new(big.Int).Div(x.Neg().big(), bigPower(power))
		for rounding, want := range map[Rounding]*big.Int{
			Nearest: nearest, Down: floor, Up: ceiling.Neg(ceiling), TowardZero: new(big.Int).Quo(x.big(), bigPower(power)),
		} {
			shifted, ok = x.Shift(-power, rounding)
			check("shifted down", shifted, ok, want)
		}
	}
}

func TestTextStoredFormAndDoublesAgreeWithBigNumbers(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 3000 {
		x, y, scale := random(r), random(r), r.IntN(MaxDigits+1)
		exact := new(big.Rat).SetFrac(x.big(), bigPower(scale))
		text := x.Text(scale)
		if want := exact.FloatString(scale); text != want {
			t.Fatalf("Text = %s, want %s", text, want)
		}
		if want, _ := exact.Float64(); x.Float(scale) != want {
			t.Fatalf("Float of %s = %v, want %v", text, x.Float(scale), want)
		}
		n, _ := ParseNotation(text)
		fewer := r.IntN(scale + 1)
		want, _ := x.Shift(fewer-scale, Nearest)
		if got, ok := n.Int(fewer); !ok || got != want {
			t.Fatalf("%s at scale %d = %s", text, fewer, got.Text(fewer))
		}
		precision := max(len(x.Abs().Text(0)), len(y.Abs().Text(0)))
		a, b := string(x.AppendStored(nil, precision)), string(y.AppendStored(nil, precision))
		if Load(a) != x || len(a) != StoredSize(precision) || strings.Compare(a, b) != x.Compare(y) {
			t.Fatalf("%s is stored as %x, and %s as %x", x.Text(0), a, y.Text(0), b)
		}
	}
}

func TestNotation(t *testing.T) {
	for text, want := range map[string]string{
		"1.005": "1.01", "-.005": "-0.01", "+5.": "5.00", "1e2": "100.00", "12345E-3": "12.35", "5e-900": "0.00", "0e900": "0.00",
		"": "", ".": "", "1e": "", "1x2": "", "--1": "", "nan": "", "1e36": "", "1 ": "",
	} {
		got := ""
		if n, ok := ParseNotation(text); ok {
			if x, ok := n.Int(2); ok {
				got = x.Text(2)
			}
		}
		if got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestExactFloat(t *testing.T) {
	for text, want := range map[string]bool{"0.10": true, "100": true, "100.00": true, "0.00": true, "12345678901234567.01": false} {
		if _, got := ExactFloat(text); got != want {
			t.Errorf("ExactFloat(%s) = %v", text, got)
		}
	}
}
