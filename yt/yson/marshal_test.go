package yson_test

import (
	"bytes"
	"errors"
	"math/rand"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"testing/quick"
	"time"

	"github.com/miniyt/miniyt/yt/yson"
)

// whole and streamed have pointer receivers, and a text form that must lose to them.
type (
	whole    struct{ n int }
	streamed struct{ n int }
	packed   struct{ b byte }
)

func (v *whole) MarshalYSON() ([]byte, error)        { return yson.Marshal([]int{v.n}) }
func (*whole) MarshalText() ([]byte, error)          { return nil, errors.New("text form used") }
func (*streamed) MarshalText() ([]byte, error)       { return nil, errors.New("text form used") }
func (v *streamed) MarshalYSON(w *yson.Writer) error { w.Any(-v.n); return nil }
func (v packed) MarshalBinary() ([]byte, error)      { return []byte{v.b}, nil }
func (v *packed) UnmarshalBinary(b []byte) error     { v.b = append(b, 0)[0]; return nil }

func (v *whole) UnmarshalYSON(node []byte) error {
	var list [1]int
	err := yson.Unmarshal(node, &list)
	v.n = list[0]
	return err
}

func (v *streamed) UnmarshalYSON(r *yson.Reader) error {
	err := r.Decode(&v.n)
	v.n = -v.n
	return err
}

type Base struct {
	ID int `yson:"id"`
}

type tree struct {
	Kids []tree `yson:"kids,omitempty"`
}

type everything struct {
	*Base
	Owner string `yson:"owner,attr,omitempty"`

	Small  int8            `yson:"i,omitempty"`
	Count  uint16          `yson:"u,omitempty"`
	Ratio  float32         `yson:"f,omitempty"`
	On     bool            `yson:"b,omitempty"`
	Text   string          `yson:"s,omitempty"`
	Blob   []byte          `yson:"y,omitempty"`
	Pair   [2]int          `yson:"a,omitzero"`
	Next   *everything     `yson:"n,omitempty"`
	Names  map[int]*string `yson:"m,omitempty"`
	Raw    yson.RawValue   `yson:"r,omitempty"`
	Any    any             `yson:"x,omitempty"`
	Stream *streamed       `yson:"t,omitempty"`
	Hidden int             `yson:"-"`
}

func TestValuesBothWays(t *testing.T) {
	moment := time.Date(2024, 2, 29, 13, 30, 15, 120_000_000, time.UTC)
	type attributed struct {
		Attrs map[string]int `yson:",attrs"`
		Value []string       `yson:",value"`
	}
	for _, c := range []struct {
		value any
		text  string
	}{
		{everything{}, "{}"},
		{
			everything{Base: &Base{ID: 1}, Owner: "me", Small: -8, Count: 9, Ratio: 0.5, On: true, Text: "é!", Blob: []byte("\xff")},
			`<owner=me;>{id=1;i=-8;u=9u;f=0.5;b=%true;s="é!";y="\xFF";}`,
		},
		{
			everything{Pair: [2]int{0, 1}, Next: &everything{Owner: "o"}, Names: map[int]*string{10: nil, 9: new("nine")}, Any: []any{nil}},
			`{a=[0;1;];n=<owner=o;>{};m={"10"=#;"9"=nine;};x=[#;];}`,
		},
		{tree{Kids: []tree{{}, {Kids: []tree{{}}}}}, "{kids=[{};{kids=[{};];};];}"},
		{attributed{Attrs: map[string]int{"b": 2, "a": 1}, Value: []string{}}, "<a=1;b=2;>[]"},
		{whole{3}, "[3;]"},
		{[]streamed{{4}}, "[-4;]"},
		{map[packed]packed{{'k'}: {'v'}}, "{k=v;}"},
		{map[netip.Addr]*whole{netip.IPv6Loopback(): nil}, `{"::1"=#;}`},
		{moment, `"2024-02-29T13:30:15.12Z"`},
		{yson.Time(moment), `"2024-02-29T13:30:15.120000Z"`},
		{yson.Time{}, `"#"`},
		{yson.Duration(1500 * time.Millisecond), "1500"},
		{time.Microsecond, "1000"},
	} {
		if text, err := yson.Marshal(c.value); string(text) != c.text {
			t.Errorf("Marshal(%+v) = %s, %v; want %s", c.value, text, err, c.text)
		}
		binary, _ := yson.MarshalFormat(c.value, yson.FormatBinary)
		for _, data := range [][]byte{[]byte(c.text), binary} {
			got := reflect.New(reflect.TypeOf(c.value))
			if err := yson.Unmarshal(data, got.Interface()); err != nil || !reflect.DeepEqual(got.Elem().Interface(), c.value) {
				t.Errorf("Unmarshal(%q) = %+v, %v; want %+v", data, got.Elem(), err, c.value)
			}
		}
	}
}

