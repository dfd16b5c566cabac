package store

import (
	"bytes"
	"cmp"
	"fmt"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/store/chunklist"
)

// Check verifies that the state as of one commit would come back from a restart, and that every
// blob file is intact. A durable store reads its own files for that; one in memory saves and loads
// itself. Commits go on meanwhile, and the state is in memory twice.
func (s *Store) Check() error {
	if err := cmp.Or(s.clock.Err(), s.check()); err != nil {
		return errs.Generic("Integrity check failed: %w", err)
	}
	return nil
}

func (s *Store) check() error {
	if s.log != nil {
		s.log.files.Lock()
		defer s.log.files.Unlock()
	}
	fork, position, err := s.fork()
	if err != nil {
		return err
	}
	defer fork.inherited.Close()
	live, blobs := fork.head, largeBlobs(fork.head)
	var restored *Store
	if position > 0 {
		r, err := s.log.recover(position)
		if err != nil {
			return err
		}
		restored = r.store
	} else {
		var saved bytes.Buffer
		if err := writeSnapshot(&saved, live, fork.last, chunklist.NewEncoder(blobs)); err != nil {
			return err
		}
		l := newLoader(blobs)
		if err := l.load(&saved); err != nil {
			return err
		}
		restored = l.finish()
	}
	for _, d := range declared {
		if err := d.compare(live, restored.head); err != nil {
			return fmt.Errorf("%s: %w", d.Name(), err)
		}
	}
	for _, b := range blobs.Blobs {
		if err := b.Verify(); err != nil {
			return err
		}
	}
	return nil
}
