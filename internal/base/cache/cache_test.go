package cache

import (
	"runtime"
	"slices"
	"testing"
	"weak"

	"github.com/miniyt/miniyt/internal/base/budget"
)

type block [100]byte

func TestWeakSlotDoesNotKeepItsBlockAlive(t *testing.T) {
	b := budget.New(1 << 20)
	c, live := New(b), new(Slot[block])
	live.KeepWeakly(c, new(block), 1000)
	dead := func() weak.Pointer[block] {
		kept := new(block)
		new(Slot[block]).KeepWeakly(c, kept, 1000)
		return weak.Make(kept)
	}()
	runtime.GC()
	if dead.Value() != nil || live.Get(c) == nil {
		t.Fatalf("after a collection the dead block is %p and the live one %p", dead.Value(), live.Get(c))
	}
	c.Close()
	if live.Get(c) != nil || !b.Reserve(b.Limit()) {
		t.Fatal("Close has not given everything back")
	}
}

func TestBlockInUseOutlastsTheOthers(t *testing.T) {
	b := budget.New(8000)
	c, slots := New(b), make([]Slot[block], 20)
	for i := range slots {
		slots[i].Keep(c, new(block), 1000)
		if slots[0].Get(c) == nil || b.Used() > b.Limit()/2 {
			t.Fatalf("after %d blocks the first is gone, or %d bytes are too many", i, b.Used())
		}
	}
	b.Charge(b.Limit())
	if slots[0].Get(c) != nil || b.Used() != b.Limit() {
		t.Fatalf("under pressure the cache keeps %d bytes", b.Used()-b.Limit())
	}
}

func TestPartOfALongScanStaysUntilOtherDataIsWantedMore(t *testing.T) {
	c := New(budget.New(200_000)) // room for 100 blocks
	hits := func(table []Slot[block]) (n int) {
		for i := range table {
			if table[i].Get(c) != nil {
				n++
			} else {
				table[i].Keep(c, new(block), 1000)
			}
		}
		return n
	}
	large, small := make([]Slot[block], 150), make([]Slot[block], 50)
	got := []int{hits(large), hits(large), hits(large), hits(small), hits(small), hits(small)}
	if want := []int{0, 100, 100, 0, 0, 50}; !slices.Equal(got, want) {
		t.Errorf("the scans hit %v times, want %v", got, want)
	}
}
