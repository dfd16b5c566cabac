package tree

import (
	"maps"

	"github.com/miniyt/miniyt/yt/guid"
)

// replaceName makes a storage attribute follow the bundle or medium that it names, in every node and
// branch. It visits them all, which is cheaper than an index for something so rare.
func (s *Session) replaceName(attribute, old, name string) error {
	value, err := encode(name)
	if err != nil {
		return err
	}
	namesOld := func(n *Node, v version) bool {
		raw, found := v.Attributes.get(attribute)
		if !found || n == nil || n.Kind.attribute(attribute) == nil { // else it is a user's own attribute
			return false
		}
		held, _ := decodeAs[string](raw) // the mark of a removal names nothing
		return held == old
	}
	change := attributeList{{attribute, value}}
	var ids []guid.GUID
	for id, n := range nodes.All(s.r) {
		if namesOld(n, n.Trunk) {
			ids = append(ids, id)
		}
	}
	for _, id := range ids {
		s.editNode(id, func(n *Node) { n.Trunk.Attributes = n.Trunk.Attributes.overlay(change, false) })
	}
	for key, b := range maps.Collect(branches.All(s.r)) {
		if namesOld(s.node(key.Node), b.Changes) {
			changed := *b
			changed.Changes.Attributes = b.Changes.Attributes.overlay(change, true)
			branches.Put(s.w, key, &changed)
		}
	}
	return nil
}
