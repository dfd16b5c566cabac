package ypath_test

import (
	"fmt"
	"testing"

	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yson"
)

func ExampleParse() {
	path, _ := ypath.Parse("//home/log{time,text}[#10:#20]")
	fmt.Println(path.Path, path.Columns, *path.Ranges[0].Upper.RowIndex)
	// Output: //home/log [time text] 20
}

func ExampleRich() {
	path := ypath.Path("//home/log").Rich().SetColumns([]string{"time"}).
		AddRange(ypath.UpTo(ypath.RowIndex(10))).AddRange(ypath.StartingFrom(ypath.RowIndex(90)))
	text, _ := yson.Marshal(path)
	fmt.Println(string(text))
	// Output: <columns=[time;];ranges=[{upper_limit={row_index=10;};};{lower_limit={row_index=90;};};];>"//home/log"
}

func ExampleRich_SetSortColumns() {
	path := ypath.Path("//home/log").Rich()
	path.SetSortColumns([]schema.SortColumn{{Name: "a", SortOrder: schema.SortAscending}, {Name: "b", SortOrder: schema.SortDescending}})
	fmt.Println(path.SortColumns())
	fmt.Println(path.SetSortedBy([]string{"b"}).SortColumns())
	// Output:
	// [{a ascending} {b descending}]
	// [{b ascending}]
}

func ExampleNormalize() {
	path, err := ypath.Normalize(ypath.Path("<append=%true>//home/log"))
	fmt.Println(path.Path, path.IsAppend(), err)
	// Output: //home/log true <nil>
}

func ExamplePath_JoinChild() {
	fmt.Println(ypath.Path("//home").JoinChild("app", ypath.Escape("a/b")).SuppressSymlink())
	// Output: //home/app/a\/b&
}

func ExamplePath_ChildKey() {
	fmt.Println(ypath.Path("//home").ChildKey("a/b@é"))
	// Output: //home/a\/b\@\xc3\xa9
}

// Each text is a YSON string with its attributes.
var spellings = map[string]string{
	`"//t"`:                             `//t`,
	`"//a\\[b\\{"`:                      `//a\[b\{`,
	`"//t{}"`:                           `<columns=[];>//t`,
	`"//t{ a, \"b,}\", }"`:              `<columns=[a;"b,}";];>//t`,
	`"//t[:]"`:                          `<ranges=[{};];>//t`,
	`"//t[#-1:k,(a,#,1u),:()]"`:         `<ranges=[{lower_limit={row_index=-1;};upper_limit={key=[k;];};};{exact={key=[a;#;1u;];};};{upper_limit={key=[];};};];>//t`,
	`" <append=true;x=\">\"> #1-2-3-4"`: `<append=%true;x=">";>#1-2-3-4`,
	`<columns=[a]>"//t{b}"`:             `<columns=[a;];>//t`,
	`"<columns=[a]>//t{b}"`:             `<columns=[b;];>//t`,
	`<lower_limit={key_bound=[">";[1]]}>"//t"`:            `<ranges=[{lower_limit={key_bound=[">";[1;];];};};];>//t`,
	`<sorted_by=[a;{name=b;sort_order=descending}]>"//t"`: `<sorted_by=[a;{name=b;sort_order=descending;};];>//t`,
	`<ranges=[]>"far://t"`:                                `<cluster=far;ranges=[];>//t`,
}

func TestSpellings(t *testing.T) {
	for text, want := range spellings {
		var path ypath.Rich
		if err := yson.Unmarshal([]byte(text), &path); err != nil || path.String() != want {
			t.Errorf("%s = %s, %v; want %s", text, path, err, want)
		}
	}
}

func TestMalformedPathsAreRefused(t *testing.T) {
	for _, text := range []string{
		"<a=1//t", "<a>//t", "//t{a", "//t{1}", "//t{a b}", "//t[#a]", "//t[1:2:3]", "//t[(1]", "//t[1]x", "//t[1]{a}", "//t[",
		"<append=1>//t", "<ranges=[];lower_limit={}>//t", "<ranges=[{exact={key_bound=[1]}}]>//t",
	} {
		if path, err := ypath.Parse(text); err == nil {
			t.Errorf("Parse(%q) = %v", text, path)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range spellings {
		f.Add(text)
	}
	f.Add("//t{a}[#1:(b,2)]")
	f.Fuzz(func(t *testing.T, text string) {
		path, err := ypath.Parse(text)
		if err != nil || len(path.Path) == 0 || path.Path[0] != '/' {
			return
		}
		if again, err := ypath.Parse(path.String()); err != nil || again.String() != path.String() {
			t.Errorf("%q printed as %s, which reads as %v, %v", text, path, again, err)
		}
	})
}
