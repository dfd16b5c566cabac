package hivetype

import (
	"reflect"
	"strings"
	"testing"

	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/yt/schema"
)

func TestDetailParsesWithOrWithoutItsName(t *testing.T) {
	want := field.Field{Type: field.Struct, Parts: []field.Field{
		{Name: "a", Type: field.Decimal, Nullable: true, Precision: 5, Scale: 2},
		{Name: "b", Type: field.Map, Nullable: true, Parts: []field.Field{
			{Name: "key", Type: schema.TypeString}, {Name: "value", Type: schema.TypeInt32, Nullable: true},
		}},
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
