package main

import (
	"math"
	"os"
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/spf13/pflag"
)

// containerMemory returns the memory limit of the process's container, or 0 if it has none.
func containerMemory() int64 {
	limit, err := memlimit.FromCgroup()
	if err != nil || limit > math.MaxInt64/2 {
		return 0
	}
	return int64(limit)
}

// fitInto chooses what the user has not, for a container with this limit. It returns the limit for the collector.
func (f *serveFlags) fitInto(limit int64, flags *pflag.FlagSet) (collector int64) {
	const least = 1 << 20
	if !flags.Changed("memory-budget") {
		f.memoryBudget = min(f.memoryBudget, byteSize(max(limit/3, least)))
	}
	if !flags.Changed("data-cap") {
		f.dataCap = byteSize(max(limit/3, least))
	}
	return limit / 10 * 9
}

// respectContainer keeps the server within the memory limit of its container, if there is one.
func (f *serveFlags) respectContainer(flags *pflag.FlagSet) {
	limit := containerMemory()
	if limit == 0 {
		return
	}
	if collector := f.fitInto(limit, flags); os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(collector)
	}
}
