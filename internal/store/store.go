// Package store holds all the state of an instance, and gives every feature atomic commits,
// durability and forks.
//
// Metadata lives in collections ([NewCollection]): copy-on-write maps of immutable records. Bulk
// data that changes in place lives in memtables ([NewMemtables]). Both are declared once, in package-level
// variables, and are read through a [Snapshot] or changed through a [Txn].
package store

import (
	"cmp"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/miniyt/miniyt/internal/base/cache"
	"github.com/miniyt/miniyt/internal/base/clock"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/store/blob"
)

// Store is the state of one instance. It is safe for concurrent use.
//
// Invariants:
//  1. Commits take effect on head one at a time, under mu, in timestamp order.
//  2. visible is head as of the last synced commit. Readers see nothing else.
//  3. Update returns only when all that its function could have seen is visible.
//  4. A published state never changes, and neither does a memtable of another generation.
type Store struct {
	clock         clock.Clock
	log           *commitLog  // nil in memory
	inherited     *blob.Lease // in a fork of a durable store, keeps the files that they share
	visible       atomic.Pointer[Snapshot]
	closing       sync.Once
	cap           *dataCap     // nil if there is none
	memtableBytes atomic.Int64 // the sizes of the memtables of head; it changes under mu
	blocks        atomic.Pointer[cache.Cache]

	mu         sync.Mutex // the sequencer; guards the fields below; never held during a sync
	head       *Snapshot
	position   uint64    // of head in the log
	last       Timestamp // the greatest ever handed out
	generation uint64    // of the memtables that this store alone may change
	closed     bool
	txn        Txn // reused, since there is one writer at a time
}

// serial numbers states and generations across all stores, since forks share both.
var serial atomic.Uint64

// New returns an empty store in memory.
func New() *Store { return resume(&Snapshot{state: &state{version: serial.Add(1)}}, 0) }

func resume(at *Snapshot, last Timestamp) *Store {
	s := &Store{last: last, generation: serial.Add(1)}
	s.head = &Snapshot{store: s, state: at.state, timestamp: at.timestamp}
	s.visible.Store(s.head)
	return s
}

// Clock returns the instance's clock.
func (s *Store) Clock() *clock.Clock { return &s.clock }

// Durable reports whether the store has a directory.
func (s *Store) Durable() bool { return s.log != nil }

// Logger returns where the background work of the store and of its users tells of itself.
func (s *Store) Logger() *slog.Logger {
	if s.log == nil || s.log.logger == nil {
		return slog.New(slog.DiscardHandler)
	}
	return s.log.logger
}

// MemtableBytes returns about how much memory the memtables take.
func (s *Store) MemtableBytes() int64 { return s.memtableBytes.Load() }

// SetCache names the cache through which those who have only a [Reader] read blobs.
func (s *Store) SetCache(c *cache.Cache) { s.blocks.Store(c) }

// Cache returns that of [Store.SetCache], or nil.
func (s *Store) Cache() *cache.Cache { return s.blocks.Load() }

// View returns the visible state. It never waits.
func (s *Store) View() *Snapshot { return s.visible.Load() }

// Update runs fn as the only writer, and commits what it changed unless it fails or panics. It
// must be short, must not wait or call back into the store, and must not keep the Txn.
func (s *Store) Update(fn func(*Txn) error) error {
	c, err := s.sequence(fn)
	if syncErr := s.publish(c); syncErr != nil {
		return syncErr
	}
	for _, hook := range c.hooks {
		hook()
	}
	return err
}

// commit is a point of head that someone waits to see visible.
type commit struct {
	snapshot *Snapshot
	position uint64
	wrote    bool // the record at position is the waiter's own
	hooks    []func()
}

func (s *Store) sequence(fn func(*Txn) error) (commit, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := commit{snapshot: s.head, position: s.position}
	if s.closed {
		return before, errs.Closed()
	}
	t := &s.txn
	t.begin(s)
	defer t.end()
	if err := fn(t); err != nil {
		return before, err
	}
	if t.changed() {
		if err := s.commitLocked(t); err != nil {
			return before, err
		}
	}
	return commit{s.head, s.position, s.position != before.position, t.hooks}, nil
}

