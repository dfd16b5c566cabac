package tree

import (
	"iter"
	"time"

	"github.com/miniyt/miniyt/yt/guid"
)

// Holdings tells what nodes take from their accounts outside their content, as dynamic tables do. It changes
// with no write to the tree, so no ledger has it, and it is added up whenever usage is shown.
type Holdings struct {
	Nodes func(s *Session) iter.Seq[guid.GUID]
	Of    func(s *Session, n *Node) Usage
	// Written returns when they last changed, or the zero time.
	Written func(s *Session, n *Node) time.Time
}

var holdings *Holdings

// RegisterHoldings sets those of every tree that has a host. Call it during package initialisation.
func RegisterHoldings(h *Holdings) { holdings = h }

func (s *Session) heldBy(n *Node) tally {
	if holdings == nil || s.tree.host == nil {
		return tally{}
	}
	return tally{Content: holdings.Of(s, n)}
}

// modifiedAt returns the microsecond of the last change to a node or to its holdings.
func (s *Session) modifiedAt(n *Node) int64 {
	modified := s.version(n).Modified
	if holdings == nil || s.tree.host == nil {
		return modified
	}
	return max(modified, holdings.Written(s, n).UnixMicro())
}

// shownLedger returns the ledger of an account with the holdings of its nodes.
func (s *Session) shownLedger(account guid.GUID) ledger {
	l := s.ledger(account)
	if holdings == nil || s.tree.host == nil {
		return l
	}
	for id := range holdings.Nodes(s) {
		n := s.node(id)
		if n == nil || !s.accountWithin(n.Account, account) {
			continue
		}
		c := charge{All: s.heldBy(n)}
		if !n.Staged {
			c.Committed = c.All
		}
		l.Recursive = l.Recursive.plus(c)
		if n.Account == account {
			l.Own = l.Own.plus(c)
		}
	}
	return l
}

func (s *Session) accountWithin(id, top guid.GUID) bool {
	for ; !id.IsZero() && id != rootAccountID; id = s.node(id).Parent {
		if id == top {
			return true
		}
	}
	return false
}
