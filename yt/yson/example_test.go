package yson_test

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/miniyt/miniyt/yt/yson"
)

func Example() {
	type table struct {
		Append bool   `yson:"append,attr,omitempty"`
		Path   string `yson:",value"`
	}
	text, _ := yson.Marshal(table{Append: true, Path: "//tmp/t"})
	fmt.Println(string(text))

	var back table
	err := yson.Unmarshal(text, &back)
	fmt.Println(back, err)
	// Output:
	// <append=%true;>"//tmp/t"
	// {true //tmp/t} <nil>
}

func ExampleDecoder_fragment() {
	rows := yson.Decoder{R: yson.NewReaderKind(strings.NewReader("{id=1};{id=2};"), yson.StreamListFragment)}
	for {
		var row map[string]int
		if err := rows.Decode(&row); err != nil {
			fmt.Println(err == io.EOF)
			return
		}
		fmt.Println(row)
	}
	// Output:
	// map[id:1]
	// map[id:2]
	// true
}

func ExampleWriter() {
	w := yson.NewWriterFormat(os.Stdout, yson.FormatPretty)
	w.BeginMap()
	w.MapKeyString("sizes")
	w.Any([]any{1, uint(2), 3.0, yson.RawValue("<unit=kb>{}")})
	w.EndMap()
	if err := w.Finish(); err != nil {
		fmt.Println(err)
	}
	// Output:
	// {
	//     sizes = [
	//         1;
	//         2u;
	//         3.;
	//         <
	//             unit = kb;
	//         > {};
	//     ];
	// }
}

func ExampleNewEncoder() {
	var text strings.Builder
	err := yson.NewEncoder(&text).Encode([]int{1, 2})
	fmt.Println(text.String(), err)

	var back []int
	err = yson.NewDecoder(strings.NewReader(text.String())).Decode(&back)
	fmt.Println(back, err)
	// Output:
	// [1;2;] <nil>
	// [1 2] <nil>
}

func ExampleNewDecoderFromBytes() {
	var never, then yson.Time
	d := yson.NewDecoderFromBytes([]byte(`"2024-01-31T10:00:00.000000Z"`))
	err := d.Decode(&then)
	fmt.Println(never.IsZero(), then.IsZero(), err, d.Decode(&then))
	// Output: true false <nil> EOF
}

func ExampleValid() {
	for _, text := range []string{"{a=1}", "{a=1", "1 2", ""} {
		fmt.Println(yson.Valid([]byte(text)) == nil)
	}
	// Output:
	// true
	// false
	// false
	// false
}

func ExampleReader_Undo() {
	r := yson.NewReaderFromBytes([]byte("[1;2]"))
	event, _ := r.Next(false)
	r.Undo(event)

	var list []int
	err := r.Decode(&list)
	fmt.Println(event == yson.EventBeginList, list, err)
	// Output: true [1 2] <nil>
}
