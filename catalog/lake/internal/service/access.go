package service

import (
	"context"
	"errors"

	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/internal/stored"
	"github.com/miniyt/miniyt/catalog/lake/internal/disk"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// placed is a table of the catalog whose folder this instance can reach.
type placed struct {
	node    ypath.Path
	folder  disk.Folder
	managed bool
}

// placedTables lists the committed tables.
func (s *Service) placedTables(ctx context.Context) (all []placed, _ error) {
	type kind struct {
		Type catalog.TableType `yson:"type"`
	}
	var databases []string
	parent := stored.Databases(catalog.DefaultRoot)
	failure := s.listNode(ctx, parent, &databases)
	for _, database := range databases {
		var tables []struct {
			Name   string              `yson:",value"`
			Record stored.Record[kind] `yson:"definition,attr"`
		}
		failure = errors.Join(failure, s.listNode(ctx, parent.ChildKey(database), &tables, stored.Attribute))
		for _, t := range tables {
			if folder, err := s.space.Locate(t.Record.Folder); err == nil {
				all = append(all, placed{parent.ChildKey(database).ChildKey(t.Name), folder, t.Record.Table.Type == catalog.Managed})
			}
		}
	}
	return all, failure
}

// listNode takes a node that is missing for one with no children.
func (s *Service) listNode(ctx context.Context, node ypath.Path, children any, attributes ...string) error {
	err := s.root.ListNode(ctx, node, children, &yt.ListNodeOptions{Attributes: attributes})
	if errors.Is(err, yterrors.CodeResolveError) {
		return nil
	}
	return err
}

// authorize checks a permission on t, and on each MANAGED table whose files t reaches: or else
// whoever may define a table could point it at another's folder. It goes by the definitions, since
// such a user can also edit the records of claims.
func (c caller) authorize(ctx context.Context, t *table, use yt.Permission) error {
	if c.user == "" || c.user == "root" {
		return nil
	}
	if err := c.permitted(ctx, c.client(""), t.node, use); err != nil {
		return err
	}
	all, err := c.placedTables(ctx)
	for _, other := range all {
		if err == nil && other.managed && other.node != t.node && other.folder.Overlaps(t.folder) {
			err = c.permitted(ctx, c.root, other.node, use)
		}
	}
	return err
}

func (c caller) permitted(ctx context.Context, asked yt.Client, node ypath.Path, use yt.Permission) error {
	verdict, err := asked.CheckPermission(ctx, c.user, use, node, nil)
	if err == nil && verdict.Action != yt.ActionAllow {
		denied := yterrors.Errorf(yterrors.CodeAuthorizationError, "Access denied for user %q: %q permission for node %s is not allowed", c.user, use, node)
		return &catalog.Error{Code: catalog.ErrAccessDenied, Cause: denied}
	}
	return err
}
