package aggregate

import (
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/decimal"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
)

// decimalSums computes sum and avg of decimals, and avg of integers, in 128 bits whatever their length.
type decimalSums struct {
	states[decimalSum]
	scale   int
	average bool
}

type decimalSum struct {
	total decimal.Int
	count uint64
}

// add reports whether the total still has no more digits than a decimal.
func (s *decimalSum) add(other decimalSum) bool {
	s.total = s.total.Add(other.total)
	s.count += other.count
	return s.total.Fits(decimal.MaxDigits)
}

func errDecimalOverflow() error {
	return errs.Generic("Decimal overflow in sum: it has over %d digits", decimal.MaxDigits)
}

func (s *decimalSums) Update(ids []uint32, args []row.Vector) error {
	of, values := s.of, &args[0]
	if values.Kind != row.KindInt64 {
		for i, id := range ids {
			if !of[id].add(decimalSum{expr.DigitsAt(values, i), 1}) {
				return errDecimalOverflow()
			}
		}
		return nil
	}
	// No table has rows enough for these to overflow.
	narrow := row.As[int64](values.Bits)[:len(ids)]
	if totals, ok := fewTotals(len(of), ids, narrow); ok {
		for id := range of {
			of[id].add(decimalSum{decimal.FromInt64(totals[id].Sum), uint64(totals[id].Count)})
		}
		return nil
	}
	for i, id := range ids {
		state := &of[id]
		state.total = state.total.Add(decimal.FromInt64(narrow[i]))
		state.count++
	}
	return nil
}

func (s *decimalSums) Merge(ids []uint32, state []row.Vector) error {
	for i, id := range ids {
		total := decimal.Int{High: int64(state[0].Bits[i]), Low: state[1].Bits[i]}
		if !s.of[id].add(decimalSum{total, state[2].Bits[i]}) {
			return errDecimalOverflow()
		}
	}
	return nil
}

func (s *decimalSums) StateKinds() []row.Kind {
	return []row.Kind{row.KindInt64, row.KindUint64, row.KindUint64}
}

func (s *decimalSums) Size() int64 { return 24 * int64(cap(s.of)) }

func (s *decimalSums) Save(state []row.Vector, from, to int) {
	for c, kind := range s.StateKinds() {
		state[c].Resize(kind, to-from)
	}
	for i, group := range s.of[from:to] {
		state[0].Bits[i] = uint64(group.total.High)
		state[1].Bits[i] = group.total.Low
		state[2].Bits[i] = group.count
	}
}

func (s *decimalSums) Result(out *row.Vector, from, to int) error {
	if s.average {
		out.Resize(row.KindDouble, to-from)
	} else {
		out.Resize(row.KindString, to-from)
	}
	filler := expr.FillDecimals(out)
	for i, group := range s.of[from:to] {
		switch {
		case group.count == 0:
			out.Set(i, row.Value{})
		case s.average:
			out.Set(i, row.Double(group.total.Quotient(group.count, s.scale)))
		default:
			filler.Set(i, group.total)
		}
	}
	return nil
}
