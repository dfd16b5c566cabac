package expr

import (
	"github.com/miniyt/miniyt/internal/base/simd"
	"github.com/miniyt/miniyt/internal/data/row"
)

// chooseKernel computes CASE or COALESCE. It lays the choices down from the last to the first, so
// the first that applies is the one left.
func (ev *Evaluator) chooseKernel(op Op, out *row.Vector, args []*row.Vector, n int) {
	last := len(args) - 1
	if kind := out.Kind; (op == OpCoalesce || last%2 == 0) && args[last].Kind == kind {
		out.Reset(kind)
		out.AppendVector(args[last])
		args = args[:last]
	} else {
		out.Fill(kind, row.Value{}, n)
	}
	for i := len(args) - 1; i >= 0; i-- {
		choice := args[i]
		when, unless := []uint64(nil), choice.Nulls
		if op == OpCase && i%2 == 1 {
			i--
			when, unless = args[i].Bits, args[i].Nulls
		}
		ev.layDown(out, choice, ev.applying(when, unless, n))
	}
}

// applying returns 1 for each row that is true in when, or any if that is nil, and not marked in unless.
func (ev *Evaluator) applying(when []uint64, unless []bool, n int) []uint64 {
	if when != nil && len(unless) == 0 {
		return when
	}
	ev.applies = row.Sized(ev.applies, n)
	applies := ev.applies
	if copy(applies, when) == 0 {
		row.Fill(applies, 1)
	}
	for i, marked := range unless {
		applies[i] &= simd.Bit(!marked)
	}
	return applies
}

// layDown copies to out the rows of choice for which applies is 1.
func (ev *Evaluator) layDown(out, choice *row.Vector, applies []uint64) {
	switch {
	case choice.Kind == out.Kind && out.Kind.Fixed():
		simd.Blend(out.Bits, applies, choice.Bits)
	case choice.Kind == out.Kind && out.Kind == row.KindString:
		for at, text := range choice.Strs {
			if applies[at] != 0 {
				out.Strs[at] = text
			}
		}
	default:
		for at, x := range applies {
			if x != 0 {
				out.Set(at, choice.Value(at))
			}
		}
		return
	}
	switch {
	case len(out.Nulls)+len(choice.Nulls) == 0:
		return
	case len(out.Nulls) == 0:
		out.Nulls = append(out.Nulls, make([]bool, len(applies))...)
	}
	nulls := choice.Nulls
	if len(nulls) == 0 {
		ev.noNulls = row.Sized(ev.noNulls, len(applies))
		nulls = ev.noNulls
	}
	simd.Blend(row.BytesOf(out.Nulls), applies, row.BytesOf(nulls))
}
