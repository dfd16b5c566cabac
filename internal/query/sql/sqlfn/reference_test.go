package sqlfn

import (
	"os"
	"strings"
	"testing"
)

func TestReferenceIsCurrent(t *testing.T) {
	const (
		name = "../../../../docs/sql-functions.md"
		mark = "<!-- The rest is generated: MINIYT_UPDATE=1 go test ./internal/query/sql/sqlfn -->\n"
	)
	page, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	written, generated, _ := strings.Cut(strings.ReplaceAll(string(page), "\r\n", "\n"), mark)
	switch {
	case generated == Reference():
	case os.Getenv("MINIYT_UPDATE") != "1":
		t.Errorf("%s does not match the table of functions; run this test with MINIYT_UPDATE=1", name)
	default:
		if err := os.WriteFile(name, []byte(written+mark+Reference()), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

func TestNoNameHasTwoEntries(t *testing.T) {
	seen := map[string]bool{}
	for _, s := range sections() {
		for _, e := range s.entries {
			for name := range strings.FieldsSeq(e.names) {
				if seen[name] {
					t.Errorf("%s is defined twice", name)
				}
				seen[name] = true
			}
		}
	}
}
