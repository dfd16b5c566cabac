// Package clock is the one source of time of an instance: the time package plus an offset. So it
// works inside testing/synctest, and a test can move it.
package clock

import (
	"sync"
	"sync/atomic"
	"time"
)

// Clock tells the time and runs timers. It runs no goroutine between timers. The zero value
// follows the time package, and is safe for concurrent use.
type Clock struct {
	offset atomic.Int64

	mu      sync.Mutex // guards the fields below and every Timer; never held during a callback
	timers  map[*Timer]struct{}
	stopped bool
	running int       // callbacks under way
	idle    sync.Cond // signals that running has fallen to 0
}

// Timer is a call that a [Clock] makes once.
type Timer struct {
	clock *Clock
	when  time.Time
	fn    func()
	wake  *time.Timer
}

// Now returns the current time.
func (c *Clock) Now() time.Time { return time.Now().Add(time.Duration(c.offset.Load())) }

// Offset returns how far the clock is ahead of the time package.
func (c *Clock) Offset() time.Duration { return time.Duration(c.offset.Load()) }

// At calls fn, in another goroutine, once the clock reaches when. After [Clock.Stop] it never does.
func (c *Clock) At(when time.Time, fn func()) *Timer {
	t := &Timer{clock: c, when: when, fn: fn}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stopped {
		return t
	}
	if c.timers == nil {
		c.timers = map[*Timer]struct{}{}
	}
	c.timers[t] = struct{}{}
	t.wake = time.AfterFunc(when.Sub(c.Now()), t.fire)
	return t
}

// After is [Clock.At] the time that is d from now.
func (c *Clock) After(d time.Duration, fn func()) *Timer { return c.At(c.Now().Add(d), fn) }

// Stop cancels the call and reports whether it was still to come. A nil timer is a stopped one.
func (t *Timer) Stop() bool {
	if t == nil {
		return false
	}
	t.clock.mu.Lock()
	defer t.clock.mu.Unlock()
	return t.removeLocked()
}

func (t *Timer) removeLocked() bool {
	_, pending := t.clock.timers[t]
	if pending {
		delete(t.clock.timers, t)
		t.wake.Stop()
	}
	return pending
}

func (t *Timer) fire() {
	c := t.clock
	c.mu.Lock()
	pending := t.removeLocked()
	if pending {
		c.running++
	}
	c.mu.Unlock()
	if pending {
		defer c.finished()
		t.fn()
	}
}

func (c *Clock) finished() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.running--; c.running == 0 {
		c.idle.Broadcast()
	}
}

func (c *Clock) awaitIdleLocked() {
	if c.idle.L == nil {
		c.idle.L = &c.mu
	}
	for c.running > 0 {
		c.idle.Wait()
	}
}

// Advance moves the clock forward by d. It halts at each timer on the way and runs it in the
// caller's goroutine, so a timer that sets itself again, such as a ping, keeps its rhythm. A
// callback must not call it.
func (c *Clock) Advance(d time.Duration) {
	for d = max(d, 0); ; {
		due, step := c.stepToward(d)
		if due == nil {
			return
		}
		d -= step
		due.fire()
	}
}

// stepToward moves the clock to the first timer within d, or by all of d if there is none.
func (c *Clock) stepToward(d time.Duration) (due *Timer, step time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	// A timer that a step has made due may wake by itself, and has yet to set itself again.
	c.awaitIdleLocked()
	now, step := c.Now(), d
	for t := range c.timers {
		if wait := t.when.Sub(now); wait <= step {
			due, step = t, wait
		}
	}
	step = max(step, 0)
	c.offset.Add(int64(step))
	for t := range c.timers {
		if t != due {
			t.wake.Reset(t.when.Sub(now) - step)
		}
	}
	return due, step
}

// Stop cancels every timer, present and future, and waits for the callbacks under way.
func (c *Clock) Stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stopped = true
	for t := range c.timers {
		t.removeLocked()
	}
	c.awaitIdleLocked()
}
