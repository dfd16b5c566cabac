package simd

import "math"

// Widen sets each of out to base plus the same of in.
func Widen[T uint32 | uint64, S Word](out []T, in []S, base T) {
	out = out[:len(in)]
	done := vectored(len(in))
	if done > 0 {
		widenVectors(start(out), widthOf[T](), start(in), widthOf[S](), done, uint64(base))
	}
	for out, in = out[done:], in[done:]; len(out) >= 4 && len(in) >= 4; out, in = out[4:], in[4:] {
		out[0], out[1], out[2], out[3] = base+T(in[0]), base+T(in[1]), base+T(in[2]), base+T(in[3])
	}
	for i, x := range in {
		out[i] = base + T(x)
	}
}

// Bounds returns the least and the greatest of some values. With none, the first is above the second.
func Bounds(values []int64) (low, high int64) {
	low, high = math.MaxInt64, math.MinInt64
	done := vectored(len(values))
	if done > 0 {
		var lows, highs [lanes]int64
		boundsVectors(&values[0], done, &lows, &highs)
		for i := range lanes {
			low, high = min(low, lows[i]), max(high, highs[i])
		}
	}
	for _, x := range values[done:] {
		low, high = min(low, x), max(high, x)
	}
	return low, high
}

// Op is an operation on two integers. The assembly knows these numbers.
type Op int

// The operations. Arithmetic wraps. A comparison takes its operands as signed, and gives 1 or 0.
const (
	Add Op = iota
	Sub
	Mul
	Equal
	NotEqual
	Less
	AtMost
	And
	Or
	// Mix folds its second operand into the hash that is its first. Only the top bits of the result are good.
	Mix
)

// After one product, runs of integers still crowd together in the top bits, so Mix takes two.
const mixFirst, mixSecond = 0xa0761d6478bd642f, 0x9e3779b97f4a7c15

// Apply sets each of out to the result of op on the same of a and b, either of which may be out.
func Apply(op Op, out, a, b []uint64) {
	a, b = a[:len(out)], b[:len(out)]
	done := vectored(len(out))
	if done > 0 {
		applyVectors(op, &out[0], &a[0], &b[0], done)
	}
	applyEach(op, out[done:], a[done:], b[done:])
}

func applyEach(op Op, out, a, b []uint64) {
	a, b = a[:len(out)], b[:len(out)]
	switch op {
	case Add:
		for i := range out {
			out[i] = a[i] + b[i]
		}
	case Sub:
		for i := range out {
			out[i] = a[i] - b[i]
		}
	case Mul:
		for i := range out {
			out[i] = a[i] * b[i]
		}
	case Equal, NotEqual:
		for i := range out {
			out[i] = Bit(a[i] == b[i]) ^ Bit(op == NotEqual)
		}
	case Less:
		for i := range out {
			out[i] = Bit(int64(a[i]) < int64(b[i]))
		}
	case AtMost:
		for i := range out {
			out[i] = Bit(int64(a[i]) <= int64(b[i]))
		}
	case And:
		for i := range out {
			out[i] = a[i] & b[i]
		}
	case Or:
		for i := range out {
			out[i] = a[i] | b[i]
		}
	case Mix:
		for i := range out {
			x := (a[i] ^ b[i]) * mixFirst
			out[i] = (x ^ x>>32) * mixSecond
		}
	}
}

// Blend sets each of out to the same of values, where that of when is not 0.
func Blend[T uint8 | uint64](out []T, when []uint64, values []T) {
	when, values = when[:len(out)], values[:len(out)]
	done := vectored(len(out))
	if done > 0 {
		blendVectors(start(out), &when[0], start(values), widthOf[T](), done)
	}
	for i := done; i < len(out); i++ {
		out[i] ^= (out[i] ^ values[i]) & T(-Bit(when[i] != 0))
	}
}

// FewGroups is the most groups that [Totals] takes.
const FewGroups = 16

// Total is the wrapping sum of some values, and their number.
type Total struct{ Sum, Count int64 }

// Totals returns the total of each of so many groups, where value i is of group ids[i].
func Totals(groups int, ids []uint32, values []int64) (totals [FewGroups]Total) {
	const perPass = 4
	values = values[:len(ids)]
	done := vectored(len(ids))
	for first := 0; first < groups && done > 0; first += perPass {
		var sums, counts [perPass][lanes]int64
		totalsVectors(&ids[0], &values[0], done, first, &sums, &counts)
		for g := range perPass {
			for i := range lanes {
				totals[first+g].Sum += sums[g][i]
				totals[first+g].Count += counts[g][i]
			}
		}
	}
	for i := done; i < len(ids); i++ {
		total := &totals[ids[i]]
		total.Sum += values[i]
		total.Count++
	}
	return totals
}
