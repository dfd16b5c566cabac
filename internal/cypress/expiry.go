package cypress

import (
	"bytes"
	"math"
	"sync"
	"time"

	"github.com/miniyt/miniyt/internal/clock"
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/yson"
)

const (
	attrExpirationTime    = "expiration_time"
	attrExpirationTimeout = "expiration_timeout"
)

// expiring lists the committed nodes that have an expiration time or timeout.
var expiring = store.NewCollection[guid.GUID, bool]("cypress.expiring", guid.GUID.Compare)

// expiry removes nodes when their time comes.
type expiry struct {
	tree *Tree

	mu      sync.Mutex // guards the maps and every countdown; taken after the store's sequencer
	nodes   map[guid.GUID]*countdown
	blocked map[guid.GUID]bool // due, and waiting for a lock to go
}

// countdown is the volatile state of an expiring node. A request only notes the time; the timer, when
// it fires early, sets itself again.
type countdown struct {
	renewed time.Time
	timer   *clock.Timer
}

// expiration returns the committed expiration attributes of n, which may be nil.
func (n *Node) expiration() (at, timeout yson.RawValue) {
	if n != nil && !n.Staged && n.Kind.object == nil {
		at, _ = n.Trunk.Attributes.get(attrExpirationTime)
		timeout, _ = n.Trunk.Attributes.get(attrExpirationTimeout)
	}
	return at, timeout
}

// deadline returns when n expires if it stays idle from the given time on. The zero time means that it
// is in use, so that only its expiration time counts.
func (n *Node) deadline(idleSince time.Time) (deadline time.Time, ok bool) {
	at, timeout := n.expiration()
	if at != nil {
		parsed, _ := decodeAs[yson.Time](at)
		deadline, ok = time.Time(parsed), true
	}
	if timeout != nil && !idleSince.IsZero() {
		idle, _ := decodeAs[yson.Duration](timeout)
		if end := idleSince.Add(time.Duration(idle)); !ok || end.Before(deadline) {
			return end, true
		}
	}
	return deadline, ok
}

// reschedule keeps the list of expiring nodes in step with a change of a trunk record.
func (s *Session) reschedule(old, n *Node) {
	oldAt, oldTimeout := old.expiration()
	at, timeout := n.expiration()
	if bytes.Equal(oldAt, at) && bytes.Equal(oldTimeout, timeout) {
		return
	}
	var id guid.GUID
	if at != nil || timeout != nil {
		id = n.Self
		expiring.Put(s.w, id, true)
	} else {
		id = old.Self
		expiring.Delete(s.w, id)
	}
	e := &s.tree.expiry
	s.w.OnVisible(func() { e.restart(id) })
}

// restart sets the timer of a node from the visible state, so the order of its calls does not matter.
func (e *expiry) restart(id guid.GUID) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if c := e.nodes[id]; c != nil {
		c.timer.Stop()
	}
	delete(e.nodes, id)
	delete(e.blocked, id)
	n, _ := nodes.Get(e.tree.store.View(), id)
	c := &countdown{renewed: e.tree.store.Clock().Now()}
	if deadline, ok := n.deadline(c.renewed); ok {
		if e.nodes == nil {
			e.nodes, e.blocked = map[guid.GUID]*countdown{}, map[guid.GUID]bool{}
		}
		e.nodes[id] = c
		e.armLocked(id, c, deadline)
	}
}

func (e *expiry) armLocked(id guid.GUID, c *countdown, at time.Time) {
	c.timer.Stop()
	c.timer = e.tree.store.Clock().At(at, func() { e.expire(id) })
}

// renew restarts the timeout of a node, if it has one.
func (e *expiry) renew(id guid.GUID) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if c := e.nodes[id]; c != nil {
		c.renewed = e.tree.store.Clock().Now()
	}
}

// retry has the blocked nodes try again, now that some lock has gone.
func (e *expiry) retry() {
	e.mu.Lock()
	defer e.mu.Unlock()
	for id := range e.blocked {
		e.armLocked(id, e.nodes[id], e.tree.store.Clock().Now())
	}
	clear(e.blocked)
}

