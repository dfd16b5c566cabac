package service

import (
	"context"
	"errors"
	"slices"

	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/lake/internal/iceberg"
	"github.com/miniyt/miniyt/catalog/lake/internal/register"
	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/yt"
)

// This file keeps the definition of an Iceberg table from parting with its metadata.

// lookAt gives fn an Iceberg table under one of its definitions, and its folder. It does nothing for a
// table of another kind, or one that has not been entered with that folder.
func (s *Service) lookAt(ctx context.Context, defined *table, fn func(*iceberg.Table, storage.Dir) error) error {
	if !defined.isIceberg() {
		return nil
	}
	if err := s.load(ctx); err != nil {
		return err
	}
	entries := s.register.Overlapping(s.space.Key(defined.Folder)) // not by its node, which a rename replaces
	i := slices.IndexFunc(entries, func(e register.Entry) bool { return !e.Left && e.Vouched && defined.matches(e) })
	if i < 0 {
		return nil
	}
	t := &table{Record: defined.Record, node: defined.node, entry: entries[i]}
	if err := s.prepare(t); err != nil {
		return err
	}
	if err := s.connect(ctx, t); err != nil {
		return err
	}
	return t.folder.View(func(dir storage.Dir) error { return fn(t.iceberg(), dir) })
}

// behind reports whether a commit has reached the metadata of a table, and not this definition.
func (s *Service) behind(ctx context.Context, t *table) (behind bool, err error) {
	err = s.lookAt(ctx, t, func(format *iceberg.Table, dir storage.Dir) (err error) {
		behind, err = format.Behind(dir)
		return err
	})
	return behind, err
}

// catchUp waits for a commit that is between the metadata and the definition of a table, and completes
// one that has stopped there. It writes nothing that the caller chose.
func (s *Service) catchUp(ctx context.Context, stale *table) error {
	if behind, err := s.behind(ctx, stale); !behind {
		return err
	}
	root := caller{Service: s}
	database, name := SplitName(stale.name())
	return root.transact(ctx, func(in caller) error {
		if _, err := in.lockIceberg(ctx, database, name); err != nil {
			return err
		}
		t, err := root.openWhole(ctx, database, name, yt.PermissionRead)
		if err != nil {
			return err
		}
		if behind, err := s.behind(ctx, t); !behind {
			return err
		}
		if !s.writable(ctx, t) {
			return iceberg.ErrBehind
		}
		draft, err := s.edit(t)
		if err == nil {
			_, err = in.publish(ctx, t, draft)
		}
		return err
	})
}

// recoverDefinition completes a commit that a crash has cut short. If that fails, the next read does it.
func (s *Service) recoverDefinition(ctx context.Context, t *table) {
	if t.entry.Awaited > t.Table.Version {
		_ = s.catchUp(ctx, t)
	}
}

// overtaken reports whether a use of t failed because its definition was behind, and there now is a later one.
func (c caller) overtaken(ctx context.Context, t *table, err error) bool {
	if !errors.Is(err, iceberg.ErrBehind) || t.tentative || c.catchUp(ctx, t) != nil {
		return false
	}
	now, err := readTable(ctx, c.root, t.node)
	return err == nil && now.Table.Version > t.Table.Version
}

// vetUpdate refuses a definition that the metadata could not follow, which would shut its clients out.
// It also keeps one from taking the version that a commit has already given another.
func (s *Service) vetUpdate(ctx context.Context, old, next *table) error {
	behind, err := s.behind(ctx, old)
	if err != nil {
		return nil // the update may be what mends the table
	}
	if behind {
		const detail = "a commit has yet to reach the definition of the table; read the table, which completes it"
		return &catalog.Error{Code: catalog.ErrVersionConflict, Detail: detail}
	}
	if next.ID != old.ID || next.Folder != old.Folder {
		return nil // it is of other metadata, which the user may have no right to
	}
	misfit := s.lookAt(ctx, next, (*iceberg.Table).Fits)
	if misfit != nil && s.lookAt(ctx, old, (*iceberg.Table).Fits) == nil {
		return &catalog.Error{Code: catalog.ErrBadRequest, Detail: misfit.Error()}
	}
	return nil
}
