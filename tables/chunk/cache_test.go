package chunk

import (
	"runtime"
	"slices"
	"testing"
	"weak"

	"github.com/miniyt/miniyt/internal/base/budget"
)

func TestCacheDoesNotKeepDeletedChunksAlive(t *testing.T) {
	b := budget.New(1 << 20)
	c, live := NewCache(b), new(slot)
	c.keep(live, new(segment), 1000)
	dead := func() weak.Pointer[segment] {
		s := new(segment)
		c.keep(new(slot), s, 1000)
		return weak.Make(s)
	}()
	runtime.GC()
	if dead.Value() != nil || live.segment.Load() == nil {
		t.Fatalf("after a collection the dead segment is %p and the live one %p", dead.Value(), live.segment.Load())
	}
	c.Close()
	if live.segment.Load() != nil || !b.Reserve(b.Limit()) {
		t.Fatal("Close has not given everything back")
	}
}

func TestCacheKeepsPartOfALongScanUntilOtherDataIsWantedMore(t *testing.T) {
	c := NewCache(budget.New(200_000)) // room for 100 segments
	hits := func(table []slot) (n int) {
		for i := range table {
			if c.get(&table[i]) != nil {
				n++
			} else {
				c.keep(&table[i], new(segment), 1000)
			}
		}
		return n
	}
	large, small := make([]slot, 150), make([]slot, 50)
	got := []int{hits(large), hits(large), hits(large), hits(small), hits(small), hits(small)}
	if want := []int{0, 100, 100, 0, 0, 50}; !slices.Equal(got, want) {
		t.Errorf("the scans hit %v times, want %v", got, want)
	}
	runtime.KeepAlive(large)
}
