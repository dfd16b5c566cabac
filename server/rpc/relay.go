package rpc

import (
	"sync"
	"sync/atomic"
	"time"
)

// relayDelay is the longest that a connection goes unread while its reader runs a call.
const relayDelay = time.Millisecond

// relay lets the reader of a connection run a call itself, since waking another goroutine takes as long as
// a round trip does. If the call lasts, a timer's goroutine takes over the reading.
type relay struct {
	running atomic.Pointer[call] // whoever clears it is the reader
	armed   atomic.Bool          // the timer is set. It is not set anew for each call, which would wake a thread too
	readers sync.WaitGroup       // the timers
}

// startArrived starts the call that has just been read, if any. It reports whether the caller is still the reader.
func (c *conn) startArrived() bool {
	call := c.arrived
	if call == nil {
		return true
	}
	c.arrived = nil
	if call.stream != nil || c.in.Buffered() > 0 || c.callCount() > 1 { // there is more to read, or soon will be
		c.listener.start(call)
		return true
	}
	r := &c.relay
	r.running.Store(call)
	if !r.armed.Swap(true) {
		r.readers.Add(1)
		time.AfterFunc(relayDelay, c.takeOver)
	}
	call.run()
	return r.running.CompareAndSwap(call, nil)
}

func (c *conn) takeOver() {
	r := &c.relay
	defer r.readers.Done()
	r.armed.Store(false)
	if r.running.Swap(nil) != nil {
		c.read()
	}
}

func (c *conn) callCount() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.calls)
}
