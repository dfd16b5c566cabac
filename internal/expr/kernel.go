package expr

import (
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/base/simd"
	"github.com/miniyt/miniyt/internal/data/row"
)

// kernel computes a node for n rows into out, and reports false if some row fails.
func (ev *Evaluator) kernel(e *Expr, out *row.Vector, args []*row.Vector, n int) bool {
	out.Resize(e.Type.Kind(), n)
	switch e.Op {
	case OpAnd, OpOr:
		logicKernel(out, args, simd.Bit(e.Op == OpOr))
	case OpCase, OpCoalesce:
		ev.chooseKernel(e.Op, out, args, n)
	case OpIsNull:
		clear(out.Bits)
		for i, null := range args[0].Nulls {
			out.Bits[i] = simd.Bit(null)
		}
	default:
		if ev.strictKernel(e, out, args) {
			return true
		}
		out.Resize(e.Type.Kind(), n)
		return ev.genericKernel(e, out, args, n)
	}
	return true
}

func (ev *Evaluator) genericKernel(e *Expr, out *row.Vector, args []*row.Vector, n int) bool {
	ev.tuple = row.Sized(ev.tuple, len(args))
	for i := range n {
		for j, arg := range args {
			ev.tuple[j] = arg.Value(i)
		}
		v, err := ev.w.apply(e, ev.tuple)
		if err != nil {
			return false
		}
		out.Set(i, v)
	}
	return true
}

// strictKernel runs a typed loop that pays no heed to nulls, and then marks them. It reports
// false if there is no such loop, or if some row needs more care than the loop takes.
func (ev *Evaluator) strictKernel(e *Expr, out *row.Vector, args []*row.Vector) bool {
	var ok bool
	switch {
	case e.Op == OpCall:
		ok = e.Func.Vector != nil && e.Func.Vector(out, args) == nil
		if e.Func.TakesNulls {
			return ok
		}
	case e.Op == OpIn:
		ok = ev.inKernel(e, out.Bits, args)
	case len(args) == 1:
		ok = unaryKernel(e, out, args[0])
	case args[0].Kind != args[1].Kind:
	case e.Op.IsComparison():
		ok = compareKernel(e.Op, out.Bits, args[0], args[1])
		if ok && e.Rules&NullLeast != 0 {
			compareNulls(e.Op, out.Bits, args[0], args[1])
			return true
		}
	default:
		ok = arithmeticKernel(e, out.Bits, args[0], args[1])
	}
	if ok {
		spreadNulls(out, args)
	}
	return ok
}

func spreadNulls(out *row.Vector, args []*row.Vector) {
	for _, arg := range args {
		if len(out.Nulls) == 0 {
			out.Nulls = append(out.Nulls, arg.Nulls...)
			continue
		}
		row.AddNulls(out.Nulls, arg.Nulls)
	}
	if len(out.Values) > 0 {
		for i, null := range out.Nulls {
			if null {
				out.Values[i] = row.Value{}
			}
		}
	}
}

func unaryKernel(e *Expr, out, a *row.Vector) bool {
	switch {
	case e.Op == OpCast && a.Kind == row.KindString && out.Kind == row.KindString:
		copy(out.Strs, a.Strs)
	case !a.Kind.Fixed():
		return false
	case e.Op == OpNot:
		for i, x := range a.Bits {
			out.Bits[i] = x ^ 1
		}
	case e.Op == OpCast && a.Kind == out.Kind:
		copy(out.Bits, a.Bits)
	case e.Op == OpCast && a.Kind == row.KindInt64 && out.Kind == row.KindDouble:
		doubles := row.As[float64](out.Bits)
		for i, x := range a.Bits {
			doubles[i] = float64(int64(x))
		}
	default:
		return false
	}
	return true
}