// A struct such as this one takes a shorter way to binary than to text.
func TestPlainStructsAgreeAcrossFormats(t *testing.T) {
	type Numbers struct {
		I8  int8    `yson:",omitempty"`
		I16 int16   `yson:",omitempty"`
		I32 int32   `yson:",omitempty"`
		U8  uint8   `yson:",omitempty"`
		U64 uint64  `yson:",omitempty"`
		F32 float32 `yson:",omitempty"`
		F64 float64 `yson:",omitempty"`
	}
	type plain struct {
		On bool `yson:",omitempty"`
		Numbers
		Text   string     `yson:",omitempty"`
		Blob   []byte     `yson:",omitempty"`
		Maybe  **Numbers  `yson:",omitempty"`
		List   []*Numbers `yson:",omitempty"`
		Grid   [][]uint16
		Voids  []struct{}
		Always struct{} `yson:",omitempty"`
	}
	agree := func(v plain) bool {
		text, _ := yson.Marshal(v)
		want, _ := yson.MarshalFormat(yson.RawValue(text), yson.FormatBinary)
		got, err := yson.MarshalFormat(v, yson.FormatBinary)
		return err == nil && bytes.Equal(got, want)
	}
	if err := quick.Check(agree, &quick.Config{Rand: rand.New(rand.NewSource(1)), MaxCount: 50}); err != nil || !agree(plain{}) {
		t.Errorf("the formats differ: %v", err)
	}
}

func TestMarshalNilAndRaw(t *testing.T) {
	values := []any{nil, (*int)(nil), []int(nil), map[string]int(nil), []byte(nil), yson.RawValue(nil), yson.RawValue("< a = \x02\x02 > b")}
	if text, err := yson.Marshal(values); string(text) != `[#;#;[];{};"";#;<a=1;>b;]` {
		t.Errorf("Marshal = %s, %v", text, err)
	}
}

func TestUnmarshalInto(t *testing.T) {
	for _, c := range []struct {
		text         string
		target, want any
	}{
		{"{i=5u;u=6;f=7;unknown=<a=1>[{}];Hidden=1;S=x}", &everything{}, &everything{Small: 5, Count: 6, Ratio: 7}},
		{"<other=1>{i=<a=1>2;r=<a = 1> #;t=#}", &everything{Stream: &streamed{}}, &everything{Small: 2, Raw: []byte("<a = 1> #")}},
		{"{s=#;y=#;m=#;n=#;x=#}", &everything{Text: "a", Blob: []byte{1}, Next: &everything{}, Any: 1}, &everything{Blob: []byte{1}}},
		{"{n=<owner=o>#}", &everything{}, &everything{Next: &everything{Owner: "o"}}},
		{"#", &Base{ID: 1}, &Base{ID: 1}},
		{"<a=1>#", new(new(1)), new((*int)(nil))},
		{"[3]", &[2]int{1, 2}, &[2]int{3, 0}},
		{"{b=2}", &map[string]int{"a": 1}, &map[string]int{"b": 2}},
		{"<>1", new(any), new(any(int64(1)))},
		{`[1.5;"2s";7u]`, &[]yson.Duration{}, &[]yson.Duration{1_500_000, 2e9, 7e6}},
		{"18446744073709551615u", new(yson.Duration), new(yson.Duration(9223372036854e6))},
	} {
		if err := yson.Unmarshal([]byte(c.text), c.target); err != nil || !reflect.DeepEqual(c.target, c.want) {
			t.Errorf("Unmarshal(%s) = %+v, %v; want %+v", c.text, c.target, err, c.want)
		}
	}
}

type lazy struct{}

func (*lazy) UnmarshalYSON(*yson.Reader) error { return nil }

type loop *loop

func TestUnmarshalErrors(t *testing.T) {
	for _, c := range []struct {
		text   string
		target any
		want   string
	}{
		{"{n={i=128}}", &everything{}, `out-of-range int64 128 into int8 in field "n/i" at offset 6`},
		{"{u=-1}", &everything{}, "out-of-range int64 -1 into uint16"},
		{"9223372036854775808u", new(int64), "out-of-range uint64"},
		{"{f=1e39}", &everything{}, "out-of-range double"},
		{"{i=#}", &everything{}, "entity into int8"},
		{"{b=true}", &everything{}, "string into bool"},
		{"{s=[]}", &everything{}, "list into string"},
		{"{a=[1;2;3]}", &everything{}, "more than 2 items"},
		{"{m={x=a}}", &everything{}, "at offset 4"},
		{"{z={k=1;k=2}}", &everything{}, "duplicate key"},
		{"5", &everything{}, "int64 into yson_test.everything"},
		{"soon", new(yson.Time), "at offset 0"},
		{"%true", new(yson.Duration), "duration"},
		{"[1]", new([]lazy), "exactly one node"},
		{"1", 1, "non-nil pointer"},
		{"1", new(chan int), "unsupported type"},
		{"1", new(error), "unsupported type"},
		{"1", new(loop), "unsupported type"},
	} {
		if err := yson.Unmarshal([]byte(c.text), c.target); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("Unmarshal(%s, %T) = %v; want %q", c.text, c.target, err, c.want)
		}
	}
}

func TestMarshalErrors(t *testing.T) {
	list, m, s := []any{nil, nil}, map[string]any{}, &everything{}
	var self any
	list[0], list[1], m["a"], m["b"], s.Next, s.Any, self = list, list, m, m, s, s, &self
	for want, values := range map[string][]any{
		"depth limit":      {list, m, s, self},
		"unsupported type": {func() {}, map[float64]int{1: 1}, []complex64{0}},
		"premature end":    {yson.RawValue("[")},
	} {
		for _, v := range values {
			if out, err := yson.Append([]byte("kept"), v, yson.FormatBinary); string(out) != "kept" || err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("Append(%T) = %q, %v; want %q", v, out, err, want)
			}
		}
	}
}
