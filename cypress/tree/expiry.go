package tree

import (
	"bytes"
	"io/fs"
	"math"
	"sync"
	"time"

	"github.com/miniyt/miniyt/internal/base/clock"
	"github.com/miniyt/miniyt/internal/base/errs"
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
	blocked map[guid.GUID]map[guid.GUID]bool // by lock: the nodes that try again when it goes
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
	stayIdle := s.skipRenewal && oldTimeout != nil
	s.w.OnVisible(func() { e.restart(id, stayIdle) })
}

// restart sets the timer of a node from the visible state, so the order of its calls does not matter.
// With stayIdle a timeout goes on from the last request.
func (e *expiry) restart(id guid.GUID, stayIdle bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	c := &countdown{renewed: e.tree.store.Clock().Now()}
	if old := e.nodes[id]; old != nil {
		old.timer.Stop()
		if stayIdle {
			c.renewed = old.renewed
		}
	}
	delete(e.nodes, id)
	n, _ := nodes.Get(e.tree.store.View(), id)
	if deadline, ok := n.deadline(c.renewed); ok {
		if e.nodes == nil {
			e.nodes, e.blocked = map[guid.GUID]*countdown{}, map[guid.GUID]map[guid.GUID]bool{}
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

// touchTime returns when the timeout of a node was last restarted, or nil if it has none.
func touchTime(s *Session, n *Node) any {
	e := &s.tree.expiry
	e.mu.Lock()
	defer e.mu.Unlock()
	if _, timeout := n.expiration(); timeout != nil && e.nodes[n.Self] != nil {
		return yson.Time(e.nodes[n.Self].renewed)
	}
	return nil
}

// block has a node try again when a lock goes. It and blocking run under the sequencer, so no release is missed.
func (e *expiry) block(id, lockID guid.GUID) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.blocked[lockID] == nil {
		e.blocked[lockID] = map[guid.GUID]bool{}
	}
	e.blocked[lockID][id] = true
}

// blocking returns those of the locks that some node waits for.
func (e *expiry) blocking(released []*lock) (lockIDs []guid.GUID) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, l := range released {
		if e.blocked[l.ID] != nil {
			lockIDs = append(lockIDs, l.ID)
		}
	}
	return lockIDs
}

// retry has the nodes that waited for these locks try again.
func (e *expiry) retry(lockIDs []guid.GUID) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, lockID := range lockIDs {
		for id := range e.blocked[lockID] {
			if c := e.nodes[id]; c != nil {
				e.armLocked(id, c, e.tree.store.Clock().Now())
			}
		}
		delete(e.blocked, lockID)
	}
}

func (e *expiry) expire(id guid.GUID) {
	// A refusal means a built-in node, or a store that is closed or has failed.
	_ = e.tree.Write(Request{}, func(s *Session) error {
		n, snapshotted := s.node(id), false
		for snapshot := range s.locksIn(id, slotSnapshot, slotSnapshot) {
			e.block(id, snapshot.ID)
			snapshotted = true
			break
		}
		if n == nil || !e.due(n, s.Now(), snapshotted) || !s.attached(n) {
			return nil
		}
		if l := s.obstacle(n); l != nil {
			e.block(id, l.ID)
			return nil
		}
		defer s.sweep()
		return s.removeNode(n)
	})
}

// obstacle returns a lock that stops the removal of n, which has a parent, or nil.
func (s *Session) obstacle(n *Node) (found *lock) {
	parent, key := s.parent(n)
	found = s.rival(parent, entryLock(parent, key))
	if found == nil {
		_ = s.walk(n, func(below *Node) error { // the error only ends the walk
			found = s.rival(below, LockRequest{Mode: Exclusive})
			if found != nil {
				return fs.SkipAll
			}
			return nil
		})
	}
	return found
}

// due reports whether n has expired, and sets its timer again if not. A snapshot holds off its timeout.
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
	return due
}

func expirationAttributes() []attribute {
	return []attribute{
		{name: attrExpirationTime, stored: true, removable: true, check: expirationCheck(parseInstant)},
		{name: attrExpirationTimeout, stored: true, removable: true, check: expirationCheck(parseTimeout)},
		{name: "touch_time", opaque: true, optional: true, get: touchTime},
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
			return nil, errs.Generic("Cannot set expiration for the root")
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
		err = errs.Generic("Duration cannot be negative")
	}
	return timeout, err
}

// parseInstant reads ISO 8601 or Unix milliseconds.
func parseInstant(v yson.RawValue) (any, error) {
	const lastMillisecond = 253402300799999 // of the year 9999
	if millis, err := decodeAs[float64](v); err == nil {
		if !(millis >= 0 && millis <= lastMillisecond) {
			return nil, errs.Generic("Instant %v is out of range", millis)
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
	return nil, errs.Generic("Error parsing instant %.64q", text)
}
