package server

import (
	"strings"
	"testing"
)

func FuzzTraceID(f *testing.F) {
	f.Add("00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01")
	f.Fuzz(func(t *testing.T, header string) {
		if id := traceID(header).String(); strings.Count(id, "-") != 3 {
			t.Errorf("traceID(%q) = %s", header, id)
		}
	})
}
