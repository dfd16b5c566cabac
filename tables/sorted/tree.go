package sorted

import "slices"

// tree is a B+tree from keys to slots that can also count them. Copying the struct copies the tree,
// since a node of another generation is replaced rather than changed.
//
// In a large table an insertion is mostly a wait for a leaf that is not in the cache. A general B-tree
// waits for one line after another, and this fetches the leaves of many keys at once. On tidwall/btree,
// loading a table in memory takes half as long again, and a fifth more memory.
//
// Invariants:
//  1. Every leaf has height branches above it, and no node is empty.
//  2. A branch's item has the number of keys under its child.
type tree struct {
	root    *node // nil if there are no keys
	height  int
	touched uint32 // keeps the compiler from dropping reads that only warm the cache
}

// insertGroup is how many insertions wait for their leaves together.
const insertGroup = 16

// path is the first items to follow from the root to a leaf.
type path [8]uint8

// insert adds keys that the tree does not have.
func (t *tree) insert(items []item, generation uint32) {
	if t.root == nil && len(items) > 0 {
		t.root = newNode(generation, false)
	}
	for group := range slices.Chunk(items, insertGroup) {
		var paths [insertGroup]path
		t.find(group, paths[:])
		for i := range group {
			t.root = t.root.own(generation)
			if next := insertUnder(t.root, &group[i], paths[i][:], true); next != nil {
				t.stack([]*node{t.root, next})
			}
		}
	}
}

// find descends for all of a group at once, and brings their leaves into the cache.
func (t *tree) find(group []item, paths []path) {
	var nodes [insertGroup]*node
	for i := range group {
		nodes[i] = t.root
	}
	for level := range min(t.height, len(path{})) {
		for i, n := range nodes[:len(group)] {
			at := n.childOf(&group[i].orderKey)
			paths[i][level], nodes[i] = uint8(at), n.branch.children[at]
		}
	}
	for _, leaf := range nodes[:len(group)] {
		t.touched += leaf.touch()
	}
}

// insertUnder returns the node that n has split off, if any. A split may have made the hints wrong.
func insertUnder(n *node, e *item, hints []uint8, last bool) *node {
	if n.branch == nil {
		at, _ := n.search(0, &e.orderKey)
		return n.insert(at, *e, last)
	}
	at := 0
	if len(hints) > 0 {
		at, hints = int(hints[0]), hints[1:]
	}
	if !n.surelyHolds(at, &e.orderKey) {
		at = n.childOf(&e.orderKey)
	}
	n.branch.sizes[at]++
	next := insertUnder(n.ownChild(at), e, hints, last && at == n.len()-1)
	if next == nil {
		return nil
	}
	added := next.asChild()
	n.branch.sizes[at] -= added.size
	return n.insert(at+1, added, last)
}

// surelyHolds reports whether the first bytes of k show that it belongs under an item of a branch.
func (n *node) surelyHolds(at int, k *orderKey) bool {
	return at < n.len() && (at == 0 || n.highs[at] < k.high) && (at+1 == n.len() || k.high < n.highs[at+1])
}

func (n *node) ownChild(at int) *node {
	child := n.branch.children[at]
	if child.generation != n.generation {
		child = child.own(n.generation)
		n.branch.children[at] = child
	}
	return child
}

// appendItem adds the greatest item so far to a level of full nodes.
func appendItem(level []*node, e item, generation uint32) []*node {
	if len(level) == 0 || level[len(level)-1].len() == fanout {
		level = append(level, newNode(generation, e.child != nil))
	}
	level[len(level)-1].push(e)
	return level
}

// stack builds branches over the nodes of the top level until one is the root.
func (t *tree) stack(level []*node) {
	for ; len(level) > 1; t.height++ {
		var above []*node
		for _, n := range level {
			above = appendItem(above, n.asChild(), n.generation)
		}
		level = above
	}
	if len(level) == 1 {
		t.root = level[0]
	}
}

// remove deletes a key that the tree has.
func (t *tree) remove(k orderKey, generation uint32) {
	t.root = t.root.own(generation)
	removeUnder(t.root, &k)
	for t.root.branch != nil && t.root.len() == 1 {
		t.root, t.height = t.root.branch.children[0], t.height-1
	}
	if t.root.len() == 0 {
		*t = tree{}
	}
}

func removeUnder(n *node, k *orderKey) {
	if n.branch == nil {
		at, _ := n.search(0, k)
		n.shift(at+1, at)
		return
	}
	at := n.childOf(k)
	child := n.ownChild(at)
	removeUnder(child, k)
	n.branch.sizes[at]--
	switch {
	case child.len() == 0:
		n.shift(at+1, at)
	case child.len() < fanout/4 && !n.merge(at):
		n.merge(at + 1)
	}
}

// merge moves the items of a child into the one before it, if that leaves room to grow.
func (n *node) merge(at int) bool {
	b := n.branch
	if at == 0 || at == n.len() || b.children[at-1].len()+b.children[at].len() > fanout*3/4 {
		return false
	}
	left, right := n.ownChild(at-1), b.children[at]
	for i := range right.len() {
		e := right.item(i)
		if i == 0 && right.branch != nil {
			e.orderKey = n.key(at) // it is the first child no longer
		}
		left.push(e)
	}
	b.sizes[at-1] += b.sizes[at]
	n.shift(at+1, at)
	return true
}

func (t *tree) len() int {
	if t.root == nil {
		return 0
	}
	return t.root.size()
}

// rank returns the number of keys below k.
func (t *tree) rank(k orderKey) (rank int) {
	n := t.root
	if n == nil {
		return 0
	}
	for n.branch != nil {
		at := n.childOf(&k)
		rank, n = rank+n.branch.sizeBefore(at), n.branch.children[at]
	}
	at, _ := n.search(0, &k)
	return rank + at
}

// locate returns the place of the key of a rank, which is below the tree's length.
func (t *tree) locate(rank int) (leaf *node, at int) {
	n := t.root
	for n.branch != nil {
		for at = 0; rank >= n.branch.sizes[at]; at++ {
			rank -= n.branch.sizes[at]
		}
		n = n.branch.children[at]
	}
	return n, rank
}

// copySlots fills slots with those of the keys from a rank on, of which there are enough.
func (t *tree) copySlots(slots []slot, rank int) {
	for len(slots) > 0 {
		leaf, at := t.locate(rank)
		n := copy(slots, leaf.slots[at:leaf.len()])
		slots, rank = slots[n:], rank+n
	}
}
