package engine

import (
	"context"
	"sync"
	"sync/atomic"
)

// livingContext is a context that also ends with the instance, or when it is released. Most short
// statements only poll Err, so it ties itself to its two parents only when somebody waits on it.
type livingContext struct {
	context.Context
	life     context.Context
	released atomic.Bool

	mu    sync.Mutex
	tied  context.Context // nil until then
	untie func()
}

// Err implements [context.Context].
func (c *livingContext) Err() error {
	if err := c.Context.Err(); err != nil {
		return err
	}
	if c.released.Load() {
		return context.Canceled
	}
	return c.life.Err()
}

// Done implements [context.Context].
func (c *livingContext) Done() <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.tied == nil {
		tied, cancel := context.WithCancel(c.Context)
		unwatch := context.AfterFunc(c.life, cancel)
		c.tied = tied
		c.untie = func() {
			unwatch()
			cancel()
		}
	}
	if c.released.Load() {
		c.untie()
	}
	return c.tied.Done()
}

// Value implements [context.Context]. Through it, a child finds that it needs no goroutine to follow c.
func (c *livingContext) Value(key any) any {
	c.mu.Lock()
	tied := c.tied
	c.mu.Unlock()
	if tied == nil {
		return c.Context.Value(key)
	}
	return tied.Value(key)
}

func (c *livingContext) release() {
	c.released.Store(true)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.untie != nil {
		c.untie()
	}
}
