package guid_test

import (
	"fmt"
	"testing"

	"github.com/miniyt/miniyt/yt/guid"
)

func ExampleParseString() {
	g, _ := guid.ParseString("0001-A-10191-ffffffff")
	fmt.Println(g)
	// Output: 1-a-10191-ffffffff
}

func TestParseRefusesOtherShapes(t *testing.T) {
	for _, s := range []string{"", "1-2-3", "1-2-3-4-", "1-2-3-4-5", "1--3-4", "g-2-3-4", "100000000-2-3-4", "+1-2-3-4"} {
		if g, err := guid.ParseString(s); err == nil {
			t.Errorf("ParseString(%q) = %v, want an error", s, g)
		}
	}
}

func TestTextRoundTrip(t *testing.T) {
	for _, g := range []guid.GUID{{}, guid.FromHalves(1, 1<<63), guid.New()} {
		text, _ := g.MarshalText()
		var back guid.GUID
		if err := back.UnmarshalText(text); err != nil || back.Compare(g) != 0 {
			t.Errorf("%v came back as %v, %v", g, back, err)
		}
	}
}

func ExampleFromHalves() {
	g := guid.FromHalves(1, 2)
	fmt.Println(g.Halves())
	fmt.Println(g.IsZero(), guid.GUID{}.IsZero())
	// Output:
	// 1 2
	// false true
}
