package syntax

import (
	"strings"
	"testing"
)

const sample = "-- a note\nPRAGMA yt.Pool = 'p';\n$n = 1; /* another */\nSELECT $n, `a b` FROM `//t` -- last\n;SELECT @@x@@\n"

func TestScriptIsTheSameHoweverItWasSaved(t *testing.T) {
	for name, text := range map[string]string{
		"plain": sample, "Windows": "\uFEFF" + strings.ReplaceAll(sample, "\n", "\r\n"), "old Mac": strings.ReplaceAll(sample, "\n", "\r"),
		"tabs": strings.ReplaceAll(sample, "; ", ";\t"), "no last line": strings.TrimSpace(sample) + " -- end",
	} {
		if script, err := Parse(text); err != nil || len(script.Statements) != 3 {
			t.Errorf("%s: Parse gives %v, %v, want 3 statements", name, script, err)
		}
	}
}

// FuzzParse wants a script or a refusal for any text, and never a panic.
func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Add("DEFINE SUBQUERY $s($a) AS SELECT CAST($a AS List<Struct<a:Int32?>>); END DEFINE; INSERT INTO t (a) SELECT * FROM $s(0x1Fu)")
	f.Add(`SELECT <|a: {1: "\x41"u}|>.a[1e-3f], SUM(b) OVER (ROWS 1 PRECEDING) FROM a LEFT ONLY JOIN b USING (k) GROUP BY CUBE(a, b)`)
	f.Fuzz(func(t *testing.T, text string) {
		if script, err := Parse(text); (script == nil) == (err == nil) {
			t.Fatalf("Parse gives %v, %v", script, err)
		}
	})
}
