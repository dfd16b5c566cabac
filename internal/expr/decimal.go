package expr

import (
	"unsafe"

	"github.com/miniyt/miniyt/internal/data/decimal"
	"github.com/miniyt/miniyt/internal/data/row"
)

// Digits returns the integer of a decimal's digits. It takes an integer too, as a decimal of scale 0.
func Digits(v row.Value) decimal.Int {
	switch v.Kind() {
	case row.KindInt64:
		return decimal.FromInt64(v.Int64())
	case row.KindUint64:
		return decimal.Int{Low: v.Uint64()}
	}
	return decimal.Load(v.Bytes())
}

// DecimalValue returns the value of the decimal type t that has these digits, which must fit.
func DecimalValue(digits decimal.Int, t Type) row.Value {
	if t.kind == row.KindInt64 {
		return row.Int64(int64(digits.Low))
	}
	return row.String(string(digits.AppendStored(nil, t.Precision())))
}

// DigitsAt is [Digits] for value i of a vector. The slot of a null gives any number.
func DigitsAt(v *row.Vector, i int) decimal.Int {
	switch v.Kind {
	case row.KindInt64:
		return decimal.FromInt64(int64(v.Bits[i]))
	case row.KindUint64:
		return decimal.Int{Low: v.Bits[i]}
	}
	return decimal.Load(v.Str(i))
}

// DecimalFiller sets the values of a vector of decimals, with one allocation for all.
type DecimalFiller struct {
	out    *row.Vector
	stored []byte // never changed once a string points to it
}

// FillDecimals returns a filler of out, which has its kind and length already.
func FillDecimals(out *row.Vector) DecimalFiller {
	return DecimalFiller{out, make([]byte, 0, decimal.StoredSize(decimal.MaxDigits)*len(out.Strs))}
}

// Set gives value i these digits.
func (f *DecimalFiller) Set(i int, digits decimal.Int) {
	if f.out.Kind == row.KindInt64 {
		f.out.Bits[i] = digits.Low
		return
	}
	start := len(f.stored)
	f.stored = digits.AppendStored(f.stored, decimal.MaxDigits)
	f.out.Strs[i] = unsafe.String(&f.stored[start], len(f.stored)-start)
}
