package chunk

import (
	"runtime"
	"testing"
	"weak"

	"github.com/miniyt/miniyt/internal/base/budget"
)

func TestCacheDoesNotKeepDeletedChunksAlive(t *testing.T) {
	b := budget.New(1 << 20)
	c, live := NewCache(b), new(column)
	c.keep(live, new(segment), 1000)
	dead := func() weak.Pointer[segment] {
		s := new(segment)
		c.keep(new(column), s, 1000)
		return weak.Make(s)
	}()
	runtime.GC()
	if dead.Value() != nil || live.loaded.Load() == nil {
		t.Fatalf("after a collection the dead segment is %p and the live one %p", dead.Value(), live.loaded.Load())
	}
	c.Close()
	if live.loaded.Load() != nil || !b.Reserve(b.Limit()) {
		t.Fatal("Close has not given everything back")
	}
}
