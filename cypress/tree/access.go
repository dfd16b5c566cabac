package tree

import "sync/atomic"

// accessStats are volatile: a node starts afresh in a reopened or forked store.
type accessStats struct{ last, count atomic.Int64 }

func (t *Tree) accessOf(n *Node) *accessStats {
	if stats, ok := t.access.Load(n.Self); ok {
		return typed[accessStats](stats)
	}
	return &accessStats{}
}

func lastAccess(s *Session, n *Node) any {
	return microsTime(max(n.Created, s.tree.accessOf(n).last.Load()))
}

// Touch counts an access to n, and restarts its expiration timeout.
func (t *Tree) Touch(n *Node) {
	t.count(n)
	t.renew(n)
}

func (t *Tree) count(n *Node) {
	found, ok := t.access.Load(n.Self)
	if !ok {
		found, _ = t.access.LoadOrStore(n.Self, &accessStats{})
		// A reader of an older state may come after the node's destruction, which drops its stats.
		if _, alive := nodes.Get(t.store.View(), n.Self); !alive {
			t.access.Delete(n.Self)
		}
	}
	stats := typed[accessStats](found)
	stats.count.Add(1)
	stats.last.Store(t.store.Clock().Now().UnixMicro())
}

func (t *Tree) renew(n *Node) {
	if _, timeout := n.expiration(); timeout != nil {
		t.expiry.renew(n.Self)
	}
}

// Touch is [Tree.Touch], less what the request suppresses. It passes over a nil node, and one that the
// command has made.
func (s *Session) Touch(n *Node) {
	if n != nil && !s.skipAccess && !s.Newborn(n) {
		s.tree.count(n)
	}
	s.renew(n)
}

// renew is Touch for a request that is no access: exists, and those that read attributes.
func (s *Session) renew(n *Node) {
	if !s.skipRenewal {
		s.tree.renew(n)
	}
}
