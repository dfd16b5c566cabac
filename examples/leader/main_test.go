//go:build examples

package main

import (
	"regexp"
	"strings"
	"testing"
)

func TestEachWorkerLeadsOneTerm(t *testing.T) {
	var out strings.Builder // the lock alone keeps the workers from writing at once
	if err := run(t.Context(), nil, &out); err != nil {
		t.Fatal(err)
	}
	terms := regexp.MustCompile(`^term 1: (\w+) leads\nterm 2: (\w+) leads\nterm 3: (\w+) leads\n$`).FindStringSubmatch(out.String())
	if terms == nil || terms[1] == terms[2] || terms[2] == terms[3] || terms[1] == terms[3] {
		t.Errorf("output:\n%s", out.String())
	}
}
