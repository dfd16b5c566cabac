package tree

import (
	"errors"
	"fmt"
	"slices"

	"github.com/miniyt/miniyt/tx/master"
	"github.com/miniyt/miniyt/yt/guid"
)

const maxFaults = 20

// audit recomputes what the records derive from each other, and notes where they disagree.
type audit struct {
	*Session
	faults []error
}

func (a *audit) expect(holds bool, format string, args ...any) {
	if !holds && len(a.faults) < maxFaults {
		a.faults = append(a.faults, fmt.Errorf(format, args...))
	}
}

// Check verifies the invariants of the visible state: that no lock or branch outlives its transaction,
// that no node is lost or kept for nothing, and that every count and index is right.
func (t *Tree) Check() error {
	a := audit{Session: t.rootSession(t.store.View())}
	if err := master.Check(a.r); err != nil {
		return err
	}
	// Each step takes for granted what those before it have verified.
	for _, step := range []func(){a.locks, a.references, a.childCounts, a.ledgers, a.objects} {
		step()
		if len(a.faults) > 0 {
			break
		}
	}
	return errors.Join(a.faults...)
}

func (a *audit) locks() {
	modes, counts, pending := map[branchKey]LockMode{}, map[guid.GUID]int{}, 0
	for id, l := range locks.All(a.r) {
		n := a.node(l.Node)
		lineage, err := master.Lineage(a.r, l.Tx)
		a.expect(err == nil && n != nil, "lock %v outlives its transaction or node", id)
		if err != nil || n == nil {
			continue
		}
		_, indexed := nodeLocks.Get(a.r, l.key())
		if l.pending() {
			_, waits := nodeLocks.Get(a.r, l.waiterKey())
			indexed, pending = indexed && waits, pending+1
		}
		a.expect(indexed && txLocks.Has(a.r, l.Tx, id), "lock %v is not indexed", id)
		counts[lineage[len(lineage)-1]]++
		if key := (branchKey{l.Tx, l.Node}); !l.pending() {
			modes[key] = max(modes[key], l.Request.Mode)
			if rival := a.within(lineage).rival(n, l.Request); rival != nil {
				a.expect(slices.Contains(a.underLive(rival.Tx).lineage, l.Tx), "locks %v and %v are in conflict", id, rival.ID)
			}
		}
	}
	total := locks.Len(a.r)
	a.expect(nodeLocks.Len(a.r) == total+pending && txLocks.Len(a.r) == total, "an index lists a lock that is gone")
	a.expect(lockCounts.Len(a.r) == len(counts), "a transaction without locks has a count of them")
	for id, want := range counts {
		got, _ := lockCounts.Get(a.r, id)
		a.expect(got == want, "transaction %v counts %d locks and has %d", id, got, want)
	}
	a.expect(branches.Len(a.r) == len(modes), "there are %d branches for %d locked nodes", branches.Len(a.r), len(modes))
	for key, mode := range modes {
		b := a.branch(key.Tx, key.Node)
		a.expect(b != nil && b.Mode == mode, "transaction %v has no %v branch of node %v", key.Tx, mode, key.Node)
	}
}

func (a *audit) references() {
	refs := map[guid.GUID]int32{rootID: 1, rootAccountID: 1}
	for key, id := range entries.All(a.r) {
		parent, child := a.node(key.Node), a.node(id)
		a.expect(parent != nil && (key.Tx.IsZero() || a.branch(key.Tx, key.Node) != nil), "entry %v outlives its node or branch", key)
		if !id.IsZero() || key.Tx.IsZero() {
			a.expect(child != nil && child.Parent == key.Node, "entry %v leads to no child of its node", key)
			refs[id]++
		}
	}
	timed := 0
	for id, n := range nodes.All(a.r) {
		a.expect(n.Refs == refs[id], "node %v counts %d references and has %d", id, n.Refs, refs[id])
		a.expect(n.Refs > 0 || a.hasLocks(id, slotExclusive, slotSnapshot), "nothing refers to node %v", id)
		a.expect((n.Trunk.Content != nil) == (n.Kind.hooks != nil), "node %v has no content of its type", id)
		a.expect((n.Kind.object != nil) == (a.node(n.Account) == nil), "node %v has no account", id)
		if at, timeout := n.expiration(); at != nil || timeout != nil {
			listed, _ := expiring.Get(a.r, id)
			a.expect(listed, "node %v is not listed as expiring", id)
			timed++
		}
	}
	a.expect(timed == expiring.Len(a.r), "a node that does not expire is listed as if it did")
}

func (a *audit) childCounts() {
	count := func(s *Session, n *Node) {
		found := len(slices.Collect(s.keys(n)))
		a.expect(found == s.version(n).Children, "node %v counts %d children and has %d in transaction %v",
			n.Self, s.version(n).Children, found, s.Transaction())
	}
	for _, n := range nodes.All(a.r) {
		if n.Kind.hasEntries() {
			count(a.Session, n)
		}
	}
	for key := range branches.All(a.r) {
		if n := a.node(key.Node); n.Kind.hasEntries() {
			count(a.underLive(key.Tx), n)
		}
	}
}

func (a *audit) ledgers() {
	own, recursive := map[guid.GUID]charge{}, map[guid.GUID]charge{}
	for _, n := range nodes.All(a.r) {
		id, c := n.charge()
		own[id] = own[id].plus(c)
		for ; !id.IsZero() && id != rootAccountID; id = a.node(id).Parent {
			recursive[id] = recursive[id].plus(c)
		}
	}
	for _, name := range a.accountNames() {
		id := a.named(rootAccountID, name).Self
		want := ledger{own[id], recursive[id]}
		a.expect(a.ledger(id) == want, "account %q records %v and holds %v", name, a.ledger(id), want)
	}
}

func (a *audit) objects() {
	named, memberships := 1, 0 // the root account has a name and no parent
	for id, n := range nodes.All(a.r) {
		if n.Kind.object == nil || id == rootAccountID {
			continue
		}
		known := []string{n.Key}
		if c, ok := Content[subject](a.Session, n); ok {
			known = append(known, c.Aliases...)
			memberships += len(c.MemberOf)
			for _, group := range c.MemberOf {
				a.expect(a.node(group) != nil && members.Has(a.r, group, id), "group %v does not list %s", group, a.describe(n))
			}
		}
		named += len(known)
		for _, name := range known {
			a.expect(a.named(a.scopeOf(n.Kind.kind, a.node(n.Parent)), name) == n, "the name %q does not lead to %s", name, a.describe(n))
		}
	}
	a.expect(named == names.Len(a.r), "a name outlives its object")
	a.expect(memberships == members.Len(a.r), "a group lists a subject that is not in it")
}
