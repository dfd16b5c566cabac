package main

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/miniyt/miniyt/internal/query/sql/ast"
)

func TestSplitStatements(t *testing.T) {
	for _, c := range []struct {
		text string
		want []string // the last is the unfinished rest
	}{
		{"a; b ;; c", []string{"a", "b", "c"}},
		{"select ';''' from [//a;b]; -- done;\n", []string{"select ';''' from [//a;b]", ""}},
		{"/* ; */ select \";\"; 'open;", []string{`/* ; */ select ";"`, "'open;"}},
		{"/* open;", []string{"/* open;"}},
	} {
		if statements, rest := ast.Split(c.text); !slices.Equal(append(statements, rest), c.want) {
			t.Errorf("%q gives %q and %q, want %q", c.text, statements, rest, c.want)
		}
	}
}

func TestHistoryOutlivesTheShell(t *testing.T) {
	t.Setenv("MINIYT_HISTORY", filepath.Join(t.TempDir(), "history"))
	h := loadHistory()
	for _, line := range []string{"first", "second", "second", " "} {
		h.Add(line)
	}
	if h = loadHistory(); h.Len() != 2 || h.At(0) != "second" || h.At(1) != "first" {
		t.Errorf("history = %q", h.lines)
	}
}

func TestMessagesReplaceTheProgressBar(t *testing.T) {
	var out strings.Builder
	c := &console{out: &out, terminal: true}
	c.bar(1, 2)
	c.printf("done")
	c.end()
	c.due = time.Time{}
	c.bar(2, 2)
	if want := "\r[###############               ]  50%\x1b[K\r\x1b[Kdone\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}
