package tree

import (
	"github.com/miniyt/miniyt/internal/base/errs"
)

// moveObject is the move command for an account or a pool, which keeps its id.
func (s *Session) moveObject(n *Node, path string, p placement) error {
	if p.recursive || p.force {
		return errs.Generic(`Cannot move %s with "recursive" or "force"`, s.describe(n))
	}
	t, err := s.locate(path, followLink)
	if err != nil {
		return errResolving(path, err)
	}
	if t.node == nil || len(t.rest) != 1 || !t.rest[0].child() || !s.mayHold(t.node, n) {
		return errs.Generic("Cannot move %s to %s: that must be a new name in the same tree of objects", s.describe(n), path)
	}
	parentName := t.node.Key
	if t.node.Kind.name == typePoolTree {
		parentName = rootPoolName
	}
	for _, change := range [][2]string{{attrParentName, parentName}, {attrName, t.rest[0].key}} {
		value, err := encode(change[1])
		if err != nil {
			return err
		}
		if err := s.Set("#"+n.Self.String()+"/@"+change[0], value, nil); err != nil {
			return err
		}
	}
	return nil
}

// mayHold reports whether an account or a pool may be the child of a node.
func (s *Session) mayHold(parent, n *Node) bool {
	if n.Kind.name == typeAccount {
		return parent.Kind.name == typeAccount
	}
	return s.poolTree(parent).Self == s.poolTree(n).Self
}
