package main

import (
	"fmt"
	"io"
	"text/tabwriter"
)

// report prints what the run has done, however far it has come.
func (r *run) report(out io.Writer) {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', tabwriter.AlignRight)
	defer w.Flush()
	fmt.Fprintln(w, "\nworkload\tclients\tsteps\tchecks\trefused\tcuts\tcancels\tlost\t")
	for _, t := range r.tallies {
		fmt.Fprintf(w, "%s\t%d\t%d\t%d\t%d\t%d\t%d\t%d\t\n",
			t.Name, t.clients, t.steps.Load(), t.checks.Load(), t.refused.Load(), t.cuts.Load(), t.cancels.Load(), t.lost.Load())
	}
	fmt.Fprintf(w, "\n%d kills, then %d samples of one process\n", r.server.Kills(), len(r.samples))
	if len(r.samples) < 3 {
		return
	}
	fmt.Fprintln(w, "\nmedian\tearly\tmiddle\tlate\tmay rise\tlevel\t")
	for _, g := range gauges {
		t, verdict := g.trend(r.samples), "not judged"
		if r.judged() {
			verdict = map[bool]string{true: "yes", false: "NO"}[t.level()]
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\t%s\t\n", g.name, g.format(t.early), g.format(t.middle), g.format(t.late), g.format(g.slack), verdict)
	}
}
