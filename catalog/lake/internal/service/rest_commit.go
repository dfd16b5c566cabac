package service

import (
	"context"
	"errors"
	"reflect"

	"github.com/miniyt/miniyt/catalog/lake/internal/iceberg"
	"github.com/miniyt/miniyt/catalog/lake/internal/register"
	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/yt"
)

// A commit changes two things, the metadata and the definition. It locks the table's node, changes the
// definition in its transaction, publishes the metadata, and then commits the transaction. So the
// metadata file decides. That names the version of the definition that it goes with, and whoever finds
// the definition behind it, as after a crash, has it catch up.

func (c caller) updateTable(ctx context.Context, r *request) (any, error) {
	commit, err := iceberg.ParseRequest([]byte(r.Body))
	if err != nil {
		return nil, err
	}
	if commit.Creates() {
		return c.createByCommit(ctx, r, commit)
	}
	var loaded *iceberg.Loaded
	err = c.transact(ctx, func(in caller) error {
		if _, err := in.lockIceberg(ctx, r.Namespace, r.Table); err != nil {
			return err
		}
		t, err := c.openWhole(ctx, r.Namespace, r.Table, yt.PermissionWrite)
		if err != nil {
			return err
		}
		draft, err := c.edit(t)
		if err != nil {
			return err
		}
		if err := draft.Apply(ctx, commit); err != nil || commit.Empty() {
			return err
		}
		loaded, err = in.publish(ctx, t, draft)
		return err
	})
	if errors.Is(err, iceberg.ErrUnsettled) {
		_, _ = c.loadTable(context.WithoutCancel(ctx), r) // which has the definition catch up, if it can
	}
	if err == nil && commit.Empty() {
		return c.loadTable(ctx, r)
	}
	return loaded, err
}

// inFolder runs fn on the folder of t, which it makes if need be, and keeps the tally. The caller
// holds the folder's lock.
func (s *Service) inFolder(t *table, fn func(storage.Dir) error) error {
	dir, err := t.folder.Make()
	if err != nil {
		return err
	}
	defer dir.Close()
	if err := s.recount(t, dir); err != nil {
		return err // new metadata would hide the loss
	}
	if err := fn(dir); err != nil {
		return err
	}
	_ = s.recount(t, dir) // the next read raises the tally too
	return nil
}

// alone is inFolder for a caller that holds only the table's node.
func (s *Service) alone(t *table, fn func(storage.Dir) error) error {
	s.commits.RLock()
	defer s.commits.RUnlock()
	t.folder.Lock().Lock()
	defer t.folder.Lock().Unlock()
	return s.inFolder(t, fn)
}

// edit returns a draft that has every change of the definition. The caller holds the table's node.
func (s *Service) edit(t *table) (draft *iceberg.Draft, err error) {
	err = s.alone(t, func(dir storage.Dir) error {
		if err := t.iceberg().Settle(dir, s.host.Now()); err != nil {
			return err
		}
		draft, err = t.iceberg().Edit(dir, s.host.Now())
		return err
	})
	return draft, err
}

// publish makes a draft the metadata of t, and gives t its definition in the caller's transaction.
func (c caller) publish(ctx context.Context, t *table, draft *iceberg.Draft) (loaded *iceberg.Loaded, _ error) {
	outline, err := draft.Outline()
	if err != nil {
		return nil, err
	}
	next := t
	if defined := outlined(t, outline); !reflect.DeepEqual(defined, t.Table) {
		database, name := SplitName(t.name())
		if err := c.catalog().UpdateTable(ctx, database, name, defined, nil); err != nil {
			return nil, err
		}
		if next, err = readTable(ctx, c.client(""), t.node); err != nil {
			return nil, err
		}
		if err := c.prepare(next); err != nil {
			return nil, err
		}
		c.register.Edit(t.entry.Order, func(e *register.Entry) { e.Awaited = next.Table.Version })
	}
	err = c.alone(t, func(dir storage.Dir) (err error) {
		loaded, err = draft.Publish(next.iceberg(), dir)
		return err
	})
	return loaded, err
}
