package aggregate

import (
	"cmp"
	"math"
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/query/plan"
)

func byKey(a, b entry) int         { return row.Compare(a.key, b.key) }
func commonerFirst(a, b entry) int { return cmp.Compare(b.count, a.count) }

// sortedBy leaves the entries as they are, since many may read an accumulator at once.
func sortedBy(entries []entry, order func(a, b entry) int) []entry {
	sorted := slices.Clone(entries)
	slices.SortStableFunc(sorted, order)
	return sorted
}

func sortedByKey(entries []entry) []entry {
	sorted := slices.Clone(entries)
	slices.SortFunc(sorted, byKey)
	return sorted
}

func total(entries []entry) (rows int64) {
	for _, e := range entries {
		rows += e.count
	}
	return rows
}

// result computes the aggregate over one or more entries.
func (t *tallies) result(entries []entry) (row.Value, error) {
	switch t.fn {
	case plan.Mode:
		return slices.MinFunc(entries, commonerFirst).value, nil
	case plan.Entropy:
		return row.Double(entropy(entries)), nil
	case plan.Histogram:
		var pairs [][2]row.Value
		for _, e := range sortedByKey(entries) {
			pairs = append(pairs, [2]row.Value{e.value, row.Int64(e.count)})
		}
		return encode(pairs)
	case plan.Commonest:
		return firstValues(sortedBy(entries, commonerFirst), t.option.Int64())
	case plan.QuantileDisc:
		return discreteQuantile(sortedByKey(entries), t.option.Double()), nil
	case plan.Deviation:
		return row.Double(deviation(sortedByKey(entries))), nil
	}
	return firstValues(sortedBy(entries, t.better), t.option.Int64())
}

func firstValues(entries []entry, n int64) (row.Value, error) {
	values := make([]row.Value, min(n, int64(len(entries))))
	for i := range values {
		values[i] = entries[i].value
	}
	return encode(values)
}

func entropy(entries []entry) (bits float64) {
	rows := float64(total(entries))
	for _, e := range entries {
		bits += float64(e.count) / rows * math.Log2(rows/float64(e.count))
	}
	return bits
}

// nthRow returns the entry of row n, from 0.
func nthRow(entries []entry, n int64) entry {
	for ; n >= entries[0].count; entries = entries[1:] {
		n -= entries[0].count
	}
	return entries[0]
}

// discreteQuantile returns the first value that has that fraction of the rows at or before it.
func discreteQuantile(sorted []entry, fraction float64) row.Value {
	if math.Signbit(fraction) {
		slices.Reverse(sorted)
	}
	const slack = 1 - 1e-14 // for a fraction such as 0.1, whose double is a little more
	rank := math.Ceil(math.Abs(fraction) * float64(total(sorted)) * slack)
	return nthRow(sorted, max(int64(rank), 1)-1).value
}

func medianKey(sorted []entry) float64 {
	rows := total(sorted)
	return nthRow(sorted, (rows-1)/2).key.Double()/2 + nthRow(sorted, rows/2).key.Double()/2
}

func deviation(sorted []entry) float64 {
	median := medianKey(sorted)
	for i, e := range sorted {
		sorted[i].key = row.Double(math.Abs(e.key.Double() - median))
	}
	slices.SortFunc(sorted, byKey)
	return medianKey(sorted)
}
