package master

import (
	"time"

	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/yt/guid"
)

// Reclaim aborts the transactions that have lost their holders, in a store that a new process has opened.
// A local one ended with the last process. Any other gets one fresh lease, but not one at every open:
// a series of short runs would then keep its locks for good.
func (m *Manager) Reclaim() {
	if transactions.Len(m.store.View()) == 0 {
		return
	}
	// Only a failed store refuses. It can still be read, and nobody can want a lock in it.
	_ = m.store.Update(func(w *store.Txn) error {
		for id := range All(m.store.View()) {
			if err := m.reclaim(w, id); err != nil {
				return err
			}
		}
		return nil
	})
}

func (m *Manager) reclaim(w *store.Txn, id guid.GUID) error {
	t, ok := Find(w, id)
	switch {
	case !ok || t.NoLease:
		return nil
	case t.Local:
		return m.finish(w, t, false)
	case t.Unclaimed == 0:
		m.putUnclaimed(w, *t, w.Now().UnixMicro())
	case w.Now().Sub(time.UnixMicro(t.Unclaimed)) >= t.Timeout:
		return m.finish(w, t, false)
	}
	return nil
}

// claim notes that a transaction has been pinged since the store was opened.
func (m *Manager) claim(id guid.GUID) {
	// Only a closed or failed store refuses.
	_ = m.store.Update(func(w *store.Txn) error {
		if t, ok := Find(w, id); ok {
			m.putUnclaimed(w, *t, 0)
		}
		return nil
	})
}

func (m *Manager) putUnclaimed(w *store.Txn, t Transaction, since int64) {
	t.Unclaimed = since
	m.Put(w, &t)
}
