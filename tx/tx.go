// Package tx gives a program the master transactions of YTsaurus on their own: leases that nest, expire
// unless they are pinged, and end with those that they depend on. They hold no data. For transactions
// over a tree, see package cypress; for those of a whole cluster, package miniyt.
package tx

import (
	"time"

	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/tx/master"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/guid"
)

// Options describe a new transaction. The zero value is a lease of 30 seconds.
type Options struct {
	// Timeout is how long the transaction lives without a ping, an hour at most.
	Timeout time.Duration
	// Deadline, if set, is when it is aborted, pinged or not.
	Deadline time.Time
	// Prerequisites must be alive, and the end of any of them aborts the transaction.
	Prerequisites []yt.TxID
}

// Manager keeps transactions in memory. It and they are safe for concurrent use.
type Manager struct {
	store *store.Store
	core  *master.Manager
}

// New returns a manager with no transactions. While idle it runs no goroutine.
func New() *Manager {
	st := store.New()
	return &Manager{st, master.NewManager(st, noData{})}
}

type noData struct{}

func (noData) Finish(*store.Txn, *master.Transaction, bool) error { return nil }
func (noData) OnlyReads(store.Reader, *master.Transaction) bool   { return false }

// Close stops the timers of all leases, and refuses any further start, commit or abort.
func (m *Manager) Close() error { return m.store.Close() }

// Timestamp returns a timestamp in the format of YTsaurus, above every earlier one of this manager.
func (m *Manager) Timestamp() (yt.Timestamp, error) {
	ts, err := m.store.NewTimestamp()
	return yt.Timestamp(ts), err
}

// Begin starts a transaction.
func (m *Manager) Begin(o Options) (*Tx, error) { return m.begin(guid.GUID{}, o) }

func (m *Manager) begin(parent guid.GUID, o Options) (*Tx, error) {
	options := master.Options{Parent: parent, Timeout: o.Timeout, Deadline: o.Deadline, Prerequisites: master.GUIDs(o.Prerequisites)}
	t := &Tx{manager: m, finished: make(chan struct{})}
	err := m.store.Update(func(w *store.Txn) (err error) {
		t.id, err = m.core.Start(w, options)
		return err
	})
	if err != nil {
		return nil, err
	}
	m.core.OnEnd(t.id, func(bool) { close(t.finished) })
	return t, nil
}

// Tx is a transaction. Once it has ended, every method that returns an error, but Abort, returns
// yterrors.CodeNoSuchTransaction.
type Tx struct {
	manager  *Manager
	id       guid.GUID
	finished chan struct{}
}

// ID returns the id of the transaction.
func (t *Tx) ID() yt.TxID { return yt.TxID(t.id) }

// Begin starts a nested transaction, which the abort or expiry of t aborts.
func (t *Tx) Begin(o Options) (*Tx, error) { return t.manager.begin(t.id, o) }

// Ping renews the leases of the transaction and of its ancestors.
func (t *Tx) Ping() error { return t.manager.core.Ping(t.manager.store.View(), t.id, true) }

// Commit ends the transaction. It fails while a nested one is open.
func (t *Tx) Commit() error {
	return t.manager.store.Update(func(w *store.Txn) error { return t.manager.core.Commit(w, t.id) })
}

// Abort ends the transaction and those nested in it. After its end it does nothing.
func (t *Tx) Abort() error {
	return t.manager.store.Update(func(w *store.Txn) error { return t.manager.core.Abort(w, t.id) })
}

// Finished returns a channel that is closed when the transaction ends, for whatever reason.
func (t *Tx) Finished() <-chan struct{} { return t.finished }
