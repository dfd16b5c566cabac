package aggregate

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/miniyt/miniyt/internal/base/recycle"
	"github.com/miniyt/miniyt/internal/base/simd"
	"github.com/miniyt/miniyt/internal/data/decimal"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
)

// quantiles interpolates between the two values around a fraction. Its cells are bare words: one for
// a double, two for a decimal.
type quantiles struct {
	collector
	fraction float64
}

func newQuantiles(a *plan.Aggregate) *quantiles {
	q := &quantiles{collector: *newCollector(a), fraction: 0.5}
	if len(a.Args) > 1 {
		q.fraction = a.Args[1].Value.Double()
	}
	return q
}

func (q *quantiles) Update(ids []uint32, args []row.Vector) error {
	if !q.result.IsDecimal() {
		for i, id := range ids {
			q.add(id, args[0].Bits[i])
		}
		return nil
	}
	for i, id := range ids {
		digits := expr.DigitsAt(&args[0], i)
		q.add(id, uint64(digits.High))
		q.add(id, digits.Low)
	}
	return nil
}

func (q *quantiles) add(id uint32, word uint64) {
	cells := &q.of[id]
	if cap(*cells)-len(*cells) < 8 {
		q.set(id, slices.Grow(*cells, len(*cells)+8))
	}
	*cells = binary.LittleEndian.AppendUint64(*cells, word)
}

func (q *quantiles) Result(out *row.Vector, from, to int) error {
	out.Reset(q.result.Kind())
	var numbers []float64
	defer recycle.Give(&numbers)
	for _, cells := range q.of[from:to] {
		switch {
		case len(cells) == 0:
			out.Append(row.Value{})
		case q.result.IsDecimal():
			out.Append(expr.DecimalValue(decimalQuantile(cells, q.fraction), q.result))
		default:
			numbers = recycle.Extend(numbers[:0], len(cells)/8)
			out.Append(row.Double(quantile(numbers, cells, q.fraction)))
		}
	}
	return nil
}

func decimalQuantile(cells []byte, fraction float64) decimal.Int {
	numbers := make([]decimal.Int, 0, len(cells)/16)
	for cell := range slices.Chunk(cells, 16) {
		numbers = append(numbers, decimal.Int{High: int64(binary.LittleEndian.Uint64(cell)), Low: binary.LittleEndian.Uint64(cell[8:])})
	}
	slices.SortFunc(numbers, decimal.Int.Compare)
	position := fraction * float64(len(numbers)-1)
	below, part := math.Modf(position)
	return decimal.Between(numbers[int(below)], numbers[int(math.Ceil(position))], part)
}

// quantile works in numbers, which has a place for each cell. It takes linear time, since nothing can interrupt it.
func quantile(numbers []float64, cells []byte, fraction float64) float64 {
	position, kept := fraction*float64(len(numbers)-1), 0
	for ; len(cells) > 0; cells = cells[8:] {
		if x := math.Float64frombits(binary.LittleEndian.Uint64(cells)); !math.IsNaN(x) {
			numbers[kept] = x
			kept++
		}
	}
	above := int(math.Ceil(position))
	if above >= kept { // NaN sorts last
		return math.NaN()
	}
	high, short := nthLeast(numbers[:kept], above), float64(above)-position
	if short == 0 {
		return high
	}
	low := numbers[0]
	for _, x := range numbers[:above] {
		if x > low {
			low = x
		}
	}
	if low == high {
		return high
	}
	return low*short + high*(1-short)
}

// nthLeast returns what a[n] would be if a were sorted, and leaves nothing greater before it.
func nthLeast(a []float64, n int) float64 {
	for len(a) > 1 {
		pivot := a[rand.IntN(len(a))]
		below := moveLess(a, pivot)
		if below == 0 { // the pivot is the least: step over all that equal it
			below = moveLess(a, math.Nextafter(pivot, math.Inf(1)))
			if n < below || math.IsInf(pivot, 1) {
				return pivot
			}
		}
		if n < below {
			a = a[:below]
		} else {
			a, n = a[below:], n-below
		}
	}
	return a[0]
}

// moveLess moves to the front what is less than limit, and counts it. It has no branch to mispredict.
func moveLess(a []float64, limit float64) (count int) {
	for i, x := range a {
		a[i], a[count] = a[count], x
		count += int(simd.Bit(x < limit))
	}
	return count
}
