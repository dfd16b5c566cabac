package row

// BatchBytes is the most bytes of strings that a batch of several rows should have where it is
// copied or kept. Its rows may share one long string, so it can be far larger than its memory.
const BatchBytes = 4 << 20

// Narrow returns how many rows, starting at position from, have at most [BatchBytes] of strings
// together. It is at least one, if any are left.
func (b *Batch) Narrow(from int) int {
	if from == 0 && b.plainlyNarrow() {
		return b.Len
	}
	size := 0
	for i := from; i < b.Len; i++ {
		for c := range b.Cols {
			if v := &b.Cols[c]; !v.Kind.Fixed() {
				size += len(v.Value(i).str)
			}
		}
		if size > BatchBytes {
			return max(1, i-from)
		}
	}
	return b.Len - from
}

// plainlyNarrow is a quick test that takes each code for the longest string of its dictionary.
func (b *Batch) plainlyNarrow() bool {
	var size int64
	for c := range b.Cols {
		v := &b.Cols[c]
		if v.Dict != nil {
			size += int64(len(v.Codes)) * v.Dict.longestString()
		}
		for _, s := range v.Strs {
			size += int64(len(s))
		}
		for i := range v.Values {
			size += int64(len(v.Values[i].str))
		}
	}
	return size <= BatchBytes
}

func (d *Dictionary) longestString() int64 {
	if known := d.longest.Load(); known > 0 {
		return known
	}
	longest := 1
	for _, s := range d.Strs {
		longest = max(longest, len(s))
	}
	d.longest.Store(int64(longest))
	return int64(longest)
}

// Narrower gives the batches of a stream in pieces of at most [BatchBytes], or of one row.
// Whoever copies rows reads through one, and so can count each piece before it takes the next.
type Narrower struct {
	BatchStream
	wide *Batch // has rows left, from at
	at   int
	view Batch
}

// Next implements [BatchStream].
func (n *Narrower) Next() (*Batch, error) {
	if n.wide == nil {
		b, err := n.BatchStream.Next()
		if err != nil {
			return nil, err
		}
		n.wide, n.at = b, 0
	}
	b, from := n.wide, n.at
	n.at += b.Narrow(from)
	if n.at == b.Len {
		n.wide = nil
	}
	if n.at-from == b.Len {
		return b, nil
	}
	n.view.View(b, from, n.at)
	return &n.view, nil
}
