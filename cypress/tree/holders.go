package tree

import (
	"iter"
	"slices"

	"github.com/miniyt/miniyt/internal/store/chunklist"
)

// ChunkLists yields the chunk lists of every node and branch, each with its node, whoever may see them.
func (s *Session) ChunkLists() iter.Seq2[*Node, chunklist.List] {
	return func(yield func(*Node, chunklist.List) bool) {
		visit := func(n *Node, lists []*chunklist.List) bool {
			return !slices.ContainsFunc(lists, func(l *chunklist.List) bool { return !yield(n, *l) })
		}
		for _, n := range nodes.All(s.r) {
			if !visit(n, n.ChunkLists()) {
				return
			}
		}
		for key, b := range branches.All(s.r) {
			if n := s.node(key.Node); n != nil && !visit(n, b.ChunkLists()) {
				return
			}
		}
	}
}
