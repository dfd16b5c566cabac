package fn

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/miniyt/miniyt/internal/data/row"
)

func sketchOfRange(precision, from, to int) row.Value {
	var members strings.Builder
	for i := from; i < to; i++ {
		members.WriteString(member(farmValue(row.Int64(int64(i)))).Bytes())
	}
	sketch, _ := SketchOf(precision).Eval([]row.Value{row.String(members.String())})
	return sketch
}

func TestSketchesEstimateTheirUnion(t *testing.T) {
	const precision, tolerance = 12, 0.06 // nearly four standard errors
	for _, count := range []int{0, 4, 1000, 3000, 10_000, 100_000} {
		halves := []row.Value{sketchOfRange(precision, 0, count*3/4), sketchOfRange(precision, count/4, count)}
		union, err := Union(slices.Values(halves))
		if got := Cardinality(union); err != nil || math.Abs(float64(got)-float64(count)) > tolerance*float64(count) {
			t.Errorf("estimate of %d = %d, %v", count, got, err)
		}
	}
}

func TestStatesOfDifferentKindsDoNotMerge(t *testing.T) {
	small, large, set := sketchOfRange(7, 0, 5), sketchOfRange(8, 0, 5), member(1)
	for i, states := range [][]row.Value{{small, large}, {small, set}, {set, small}} {
		if _, err := Union(slices.Values(states)); err == nil {
			t.Errorf("pair %d was merged", i)
		}
	}
}
