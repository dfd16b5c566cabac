// Command soak runs many clients against a durable server that it starts on loopback, cuts their
// connections and kills the server. It fails if an invariant breaks, if a workload stalls, or if the
// server's heap, goroutines, descriptors or disk do not level off. See README.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/signal"
	"runtime/debug"
	"time"

	"github.com/miniyt/miniyt/bench/soak/internal/child"
	"github.com/miniyt/miniyt/bench/soak/internal/workload"
)

const (
	shortestRun = 5 * time.Second
	mostClients = 512 // half the requests that the server takes at once
	// overtime bounds what a run may take beyond its duration, whatever hangs.
	overtime = 5 * time.Minute
)

type settings struct {
	duration time.Duration
	clients  int
	seed     uint64
	keep     bool
}

func main() {
	work := soak
	if child.IsChild() {
		work = child.Serve
	}
	if err := work(); err != nil {
		fmt.Fprintln(os.Stderr, "soak:", err)
		os.Exit(1)
	}
}

func parseFlags() (s settings, err error) {
	flag.DurationVar(&s.duration, "duration", 10*time.Minute, "how long the clients work")
	flag.IntVar(&s.clients, "clients", 64, "how many clients there are")
	flag.Uint64Var(&s.seed, "seed", 0, "seed of the clients' choices and of the faults; 0 picks one")
	flag.BoolVar(&s.keep, "keep", false, "keep the directory, with the server's profiles, even if the run passes")
	flag.Parse()
	if s.seed == 0 {
		s.seed = rand.Uint64N(1e9) + 1
	}
	switch {
	case flag.NArg() > 0:
		err = errors.New("it takes no arguments")
	case s.duration < shortestRun:
		err = fmt.Errorf("-duration must be at least %v", shortestRun)
	case s.clients < len(workload.All) || s.clients > mostClients:
		err = fmt.Errorf("-clients must be from %d, one for each workload, to %d", len(workload.All), mostClients)
	}
	return s, err
}

func soak() error {
	s, err := parseFlags()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "miniyt-soak-")
	if err != nil {
		return err
	}
	fmt.Printf("%d clients for %v, seed %d, in %s\n", s.clients, s.duration, s.seed, dir)
	// The panic shows where this process hangs, and the child ends with it.
	defer time.AfterFunc(s.duration+overtime, func() {
		debug.SetTraceback("all")
		panic("soak: the run does not end")
	}).Stop()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	if err := execute(ctx, s, dir); err != nil {
		return fmt.Errorf("FAIL: %w\nThe server's files and profiles stay in %s", err, dir)
	}
	fmt.Println("PASS")
	if s.keep {
		return nil
	}
	return os.RemoveAll(dir)
}
