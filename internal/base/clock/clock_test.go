package clock

import (
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestAdvanceKeepsARepeatingTimersRhythm(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c Clock
		defer c.Stop()
		start, ticks := c.Now(), 0
		var tick func()
		tick = func() {
			ticks++
			c.After(time.Minute, tick)
		}
		c.After(time.Minute, tick)
		c.Advance(time.Hour + time.Second)
		if moved := c.Now().Sub(start); ticks != 60 || moved != time.Hour+time.Second {
			t.Fatalf("%d ticks in %v, want 60 in 1h0m1s", ticks, moved)
		}
	})
}

func TestAdvanceBringsLaterTimersCloser(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c Clock
		var fired atomic.Int32
		c.After(time.Hour, func() { fired.Add(1) })
		c.After(2*time.Hour, func() { fired.Add(1) })
		c.After(time.Hour, func() { fired.Add(1) }).Stop()
		c.Advance(59 * time.Minute)
		time.Sleep(2 * time.Minute)
		c.Stop()
		time.Sleep(2 * time.Hour)
		if fired.Load() != 1 {
			t.Fatalf("%d timers fired, want 1", fired.Load())
		}
	})
}

func TestAdvanceKeepsTheRhythmOfTimersThatFallTogether(t *testing.T) {
	var (
		c     Clock
		ticks atomic.Int64
		tick  func()
	)
	defer c.Stop()
	tick = func() {
		ticks.Add(1)
		runtime.Gosched()
		c.After(time.Hour, tick)
	}
	for range 4 {
		c.After(time.Hour, tick)
	}
	if c.Advance(1000*time.Hour + 30*time.Minute); ticks.Load() != 4000 {
		t.Errorf("%d ticks, want 4000", ticks.Load())
	}
}

// With a pass over all timers for each that is due, this would take minutes.
func TestAdvanceRunsManyTimersInOrder(t *testing.T) {
	const count = 50_000
	var c Clock
	defer c.Stop()
	start, next := c.Now(), 0
	for i := range count {
		place := i * 7919 % count
		timer := c.At(start.Add(time.Duration(place+1)*time.Hour), func() {
			if place != next {
				t.Errorf("timer %d ran in place of %d", place, next)
			}
			next = place + 2
		})
		if place%2 == 1 && (!timer.Stop() || timer.Stop()) {
			t.Fatalf("timer %d did not stop exactly once", place)
		}
	}
	if c.Advance(count * time.Hour); next != count {
		t.Errorf("the timers ran up to %d, want %d", next, count)
	}
}

func TestPanicOfACallbackIsKept(t *testing.T) {
	var c Clock
	c.After(time.Hour, func() { panic("broken") })
	c.Advance(time.Hour)
	if c.Stop(); c.Err() == nil || !strings.Contains(c.Err().Error(), "broken") {
		t.Errorf("Err = %v", c.Err())
	}
}
