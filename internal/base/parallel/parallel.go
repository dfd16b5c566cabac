// Package parallel runs loops on several goroutines without letting a panic reach the host.
package parallel

import (
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/miniyt/miniyt/internal/base/errs"
)

// Each calls do for every i below n, starting them in order, on at most workers goroutines, of
// which the caller's is one. Calls that run at once have different worker numbers, all below
// workers. After the first error or panic no call starts; Each returns it when the rest have ended.
func Each(workers, n int, do func(worker, i int) error) error {
	var loop struct {
		next  atomic.Int64
		first atomic.Pointer[error]
		group sync.WaitGroup
	}
	call := func(worker, i int) (err error) {
		defer Recover(&err)
		return do(worker, i)
	}
	work := func(worker int) {
		for loop.first.Load() == nil {
			i := int(loop.next.Add(1)) - 1
			if i >= n {
				return
			}
			if err := call(worker, i); err != nil {
				failure := err
				loop.first.CompareAndSwap(nil, &failure)
			}
		}
	}
	for worker := 1; worker < min(workers, n); worker++ {
		loop.group.Go(func() { work(worker) })
	}
	work(0)
	loop.group.Wait()
	if err := loop.first.Load(); err != nil {
		return *err
	}
	return nil
}

// Recover turns a panic into an error that carries the stack. It must be deferred.
func Recover(err *error) {
	if cause := recover(); cause != nil {
		*err = errs.Generic("Internal error: %v", cause).With("stack", string(debug.Stack()))
	}
}