func (s *Store) commitLocked(t *Txn) error {
	ts := t.Timestamp()
	if s.cap != nil {
		if err := s.admitLocked(t); err != nil {
			return err
		}
	}
	if s.log != nil {
		if err := s.logLocked(t); err != nil {
			return err
		}
	}
	for _, c := range t.memtableChanges {
		c.memtables.apply(t, c.id, c.change)
	}
	if t.growth != 0 {
		s.memtableBytes.Add(t.growth)
	}
	s.head = &Snapshot{store: s, state: t.seal(), timestamp: ts}
	if s.log == nil {
		s.visible.Store(s.head)
	} else {
		s.checkpointIfDueLocked()
	}
	return nil
}

// publish waits for c to be synced and makes it visible, unless a later commit already is.
func (s *Store) publish(c commit) error {
	if s.log == nil {
		return nil
	}
	if err := s.log.journal.Wait(c.position); err != nil {
		if c.wrote {
			return s.log.errUnknownOutcome(err)
		}
		return s.log.errStopped(err)
	}
	for {
		old := s.visible.Load()
		if old.timestamp >= c.snapshot.timestamp || s.visible.CompareAndSwap(old, c.snapshot) {
			break
		}
	}
	s.log.blobs.Advance(c.position)
	return nil
}

// Stopped returns the failure of the disk that has stopped commits, or nil.
func (s *Store) Stopped() error {
	if s.log == nil {
		return nil
	}
	return s.log.journal.Failure()
}

// Still runs fn while no commit takes effect on any memtable. It must be short, and may call only View of the store.
func (s *Store) Still(fn func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	fn()
}

// Ahead is [Store.Still], and gives fn the last commit whose rows the memtables of the visible state have.
// That commit may not be synced yet, so nothing drawn from it may leave before [Store.Await].
func (s *Store) Ahead(fn func(Timestamp)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	at := s.View()
	if at.state == s.head.state {
		at = s.head
	}
	fn(at.timestamp)
}

// Await returns once the commits up to ts are visible.
func (s *Store) Await(ts Timestamp) error {
	if s.View().timestamp >= ts {
		return nil
	}
	return s.Update(func(*Txn) error { return nil })
}

// NewTimestamp returns a timestamp above every earlier one. A read at it is repeatable.
func (s *Store) NewTimestamp() (Timestamp, error) { return s.NewTimestamps(1) }

// NewTimestamps is [Store.NewTimestamp] for count timestamps in a row, and returns the first.
func (s *Store) NewTimestamps(count int) (ts Timestamp, err error) {
	err = s.Update(func(t *Txn) error {
		ts = t.tick()
		s.last += Timestamp(max(count, 1) - 1)
		t.timestamp = s.last
		return nil
	})
	return ts, err
}

// Fork returns an independent store in memory with the same content, in constant time.
func (s *Store) Fork() (*Store, error) {
	fork, _, err := s.fork()
	return fork, err
}

// fork also returns the position in the log that the fork stands at.
func (s *Store) fork() (*Store, uint64, error) {
	fork, at, err := s.forkHead()
	if err != nil {
		return nil, 0, err
	}
	if err := s.publish(at); err != nil {
		fork.inherited.Close()
		return nil, 0, err
	}
	return fork, at.position, nil
}

// forkHead returns a fork of head, and the commit to wait for before anyone sees it.
func (s *Store) forkHead() (*Store, commit, error) {
	s.mu.Lock()
	if s.closed {
		s.mu.Unlock()
		return nil, commit{}, errs.Closed()
	}
	at, lease := s.freezeLocked(), s.Lease()
	fork := resume(at.snapshot, s.last)
	fork.inherited = lease.Inherit()
	fork.memtableBytes.Store(s.MemtableBytes())
	s.mu.Unlock()
	lease.Close()
	// The second term matters inside testing/synctest, where time starts again from 2000.
	fork.clock.Advance(max(s.clock.Offset(), time.Until(fork.last.Time())))
	return fork, at, nil
}

// freezeLocked returns head, and makes later commits clone a memtable before they change it.
func (s *Store) freezeLocked() commit {
	s.generation = serial.Add(1)
	return commit{snapshot: s.head, position: s.position}
}

// Close stops the clock's timers, refuses further updates, and gives up the data directory. Forks
// stay readable, and so do snapshots but for their blob files. Later calls do nothing.
func (s *Store) Close() (err error) {
	s.clock.Stop()
	s.closing.Do(func() {
		s.mu.Lock()
		s.closed = true
		s.mu.Unlock()
		s.inherited.Close()
		if s.log != nil {
			err = s.closeLog()
		}
		err = cmp.Or(err, s.clock.Err())
	})
	return err
}
