package main

import (
	"testing"

	"github.com/spf13/pflag"

	"github.com/miniyt/miniyt/internal/test/suite"
)

func TestAContainerBoundsWhatTheUserHasNotChosen(t *testing.T) {
	const mib = 1 << 20
	for _, c := range []struct {
		args        []string
		limit       int64
		budget, cap byteSize
	}{
		{nil, 300 * mib, 100 * mib, 100 * mib},
		{nil, 6000 * mib, 1024 * mib, 2000 * mib},
		{[]string{"--memory-budget=200MiB"}, 300 * mib, 200 * mib, 100 * mib},
		{[]string{"--data-cap=10MiB"}, 300 * mib, 100 * mib, 10 * mib},
	} {
		f, flags := &serveFlags{memoryBudget: 1024 * mib}, pflag.NewFlagSet("", pflag.ContinueOnError)
		flags.Var(&f.memoryBudget, "memory-budget", "")
		flags.Var(&f.dataCap, "data-cap", "")
		suite.Check(t, flags.Parse(c.args))
		if collector := f.fitInto(c.limit, flags); collector >= c.limit || f.memoryBudget != c.budget || f.dataCap != c.cap {
			t.Errorf("%q in %d bytes: budget %d, cap %d, collector %d", c.args, c.limit, f.memoryBudget, f.dataCap, collector)
		}
	}
}
