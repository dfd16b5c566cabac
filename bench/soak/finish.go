package main

import (
	"context"
	"fmt"
	"runtime"
	"time"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/bench/soak/internal/workload"
)

const (
	// drainTime is how long the server has for each thing that it does by itself, such as an expiry.
	drainTime = 30 * time.Second
	// spareHandles are the goroutines and descriptors that a process may have made on first use.
	spareHandles = 6
)

// finish checks that nothing is left of the work, once the clients have gone and their data is removed.
// This process had so many goroutines before they came.
func (r *run) finish(ctx context.Context, goroutines int) error {
	if err := r.drain(ctx); err != nil {
		return err
	}
	return eventually(ctx, func() error {
		usage, err := r.server.Usage()
		if err != nil {
			return err
		}
		leftovers, err := r.server.Leftovers()
		switch now := runtime.NumGoroutine(); {
		case err != nil:
			return err
		case len(leftovers) > 0:
			return fmt.Errorf("%d files are left, such as %s", len(leftovers), leftovers[0])
		case usage.Goroutines > r.idle.Goroutines+spareHandles || usage.Descriptors > r.idle.Descriptors+spareHandles:
			return fmt.Errorf("the idle server has %d goroutines and %d descriptors, and began with %d and %d",
				usage.Goroutines, usage.Descriptors, r.idle.Goroutines, r.idle.Descriptors)
		case now > goroutines+spareHandles:
			return fmt.Errorf("the closed clients have left %d goroutines", now-goroutines)
		}
		return nil
	})
}

func (r *run) drain(ctx context.Context) error {
	s, err := r.connect()
	if err != nil {
		return err
	}
	defer s.end()
	var ends []func(context.Context, miniyt.Client) error
	for _, t := range r.tallies {
		if t.Finish != nil {
			ends = append(ends, t.Finish)
		}
	}
	for _, end := range append(ends, workload.Released) {
		if err := eventually(ctx, func() error { return end(ctx, s.Client) }); err != nil {
			return err
		}
	}
	if err := s.CheckIntegrity(ctx); err != nil {
		return fmt.Errorf("integrity at the end: %w", err)
	}
	return workload.Clear(ctx, s.Client)
}

func eventually(ctx context.Context, check func() error) error {
	for deadline := time.Now().Add(drainTime); ; {
		err := check()
		if err == nil {
			return nil
		}
		if time.Now().After(deadline) || workload.Pause(ctx, 100*time.Millisecond) != nil {
			return fmt.Errorf("at the end: %w", err)
		}
	}
}
