package service

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/miniyt/miniyt/catalog/lake/internal/register"
	"github.com/miniyt/miniyt/catalog/lake/internal/s3"
	"github.com/miniyt/miniyt/catalog/lake/internal/space"
	"github.com/miniyt/miniyt/internal/command/warehouse"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// sweep erases the folders of deleted MANAGED tables. A record in the catalog's trash only asks for
// that: the folder is the one in the register, and goes only if the table's node has gone.
func (s *Service) sweep(ctx context.Context) error {
	lasting := context.WithoutCancel(ctx) // a table that could not be looked up must not pass for a live one
	asked, failure := s.folders.Discarded(lasting, s.root)
	for _, id := range asked {
		err := s.remote.whyStuck(id)
		if err == nil {
			err = s.eraseTable(lasting, id, func(e register.Entry, keep []string) error { return s.eraseEntry(ctx, e, keep) })
		}
		if err == nil {
			s.remote.forget(id)
			err = s.folders.Forget(lasting, s.root, id)
		}
		failure = errors.Join(failure, err) // one stuck folder does not hold up the rest
	}
	return failure
}

func (s *Service) eraseTable(ctx context.Context, id string, erase func(e register.Entry, keep []string) error) error {
	ofTable := func(e *register.Entry) bool { return e.Table == id && e.Managed }
	unseen := func(e register.Entry) bool { return !e.Left && s.gone(ctx, e) }
	if slices.ContainsFunc(s.register.Select(ofTable), unseen) {
		if _, err := s.admitAll(ctx); err != nil { // the table may only have moved
			return err
		}
	}
	for _, e := range s.register.Select(ofTable) {
		if !s.gone(ctx, e) {
			continue
		}
		if !e.Left {
			s.register.Edit(e.Order, func(e *register.Entry) { e.Left = true })
		}
		if keep, whole := s.spared(ctx, e); e.Vouched && !whole {
			if err := erase(e, keep); err != nil {
				return err
			}
		}
		s.tidy(s.register.Edit(e.Order, func(e *register.Entry) { e.Managed = false }))
	}
	return nil
}

// spared returns the subfolders of a deleted table that belong to others, or says that all of it does.
func (s *Service) spared(ctx context.Context, e register.Entry) (keep []string, whole bool) {
	for _, other := range s.register.Overlapping(s.space.Key(e.Folder)) {
		// A table that took the folder after the deletion starts empty.
		successor := other.Managed && other.Order > e.Order && other.Table != e.Table && other.Files.Summed == 0
		if other.Order == e.Order || successor {
			continue
		}
		if s.gone(ctx, other) && (other.Order > e.Order || s.inherits(e.Definer, other)) {
			continue
		}
		below, inside := s.space.Within(e.Folder, other.Folder)
		if !inside {
			return nil, true
		}
		keep = append(keep, below)
	}
	return keep, false
}

func (s *Service) eraseEntry(ctx context.Context, e register.Entry, keep []string) error {
	folder, err := s.space.LocateFor(ctx, e.Folder, s3.User{Keys: s.remote.lastKeys(e)})
	if err != nil || folder.ReadOnly() {
		return nil // the files are not this instance's to erase
	}
	s.history.record(erasedMark(folder))
	err = folder.Erase(keep)
	if err != nil && space.Remote(folder) {
		s.remote.setStuck(e.Table, stuckErasure{err, s.host.Now()})
	}
	return err
}

// tidy drops the entry of a table that has left, if it guards nothing, and reports whether it did. In a
// registered location the right on that guards what is left.
func (s *Service) tidy(e register.Entry) bool {
	if !e.Left || e.Managed {
		return false
	}
	folder, err := s.space.LocateFor(context.Background(), e.Folder, s3.User{Keys: s.remote.lastKeys(e)})
	if err == nil && folder.InWarehouse() && !s.wasGuest(e) {
		if has, err := hasData(folder); has || err != nil {
			return false
		}
	}
	s.register.Remove(e.Order)
	return true
}

// wasGuest reports whether a table only looked into the folder of an earlier one, so that the files
// there are not its own.
func (s *Service) wasGuest(e register.Entry) bool {
	if e.Senior || e.Files.Summed > 0 {
		return false
	}
	return slices.ContainsFunc(s.register.Overlapping(s.space.Key(e.Folder)), func(other register.Entry) bool {
		return other.Order < e.Order
	})
}

// makeFresh makes sure that no deleted table's files are left in a folder.
func (s *Service) makeFresh(ctx context.Context, f warehouse.Folder) error {
	if err := s.load(ctx); err != nil {
		return err
	}
	key := s.space.Key(f)
	if s.isRemote(f) {
		s.remote.retryOld(s.host.Now())
	}
	for _, e := range s.doomed(key) {
		s.remote.retry(e.Table)
	}
	failure := s.Settle(ctx)
	doomed := s.doomed(key)
	for _, e := range doomed {
		failure = cmp.Or(s.remote.whyStuck(e.Table), failure) // another caller's attempt may have come first
	}
	if failure == nil || len(doomed) == 0 {
		return nil
	}
	return yterrors.Errorf(codeOf(failure), "The folder holds files of a deleted table, which cannot be erased: %w", failure)
}

// doomed returns the deleted tables whose files overlap the folder with this key, and are yet to be erased.
func (s *Service) doomed(key string) []register.Entry {
	return slices.DeleteFunc(s.register.Overlapping(key), func(e register.Entry) bool { return !e.Left || !e.Managed })
}
