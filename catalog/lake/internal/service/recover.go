package service

import "context"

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
	if t.isIceberg() && s.prepare(t) == nil {
		_ = t.folder.Collect(t.iceberg().Collect)
	}
	_ = t.folder.Recover()
	if !s.tally(t).Seen {
		_ = s.verify(t)
	}
}
