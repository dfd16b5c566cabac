package yaml

import (
	"fmt"
	"strings"
	"testing"

	"github.com/miniyt/miniyt/internal/test/formattest"
	"github.com/miniyt/miniyt/yt/yson"
)

func binary(t *testing.T, text string) string {
	w := yson.NewWriterFormat(nil, yson.FormatBinary)
	w.Copy(yson.NewReaderFromBytes([]byte(text)))
	if err := w.Finish(); err != nil {
		t.Fatal(err)
	}
	return string(w.Buffer())
}

func read(text string) (yson.RawValue, error) { return new(options).ReadNode(strings.NewReader(text)) }

var written = map[string]string{
	`#`:                                  "null\n",
	`[2.; 0.5; 1e100; %-inf; %true]`:     "- 2.\n- 0.5\n- 1e+100\n- -.inf\n- true\n",
	`[""; "12"; "~"; yes; "2024-01-02"]`: "- \"\"\n- \"12\"\n- \"~\"\n- yes\n- 2024-01-02\n",
	`{b=[1; {}]; "1"={c="x\n"}}`:         "b:\n- 1\n- {}\n\"1\":\n  c: \"x\\n\"\n",
	`{a=<n=1u>[]}`:                       "a: !yt/attrnode\n- n: !yt/uint64 1\n- []\n",
}

func TestBothWays(t *testing.T) {
	for node, text := range written {
		if got, err := (&options{WriteUintTag: true}).AppendNode(nil, yson.RawValue(node)); string(got) != text || err != nil {
			t.Errorf("%s is written as %q, %v", node, got, err)
		}
		if got, err := read(text); string(got) != binary(t, node) || err != nil {
			t.Errorf("%q is read as %q, %v", text, got, err)
		}
	}
}

func TestCoreSchema(t *testing.T) {
	for text, node := range map[string]string{
		`[010, 0o10, 0x1F, +1, 1_000, 18446744073709551615]`: `[10; 8u; 31u; 1; "1_000"; 18446744073709551615u]`,
		`[1e3, .5, +.INF, TRUE, on, ~, '1']`:                 `[1000.; 0.5; %inf; %true; on; #; "1"]`,
		`[!!str 1, !!float 1, !!int "0x2", !other 3]`:        `["1"; 1.; 2; "3"]`,
		"\ufeffa: &x {1: }\r\nb: *x\r\n":                     `{a={"1"=#}; b={"1"=#}}`,
	} {
		if got, err := read(text); string(got) != binary(t, node) || err != nil {
			t.Errorf("%q is read as %q, %v", text, got, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	doubling := "a0: &a0 " + strings.Repeat("x", 1<<16) + "\n"
	for i := range 40 {
		doubling += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for _, c := range [][2]string{
		{"", "no YAML document"},
		{"1\n---\n2", "more than one"},
		{"{a: 1, a: 2}", `"a"`},
		{"{[a]: 1}", "must be a scalar"},
		{"99999999999999999999", "64 bits"},
		{"!!bool yes", "not a boolean"},
		{"!yt/attrnode [1, 2]", "attrnode"},
		{"&a [*a]", "nested over"},
		{doubling, "Structured"},
		{strings.Repeat(" ", maxSize+1), "longer than"},
	} {
		_, err := read(c[0])
		formattest.Refused(t, err, c[1])
	}
	_, err := new(options).AppendNode(nil, yson.RawValue(`"\xff"`))
	formattest.Refused(t, err, "not UTF-8")
}

func FuzzRead(f *testing.F) {
	for _, text := range written {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		node, err := read(text)
		if err != nil {
			return
		}
		again, err := (&options{WriteUintTag: true}).AppendNode(nil, node)
		if err != nil {
			t.Fatal(err)
		}
		if back, err := read(string(again)); len(again) <= maxSize && (string(back) != string(node) || err != nil) {
			t.Errorf("%q is written as %q, and that is read as %q, %v", node, again, back, err)
		}
	})
}
