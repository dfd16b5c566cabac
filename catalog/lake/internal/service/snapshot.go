package service

import (
	"sync"

	"github.com/miniyt/miniyt/catalog/lake/internal/fileset"
	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/catalog/lake/internal/tableformat"
)

// leases are the snapshots that are being read, which expiry keeps. One is taken under the folder's lock, and
// expiry looks under it too. The zero value holds none.
type leases struct {
	mu      sync.Mutex // guards readers
	readers map[int64]int
}

// take returns the call that ends the lease, which may be made again.
func (l *leases) take(snapshot int64) (release func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.readers == nil {
		l.readers = map[int64]int{}
	}
	l.readers[snapshot]++
	return sync.OnceFunc(func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.readers[snapshot]--
		if l.readers[snapshot] == 0 {
			delete(l.readers, snapshot)
		}
	})
}

func (l *leases) held(snapshot int64) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.readers[snapshot] > 0
}

// leased is the snapshot of a table whose files have been listed. It is zero unless the table is editable.
type leased struct {
	reading  tableformat.Reading
	endLease func()
}

// release lets the files expire. Whoever lists those of a table calls it when the last has been read.
func (l *leased) release() {
	if l.endLease != nil {
		l.endLease()
	}
}

// fillLeased gives set the files of a snapshot.
func (s *Service) fillLeased(set *fileset.Table, t *table, format tableformat.Editable, dir storage.Dir, at tableformat.AsOf) error {
	means := tableformat.Means{Folder: t.folder, Memory: max(minDeletesMemory, s.host.MemoryBudget/4)}
	reading, err := format.Read(dir, at, means)
	if err != nil {
		return err
	}
	*set = *reading.Rows()
	t.leased = leased{reading, s.leases.take(reading.SnapshotID())}
	return nil
}

const minDeletesMemory = 16 << 20

func (h *history) hasForks() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.forks > 0
}
