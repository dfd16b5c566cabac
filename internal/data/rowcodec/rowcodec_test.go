package rowcodec_test

import (
	"errors"
	"io"
	"math/rand"
	"reflect"
	"strings"
	"testing"
	"testing/quick"
	"time"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/rowcodec"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yson"
)

type Inner struct {
	Label string `yson:"label,omitempty"`
	Sizes []int  `yson:"sizes"`
}

type level uint8

type sample struct {
	*Inner
	Int    int32
	Level  level
	Float  float32
	Bool   bool
	Bytes  []byte
	Maybe  *string
	Nested Inner
	Map    map[string]uint64
	Wait   yson.Duration
}

func marshal(t *testing.T, v any) string {
	t.Helper()
	text, err := yson.Marshal(v)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func record(t *testing.T, text string) *row.Record {
	t.Helper()
	r, err := new(row.Decoder).Record(yson.NewReaderFromBytes([]byte(text)))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestAgreesWithYSON(t *testing.T) {
	agrees := func(s sample) bool {
		cells, err := rowcodec.AppendRow(nil, s)
		text := marshal(t, s)
		var got, want sample
		err = errors.Join(err, new(rowcodec.Scanner).Scan(&row.Record{Row: cells}, &got), yson.Unmarshal([]byte(text), &want))
		return err == nil && marshal(t, cells) == text && reflect.DeepEqual(got, want)
	}
	if err := quick.Check(agrees, &quick.Config{Rand: rand.New(rand.NewSource(1)), MaxCount: 200}); err != nil {
		t.Error(err)
	}
}

func TestSource(t *testing.T) {
	source := rowcodec.Source([]any{
		&Inner{Label: "a"},
		map[string]any{"b": 1, "a": time.Duration(2), "c": nil},
		map[string]bool{"z": true},
		row.Row{{Name: "z", Value: row.Uint64(1)}, {Name: "a"}},
		yson.RawValue("{z=<a=1>2;a=x}"),
		yson.RawValue("<table_index=1>#"),
	})
	for _, want := range []string{
		"{label=a;sizes=[];}", "{a=2;b=1;c=#;}", "{z=%true;}", "{z=1u;a=#;}", "{z=<a=1;>2;a=x;}", "<table_index=1;>#",
	} {
		if got, err := source.Next(); err != nil || marshal(t, got) != want {
			t.Fatalf("Next = %v, %v; want %s", got, err, want)
		}
	}
	if _, err := source.Next(); err != io.EOF {
		t.Errorf("after the last row: %v", err)
	}
}

func TestWhatIsNotARow(t *testing.T) {
	var self any
	self = &self
	for _, v := range []any{
		nil, (*Inner)(nil), 5, []int{1}, yson.RawValue("<a=1>{}"), yson.RawValue("<row_index=1>#"),
		map[string]any{"c": func() {}}, self, map[string]any{"c": self},
	} {
		if cells, err := rowcodec.AppendRow(nil, v); err == nil {
			t.Errorf("a %T gave the row %v", v, cells)
		}
	}
}

func TestScan(t *testing.T) {
	type versioned struct {
		Written []uint64 `yson:"write_timestamps,attr"`
		Key     int      `yson:"k"`
	}
	s := &schema.Schema{Columns: []schema.Column{{Name: "Nested", ComplexType: schema.Struct{Members: []schema.StructMember{
		{Name: "label", Type: schema.TypeBytes},
	}}}}}
	for _, c := range []struct {
		text         string
		target, want any
	}{
		{"{Level=3;Int=#;other=1;Float=2}", &sample{Int: 1, Bool: true}, &sample{Level: 3, Float: 2}},
		{"{Nested=[x]}", &sample{}, &sample{Nested: Inner{Label: "x"}}},
		{"{Nested=[x];n=#}", new(any), new(any(map[string]any{"Nested": map[string]any{"label": "x"}, "n": nil}))},
		{"{a=1}", &map[string]any{"old": 1}, &map[string]any{"a": int64(1)}},
		{"{a=1}", &map[string]uint{}, &map[string]uint{"a": 1}},
		{"{label=x}", new((*Inner)(nil)), new(&Inner{Label: "x"})},
		{"{b=#;a=1}", &row.Row{}, &row.Row{{Name: "b"}, {Name: "a", Value: row.Int64(1)}}},
		{"#", new(&Inner{}), new((*Inner)(nil))},
		{"#", new(any(1)), new(any)},
		{"#", &yson.RawValue{}, new(yson.RawValue("#"))},
		{"<write_timestamps=[7u]>{k=1}", &versioned{}, &versioned{Written: []uint64{7}, Key: 1}},
		{"<a=1>{}", new(any), new(any(&yson.ValueWithAttrs{Attrs: map[string]any{"a": int64(1)}, Value: map[string]any{}}))},
	} {
		if err := rowcodec.NewScanner(s).Scan(record(t, c.text), c.target); err != nil || !reflect.DeepEqual(c.target, c.want) {
			t.Errorf("Scan(%s) = %s, %v; want %s", c.text, marshal(t, c.target), err, marshal(t, c.want))
		}
	}
}

func TestScanErrorNamesTheColumn(t *testing.T) {
	for _, text := range []string{"{Level=256u}", "{Level=-1}", "{Level=high}", "{Level=[]}"} {
		if err := new(rowcodec.Scanner).Scan(record(t, text), &sample{}); err == nil || !strings.Contains(err.Error(), `column "Level"`) {
			t.Errorf("Scan(%s) = %v", text, err)
		}
	}
}

func TestValues(t *testing.T) {
	moment := yson.Time(time.Unix(1, 0).UTC())
	v, err := rowcodec.ToValue(&moment)
	var back yson.Time
	if err = errors.Join(err, rowcodec.FromValue(v, &back)); err != nil || v != row.String("1970-01-01T00:00:01.000000Z") || back != moment {
		t.Errorf("a time gave %v, then %v, %v", v, back, err)
	}
}

func TestPlainFieldsAllocateNothing(t *testing.T) {
	type user struct {
		ID    int64
		Name  string
		Score float64
		Level level
		On    bool
	}
	var (
		source  rowcodec.Slice[user]
		scanner rowcodec.Scanner
		users   = []user{{1, "first", 0.5, 2, true}}
		got     user
	)
	allocs := testing.AllocsPerRun(100, func() {
		source.Reset(users)
		r, _ := source.Next()
		_ = scanner.Scan(r, &got)
	})
	if allocs != 0 || got != users[0] {
		t.Errorf("%v allocations to get %v", allocs, got)
	}
}

func TestBatchScannerAgreesWithScanner(t *testing.T) {
	type plain struct {
		Int   int64
		Label string `yson:"label"`
		Bool  bool
		Float float64
	}
	columns := []row.Column{
		{Name: "Int", Kind: row.KindInt64}, {Name: "label", Kind: row.KindString}, {Name: "Bool", Kind: row.KindBoolean},
		{Name: "Float", Kind: row.KindDouble}, {Name: "Level", Kind: row.KindUint64}, {Name: "Nested", Kind: row.KindAny},
	}
	var rows []row.Row
	for _, text := range []string{"{Int=1;label=a;Bool=%true;Float=0.5;Level=2u}", "{}", "{Int=3;Nested={label=x}}", "{Level=256u}"} {
		rows = append(rows, record(t, text).Row)
	}
	batch, err := row.Batches(row.StreamOf(nil, rows...), columns).Next()
	if err != nil {
		t.Fatal(err)
	}
	var (
		names   []string
		scanner rowcodec.BatchScanner
	)
	for _, c := range columns {
		names = append(names, c.Name)
	}
	for at := range batch.Len {
		var cells row.Row
		for i, name := range names {
			cells = append(cells, row.Cell{Name: name, Value: batch.Cols[i].Value(at)})
		}
		for _, got := range []any{&plain{7, "old", true, 7}, &sample{Int: 7}, new(*plain), new(map[string]any), new(row.Row)} {
			want := reflect.New(reflect.TypeOf(got).Elem()).Interface()
			wantErr := new(rowcodec.Scanner).Scan(&row.Record{Row: cells}, want)
			if err := scanner.ScanAt(names, batch, at, got); (err == nil) != (wantErr == nil) || !reflect.DeepEqual(got, want) {
				t.Errorf("row %d gives %+v, %v; want %+v, %v", at, got, err, want, wantErr)
			}
		}
	}
}
