package ytcase

import (
	"strings"
	"testing"
)

func TestMatch(t *testing.T) {
	for _, test := range []struct {
		want, got string
		matches   bool
	}{
		{`1`, `1u`, false},
		{`1`, `1.0`, false},
		{`[%nan; %inf; 0.30000000000000004]`, `[%nan; %inf; 0.3]`, true},
		{`%inf`, `1.0`, false},
		{`{a=1}`, `{a=1; b=2}`, false},
		{`subset {a={}}`, `{a=<x=1>{c=3}; b=2}`, true},
		{`a`, `<x=1>a`, false},
		{`<x=1>${v}`, `<x=1>a`, true},
		{`[${v}; ${v}; ${_}; ${_}]`, `[1; 1; 2; 3]`, true},
		{`[${v}; ${v}]`, `[1; 2]`, false},
		{`[1; 2]`, `[2; 1]`, false},
		{`unordered [${_}; 1]`, `[1; 2]`, true},
		{`unordered [1; 1]`, `[1; 2]`, false},
		{`subset unordered [{}; {a=1}]`, `[{a=1}; {a=2}]`, true},
		{`"-> <-"`, `"-> <-"`, true},
	} {
		cases, err := Parse("== c\nget {} <- " + test.got + "\n  -> " + test.want)
		if err != nil {
			t.Fatal(err)
		}
		if s := cases[0].steps[0]; s.mode.match(s.want, s.input, bindings{}) != test.matches {
			t.Errorf("%s against %s: want %v", test.want, test.got, test.matches)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"get {} -> 1":              "belongs to no case",
		"== c\nget {}":             "checks nothing",
		"== c\nget [] -> 1":        "line 2: parameters are a map",
		"== c\n\nget {} -> {a=1\n": "line 3: expected value",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%q) = %v, want %q", text, err, want)
		}
	}
}

func TestUnboundVariable(t *testing.T) {
	f := filler{bound: bindings{"n": int64(3)}}
	if got := f.fill("${n} $HOME ${HOME}"); got != "3 $HOME ${HOME}" || f.err != nil {
		t.Fatalf("got %q, %v", got, f.err)
	}
	if f.fill("${other}"); f.err == nil {
		t.Fatal("an unbound variable was filled")
	}
}
