package ordered

import "testing"

func TestCompareFindsOtherRows(t *testing.T) {
	heapOf := func(rows ...string) *Heap {
		h, c := New(1), &Change{}
		for _, cells := range rows {
			c.Rows.Add(0, 1, []byte(cells))
		}
		h.Apply(1, c)
		return h
	}
	if err := Compare(heapOf("a", "b"), heapOf("a", "b")); err != nil {
		t.Fatal(err)
	}
	for _, other := range []*Heap{heapOf("a"), heapOf("a", "c"), New(2)} {
		if Compare(heapOf("a", "b"), other) == nil {
			t.Errorf("%+v passes for the same rows", other.tablets)
		}
	}
}
