package recycle

import (
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"testing"
	"weak"
)

func TestSlicesNeverOverlap(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	held := make([][][3]uint64, 20) // a size that divides no shelf's
	for range 3000 {
		at := r.IntN(len(held))
		for i, item := range held[at] {
			if item != [3]uint64{uint64(at), uint64(i)} {
				t.Fatalf("item %d of slice %d is %v", i, at, item)
			}
		}
		if r.IntN(3) == 0 {
			Give(&held[at])
		}
		have := len(held[at])
		held[at] = Extend(held[at], r.IntN(1<<r.IntN(12)))
		for i := have; i < len(held[at]); i++ {
			held[at][i] = [3]uint64{uint64(at), uint64(i)}
		}
	}
}

func TestMemoryIsReusedUntilACollection(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	items := Take[uint32](1 << 20)
	items[7] = 1
	first := weak.Make(&items[0])
	Give(&items)
	items = Zeroed[uint32](1 << 20)
	if weak.Make(&items[0]) != first || items[7] != 0 {
		t.Fatal("the second slice is not the first one, cleared")
	}
	Give(&items)
	runtime.GC()
	if first.Value() != nil {
		t.Fatal("the shelf keeps its memory from the collector")
	}
}