func (e *expiry) expire(id guid.GUID) {
	// A refusal means a lock, which due has provided for, or a store that is closed or has failed.
	_ = e.tree.Write(Request{}, func(s *Session) error {
		n := s.node(id)
		if n == nil || !e.due(n, s.Now(), s.hasLocks(id, slotSnapshot, slotSnapshot)) || !s.attached(n) {
			return nil
		}
		defer s.sweep()
		return s.removeNode(n)
	})
}

// due reports whether n has expired, and sets its timer again if not. A node that is due, or whose
// timeout a snapshot holds off, counts as blocked until its removal restarts it.
func (e *expiry) due(n *Node, now time.Time, snapshotted bool) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	c := e.nodes[n.Self]
	if c == nil {
		return false
	}
	idleSince := c.renewed
	if snapshotted {
		idleSince = time.Time{}
	}
	deadline, ok := n.deadline(idleSince)
	due := ok && !deadline.After(now)
	if ok && !due {
		e.armLocked(n.Self, c, deadline)
	}
	if due || snapshotted {
		e.blocked[n.Self] = true
	}
	return due
}

func expirationAttributes() []attribute {
	return []attribute{
		{name: attrExpirationTime, stored: true, removable: true, check: expirationCheck(parseInstant)},
		{name: attrExpirationTimeout, stored: true, removable: true, check: expirationCheck(parseTimeout)},
		{name: "effective_expiration", opaque: true, get: func(s *Session, n *Node) any {
			return map[string]any{
				"time":    leastAbove[string](s, n, attrExpirationTime),
				"timeout": leastAbove[int64](s, n, attrExpirationTimeout),
			}
		}},
	}
}

// leastAbove finds the least value of an attribute on n and its ancestors. Times in their normal form
// compare as strings.
func leastAbove[T string | int64](s *Session, n *Node, name string) any {
	var least T
	var bearer *Node
	for ; n != nil; n = s.node(n.Parent) {
		if raw := s.storedAttribute(n, name); raw != nil {
			if value, _ := decodeAs[T](raw); bearer == nil || value < least {
				least, bearer = value, n
			}
		}
	}
	if bearer == nil {
		return nil
	}
	return map[string]any{"value": least, "path": s.Path(bearer)}
}

func expirationCheck(parse func(yson.RawValue) (any, error)) checker {
	return func(s *Session, n *Node, v yson.RawValue) (any, error) {
		if n.Self == rootID {
			return nil, errorf("Cannot set expiration for the root")
		}
		if err := s.authorizeSubtree(n, Remove); err != nil {
			return nil, err
		}
		return parse(v)
	}
}

func parseTimeout(v yson.RawValue) (any, error) {
	timeout, err := decodeAs[yson.Duration](v)
	if err == nil && timeout < 0 {
		err = errorf("Duration cannot be negative")
	}
	return timeout, err
}

// parseInstant reads ISO 8601 or Unix milliseconds.
func parseInstant(v yson.RawValue) (any, error) {
	const lastMillisecond = 253402300799999 // of the year 9999
	if millis, err := decodeAs[float64](v); err == nil {
		if !(millis >= 0 && millis <= lastMillisecond) {
			return nil, errorf("Instant %v is out of range", millis)
		}
		whole, fraction := math.Modf(millis)
		return microsTime(int64(whole)*1000 + int64(fraction*1000)), nil
	}
	text, err := decodeAs[string](v)
	if err != nil {
		return nil, err
	}
	for _, date := range []string{"2006-01-02T", "2006-01-02 "} {
		for _, layout := range []string{date + "15:04:05Z07:00", date + "15:04:05Z0700", date + "15:04:05", date + "15:04Z07:00", date + "15:04", time.DateOnly} {
			if at, err := time.Parse(layout, text); err == nil && at.UnixMilli() >= 0 && at.UnixMilli() <= lastMillisecond {
				return yson.Time(at), nil
			}
		}
	}
	return nil, errorf("Error parsing instant %.64q", text)
}
