package tree

import (
	"iter"
	"slices"

	"github.com/miniyt/miniyt/internal/store/chunklist"
	"github.com/miniyt/miniyt/yt/guid"
)

// Holder is a node as a transaction has it, or outside any for the null id.
type Holder struct {
	Node *Node
	Tx   guid.GUID
}

// ChunkLists yields the chunk lists of every node and branch, whoever may see them.
func (s *Session) ChunkLists() iter.Seq2[Holder, chunklist.List] {
	return func(yield func(Holder, chunklist.List) bool) {
		visit := func(h Holder, lists []*chunklist.List) bool {
			return !slices.ContainsFunc(lists, func(l *chunklist.List) bool { return !yield(h, *l) })
		}
		for _, n := range nodes.All(s.r) {
			if !visit(Holder{Node: n}, n.ChunkLists()) {
				return
			}
		}
		for key, b := range branches.All(s.r) {
			n, lists := s.node(key.Node), b.ChunkLists()
			if n == nil {
				continue
			}
			if len(lists) == 0 && b.Mode == Exclusive {
				lists = n.ChunkLists() // it has not changed them
			}
			if !visit(Holder{n, key.Tx}, lists) {
				return
			}
		}
	}
}

// PathOf returns the path of a holder's node in the holder's transaction.
func (s *Session) PathOf(h Holder) string { return s.underLive(h.Tx).Path(h.Node) }
