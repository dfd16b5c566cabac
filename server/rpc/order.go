package rpc

import (
	"context"
	"sync"
	"time"

	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/proxy/gate"
	"github.com/miniyt/miniyt/internal/proxy/rpcwire"
	"github.com/miniyt/miniyt/tx/master"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/guid"
)

const (
	// orderLifetime is longer than any transaction that writes rows may take.
	orderLifetime = 2 * time.Minute
	// earlyOverhead is about what a request that waits takes besides its rows.
	earlyOverhead = 1 << 10
	// maxFailures bounds the causes that are kept. Past it a commit learns only that its transaction is gone.
	maxFailures = 1 << 14
)

// orders keeps the writes of each transaction in the order that their sender meant. Clients send them without
// waiting, and calls run at the same time.
type orders struct {
	mu   sync.Mutex // guards byID, and the fields of an order that say so
	byID map[guid.GUID]*order
}

// order is the turn and the numbering of one transaction.
type order struct {
	id guid.GUID

	// The mutex of orders guards these.
	last   chan struct{} // closed when the last call to have come has had its turn
	users  int
	expiry *time.Timer

	// Only the call whose turn it is uses these.
	next   map[int64]int64 // by source
	early  map[number]earlyRequest
	failed error // why the transaction has been aborted
}

type number struct{ source, sequence int64 }

type earlyRequest struct {
	*modification
	input *gate.Input
}

// inTurn runs work after the calls of a transaction that came before this one, with c.order set.
//
// Which transaction a call belongs to is known only once its body is decoded. So the ordered calls of a connection
// form a chain, in which each waits for c.turn, joins its transaction's queue, and closes c.nextTurn.
func (c *call) inTurn(id guid.GUID, work func() error) error {
	if id.IsZero() {
		c.passTurn()
		c.order = new(order)
		return work()
	}
	if c.turn != nil {
		<-c.turn
	}
	l := c.conn.listener
	o, before, done := l.orders.join(id)
	c.passTurn()
	defer l.leaveOrder(o, done)
	<-before
	c.order = o
	return work()
}

func (c *call) passTurn() {
	if c.nextTurn == nil {
		return
	}
	if c.turn != nil {
		<-c.turn
	}
	close(c.nextTurn)
	c.turn, c.nextTurn = nil, nil
}

// join returns a transaction's order, a channel to wait for, and one to close after the turn.
func (all *orders) join(id guid.GUID) (o *order, before, done chan struct{}) {
	all.mu.Lock()
	defer all.mu.Unlock()
	o = all.byID[id]
	if o == nil {
		o = &order{id: id, last: make(chan struct{})}
		close(o.last)
		if all.byID == nil {
			all.byID = map[guid.GUID]*order{}
		}
		all.byID[id] = o
	}
	o.users++
	before, o.last = o.last, make(chan struct{})
	return o, before, o.last
}

// leaveOrder ends a turn. An order that has something to remember stays for its lifetime.
func (l *Listener) leaveOrder(o *order, done chan struct{}) {
	all := &l.orders
	all.mu.Lock()
	defer all.mu.Unlock()
	defer close(done)
	o.users--
	remembers := o.next != nil || o.early != nil || o.failed != nil && len(all.byID) <= maxFailures
	switch {
	case o.users > 0:
	case !remembers:
		delete(all.byID, o.id)
		if o.expiry != nil {
			o.expiry.Stop()
		}
	case o.expiry == nil:
		o.expiry = time.AfterFunc(orderLifetime, func() { l.expire(o.id) })
	}
}

func (l *Listener) expire(id guid.GUID) {
	o, before, done := l.orders.join(id)
	defer l.leaveOrder(o, done)
	<-before
	if len(o.early) > 0 {
		l.abort(id)
	}
	o.forget()
	l.orders.mu.Lock()
	defer l.orders.mu.Unlock()
	o.expiry = nil
}

// abort ends a transaction that has lost a write, so that no commit by any door can succeed.
func (l *Listener) abort(id guid.GUID) {
	if !master.IsTablet(id) { // no other takes writes, and its caller may have no right to end it
		return
	}
	cmd := new(command.AbortTransaction)
	cmd.TransactionOptions = &yt.TransactionOptions{TransactionID: yt.TxID(id)}
	_ = l.house.Driver.Do(context.WithoutCancel(l.ctx), cmd) // the order refuses the commit in any case
}

// close gives back the memory of requests that still wait. No call is under way.
func (all *orders) close() {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, o := range all.byID {
		if o.expiry != nil && o.expiry.Stop() {
			o.forget()
		}
	}
}

func (o *order) forget() {
	for _, request := range o.early {
		request.input.Release()
	}
	o.next, o.early, o.failed = nil, nil, nil
}

// doom makes the commit fail with err.
func (o *order) doom(c *call, err error) error {
	o.forget()
	o.failed = err
	c.conn.listener.abort(o.id)
	return err
}

// checkWhole refuses to commit a transaction that lacks a write.
func (o *order) checkWhole(c *call) error {
	for n := range o.early {
		return o.doom(c, rpcwire.Malformed(
			"Cannot commit transaction %v: its request to modify rows number %d has not come", o.id, o.next[n.source]))
	}
	return o.failed
}

// submit applies a request, and those that have waited for it. One that is early is kept.
func (o *order) submit(c *call, m *modification) error {
	if m.request.SequenceNumber == nil {
		return m.apply(c)
	}
	n := number{m.request.GetSourceId(), m.request.GetSequenceNumber()}
	if _, repeated := o.early[n]; repeated || n.sequence < o.next[n.source] {
		return rpcwire.Malformed("The request to modify rows number %d has come twice", n.sequence)
	}
	if n.sequence > o.next[n.source] {
		return o.keep(c, n, m)
	}
	if err := m.apply(c); err != nil {
		return err
	}
	if o.next == nil {
		o.next = map[int64]int64{}
	}
	for n.sequence++; ; n.sequence++ {
		o.next[n.source] = n.sequence
		request, waiting := o.early[n]
		if !waiting {
			return nil
		}
		if err := request.apply(c); err != nil {
			return err
		}
		delete(o.early, n)
		request.input.Release()
	}
}

// keep makes sure of the transaction first, lest rows that nothing will take hold the memory of all requests.
func (o *order) keep(c *call, n number, m *modification) error {
	if err := c.do(&command.AttachTransaction{TransactionID: yt.TxID(o.id)}); err != nil {
		return err
	}
	input := c.conn.listener.house.Gate.NewInput()
	if err := input.Hold(m.size + earlyOverhead); err != nil {
		return err
	}
	if o.early == nil {
		o.early = map[number]earlyRequest{}
	}
	o.early[n] = earlyRequest{m, input}
	return nil
}
