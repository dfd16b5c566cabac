package engine

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/miniyt/miniyt/internal/tracker"
)

// Stage is a step that takes time on a cluster, and none here unless a test asks.
type Stage string

// The stages that a test can hold back.
const (
	StageMount       Stage = "mount"       // a table between mount_table and the state mounted
	StageReplication Stage = "replication" // rows on their way to an asynchronous replica
	StageOperation   Stage = "operation"   // an operation between its start and its first job
)

// Mischief is how a test makes an instance behave like a large cluster.
type Mischief interface {
	// Gate returns what a stage must wait for, or nil. The paths are the tables that it concerns.
	Gate(stage Stage, paths ...string) *Gate
	// Roll returns a number below n, and always 0 unless the instance is hostile.
	Roll(n int) int
	// Answer returns what stands in for the run of a query of the tracker, or nil.
	Answer(engine, text string) tracker.Runner
}

var mischiefService = newService(func(*Engine) *atomic.Pointer[Mischief] { return new(atomic.Pointer[Mischief]) })

// SetMischief makes the instance consult m. A fork does not inherit it.
func (e *Engine) SetMischief(m Mischief) { mischiefService.of(e).Store(&m) }

// Mischief returns what the handlers consult. Outside tests it holds nothing back.
func (e *Engine) Mischief() Mischief {
	if m := mischiefService.of(e).Load(); m != nil {
		return *m
	}
	return noMischief{}
}

// OnEveryStart calls fn for each instance that the process opens or forks. It is for the test of a
// program that opens its own, and must be called during package initialisation.
func OnEveryStart(fn func(*Engine)) { startHooks = append(startHooks, fn) }

var startHooks []func(*Engine)

type noMischief struct{}

func (noMischief) Gate(Stage, ...string) *Gate       { return nil }
func (noMischief) Answer(_, _ string) tracker.Runner { return nil }
func (noMischief) Roll(int) int                      { return 0 }

// Gate holds work back until it is opened. The zero value is closed, and a nil gate is open. It is
// safe for concurrent use.
type Gate struct {
	mu      sync.Mutex // guards the fields below; never held while work runs
	open    bool
	waiting []func()
}

// Then runs work when the gate opens, in the opener's goroutine, or at once if it is open. The gate
// may never open, or do so after the instance has closed.
func (g *Gate) Then(work func()) {
	if g == nil || !g.enqueue(work) {
		work()
	}
}

func (g *Gate) enqueue(work func()) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.open {
		g.waiting = append(g.waiting, work)
	}
	return !g.open
}

// Wait returns when the gate is open, or with the error of ctx.
func (g *Gate) Wait(ctx context.Context) error {
	opened := make(chan struct{})
	g.Then(func() { close(opened) })
	select {
	case <-opened:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Open runs the waiting work, and lets later work pass. It may be called again.
func (g *Gate) Open() {
	g.mu.Lock()
	waiting := g.waiting
	g.open, g.waiting = true, nil
	g.mu.Unlock()
	for _, work := range waiting {
		work()
	}
}
