package dynamic

import (
	"slices"
	"time"

	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/internal/store/blob"
	"github.com/miniyt/miniyt/yt/guid"
)

// Pin keeps what a reader sees, until it is released: one version of each row, in the tables that it can read.
type Pin struct {
	manager   *Manager
	timestamp store.Timestamp   // the oldest that it reads at; Latest keeps nothing
	later     []store.Timestamp // any others
	user      string            // it keeps only the tables that this user may use; "" is root
	lease     *blob.Lease       // of the runs; a transaction has none, as each of its reads takes a snapshot
	tx        *Tx               // if the pin lapses with a transaction's lease

	// The manager's mu guards these.
	index  int  // in the manager's pins, or -1
	narrow bool // it keeps only tables
	tables []guid.GUID
}

// Pin returns the visible snapshot, and a user's pin at ts or at the snapshot, whichever is older.
func (m *Manager) Pin(ts store.Timestamp, user string) (*store.Snapshot, *Pin) {
	p := &Pin{user: user, lease: m.store.Lease()}
	defer p.lease.Narrow()
	m.mu.Lock()
	defer m.mu.Unlock()
	// Under mu, so that whoever has taken a later snapshot for a horizon finds the pin.
	snapshot := m.store.View()
	m.addLocked(p, min(ts, snapshot.Timestamp()))
	return snapshot, p
}

// Keep lets a long read of v go on while the table changes, until the pin is released. The caller holds the
// store's sequencer, so that nothing is freed between the view's making and its pin. The pin takes over the
// lease, which is older than the view.
func (m *Manager) Keep(v *View, lease *blob.Lease) *Pin {
	p, oldest := &Pin{narrow: true, tables: []guid.GUID{v.ID}, lease: lease}, Latest
	defer lease.Narrow()
	v.reader = nil // which would keep the memtables of all tables
	if !v.keyed() {
		v.ordered.Memtable = v.ordered.Clone()
	} else {
		v.keptFrom = v.Retained()
		for i := range v.Tablets {
			p.later = append(p.later, min(v.At, v.lastShown(i)))
		}
		slices.Sort(p.later)
		oldest, p.later = p.later[0], slices.Compact(p.later)[1:]
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.addLocked(p, oldest)
	return p
}

func (m *Manager) addLocked(p *Pin, ts store.Timestamp) {
	p.manager, p.timestamp, p.index = m, ts, len(m.pins)
	m.pins = append(m.pins, p)
	m.survey.oldest = min(m.survey.oldest, ts)
}

// Narrow says that the reader will read no tables but these.
func (p *Pin) Narrow(tables []guid.GUID) {
	p.manager.mu.Lock()
	defer p.manager.mu.Unlock()
	p.narrow, p.tables = true, tables
}

// Release ends the pin. It may be called again.
func (p *Pin) Release() {
	defer p.lease.Close()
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
		p.tx.account.close()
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
	m.survey = survey{oldest: oldest, uses: len(m.pins) / pinsPerUse, until: now.Add(time.Second)}
	return oldest
}

// tableReaders is the [sorted.Readers] of one table.
type tableReaders struct {
	manager *Manager
	table   guid.GUID
	expired store.Timestamp // past reads up to this keep nothing
}

func (r *tableReaders) Timestamps() []store.Timestamp {
	m := r.manager
	timestamps, byUser := m.readersOf(r.table, r.expired)
	for user, own := range byUser {
		if m.host.MayUse(m.store.View(), user, r.table) {
			timestamps = append(timestamps, own...)
		}
	}
	return timestamps
}

// readersOf returns the timestamps at which a table is read, and apart those that count if their users may use it.
func (m *Manager) readersOf(table guid.GUID, expired store.Timestamp) (sure []store.Timestamp, byUser map[string][]store.Timestamp) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, p := range m.pins {
		switch {
		case p.narrow && !slices.Contains(p.tables, table):
		case p.narrow || p.user == "":
			sure = append(append(sure, p.timestamp), p.later...)
		default:
			if byUser == nil {
				byUser = map[string][]store.Timestamp{}
			}
			byUser[p.user] = append(byUser[p.user], p.timestamp)
		}
	}
	for _, read := range m.pastReads {
		if read.table == table && read.timestamp > expired {
			sure = append(sure, read.timestamp)
		}
	}
	return sure, byUser
}

// pastRead is a recent read of a table at a timestamp of the reader's choice.
type pastRead struct {
	table     guid.GUID
	timestamp store.Timestamp
}

const maxPastReads = 64

// NoteRead tells of a read of the past, which may be the first page of many. If the table's history is cut short
// to save memory, what this read saw still stays for the table's whole lifetime of versions.
func (m *Manager) NoteRead(table guid.GUID, ts store.Timestamp) {
	read := pastRead{table, ts}
	m.mu.Lock()
	defer m.mu.Unlock()
	if i := slices.Index(m.pastReads, read); i >= 0 {
		m.pastReads = slices.Delete(m.pastReads, i, i+1)
	} else if len(m.pastReads) == maxPastReads {
		m.pastReads = slices.Delete(m.pastReads, 0, 1)
	}
	m.pastReads = append(m.pastReads, read)
}
