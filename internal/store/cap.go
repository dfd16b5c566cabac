package store

import (
	"sync/atomic"

	"github.com/miniyt/miniyt/internal/store/chunklist"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// dataCap bounds the memtables and the blobs of a store in memory.
type dataCap struct {
	limit  int64
	chunks chunklist.Tally // the sequencer guards it
	blobs  atomic.Int64    // its bytes
}

// SetCap makes a store in memory refuse more rows and chunks once they take so many bytes. Call it before any commit.
func (s *Store) SetCap(bytes int64) {
	s.cap = &dataCap{limit: bytes}
	s.cap.chunks.Change(allLists(s.View()), nil)
	s.cap.blobs.Store(s.cap.chunks.Bytes())
}

// CheckCap fails if the store has a cap, and no room under it for so many more bytes.
func (s *Store) CheckCap(more int64) error {
	if s.cap == nil || s.MemtableBytes()+s.cap.blobs.Load()+more <= s.cap.limit {
		return nil
	}
	return yterrors.Errorf(yterrors.CodeMemoryLimitExceeded,
		"The instance has reached its cap of %d bytes of data in memory: remove some, raise the cap, or give it a directory",
		s.cap.limit).With("memory_limit", s.cap.limit)
}

// admitLocked counts the chunks of a commit, unless it adds data past the cap. The rows that cross it are taken whole.
func (s *Store) admitLocked(t *Txn) error {
	chunks := &s.cap.chunks
	chunks.Change(t.retained, t.released)
	growth := chunks.Bytes() - s.cap.blobs.Load()
	if growth > 0 || t.adds {
		if err := s.CheckCap(growth); err != nil {
			chunks.Change(t.released, t.retained)
			return err
		}
	}
	s.cap.blobs.Store(chunks.Bytes())
	return nil
}
