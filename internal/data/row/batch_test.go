package row

import (
	"slices"
	"testing"
)

func valuesOf(v *Vector) (values []Value) {
	for i := range v.Len() {
		values = append(values, v.Value(i))
	}
	return values
}

func TestVectorKeepsNullsInPlace(t *testing.T) {
	a, b, null := String("a"), String("b"), Value{}
	plain := &Vector{Kind: KindString, Strs: []string{"a"}}
	coded := &Vector{Kind: KindString, Dict: &Dictionary{Strs: []string{"a", "b"}}, Codes: []uint32{1, 0}, Nulls: []bool{false, true}}
	all := &Vector{Kind: KindString}
	for _, part := range []*Vector{plain, coded, plain} {
		all.AppendVector(part)
	}
	var gathered, flat Vector
	gathered.Gather(coded, []uint32{1, 0, 0})
	slice := all.Slice(2, 4)
	for name, c := range map[string]struct {
		got  *Vector
		want []Value
	}{
		"AppendVector": {all, []Value{a, b, null, a}},
		"Gather":       {&gathered, []Value{null, b, b}},
		"Slice":        {&slice, []Value{null, a}},
		"Flat":         {coded.Flat(&flat), []Value{b, null}},
	} {
		if got := valuesOf(c.got); !slices.Equal(got, c.want) {
			t.Errorf("%s gave %v, want %v", name, got, c.want)
		}
	}
}