func arithmeticKernel(e *Expr, out []uint64, a, b *row.Vector) bool {
	switch a.Kind {
	case row.KindDouble:
		x, y := row.As[float64](a.Bits), row.As[float64](b.Bits)
		if e.Op == OpMod || e.Op == OpDiv && e.Rules&ZeroDivisorIsNull != 0 && slices.Contains(y, 0) {
			return false
		}
		return numberKernel(e.Op, row.As[float64](out), x, y)
	case row.KindInt64:
		if e.Op <= OpMul && ExactKernel(e.Op, out, a.Bits, b.Bits) {
			return true
		}
		return integerKernel[int64](e, out, a, b)
	case row.KindUint64:
		return integerKernel[uint64](e, out, a, b)
	}
	return false
}

func integerKernel[T int64 | uint64](e *Expr, results []uint64, a, b *row.Vector) bool {
	out := row.As[T](results)
	x, y := row.As[T](a.Bits), row.As[T](b.Bits)
	switch {
	case e.Op == OpDiv || e.Op == OpMod:
		low, high := simd.Bounds(row.As[int64](b.Bits))
		if low == high && divideSmall(e.Op, results, a.Bits, low) {
			return true
		}
		if low <= 0 && slices.ContainsFunc(b.Bits, func(d uint64) bool { return d+1 <= 1 }) { // 0 or -1
			return false
		}
	case e.Rules&Checked != 0 && e.Op <= OpMul && !safe(e.Op, a, b):
		return false
	}
	if !numberKernel(e.Op, out, x, y) {
		for i := range out {
			out[i] = integer(e.Op, x[i], y[i])
		}
	}
	return true
}

// divideSmall divides by a constant with a multiplication, which is several times quicker. That is exact if all
// the numbers fit in 32 bits, and otherwise it reports false.
func divideSmall(op Op, out, a []uint64, divisor int64) bool {
	a = a[:len(out)]
	low, high := simd.Bounds(row.As[int64](a))
	if divisor < 2 || low < 0 || max(high, divisor) > math.MaxUint32 {
		return false
	}
	d := uint64(divisor)
	reciprocal := math.MaxUint64/d + 1
	if op == OpDiv {
		for i, x := range a {
			out[i], _ = bits.Mul64(x, reciprocal)
		}
		return true
	}
	for i, x := range a {
		out[i], _ = bits.Mul64(x*reciprocal, d)
	}
	return true
}

// ExactKernel adds, subtracts or multiplies signed integers, if their bounds show that no row overflows.
func ExactKernel(op Op, out, a, b []uint64) bool {
	x, y := magnitude(a[:len(out)]), magnitude(b[:len(out)])
	switch {
	case op == OpMul && x+y < 63:
		simd.Apply(simd.Mul, out, a, b)
	case op == OpAdd && max(x, y) < 62:
		simd.Apply(simd.Add, out, a, b)
	case op == OpSub && max(x, y) < 62:
		simd.Apply(simd.Sub, out, a, b)
	default:
		return false
	}
	return true
}

// magnitude returns a power of two that no signed integer is further from 0 than.
func magnitude(values []uint64) (power int) {
	low, high := simd.Bounds(row.As[int64](values))
	return bits.Len64(uint64(low^low>>63) | uint64(high^high>>63))
}

// safe reports whether no row overflows.
func safe(op Op, a, b *row.Vector) bool {
	for i, x := range a.Bits {
		if overflows(op, a.Kind, x, b.Bits[i]) {
			return false
		}
	}
	return true
}

func numberKernel[T row.Number](op Op, out, a, b []T) bool {
	a, b = a[:len(out)], b[:len(out)]
	switch op {
	case OpAdd:
		for i := range out {
			out[i] = a[i] + b[i]
		}
	case OpSub:
		for i := range out {
			out[i] = a[i] - b[i]
		}
	case OpMul:
		for i := range out {
			out[i] = a[i] * b[i]
		}
	case OpDiv:
		for i := range out {
			out[i] = a[i] / b[i]
		}
	default:
		return false
	}
	return true
}

