package syntax

import (
	"strings"
	"testing"
)

var typeTexts = map[string]string{
	"Int64":                        "int64",
	"list < Utf8? >":               "list<optional<utf8>>",
	"Dict<String,List<Bool>>":      "dict<string;list<boolean>>",
	"Struct<end:Float,'a b':Yson>": "struct<end=float;a b=any>",
	"Tuple<Decimal(5, 2), Date>":   "tuple<decimal(5,2);date>",
}

func TestParseType(t *testing.T) {
	bare := strings.NewReplacer(" ", "", `"`, "", ";", ",", "=", ":")
	for text, want := range typeTexts {
		got, err := ParseType(text)
		if err != nil || !strings.EqualFold(bare.Replace(got.String()), bare.Replace(want)) {
			t.Errorf("%s = %v, %v; want %s", text, got, err, want)
		}
	}
	for _, text := range []string{"", "Integer", "List<Int64", "Set<Int64>", "Int64 x", strings.Repeat("List<", 1e5), "Bool" + strings.Repeat("?", 1e5)} {
		if got, err := ParseType(text); err == nil {
			t.Errorf("%.40s = %.40v, want an error", text, got)
		}
	}
}

func FuzzParseType(f *testing.F) {
	for text := range typeTexts {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got, err := ParseType(text); err == nil && got.String() == "" {
			t.Errorf("%q gave a type with no name", text)
		}
	})
}
