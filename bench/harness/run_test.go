package harness

import (
	"strings"
	"testing"
)

func TestRowsShowMediansAndVerdicts(t *testing.T) {
	var out strings.Builder
	err := run(&out, Workload{"w", func(b *B) {
		c := b.Compare("get", "ns")
		for _, v := range []float64{900, 10, 20} {
			c.Record(Ours, v)
		}
		c.Record("slow", 40)
		c.Record("fast", 10)
		c.Want("slow", 1)
		c.Want("fast", 1)
	}}, 1)
	want := "| get | ns | 20 | slow | 40 | 0.50 | ≤ 1.00, met |\n|  | |  | fast | 10 | 2.00 | ≤ 1.00, **missed** |\n"
	if err != nil || out.String() != want {
		t.Fatalf("got %q, %v; want %q", out.String(), err, want)
	}
}
