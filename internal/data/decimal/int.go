// Package decimal does exact arithmetic on decimals of up to 38 digits. A decimal is an integer and
// a scale, the number of its digits that stand after the point. The scale belongs to the type of a
// column, so only the integer is carried.
package decimal

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
)

const (
	// MaxDigits is the most digits that an [Int] is sure to hold.
	MaxDigits = 38
	// NarrowDigits is the most digits that an int64 is sure to hold.
	NarrowDigits = 18
)

// Int is a signed integer of 128 bits. The zero value is 0, and values are comparable with ==.
type Int struct {
	High int64
	Low  uint64
}

// FromInt64 returns n as an Int.
func FromInt64(n int64) Int { return Int{n >> 63, uint64(n)} }

// Int64 returns x, and whether it fits.
func (x Int) Int64() (int64, bool) { return int64(x.Low), x.High == int64(x.Low)>>63 }

// Add returns x + y. The sum of two numbers of [MaxDigits] may wrap, but then fails [Int.Fits].
func (x Int) Add(y Int) Int {
	low, carry := bits.Add64(x.Low, y.Low, 0)
	return Int{x.High + y.High + int64(carry), low}
}

// Sub returns x - y, which may wrap as in [Int.Add].
func (x Int) Sub(y Int) Int {
	low, borrow := bits.Sub64(x.Low, y.Low, 0)
	return Int{x.High - y.High - int64(borrow), low}
}

// Neg returns -x.
func (x Int) Neg() Int { return Int{}.Sub(x) }

// Abs returns x without its sign.
func (x Int) Abs() Int { return x.negatedIf(x.High < 0) }

func (x Int) negatedIf(negate bool) Int {
	if negate {
		return x.Neg()
	}
	return x
}

// Compare returns -1, 0 or 1 as x is below, at or above y.
func (x Int) Compare(y Int) int {
	if x.High != y.High {
		return cmp.Compare(x.High, y.High)
	}
	return cmp.Compare(x.Low, y.Low)
}

// Sign returns -1, 0 or 1.
func (x Int) Sign() int { return x.Compare(Int{}) }

// Fits reports whether x has at most so many digits.
func (x Int) Fits(digits int) bool {
	size, limit := x.Abs(), powers[digits]
	_, borrow := bits.Sub64(size.Low, limit.Low, 0)
	_, borrow = bits.Sub64(uint64(size.High), uint64(limit.High), borrow)
	return borrow != 0
}

// Product returns a * b, which always fits.
func Product(a, b int64) Int {
	high, low := bits.Mul64(uint64(a), uint64(b))
	return Int{int64(high) - a>>63&b - b>>63&a, low}
}

// Mul returns x * y, and whether it fits in 128 bits.
func (x Int) Mul(y Int) (Int, bool) {
	a, b := x.Abs(), y.Abs()
	if b.High != 0 {
		a, b = b, a
	}
	high, low := bits.Mul64(a.Low, b.Low)
	over, cross := bits.Mul64(uint64(a.High), b.Low)
	high, carry := bits.Add64(high, cross, 0)
	fits := b.High == 0 && over == 0 && carry == 0 && int64(high) >= 0
	return Int{int64(high), low}.negatedIf((x.High < 0) != (y.High < 0)), fits
}

// Rem returns the remainder of x / y, which has the sign of x. y is not zero.
func (x Int) Rem(y Int) Int {
	size, divisor := x.Abs(), y.Abs()
	if divisor.High == 0 {
		_, rest := size.divide(divisor.Low)
		return Int{Low: rest}.negatedIf(x.High < 0)
	}
	return fromBig(new(big.Int).Rem(x.big(), y.big()))
}

// divide returns the quotient and the remainder of x, which is not negative.
func (x Int) divide(divisor uint64) (Int, uint64) {
	high, rest := bits.Div64(0, uint64(x.High), divisor)
	low, rest := bits.Div64(rest, x.Low, divisor)
	return Int{int64(high), low}, rest
}

func (x Int) big() *big.Int {
	n := big.NewInt(x.High)
	return n.Lsh(n, 64).Add(n, new(big.Int).SetUint64(x.Low))
}

func fromBig(n *big.Int) Int {
	var b [wideSize]byte
	n.FillBytes(b[:])
	size := Int{int64(binary.BigEndian.Uint64(b[:])), binary.BigEndian.Uint64(b[8:])}
	return size.negatedIf(n.Sign() < 0)
}

var powers = func() (p [MaxDigits + 1]Int) {
	p[0] = FromInt64(1)
	for i := 1; i < len(p); i++ {
		p[i], _ = p[i-1].Mul(FromInt64(10))
	}
	return p
}()

// Pow10 returns 10 to a power from 0 to [MaxDigits].
func Pow10(n int) Int { return powers[n] }

// Rounding says what becomes of the digits that a number loses.
type Rounding uint8

// The ways to round.
const (
	Nearest Rounding = iota // a half goes away from zero
	TowardZero
	Down
	Up
)

// Shift returns x times 10 to the given power, and whether that fits in 128 bits.
func (x Int) Shift(power int, r Rounding) (Int, bool) {
	switch {
	case power == 0 || x == Int{}:
		return x, true
	case power > MaxDigits:
		return x, false
	case power > 0:
		return x.Mul(powers[power])
	}
	negative, size := x.High < 0, x.Abs()
	var inexact, halfOrMore bool
	for left := min(-power, MaxDigits+1); left > 0; left -= NarrowDigits {
		divisor := powers[min(left, NarrowDigits)].Low
		var rest uint64
		size, rest = size.divide(divisor)
		inexact = inexact || rest != 0
		halfOrMore = rest >= divisor/2
	}
	if r == Nearest && halfOrMore || r == Down && inexact && negative || r == Up && inexact && !negative {
		size = size.Add(powers[0])
	}
	return size.negatedIf(negative), true
}

// Between returns the number that lies a part, from 0 to 1, of the way from x to y, rounded
// toward x.
func Between(x, y Int, part float64) Int {
	const partDigits = 12 // a double's further digits are noise
	way := new(big.Int).Sub(y.big(), x.big())
	way.Mul(way, big.NewInt(int64(math.Round(part*math.Pow10(partDigits)))))
	way.Quo(way, powers[partDigits].big())
	return fromBig(way.Add(way, x.big()))
}
