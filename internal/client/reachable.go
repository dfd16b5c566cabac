package client

import (
	"context"
	"runtime"
)

// whileReachable returns a context that also ends once the garbage collector finds owner dropped. So a
// writer that its user forgets gives up its goroutine, its lock and its chunks.
func whileReachable[T any](ctx context.Context, owner *T) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	cleanup := runtime.AddCleanup(owner, func(cancel context.CancelFunc) { cancel() }, cancel)
	return ctx, func() {
		cleanup.Stop()
		cancel()
	}
}
