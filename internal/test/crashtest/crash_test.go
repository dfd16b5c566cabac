package crashtest

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"go.uber.org/goleak"

	"github.com/miniyt/miniyt/internal/base/vfs"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// crash is what a power loss at one I/O step leaves.
type crash struct {
	at    string
	image *vfs.Mem
	owed  promise
}

// mutates reports whether a step of this kind changes what a crash can leave.
func mutates(op vfs.Op) bool {
	return op != vfs.OpOpen && op != vfs.OpList && op != vfs.OpRead && op != vfs.OpSize && op != vfs.OpClose
}

// crashing returns mem, with a crash noted before each step that the function then passes to next.
// A crash before a step that changes nothing is the same as one before the following step.
func crashing(mem *vfs.Mem, rng *rand.Rand, p *progress, next vfs.Hook) (vfs.FS, *[]crash) {
	var mu sync.Mutex
	crashes := new([]crash)
	return vfs.WithHook(mem, func(op vfs.Op, name string) error {
		if !mutates(op) {
			return nil
		}
		mu.Lock()
		defer mu.Unlock()
		c := crash{at: fmt.Sprintf("step %d, %s %s", len(*crashes), op, name)}
		keep := []float64{0, 0.5, 0.95}[rng.IntN(3)]
		c.owed = p.around(func() { c.image = mem.Crash(rng, keep) })
		*crashes = append(*crashes, c)
		return next(op, name)
	}), crashes
}

func pass(vfs.Op, string) error { return nil }

func (w workload) crashes(t *testing.T, next vfs.Hook) []crash {
	var p progress
	fsys, crashes := crashing(vfs.NewMem(), w.rng(), &p, next)
	e, err := w.run(t.Context(), fsys, &p)
	check(t, err)
	check(t, e.Close())
	return *crashes
}

func TestPowerLossAtEveryStep(t *testing.T) {
	forSeeds(t, func(t *testing.T, w workload) {
		for _, c := range w.crashes(t, pass) {
			if err := w.recovers(c.image, c.owed); err != nil {
				t.Fatalf("crash at %s: %+v", c.at, err)
			}
		}
	})
}

// sampleEvery thins the crashes that a test then takes through every step of recovery.
func sampleEvery() int {
	if os.Getenv("MINIYT_CRASH_SEEDS") != "" {
		return 1
	}
	return 40
}

func TestPowerLossAndFailureDuringRecovery(t *testing.T) {
	forSeeds(t, func(t *testing.T, w workload) {
		rng, crashes := w.rng(), w.crashes(t, pass)
		for i := 7; i < len(crashes); i += sampleEvery() {
			first := crashes[i]
			fsys, again := crashing(first.image.Crash(rng, 1), rng, new(progress), pass)
			e, err := open(fsys, 0)
			check(t, err)
			check(t, e.Close())
			for _, second := range *again {
				if err := w.recovers(second.image, first.owed); err != nil {
					t.Fatalf("crash at %s, and in recovery at %s: %+v", first.at, second.at, err)
				}
			}
			if i%(3*sampleEvery()) == 7 {
				w.failRecovery(t, first, rng)
			}
		}
	})
}

func (w workload) failRecovery(t *testing.T, c crash, rng *rand.Rand) {
	for n := int64(1); ; n++ {
		mem, f := c.image.Crash(rng, 1), &fault{at: n}
		if e, err := open(vfs.WithHook(mem, f.hook), 0); err == nil {
			_ = e.Close() // the fault may lie in here
		}
		if f.hit.Load() == nil {
			return
		}
		if err := w.recovers(mem.Crash(rng, rng.Float64()), c.owed); err != nil {
			t.Fatalf("crash at %s, and failure in recovery at %s: %+v", c.at, *f.hit.Load(), err)
		}
	}
}

// fault fails the step with one number. With an odd number, all later writes fail too.
type fault struct {
	at   int64
	seen atomic.Int64
	hit  atomic.Pointer[string]
	over atomic.Bool
}

func (f *fault) hook(op vfs.Op, name string) error {
	switch n := f.seen.Add(1); {
	case f.over.Load():
	case n == f.at:
		f.hit.Store(new(fmt.Sprintf("step %d, %s %s", n, op, name)))
		return syscall.ENOSPC
	case n > f.at && f.at%2 == 1 && mutates(op):
		return syscall.ENOSPC
	}
	return nil
}

func TestFailureAtEveryStep(t *testing.T) {
	forSeeds(t, func(t *testing.T, w workload) {
		for n := int64(1); ; n++ {
			f := &fault{at: n}
			err := w.survives(t, f)
			if f.hit.Load() == nil {
				check(t, err)
				return
			}
			if err != nil {
				t.Fatalf("failure at %s: %+v", *f.hit.Load(), err)
			}
		}
	})
}

// survives runs the workload into a fault. Reads must still show the acknowledged steps, and so
// must a restart, with or without a power loss before it.
func (w workload) survives(t *testing.T, f *fault) error {
	var p progress
	mem := vfs.NewMem()
	e, runErr := w.run(t.Context(), vfs.WithHook(mem, f.hook), &p)
	owed := p.around(func() {})
	var err error
	if e != nil {
		if runErr != nil && !e.Closed() {
			f.over.Store(true)
			err = w.keeps(e, owed)
		}
		_ = e.Close() // it repeats the fault
	}
	if runErr != nil && !errors.Is(runErr, syscall.ENOSPC) {
		return fmt.Errorf("the error hides its cause: %w", runErr)
	}
	if f.at%4 < 2 {
		mem = mem.Crash(w.rng(), 0.5)
	}
	return errors.Join(err, w.recovers(mem, owed))
}

func TestEveryKindOfSyncIsNeeded(t *testing.T) {
	t.Parallel()
	w := newWorkload(t, 0)
	for _, omitted := range []string{"sync .journal", "sync .tmp", "sync .blob", "syncdir data", "syncdir blobs"} {
		crashes := w.crashes(t, func(op vfs.Op, name string) error {
			if kind, suffix, _ := strings.Cut(omitted, " "); op == vfs.Op(kind) && strings.HasSuffix(filepath.Base(name), suffix) {
				return vfs.ErrSkip
			}
			return nil
		})
		caught := false
		for i := len(crashes) - 1; i >= 0 && !caught; i-- {
			caught = w.recovers(crashes[i].image, crashes[i].owed) != nil
		}
		if !caught {
			t.Errorf("no crash shows the lack of %q", omitted)
		}
	}
}
