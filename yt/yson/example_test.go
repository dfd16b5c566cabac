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
