package transfer

import (
	"context"
	"reflect"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
)

// guard says who may use a node, and who pays for it. A node that is replaced hands it to its successor.
type guard struct {
	Type       yt.NodeType `yson:"type"`
	ACL        []any       `yson:"acl"`
	InheritACL bool        `yson:"inherit_acl"`
	Owner      string      `yson:"owner"`
	Account    string      `yson:"account"`

	children map[string]*guard
}

func readGuard(ctx context.Context, c yt.CypressClient, path ypath.Path) (g guard, err error) {
	names := []string{"type", "acl", "inherit_acl", "owner", "account"}
	err = c.GetNode(ctx, path.SuppressSymlink().Attrs(), &g, &yt.GetNodeOptions{Attributes: names})
	return g, err
}

// readGuards returns the guards of a subtree.
func readGuards(ctx context.Context, c yt.CypressClient, path ypath.Path) (*guard, error) {
	g, err := readGuard(ctx, c, path)
	if err != nil || g.Type != yt.NodeMap {
		return &g, err
	}
	names, err := listAll(ctx, c, path)
	g.children = make(map[string]*guard, len(names))
	for i := 0; i < len(names) && err == nil; i++ {
		g.children[names[i]], err = readGuards(ctx, c, path.ChildKey(names[i]))
	}
	return &g, err
}

// hasACL reports whether any node of the subtree has rights other than those that it would inherit.
func (g *guard) hasACL() bool {
	for _, child := range g.children {
		if child.hasACL() {
			return true
		}
	}
	return len(g.ACL) > 0 || !g.InheritACL
}

// folderAttributes returns those of the stage's folder. If a node that is to be replaced has an ACL, the
// folder is for its maker alone, so that the new rows are never open to more users than the old.
func (s *stage) folderAttributes() map[string]any {
	attributes := map[string]any{"expiration_timeout": stageLifetime.Milliseconds()}
	if s.old == nil {
		return attributes
	}
	attributes["account"] = s.old.Account
	if s.old.hasACL() {
		attributes["inherit_acl"] = false
		attributes["acl"] = []yt.ACE{{Action: yt.ActionAllow, Subjects: []string{"owner"}, Permissions: []yt.Permission{
			yt.PermissionRead, yt.PermissionWrite, yt.PermissionRemove, yt.PermissionMount, yt.PermissionAdminister,
		}}}
	}
	return attributes
}

// passGuards gives a node of the stage, and each below it, the guard of the node that it replaces.
func (s *stage) passGuards(ctx context.Context, suffix ypath.Path, old *guard) error {
	path := s.root + suffix
	fresh, err := readGuard(ctx, s.c, path)
	if err != nil {
		return err
	}
	var names []string
	if fresh.Type == yt.NodeMap && len(old.children) > 0 {
		names, err = listAll(ctx, s.c, path)
	}
	// Children go first, since the guard of their folder may take the right to change them.
	for _, name := range names {
		if child := old.children[name]; child != nil && err == nil {
			err = s.passGuards(ctx, suffix.ChildKey(name), child)
		}
	}
	if err != nil {
		return err
	}
	for _, change := range old.changesFrom(fresh, !s.bringsACL) {
		if err := s.c.SetNode(ctx, path.SuppressSymlink().Attr(change.name), change.value, nil); err != nil {
			return errs.Generic("Cannot keep the attribute %q of %s: %w", change.name, s.destination+suffix, err)
		}
	}
	return nil
}

type attributeChange struct {
	name  string
	value any
}

// changesFrom returns what makes another guard this one. Each change takes a right, so none is idle.
func (g *guard) changesFrom(other guard, withACL bool) (changes []attributeChange) {
	if g.Account != other.Account {
		changes = append(changes, attributeChange{"account", g.Account})
	}
	if g.Owner != other.Owner {
		changes = append(changes, attributeChange{"owner", g.Owner})
	}
	if withACL && !reflect.DeepEqual(g.ACL, other.ACL) {
		changes = append(changes, attributeChange{"acl", g.ACL})
	}
	if withACL && g.InheritACL != other.InheritACL {
		changes = append(changes, attributeChange{"inherit_acl", g.InheritACL})
	}
	return changes
}
