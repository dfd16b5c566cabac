package chunklist

// Tally sums the blobs in memory that some lists hold, each chunk once. Unlike a [Ledger] it leaves the nodes
// alone, since forks share them. The zero value is empty.
type Tally struct {
	refs  map[*node]int
	bytes int64
}

// Bytes returns the sum.
func (t *Tally) Bytes() int64 { return t.bytes }

// Change counts some lists, and then takes out others that have been counted.
func (t *Tally) Change(added, removed []List) {
	if t.refs == nil {
		t.refs = map[*node]int{}
	}
	for _, l := range added {
		t.count(l.root, 1)
	}
	for _, l := range removed {
		t.count(l.root, -1)
	}
}

func (t *Tally) count(n *node, sign int) {
	if n == nil {
		return
	}
	before := t.refs[n]
	t.refs[n] += sign
	if before+sign == 0 {
		delete(t.refs, n)
	} else if before != 0 {
		return
	}
	if n.chunk != nil && n.chunk.Blob.InMemory() {
		t.bytes += int64(sign) * n.chunk.Blob.Size()
	}
	t.count(n.left, sign)
	t.count(n.right, sign)
}
