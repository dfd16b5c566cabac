package service

import (
	"context"

	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
)

// recover settles what the last run left. It drops the errors of folders: one bad folder must not keep
// the instance shut, and the next use of its table tries again, and reports them.
func (s *Service) recover(ctx context.Context) error {
	if err := s.load(ctx); err != nil {
		return err
	}
	s.space.DropPins()
	if !s.register.Complete() {
		_ = s.folders.Sweep(ctx, s.root, s.erase) // the register knows nothing of these tables
		if s.admitOlder(ctx) == nil {
			s.register.SetComplete(ctx)
		}
	}
	tables, _ := s.admitAll(ctx)
	_ = s.sweep(ctx)
	for _, t := range tables {
		s.recoverTable(t)
	}
	return nil
}

func (s *Service) recoverTable(t *table) {
	var err error
	t.folder, err = s.space.Locate(t.Folder)
	if err != nil || !t.entry.Vouched {
		return
	}
	var collect func(storage.Dir, string) error
	if t.log() != nil && s.prepare(t) == nil {
		collect = t.log().Collect
	}
	_ = t.folder.Recover(collect)
	if known := s.tally(t); !known.Seen || known.Unsaved {
		_ = s.verify(t)
	}
}
