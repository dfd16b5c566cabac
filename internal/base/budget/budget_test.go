package budget

import "testing"

func TestCacheYieldsBeforeARefusal(t *testing.T) {
	b := New(100)
	cached := int64(80)
	b.Reserve(cached)
	b.OnPressure(func(n int64) {
		n = min(n, cached)
		cached -= n
		b.Release(n)
	})
	if !b.Reserve(60) || cached != 40 {
		t.Fatalf("after reserving 60 the cache holds %d, want 40", cached)
	}
	if b.Reserve(41) || b.Used() != 60 {
		t.Fatalf("a refused reservation left %d in use, want 60", b.Used())
	}
}
