package tree

import (
	"iter"
	"strings"

	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/yt/guid"
)

// entryKey names a child in the trunk (Tx is null) or in a branch. In a branch, an entry whose value
// is the null id marks a removal. Every other entry owns one of its child's Refs.
type entryKey struct {
	Tx   guid.GUID `yson:"tx"`
	Node guid.GUID `yson:"node"`
	Key  string    `yson:"key"`
}

var entries = store.NewCollection[entryKey, guid.GUID]("cypress.entries", func(a, b entryKey) int {
	switch {
	case a.Tx != b.Tx:
		return a.Tx.Compare(b.Tx)
	case a.Node != b.Node:
		return a.Node.Compare(b.Node)
	default:
		return strings.Compare(a.Key, b.Key)
	}
})

// childID returns the id of a child as the session sees it, or the null id.
func (s *Session) childID(parent guid.GUID, key string) guid.GUID {
	for _, txID := range s.lineage {
		if id, ok := entries.Get(s.r, entryKey{txID, parent, key}); ok {
			return id
		}
	}
	id, _ := entries.Get(s.r, entryKey{Node: parent, Key: key})
	return id
}

// child returns a child as the session sees it, or nil.
func (s *Session) child(parent *Node, key string) *Node {
	if id := s.childID(parent.Self, key); !id.IsZero() {
		return s.node(id)
	}
	return nil
}

// layerEntries yields the entries of n in one layer. The loop may edit them.
func (s *Session) layerEntries(txID guid.GUID, n *Node) iter.Seq2[string, guid.GUID] {
	return func(yield func(string, guid.GUID) bool) {
		if !n.Kind.hasEntries() {
			return
		}
		for key, id := range entries.Ascend(s.r, entryKey{Tx: txID, Node: n.Self}) {
			if key.Tx != txID || key.Node != n.Self || !yield(key.Key, id) {
				return
			}
		}
	}
}

// children yields the keys and ids of the children of n as the session sees them, in key order.
func (s *Session) children(n *Node) iter.Seq2[string, guid.GUID] {
	return func(yield func(string, guid.GUID) bool) {
		changed := map[string]guid.GUID{}
		for i := len(s.lineage) - 1; i >= 0; i-- {
			for key, id := range s.layerEntries(s.lineage[i], n) {
				changed[key] = id
			}
		}
		keys := sortedKeys(changed)
		emit := func(key string, id guid.GUID) bool { return id.IsZero() || yield(key, id) }
		for key, id := range s.layerEntries(guid.GUID{}, n) {
			for ; len(keys) > 0 && keys[0] <= key; keys = keys[1:] {
				if !emit(keys[0], changed[keys[0]]) {
					return
				}
			}
			if _, hidden := changed[key]; !hidden && !yield(key, id) {
				return
			}
		}
		for _, key := range keys {
			if !emit(key, changed[key]) {
				return
			}
		}
	}
}

// walk visits n and all below it, parents first.
func (s *Session) walk(n *Node, visit func(*Node) error) error {
	if err := visit(n); err != nil || !n.Kind.hasEntries() {
		return err
	}
	for _, id := range s.children(n) {
		if err := s.walk(s.node(id), visit); err != nil {
			return err
		}
	}
	return nil
}

// setChild points key at child, or removes it for the null id. The caller holds the lock, and gives up
// one reference to child.
func (s *Session) setChild(parent *Node, key string, child guid.GUID) {
	difference := 0
	if !child.IsZero() {
		difference++
	}
	if !s.childID(parent.Self, key).IsZero() {
		difference--
	}
	s.putEntry(parent, key, child)
	s.editVersion(parent, func(v *version, _ *branch) {
		v.Children += difference
		s.stamp(v, &v.ContentRevision)
	})
}

// putEntry writes one entry in the session's layer, and takes over a reference to child.
func (s *Session) putEntry(parent *Node, key string, child guid.GUID) {
	s.preserve(parent, key)
	at := entryKey{s.layer(parent), parent.Self, key}
	old, _ := entries.Get(s.r, at)
	if child.IsZero() && at.Tx.IsZero() {
		entries.Delete(s.w, at)
	} else {
		entries.Put(s.w, at, child)
	}
	s.addRefs(old, -1)
}

// preserve runs before any change to an entry of parent. A snapshot copies no children when it is
// taken; instead, each one gets here its own copy of the entry that it has seen so far.
func (s *Session) preserve(parent *Node, key string) {
	if parent.Kind.sealed {
		return
	}
	for holder := range s.locksIn(parent.Self, slotSnapshot, slotSnapshot) {
		at := entryKey{holder.Tx, parent.Self, key}
		if _, saved := entries.Get(s.r, at); saved {
			continue
		}
		seen := s.underLive(holder.Tx).childID(parent.Self, key)
		entries.Put(s.w, at, seen)
		s.addRefs(seen, 1)
	}
}

// mergeEntries moves the entries of a child transaction's branch to the session's layer.
func (s *Session) mergeEntries(child guid.GUID, n *Node) {
	for key, id := range s.layerEntries(child, n) {
		s.putEntry(n, key, id)
		entries.Delete(s.w, entryKey{child, n.Self, key})
	}
}

func (s *Session) dropEntries(txID guid.GUID, n *Node) {
	for key, id := range s.layerEntries(txID, n) {
		s.preserve(n, key)
		entries.Delete(s.w, entryKey{txID, n.Self, key})
		s.addRefs(id, -1)
	}
}

func (s *Session) addRefs(id guid.GUID, count int32) {
	if id.IsZero() {
		return
	}
	s.editNode(id, func(n *Node) { n.Refs += count })
	if count < 0 {
		s.orphan(id)
	}
}

func (s *Session) orphan(id guid.GUID) { *s.orphans = append(*s.orphans, id) }

// sweep destroys the nodes that nothing refers to any more. It runs at the end of a command, so that
// until then the command can still read what it has detached.
func (s *Session) sweep() {
	var destroyed []guid.GUID
	for len(*s.orphans) > 0 {
		last := len(*s.orphans) - 1
		n := s.node((*s.orphans)[last])
		*s.orphans = (*s.orphans)[:last]
		if n.removedBundle() && n.Refs > 0 && !s.bundleInUse(n) {
			s.dropObject(n)
		}
		if n != nil && n.Refs == 0 && !s.hasLocks(n.Self, slotExclusive, slotSnapshot) {
			s.destroy(n)
			destroyed = append(destroyed, n.Self)
		}
	}
	if tree := s.tree; len(destroyed) > 0 {
		s.w.OnVisible(func() {
			for _, id := range destroyed {
				tree.access.Delete(id)
			}
		})
	}
}

func (s *Session) destroy(n *Node) {
	for _, l := range s.locksOf(n.Self, slotPending, slotPending) {
		s.deleteLock(l)
	}
	s.dropEntries(guid.GUID{}, n)
	if n.Trunk.Content != nil {
		n.Kind.hooks.destroy(s, n)
	}
	s.replaceNode(s.current(n), nil)
	s.retireAccount(n.Account)
}
