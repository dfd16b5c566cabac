package chunklist

// node is a leaf with a chunk, or a branch with two children whose heights differ by at most one.
// Nil is the empty tree.
type node struct {
	left, right *node
	chunk       *Chunk
	stats       Stats
	height      int32

	// The rest belongs to the Ledger of the durable store, if any; forks never touch it.
	refs int32  // records and counted branches that point here
	id   uint64 // its name on disk, given once
}

func newLeaf(c *Chunk) *node {
	return &node{chunk: c, stats: Stats{1, c.Rows, c.DataWeight, c.Uncompressed, c.Blob.Size()}}
}

func newBranch(left, right *node) *node {
	return &node{left: left, right: right, stats: left.stats.plus(right.stats), height: max(left.height, right.height) + 1}
}

// join hangs the lower tree on the near edge of the higher one.
func join(left, right *node) *node {
	switch {
	case left == nil:
		return right
	case right == nil:
		return left
	case left.height > right.height+1:
		return balance(left.left, join(left.right, right))
	case right.height > left.height+1:
		return balance(join(left, right.left), right.right)
	}
	return newBranch(left, right)
}

// balance joins trees whose heights differ by at most two.
func balance(l, r *node) *node {
	switch {
	case l.height > r.height+1 && l.left.height >= l.right.height:
		return newBranch(l.left, newBranch(l.right, r))
	case l.height > r.height+1:
		return newBranch(newBranch(l.left, l.right.left), newBranch(l.right.right, r))
	case r.height > l.height+1 && r.right.height >= r.left.height:
		return newBranch(newBranch(l, r.left), r.right)
	case r.height > l.height+1:
		return newBranch(newBranch(l, r.left.left), newBranch(r.left.right, r.right))
	}
	return newBranch(l, r)
}

func (n *node) slice(from, to int64) *node {
	switch {
	case n == nil || max(from, 0) >= min(to, n.stats.Chunks):
		return nil
	case from <= 0 && to >= n.stats.Chunks:
		return n
	}
	skip := n.left.stats.Chunks
	return join(n.left.slice(from, to), n.right.slice(max(from, 0)-skip, to-skip))
}

func (n *node) walk(before Stats, from int64, yield func(Stats, *Chunk) bool) bool {
	switch {
	case n == nil || before.Chunks+n.stats.Chunks <= from:
		return true
	case n.chunk != nil:
		return yield(before, n.chunk)
	}
	return n.left.walk(before, from, yield) && n.right.walk(before.plus(n.left.stats), from, yield)
}
