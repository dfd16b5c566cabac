package hivetype

import (
	"reflect"
	"strings"
	"testing"
)

func TestDetailParsesWithOrWithoutItsName(t *testing.T) {
	want := Type{Name: "STRUCT", Fields: []Field{
		{"a", Type{Name: "DECIMAL", Precision: 5, Scale: 2}},
		{"b", Type{Name: "MAP", Fields: []Field{{"key", Type{Name: "STRING"}}, {"value", Type{Name: "INT"}}}}},
	}}
	for _, detail := range []string{"<a:decimal(5,2),b:map<string,int>>", " Struct< a : DECIMAL(5, 2), b: MAP<string , int> > "} {
		if got, err := Of("struct", nil, nil, detail); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q = %+v, %v", detail, got, err)
		}
	}
}

func TestBadDetailsAreRefused(t *testing.T) {
	for name, details := range map[string][]string{
		"ARRAY":  {"", "<>", "<int", "<int,int>", "<int>x", "map<int,int>", "<decimal(39)>", "<" + strings.Repeat("array<", 1e5)},
		"MAP":    {"<int>", "<array<int>,int>", "<int,int,int>"},
		"STRUCT": {"<int>", "<a:int,A:int>", "<a:text>"},
	} {
		for _, detail := range details {
			if got, err := Of(name, nil, nil, detail); err == nil {
				t.Errorf("%s %.40q = %+v, want an error", name, detail, got)
			}
		}
	}
}
