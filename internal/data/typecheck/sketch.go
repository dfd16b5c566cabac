package typecheck

import "github.com/miniyt/miniyt/yt/schema"

var sketchPrecisions = map[schema.AggregateFunction]int{
	"hll_7_merge_state": 7, "hll_8_merge_state": 8, "hll_9_merge_state": 9, "hll_10_merge_state": 10,
	"hll_11_merge_state": 11, "hll_12_merge_state": 12, "hll_13_merge_state": 13, "hll_14_merge_state": 14,
}

// SketchPrecision returns that of the HyperLogLog sketches that an aggregate function merges, or 0 for any other function.
func SketchPrecision(f schema.AggregateFunction) int { return sketchPrecisions[f] }
