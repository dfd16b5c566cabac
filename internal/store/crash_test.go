package store

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/miniyt/miniyt/internal/base/vfs"
)

// TestCrashAmongConcurrentWriters covers what the engine's crash workload, which has one writer,
// cannot: groups of commits, and checkpoints that run beside them.
func TestCrashAmongConcurrentWriters(t *testing.T) {
	const writers, commits = 8, 25
	type crash struct {
		image        *vfs.Mem
		acknowledged int64
	}
	var (
		acknowledged atomic.Int64 // the highest commit number
		mu           sync.Mutex
		crashes      []crash
		rng          = rand.New(rand.NewPCG(3, 3))
		mem          = vfs.NewMem()
	)
	s, err := Open(Options{Dir: testDir, CheckpointBytes: 1500, FS: vfs.WithHook(mem, func(vfs.Op, string) error {
		mu.Lock()
		defer mu.Unlock()
		floor := acknowledged.Load()
		crashes = append(crashes, crash{mem.Crash(rng, rng.Float64()), floor})
		return nil
	})})
	check(t, err)
	var wg sync.WaitGroup
	for range writers {
		wg.Go(func() {
			for range commits {
				var number int64
				mustUpdate(t, s, func(txn *Txn) { number = numberedCommit(txn) })
				mu.Lock()
				acknowledged.Store(max(acknowledged.Load(), number))
				mu.Unlock()
			}
		})
	}
	wg.Wait()
	check(t, s.Close())

	for i, c := range crashes {
		s := mustOpen(t, c.image)
		n := testWords.Len(s.View())
		if _, isPrefix := testWords.Get(s.View(), fmt.Sprint(n)); int64(n) < c.acknowledged || n > 0 && !isPrefix {
			t.Fatalf("crash %d left %d commits (a prefix: %t) of %d acknowledged", i, n, isPrefix, c.acknowledged)
		}
		if n > 0 {
			wantTotal(t, s, counterA, int64(n))
		}
	}
}

// numberedCommit changes a collection and a memtable, which must come back in step.
func numberedCommit(txn *Txn) int64 {
	number := testWords.Len(txn) + 1
	if number == 1 {
		testCounters.Put(txn, counterA, &counter{})
	}
	testWords.Put(txn, fmt.Sprint(number), number)
	testCounters.Change(txn, counterA, 1)
	return int64(number)
}
