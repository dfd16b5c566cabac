package service

import (
	"context"
	"time"

	"github.com/miniyt/miniyt/catalog/lake/internal/register"
	"github.com/miniyt/miniyt/catalog/lake/internal/space"
	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/internal/command/warehouse"
)

// startPatience bounds the time for which object storage can hold up a start.
const startPatience = 5 * time.Second

// recover settles what the last run left. It drops the errors of folders: one bad folder must not keep
// the instance shut, and the next use of its table tries again, and reports them.
func (s *Service) recover(ctx context.Context) error {
	if err := s.load(ctx); err != nil {
		return err
	}
	s.space.DropPins()
	if !s.register.Complete() {
		_ = s.folders.Sweep(ctx, s.root, s.eraseUnregistered)
		if s.admitOlder(ctx) == nil {
			s.register.SetComplete(ctx)
		}
	}
	tables, _ := s.admitAll(ctx)
	hurried, cancel := context.WithTimeout(ctx, startPatience)
	defer cancel()
	s.endCreations(hurried)
	_ = s.sweep(hurried)
	for _, t := range tables {
		s.recoverTable(t)
		s.recoverDefinition(hurried, t)
	}
	return nil
}

// eraseUnregistered erases the folder of a table that was deleted before there was a register. No such
// table has written to object storage.
func (s *Service) eraseUnregistered(f warehouse.Folder, keep []string) error {
	if s.isRemote(f) {
		return nil
	}
	return s.eraseEntry(context.Background(), register.Entry{Folder: f}, keep)
}

func (s *Service) recoverTable(t *table) {
	folder, err := s.space.Locate(t.Folder)
	if err != nil || !t.entry.Vouched {
		return
	}
	if space.Remote(folder) {
		s.remote.setUnrecovered(t.entry, true) // its first use does it, so that a start waits for no server
		return
	}
	t.folder = folder
	var collect func(storage.Dir, string) error
	if t.log() != nil && s.prepare(t) == nil {
		collect = t.log().Collect
	}
	_ = t.folder.Recover(collect)
	if known := s.tally(t); !known.Seen || known.Unsaved {
		_ = s.verify(t)
	}
}
