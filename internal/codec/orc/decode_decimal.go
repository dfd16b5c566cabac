package orc

import (
	"fmt"

	"github.com/miniyt/miniyt/internal/data/decimal"
	"github.com/miniyt/miniyt/internal/data/row"
)

// maxDecimalBytes is the longest varint of 128 bits.
const maxDecimalBytes = 19

// decimalDecoder reads digits from one stream and their scales from another, since writers may drop
// the zeros at the end of a value. If the column's form is int64, it gives the digits as they are.
func (c *column) decimalDecoder() decoder {
	digits, scales := c.stream(dataStream), c.integers(secondaryStream, signed)
	var out row.Vector
	var stored []byte
	return func(n int) (row.Vector, error) {
		scaleOf, err := scales.read(n)
		if err != nil {
			return out, err
		}
		data, err := digits.peek(n * maxDecimalBytes)
		if err != nil {
			return out, err
		}
		out.Resize(c.form, n)
		stored = stored[:0]
		at := 0
		for i, scale := range scaleOf {
			x, size := wideVarint(data[at:])
			if size == 0 {
				return out, errRun
			}
			at += size
			if scale != uint64(c.Scale) {
				if x, err = c.rescale(x, int64(scale)); err != nil {
					return out, err
				}
			}
			switch {
			case !x.Fits(c.Precision):
				return out, c.outOfRange()
			case c.form == row.KindInt64:
				out.Bits[i] = x.Low
			default:
				stored = x.AppendStored(stored, c.Precision)
			}
		}
		digits.at += at
		text, size := string(stored), decimal.StoredSize(c.Precision)
		for i := range out.Strs {
			out.Strs[i] = text[i*size : (i+1)*size]
		}
		return out, nil
	}
}

// rescale brings digits to the scale of the column, and never rounds them.
func (c *column) rescale(x decimal.Int, scale int64) (decimal.Int, error) {
	if scale < -decimal.MaxDigits || scale > 2*decimal.MaxDigits {
		return x, c.outOfRange()
	}
	power := c.Scale - int(scale)
	scaled, fits := x.Shift(power, decimal.TowardZero)
	if !fits {
		return x, c.outOfRange()
	}
	if power < 0 {
		if back, _ := scaled.Shift(-power, decimal.TowardZero); back != x {
			return x, fmt.Errorf("a value of column %.64q has more than %d digits after the point", c.Name, c.Scale)
		}
	}
	return scaled, nil
}

// wideVarint decodes a zigzag varint of up to 128 bits. Its size is 0 if it is malformed.
func wideVarint(data []byte) (_ decimal.Int, size int) {
	var high, low uint64
	for i, b := range data[:min(len(data), maxDecimalBytes)] {
		bits, shift := uint64(b&0x7f), uint(7*i)
		low |= bits << shift
		if shift > 64-7 {
			high |= bits>>(64-shift) | bits<<(shift-64) // a shift by a wrapped count gives 0
		}
		if b < 0x80 && (i < maxDecimalBytes-1 || b < 4) {
			sign := -(low & 1)
			return decimal.Int{High: int64(high>>1 ^ sign), Low: (low>>1 | high<<63) ^ sign}, i + 1
		}
	}
	return decimal.Int{}, 0
}
