package chunk

import (
	"runtime"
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
