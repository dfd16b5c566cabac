package dynamic

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/yt/guid"
)

// Manager holds what the dynamic tables of one store do not keep across a restart or a fork:
// transactions, readers' pins and timers. It is safe for concurrent use.
//
// Lock order: a courier's turn, then the store's sequencer, then mu. Tx.mu is held alone.
type Manager struct {
	store *store.Store
	host  Host
	ctx   context.Context // ends at Close
	stop  context.CancelFunc

	history     lockHistory // the sequencer guards it
	maintenance atomic.Bool // its timer is set

	mu       sync.Mutex // guards the fields below, and those of pins that say so
	pins     []*Pin
	survey   survey
	txs      map[guid.GUID]*Tx
	waiters  map[guid.GUID]chan struct{} // closed when the table next changes
	couriers map[guid.GUID]*courier      // by replica
}

// Host is the cluster around the tables.
type Host interface {
	// LocalReplica returns the table that holds a replica's rows, or nil if another cluster does.
	LocalReplica(store.Reader, *Replica) (*Table, error)
	// SendToReplica has another cluster call [Manager.Receive].
	SendToReplica(context.Context, *Replica, Delivery) error
	// WhenReplicating runs work, which is quick, as soon as a table may feed its async replicas.
	WhenReplicating(t *Table, work func())
	// Committed is called after every commit of rows, and must be quick.
	Committed()
}

// NewManager returns a manager, which runs nothing until it has work. Only replicas need a host.
func NewManager(s *store.Store, host Host) *Manager {
	m := &Manager{store: s, host: host}
	m.ctx, m.stop = context.WithCancel(context.Background())
	return m
}

// Close ends the waits of readers and the deliveries to replicas.
func (m *Manager) Close() { m.stop() }

// Pin keeps the versions that reads at a timestamp need, until it is released.
type Pin struct {
	manager   *Manager
	timestamp store.Timestamp

	// The manager's mu guards these.
	index int // in the manager's pins, or -1
	tx    *Tx // if the pin lapses with a transaction's lease
}

// Pin returns the visible snapshot, and a pin at ts or at the snapshot, whichever is older.
func (m *Manager) Pin(ts store.Timestamp) (*store.Snapshot, *Pin) {
	p := &Pin{}
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.pinLocked(p, ts), p
}

// pinLocked takes the snapshot under mu, so that no horizon computed before can be above it.
func (m *Manager) pinLocked(p *Pin, ts store.Timestamp) *store.Snapshot {
	snapshot := m.store.View()
	p.manager, p.timestamp, p.index = m, min(ts, snapshot.Timestamp()), len(m.pins)
	m.pins, m.survey.oldest = append(m.pins, p), min(m.survey.oldest, p.timestamp)
	return snapshot
}

// Release ends the pin. It may be called again.
func (p *Pin) Release() {
	p.manager.mu.Lock()
	defer p.manager.mu.Unlock()
	p.releaseLocked()
}

func (p *Pin) releaseLocked() {
	if p.index < 0 {
		return
	}
	m := p.manager
	last := len(m.pins) - 1
	m.pins[p.index], m.pins[last].index = m.pins[last], p.index
	m.pins[last], m.pins, p.index = nil, m.pins[:last], -1
	if p.tx != nil {
		delete(m.txs, p.tx.id)
	}
}

// survey is the last pass over the pins. One over many answers for several commits, so that their cost
// does not grow with the open transactions: an answer that is too old only frees versions later.
type survey struct {
	oldest store.Timestamp
	uses   int // that are left
	until  time.Time
}

// oldestRead returns a timestamp that nobody reads below, now or from now on. It is also where
// abandoned transactions end, so they need no timers.
func (m *Manager) oldestRead(now time.Time) store.Timestamp {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.survey.uses > 0 && now.Before(m.survey.until) {
		m.survey.uses--
		return m.survey.oldest
	}
	oldest := m.store.View().Timestamp()
	for i := len(m.pins) - 1; i >= 0; i-- {
		if p := m.pins[i]; p.tx != nil && now.After(p.tx.deadline) {
			p.releaseLocked()
		} else {
			oldest = min(oldest, p.timestamp)
		}
	}
	const pinsPerUse = 16
	if m.survey.uses = len(m.pins) / pinsPerUse; m.survey.uses > 0 {
		m.survey.oldest, m.survey.until = oldest, now.Add(time.Second)
	}
	return oldest
}

// Changed returns a channel that is closed once rows are appended to an ordered table or its tablets
// change. Get it before reading, so that nothing can slip in between. That of a removed table is closed.
func (m *Manager) Changed(table guid.GUID) <-chan struct{} {
	m.mu.Lock()
	defer m.mu.Unlock()
	if _, found := Get(m.store.View(), table); !found {
		gone := make(chan struct{})
		close(gone)
		return gone
	}
	if m.waiters[table] == nil {
		if m.waiters == nil {
			m.waiters = map[guid.GUID]chan struct{}{}
		}
		m.waiters[table] = make(chan struct{})
	}
	return m.waiters[table]
}

// Closed returns a channel that Close closes.
func (m *Manager) Closed() <-chan struct{} { return m.ctx.Done() }

// WakeOnCommit closes the table's channel of [Manager.Changed] once txn is visible.
func (m *Manager) WakeOnCommit(txn *store.Txn, table guid.GUID) {
	txn.OnVisible(func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		if changed := m.waiters[table]; changed != nil {
			close(changed)
			delete(m.waiters, table)
		}
	})
}
