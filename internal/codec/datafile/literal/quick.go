package literal

import (
	"math"
	"math/bits"
	"time"

	"github.com/miniyt/miniyt/internal/base/simd"
	"github.com/miniyt/miniyt/internal/data/epoch"
)

// This file reads the spellings that programs write, -123.45 and ISO 8601, from digits that have been
// found many texts at a time. Whatever it declines is left to the rest of the package.

// Number is a text of the form -123.45, of up to 18 digits.
type Number struct {
	Digits       uint64
	Whole, Scale uint8 // how many are before and after the point
	Negative     bool
}

// Exact reports whether a double surely keeps all the digits.
func (n Number) Exact() bool { return n.Whole+n.Scale <= exactDigits }

// QuickNumber reads a text that [Plain] finds an integer or a real, if it has a digit on each side of any point.
func QuickNumber(text string, d *simd.Digits) (n Number, ok bool) {
	const mostDigits = 18
	if d.Others == math.MaxUint32 {
		return n, false
	}
	sign := int(simd.Bit(text[0] == '-'))
	others, whole, scale := d.Others>>sign, len(text)-sign, 0
	if others != 0 {
		whole = bits.TrailingZeros32(others)
		scale = len(text) - sign - whole - 1
		if others&(others-1) != 0 || text[sign+whole] != '.' || scale == 0 {
			return n, false
		}
	}
	if whole == 0 || whole+scale > mostDigits || whole > 1 && text[sign] == '0' {
		return n, false
	}
	digits := (uint64(d.Groups[1])*1e8+uint64(d.Groups[2]))*1e8 + uint64(d.Groups[3])
	return Number{digits, uint8(whole), uint8(scale), sign == 1}, true
}

// Int returns the value of a number that has no point.
func (n Number) Int() int64 {
	if n.Negative {
		return -int64(n.Digits)
	}
	return int64(n.Digits)
}

// Float returns the nearest double, unless that takes more work.
func (n Number) Float() (f float64, ok bool) {
	if n.Digits < 1<<53 { // both are exact, so the quotient is rounded once
		f, ok = float64(n.Digits)/math.Pow10(int(n.Scale)), true
	} else {
		var near nearest
		near, ok = n.nearest()
		f = float64(near.mantissa) / float64(uint64(1)<<near.shift) / float64(uint64(1)<<n.Scale)
	}
	if n.Negative {
		f = -f
	}
	return f, ok
}

// nearest is a double beside a number, on a scale where one in the number's last place is 1<<shift.
type nearest struct {
	mantissa uint64
	shift    uint
	gap      int64 // between doubles; it is odd, so no distance is just half of it
	excess   int64 // of the number over the double
}

var powersOfFive = func() (powers [19]uint64) {
	powers[0] = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = 5 * powers[i-1]
	}
	return powers
}()

// nearest rounds the number, which is Digits / 5^Scale / 2^Scale, by a long division.
func (n Number) nearest() (_ nearest, ok bool) {
	five := powersOfFive[n.Scale]
	shift := 53 + bits.Len64(five) - bits.Len64(n.Digits)
	if shift < 2 || shift > 56 {
		return nearest{}, false
	}
	high, low := bits.Mul64(n.Digits, 1<<shift)
	quotient, rest := bits.Div64(high, low, five)
	if quotient >= 1<<53 {
		rest = (rest + quotient&1*five) / 2
		quotient /= 2
		shift--
	}
	near := nearest{quotient, uint(shift), int64(five), int64(rest)}
	if 2*rest > five {
		near.mantissa++
		near.excess -= near.gap
	}
	return near, near.mantissa&(1<<52-1) != 0 // at a power of two, the gaps on its sides differ
}

// Shortest reports whether the number is sure to be how its nearest double is printed: no number of
// fewer digits has that double, and no other of as many is nearer to it.
func (n Number) Shortest() bool {
	near, ok := n.nearest()
	if !ok {
		return false
	}
	unit, last := int64(1)<<near.shift, int64(n.Digits%10)
	below, above := near.excess-last*unit, near.excess+(10-last)*unit
	return 2*max(near.excess, -near.excess) < unit && -2*below > near.gap && 2*above > near.gap
}

// AddNumber is [Size.Add] for a text that [QuickNumber] has read.
func (s *Size) AddNumber(text string, n Number) {
	s.Whole, s.Scale = max(s.Whole, int(n.Whole)), max(s.Scale, int(n.Scale))
	if !s.Precise && !n.Exact() && !n.Shortest() {
		s.Add(text)
	}
}

// QuickTime is [Time] for 2024-01-31, perhaps with a clock of up to six decimals and then a Z.
func QuickTime(text string, d *simd.Digits) (micros int64, hasClock, ok bool) {
	const (
		dashes     = 1<<4 | 1<<7
		separators = dashes | 1<<10 | 1<<13 | 1<<16
		point      = len(time.DateTime)
	)
	if len(text) < len(time.DateOnly) || text[4] != '-' || text[7] != '-' {
		return 0, false, false
	}
	if len(text) == len(time.DateOnly) {
		days, ok := daysOf(d.Groups[3])
		return days * epoch.Day, false, ok && d.Others == dashes
	}
	end, others := len(text), d.Others
	if text[end-1] == 'Z' {
		end--
		others &^= 1 << end
	}
	decimals := max(0, end-point-1)
	switch {
	case end == point && others == separators:
	case decimals >= 1 && decimals <= 6 && others == separators|1<<point && text[point] == '.':
	default:
		return 0, false, false
	}
	if text[10] != ' ' && text[10] != 'T' || text[13] != ':' || text[16] != ':' {
		return 0, false, false
	}
	pair := func(at int) uint32 { return uint32(text[at]-'0')*10 + uint32(text[at+1]-'0') }
	days, ok := daysOf(pair(0)*1e6 + pair(2)*1e4 + pair(5)*100 + pair(8))
	hour, minute, second := pair(11), pair(14), pair(17)
	fraction := d.Groups[3] % powersOfTen[decimals] * powersOfTen[6-decimals]
	micros = days*epoch.Day + int64((hour*60+minute)*60+second)*epoch.Second + int64(fraction)
	return micros, true, ok && hour <= 23 && minute <= 59 && second <= 59
}

var powersOfTen = [...]uint32{1, 10, 100, 1e3, 1e4, 1e5, 1e6}

// daysOf returns the days from 1970 to a date whose digits are such as 20240131.
func daysOf(date uint32) (days int64, ok bool) {
	return epoch.Days(date/1e4, date/100%100, date%100)
}
