package engine

import (
	"context"
	"sync"
	"sync/atomic"
)

// service is volatile state that each instance has, such as a cache, leases or a scheduler. It is
// made on first use, so that Open pays for none, and a fork starts without it. If S has the method
// Close(), closing the instance calls it.
type service[S any] struct {
	index int
	build func(*Engine) S
}

type serviceSlot struct {
	once  sync.Once
	value atomic.Value
}

type closer interface{ Close() }

var serviceCount int

// newService declares a service. Call it only to initialise a package-level variable, or in init
// where build refers back to that variable.
func newService[S any](build func(*Engine) S) service[S] {
	serviceCount++
	return service[S]{serviceCount - 1, build}
}

// of returns the instance's service.
func (s service[S]) of(e *Engine) S {
	slot := &e.services[s.index]
	if made, ok := slot.value.Load().(S); ok {
		return made
	}
	slot.once.Do(func() {
		made := s.build(e)
		slot.value.Store(made)
		if c, ok := any(made).(closer); ok && !e.adopt(c) {
			c.Close()
		}
	})
	return slot.value.Load().(S)
}

// adopt has Close close c, and reports false if it is too late for that.
func (e *Engine) adopt(c closer) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed.Load() {
		return false
	}
	e.closers = append(e.closers, c)
	return true
}

// closeServices closes the newest first, since it may use the older ones.
func (e *Engine) closeServices() {
	e.mu.Lock()
	closers := e.closers
	e.closers = nil
	e.mu.Unlock()
	for i := len(closers) - 1; i >= 0; i-- {
		closers[i].Close()
	}
}

// life is a context that closing the instance ends.
type life struct {
	ctx context.Context //nolint:containedctx // it is the service
	end context.CancelFunc
}

func (l *life) Close() { l.end() }

var lifeService = newService(func(*Engine) *life {
	ctx, end := context.WithCancel(context.Background())
	return &life{ctx, end}
})

// Life returns a context that ends at Close.
func (e *Engine) Life() context.Context { return lifeService.of(e).ctx }
