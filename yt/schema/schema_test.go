package schema_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yson"
	"github.com/miniyt/miniyt/yt/yterrors"
)

func ExampleInfer() {
	type Audit struct {
		By string `yson:"by"`
	}
	type Order struct {
		ID    uint32      `yson:"id,key"`
		Note  *string     `yson:"note"`
		Photo []byte      `yson:"photo,omitempty"`
		Day   schema.Date `yson:"day"`
		At    time.Time   `yson:"at"`
		Items []string    `yson:"items"`
		Index int64       `yson:"$row_index"`
		*Audit
	}
	s := schema.MustInfer(Order{})
	fmt.Println(s.KeyColumns())
	for _, c := range s.Columns {
		fmt.Println(c.Name, c.LogicalType())
	}
	// Output:
	// [id]
	// id uint32
	// note optional<utf8>
	// photo optional<string>
	// day date
	// at utf8
	// items optional<any>
	// by optional<utf8>
}

func TestInferRefusesWhatHasNoColumns(t *testing.T) {
	for _, value := range []any{nil, 1, struct{ C chan int }{}} {
		if _, err := schema.Infer(value); !errors.Is(err, yterrors.CodeInvalidSchemaValue) {
			t.Errorf("Infer(%T) = %v", value, err)
		}
	}
}

func TestInferMap(t *testing.T) {
	got, err := schema.InferMap(map[string]any{"b": 1.5, "a": nil})
	want := schema.Schema{Columns: []schema.Column{{Name: "a", Type: schema.TypeAny}, {Name: "b", ComplexType: schema.TypeFloat64}}}
	if err != nil || !got.Equal(want) {
		t.Errorf("InferMap = %v, %v", got, err)
	}
}

func TestColumnsSurviveYSON(t *testing.T) {
	for text, want := range map[string]string{
		`type=int8`:                   "optional<int8> int8 false",
		`type=boolean;required=%true`: "boolean boolean true",
		`type_v3=bool`:                "boolean boolean true",
		`type=null`:                   "null null false",
		`type_v3={type_name=optional;item={type_name=decimal;precision=3;scale=0}}`:                              "optional<decimal(3,0)> string false",
		`type_v3={type_name=optional;item={type_name=optional;item=int8}}`:                                       "optional<optional<int8>> any false",
		`type_v3={type_name=tagged;tag=t;item={type_name=utf8}}`:                                                 `tagged<"t";utf8> utf8 true`,
		`type_v3={type_name=struct;members=[]}`:                                                                  "struct<> any true",
		`type_v3={type_name=variant;members=[{name=a;type=yson}]}`:                                               `variant<"a"=any> any true`,
		`type_v3={type_name=dict;key=utf8;value={type_name=tuple;elements=[{type={type_name=list;item=date}}]}}`: "dict<utf8;tuple<list<date>>> any true",
	} {
		var s, back schema.Schema
		if err := yson.Unmarshal([]byte("<strict=%false>[{name=c;"+text+"}]"), &s); err != nil {
			t.Fatal(text, err)
		}
		data, err := yson.Marshal(s.Normalize())
		if err = errors.Join(err, yson.Unmarshal(data, &back)); err != nil || !back.Equal(s) || back.IsStrict() {
			t.Fatalf("%s came back as %s: %v", text, data, err)
		}
		if c := back.Columns[0]; fmt.Sprint(c.ComplexType, " ", c.Type, " ", c.Required) != want {
			t.Errorf("%s = %+v, want %s", text, c, want)
		}
	}
}

func TestMalformedColumnsAreRefused(t *testing.T) {
	for _, text := range []string{
		`type_v3=any`, `type_v3=1`, `type_v3={type_name=list}`, `type_v3=int8;type=int16`, `type_v3=int8;required=%false`,
		`type_v3={type_name=variant;members=[];elements=[]}`, `type=int8;lock=""`, `type_v3={type_name=struct;members=[1]}`,
	} {
		if err := yson.Unmarshal([]byte("[{name=c;"+text+"}]"), new(schema.Schema)); !errors.Is(err, yterrors.CodeInvalidSchemaValue) {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestSortedByKeepsUniquenessOnlyForAWiderKey(t *testing.T) {
	s := schema.Schema{Columns: []schema.Column{{Name: "a", Type: schema.TypeInt8}, {Name: "b", Type: schema.TypeInt8}}}
	s = s.SortedBy("b").WithUniqueKeys()
	if wider, other := s.SortedBy("a", "b"), s.SortedBy("a"); s.Index("b") != 0 || !wider.UniqueKeys || other.UniqueKeys || other.KeyCount() != 1 {
		t.Errorf("got %v, %v and %v", s, wider, other)
	}
}

func TestTimeRange(t *testing.T) {
	last := time.Date(2105, 12, 31, 0, 0, 0, 0, time.UTC)
	if day, err := schema.NewDate(last); err != nil || day != 49672 || !day.Time().Equal(last) {
		t.Errorf("NewDate = %v, %v", day, err)
	}
	if _, err := schema.NewTimestamp(last.AddDate(0, 0, 1)); err == nil {
		t.Error("2106 was accepted")
	}
}

func TestDatetimeAndIntervalRange(t *testing.T) {
	if second, err := schema.NewDatetime(time.Unix(90, 999e6)); err != nil || second != 90 {
		t.Errorf("NewDatetime = %v, %v", second, err)
	}
	if _, err := schema.NewDatetime(time.Unix(-1, 0)); err == nil {
		t.Error("1969 was accepted")
	}
	const tooLong = 49673 * 24 * time.Hour
	for d, valid := range map[time.Duration]bool{tooLong - time.Microsecond: true, -time.Second: true, tooLong: false, -tooLong: false} {
		if got, err := schema.NewInterval(d); valid != (err == nil) || valid && int64(got) != d.Microseconds() {
			t.Errorf("NewInterval(%v) = %v, %v", d, got, err)
		}
	}
}

func ExampleUntagged() {
	optional := schema.Optional{Item: schema.TypeInt64}
	tagged := schema.Tagged{Tag: "price", Item: optional}
	fmt.Println(schema.EqualTypes(tagged, optional), schema.EqualTypes(schema.Untagged(tagged), optional))
	fmt.Println(schema.Nullable(tagged), schema.Nullable(schema.TypeInt64))
	// Output:
	// false true
	// true false
}

func ExampleSchema_WithKey() {
	s := schema.Schema{Columns: []schema.Column{{Name: "name", Type: schema.TypeString}, {Name: "score", Type: schema.TypeInt64}}}
	s = s.WithKey(schema.SortColumn{Name: "score", SortOrder: schema.SortDescending})
	fmt.Println(s.SortColumns(), s.Index("name"))
	// Output: [{score descending}] 1
}