func compareKernel(op Op, out []uint64, a, b *row.Vector) bool {
	mask := outcomes(op)
	switch a.Kind {
	case row.KindInt64:
		compareIntegers(op, out, a.Bits, b.Bits)
		return true
	case row.KindUint64, row.KindBoolean:
		return compareNumbers(mask, out, a.Bits, b.Bits)
	case row.KindDouble:
		return compareNumbers(mask, out, row.As[float64](a.Bits), row.As[float64](b.Bits))
	case row.KindString:
		for i, x := range a.Strs {
			if op <= OpNe {
				out[i] = simd.Bit((x == b.Strs[i]) == (op == OpEq))
			} else {
				out[i] = mask >> uint(strings.Compare(x, b.Strs[i])+1) & 1
			}
		}
		return true
	default:
		return false
	}
}

func compareIntegers(op Op, out, a, b []uint64) {
	switch op {
	case OpEq:
		simd.Apply(simd.Equal, out, a, b)
	case OpNe:
		simd.Apply(simd.NotEqual, out, a, b)
	case OpLt:
		simd.Apply(simd.Less, out, a, b)
	case OpLe:
		simd.Apply(simd.AtMost, out, a, b)
	default:
		compareIntegers(op.Mirror(), out, b, a)
	}
}

// compareNumbers reports false if it meets NaN.
func compareNumbers[T row.Number](mask uint64, out []uint64, a, b []T) bool {
	a, b = a[:len(out)], b[:len(out)]
	ordered := uint64(1)
	for i := range out {
		atLeast, atMost := simd.Bit(a[i] >= b[i]), simd.Bit(a[i] <= b[i])
		ordered &= atLeast | atMost
		out[i] = mask >> ((1 + atLeast - atMost) & 3) & 1
	}
	return ordered == 1
}

// compareNulls corrects the rows that hold a null, taking it for the least value.
func compareNulls(op Op, out []uint64, a, b *row.Vector) {
	if len(a.Nulls)+len(b.Nulls) == 0 {
		return
	}
	for i := range out {
		if x, y := a.IsNull(i), b.IsNull(i); x || y {
			out[i] = simd.Bit(op.Holds(int(simd.Bit(y)) - int(simd.Bit(x))))
		}
	}
}

// inKernel tests one integer or string against a list.
func (ev *Evaluator) inKernel(e *Expr, out []uint64, args []*row.Vector) bool {
	const short = 16
	a := args[0]
	set, err := ev.w.set(e)
	switch {
	case err != nil || len(args) > 1 || len(set.sorted) == 0 || len(set.partial) > 0 || set.nullLeast && len(a.Nulls) > 0:
		return false
	case a.Kind == row.KindString:
		members := set.strings()
		for i, text := range a.Strs {
			out[i] = simd.Bit(members[text])
		}
		return true
	case a.Kind != row.KindInt64 && a.Kind != row.KindUint64 || len(set.sorted) > short:
		return false
	}
	clear(out)
	for _, tuple := range set.sorted {
		if want := tuple[0].Bits(); tuple[0].Kind() == a.Kind {
			for i, x := range a.Bits {
				out[i] |= simd.Bit(x == want)
			}
		}
	}
	return true
}

// logicKernel computes AND, whose decisive value is 0, or OR, whose is 1.
func logicKernel(out *row.Vector, args []*row.Vector, decisive uint64) {
	if !slices.ContainsFunc(args, func(arg *row.Vector) bool { return len(arg.Nulls) > 0 }) {
		row.Fill(out.Bits, decisive^1)
		for _, arg := range args {
			simd.Apply([...]simd.Op{simd.And, simd.Or}[decisive], out.Bits, out.Bits, arg.Bits)
		}
		return
	}
	decided := out.Bits
	clear(decided)
	for _, arg := range args {
		nulls := arg.Nulls
		for i, x := range arg.Bits {
			decided[i] |= simd.Bit(x == decisive) &^ simd.Bit(len(nulls) > 0 && nulls[i])
		}
	}
	spreadNulls(out, args)
	marks := row.BytesOf(out.Nulls)
	for i := range marks {
		marks[i] &^= byte(decided[i])
	}
	for i := range decided {
		decided[i] ^= decisive ^ 1
	}
}
