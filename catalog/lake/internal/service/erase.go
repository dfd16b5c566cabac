package service

import (
	"context"
	"errors"
	"slices"

	"github.com/miniyt/miniyt/catalog/lake/internal/register"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/command/warehouse"
)

// sweep erases the folders of deleted MANAGED tables. A record in the catalog's trash only asks for
// that: the folder is the one in the register, and goes only if the table's node has gone.
func (s *Service) sweep(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx) // a table that could not be looked up must not pass for a live one
	asked, failure := s.folders.Discarded(ctx, s.root)
	for _, id := range asked {
		err := s.eraseTable(ctx, id)
		if err == nil {
			err = s.folders.Forget(ctx, s.root, id)
		}
		failure = errors.Join(failure, err) // one stuck folder does not hold up the rest
	}
	return failure
}

func (s *Service) eraseTable(ctx context.Context, id string) error {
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
			if err := s.erase(e.Folder, keep); err != nil {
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

func (s *Service) erase(f warehouse.Folder, keep []string) error {
	folder, err := s.space.Locate(f)
	if err != nil || folder.ReadOnly() {
		return nil // the files are not this instance's to erase
	}
	s.history.record(erasedMark(folder))
	return folder.Erase(keep)
}

// tidy drops the entry of a table that has left, if it guards nothing, and reports whether it did. In a
// registered location the right on that guards what is left.
func (s *Service) tidy(e register.Entry) bool {
	if !e.Left || e.Managed {
		return false
	}
	folder, err := s.space.Locate(e.Folder)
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
	failure := s.Settle(ctx)
	if failure == nil {
		return nil
	}
	if err := s.load(ctx); err != nil {
		return err
	}
	doomed := func(e register.Entry) bool { return e.Left && e.Managed }
	if !slices.ContainsFunc(s.register.Overlapping(s.space.Key(f)), doomed) {
		return nil
	}
	return errs.Generic("The folder holds files of a deleted table, which cannot be erased: %w", failure)
}
