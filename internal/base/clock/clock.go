// Package clock is the one source of time of an instance: the time package plus an offset. So it
// works inside testing/synctest, and a test can move it.
package clock

import (
	"cmp"
	"container/heap"
	"sync"
	"sync/atomic"
	"time"

	"github.com/miniyt/miniyt/internal/base/parallel"
)

// Clock tells the time and runs timers. It runs no goroutine between timers. The zero value
// follows the time package, and is safe for concurrent use.
type Clock struct {
	offset atomic.Int64

	mu      sync.Mutex // guards the fields below and every Timer; never held during a callback
	timers  queue
	alarm   *time.Timer // while there are timers, it rings no later than the first is due
	alarmAt time.Time
	stopped bool
	fault   error     // the first panic of a callback, which has no caller to go to
	running int       // callbacks under way
	idle    sync.Cond // signals that running has fallen to 0
}

// Timer is a call that a [Clock] makes once.
type Timer struct {
	clock *Clock
	when  time.Time
	fn    func()
	index int // in the clock's queue, or -1
}

// Faked reports whether the caller is inside a testing/synctest bubble, whose time starts in 2000.
func Faked() bool {
	now := time.Now()
	return now == now.Round(0) //nolint:staticcheck // Only real time has the monotonic reading that Round strips.
}

// Now returns the current time.
func (c *Clock) Now() time.Time { return time.Now().Add(time.Duration(c.offset.Load())) }

// Offset returns how far the clock is ahead of the time package.
func (c *Clock) Offset() time.Duration { return time.Duration(c.offset.Load()) }

// At calls fn, in another goroutine, once the clock reaches when. After [Clock.Stop] it never does.
func (c *Clock) At(when time.Time, fn func()) *Timer {
	t := &Timer{clock: c, when: when, fn: fn, index: -1}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stopped {
		return t
	}
	heap.Push(&c.timers, t)
	if c.alarm == nil || when.Before(c.alarmAt) {
		c.setAlarmLocked()
	}
	return t
}

// After is [Clock.At] the time that is d from now.
func (c *Clock) After(d time.Duration, fn func()) *Timer { return c.At(c.Now().Add(d), fn) }

// Stop cancels the call and reports whether it was still to come. A nil timer is a stopped one.
func (t *Timer) Stop() bool {
	if t == nil {
		return false
	}
	c := t.clock
	c.mu.Lock()
	defer c.mu.Unlock()
	if t.index < 0 {
		return false
	}
	heap.Remove(&c.timers, t.index)
	if len(c.timers) == 0 {
		c.setAlarmLocked()
	}
	return true
}

// setAlarmLocked sets the alarm for the first timer. With none, nothing refers to the clock.
func (c *Clock) setAlarmLocked() {
	if c.alarm != nil {
		c.alarm.Stop()
		c.alarm = nil
	}
	if len(c.timers) > 0 {
		c.alarmAt = c.timers[0].when
		c.alarm = time.AfterFunc(c.alarmAt.Sub(c.Now()), c.ring)
	}
}

// ring starts the timers that are due, if any are.
func (c *Clock) ring() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for now := c.Now(); len(c.timers) > 0 && !c.timers[0].when.After(now); {
		go c.takeFirstLocked().run()
	}
	c.setAlarmLocked()
}

// takeFirstLocked returns the first timer, which the caller must run.
func (c *Clock) takeFirstLocked() *Timer {
	c.running++
	return heap.Pop(&c.timers).(*Timer)
}

func (t *Timer) run() {
	var err error
	defer func() { t.clock.finished(err) }()
	defer parallel.Recover(&err)
	t.fn()
}

func (c *Clock) finished(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.fault = cmp.Or(c.fault, err)
	c.running--
	if c.running == 0 {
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
		due.run()
	}
}

// stepToward moves the clock to the first timer within d, or by all of d if there is none.
func (c *Clock) stepToward(d time.Duration) (due *Timer, step time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	// A timer that a step has made due may wake by itself, and has yet to set itself again.
	c.awaitIdleLocked()
	step = d
	if len(c.timers) > 0 {
		if wait := c.timers[0].when.Sub(c.Now()); wait <= d {
			due, step = c.takeFirstLocked(), max(wait, 0)
		}
	}
	c.offset.Add(int64(step))
	c.setAlarmLocked()
	return due, step
}

// Stop cancels every timer, present and future, and waits for the callbacks under way.
func (c *Clock) Stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stopped = true
	for _, t := range c.timers {
		t.index = -1
	}
	c.timers = nil
	c.setAlarmLocked()
	c.awaitIdleLocked()
}

// queue is a [heap.Interface] of timers, the earliest first.
type queue []*Timer

func (q *queue) Len() int           { return len(*q) }
func (q *queue) Less(i, j int) bool { return (*q)[i].when.Before((*q)[j].when) }

func (q *queue) Swap(i, j int) {
	timers := *q
	timers[i], timers[j] = timers[j], timers[i]
	timers[i].index, timers[j].index = i, j
}

func (q *queue) Push(timer any) {
	t := timer.(*Timer)
	t.index, *q = len(*q), append(*q, t)
}

func (q *queue) Pop() any {
	last := len(*q) - 1
	t := (*q)[last]
	(*q)[last], *q, t.index = nil, (*q)[:last], -1
	return t
}

// Err returns the first panic of a callback.
func (c *Clock) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.fault
}
