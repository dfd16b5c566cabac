package ordered

import "testing"

func TestCompareFindsOtherRows(t *testing.T) {
	memtableOf := func(rows ...string) *Memtable {
		m, c := New(1), &Change{}
		for _, cells := range rows {
			c.Rows.Add(0, 1, []byte(cells))
		}
		m.Apply(1, c)
		return m
	}
	if err := Compare(memtableOf("a", "b"), memtableOf("a", "b")); err != nil {
		t.Fatal(err)
	}
	for _, other := range []*Memtable{memtableOf("a"), memtableOf("a", "c"), New(2)} {
		if Compare(memtableOf("a", "b"), other) == nil {
			t.Errorf("%+v passes for the same rows", other.tablets)
		}
	}
}
