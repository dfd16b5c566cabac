package tags_test

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/miniyt/miniyt/internal/base/tags"
)

type (
	Left struct {
		Tie, Deep, OnlyLeft int
	}
	right struct {
		*Outer
		Tie, OnlyRight int
	}
	Tagged struct{ N int }
	Outer  struct {
		Left
		*right
		Tagged  `yson:"tagged"`
		Deep    int            `yson:",key"`
		Dash    int            `yson:"-,"`
		Skipped int            `yson:"-"`
		Attr    int            `yson:"Deep,attr"`
		All     map[string]any `yson:",attrs"`
		_       int
	}
)

func TestFieldsAreResolved(t *testing.T) {
	s := tags.Of(reflect.TypeFor[Outer]())
	var got string
	for _, f := range s.Fields {
		got += fmt.Sprint(f.Name, f.Index, f.Key, "; ")
	}
	if want := "OnlyLeft[0 2] false; OnlyRight[1 2] false; tagged[2] false; Deep[3] true; -[4] false; "; got != want {
		t.Errorf("fields are %s, want %s", got, want)
	}
	if len(s.Attrs) != 1 || s.Attrs[0].Name != "Deep" || s.AllAttrs != nil {
		t.Errorf("attributes are %v and %v", s.Attrs, s.AllAttrs)
	}
}

func TestNilUnexportedEmbeddedPointer(t *testing.T) {
	behind, v := tags.Of(reflect.TypeFor[Outer]()).Fields[1], reflect.ValueOf(&Outer{}).Elem()
	if _, ok := behind.Get(v); ok {
		t.Error("Get found a field behind a nil pointer")
	}
	if _, err := behind.Alloc(v); err == nil {
		t.Error("Alloc set an unexported pointer")
	}
}
