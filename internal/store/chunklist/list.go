// Package chunklist is the content of files and static tables: immutable sequences of chunks, kept
// as balanced trees that share their nodes. Copying a list is an assignment, and joining, cutting
// and seeking take logarithmic time.
package chunklist

import (
	"iter"
	"sync/atomic"

	"github.com/miniyt/miniyt/internal/store/blob"
	"github.com/miniyt/miniyt/yt/guid"
)

// MaxChunks is the longest list that a command may make. Joining a list to itself doubles it at no
// cost, so without a limit its totals would soon overflow.
const MaxChunks = 1 << 24

// Chunk is a blob with its statistics. It must not change once it is in a list.
type Chunk struct {
	ID           guid.GUID
	Blob         blob.Blob
	Rows         int64
	DataWeight   int64
	Uncompressed int64
	// Meta is whatever else the chunk's writer wants at hand without reading the blob.
	Meta []byte

	decoded atomic.Value
}

// Decoded returns decode(c), which it calls about once for a chunk. Every call on one chunk must
// use the same T.
func Decoded[T any](c *Chunk, decode func(*Chunk) (T, error)) (T, error) {
	if v, ok := c.decoded.Load().(T); ok {
		return v, nil
	}
	v, err := decode(c)
	if err == nil {
		c.decoded.Store(v)
	}
	return v, err
}

// Stats are totals over chunks. Compressed counts the bytes of their blobs.
type Stats struct {
	Chunks, Rows, DataWeight, Uncompressed, Compressed int64
}

func (s Stats) plus(t Stats) Stats {
	return Stats{
		s.Chunks + t.Chunks, s.Rows + t.Rows, s.DataWeight + t.DataWeight,
		s.Uncompressed + t.Uncompressed, s.Compressed + t.Compressed,
	}
}

// List is an immutable sequence of chunks. The zero value is empty. Lists that are == are the same.
type List struct{ root *node }

// Holder is a store record with lists in it. The store saves and restores them itself, so their
// fields are tagged `yson:"-"`, and it keeps their blobs for as long as the record exists.
type Holder interface {
	// ChunkLists returns the addresses of the record's lists, always in the same order.
	ChunkLists() []*List
}

// Of returns the list of the given chunks.
func Of(chunks ...*Chunk) List {
	switch len(chunks) {
	case 0:
		return List{}
	case 1:
		return List{newLeaf(chunks[0])}
	}
	half := len(chunks) / 2
	return List{newBranch(Of(chunks[:half]...).root, Of(chunks[half:]...).root)}
}

// Stats returns the totals of the list, in constant time.
func (l List) Stats() Stats {
	if l.root == nil {
		return Stats{}
	}
	return l.root.stats
}

// Concat returns the chunks of l followed by those of m.
func (l List) Concat(m List) List { return List{join(l.root, m.root)} }

// Slice returns the chunks with an index in [from, to).
func (l List) Slice(from, to int64) List { return List{l.root.slice(from, to)} }

// At returns the chunk with index i, or nil if there is none.
func (l List) At(i int64) *Chunk {
	if i < 0 {
		return nil
	}
	_, c := l.seek(func(through Stats) bool { return through.Chunks > i })
	return c
}

// SeekRow returns the index of the chunk that holds a row, or the chunk count if it is past the end.
func (l List) SeekRow(row int64) int64 {
	before, _ := l.seek(func(through Stats) bool { return through.Rows > row })
	return before.Chunks
}

// seek returns the first chunk at whose end the totals satisfy reached, and the totals before it.
func (l List) seek(reached func(through Stats) bool) (before Stats, c *Chunk) {
	n := l.root
	if n == nil || !reached(n.stats) {
		return l.Stats(), nil
	}
	for n.chunk == nil {
		if through := before.plus(n.left.stats); reached(through) {
			n = n.left
		} else {
			before, n = through, n.right
		}
	}
	return before, n.chunk
}

// From yields the chunks from index i on, each with the totals of all before it.
func (l List) From(i int64) iter.Seq2[Stats, *Chunk] {
	return func(yield func(Stats, *Chunk) bool) { l.root.walk(Stats{}, i, yield) }
}

// Distinct calls visit for the chunks of the lists, and passes over the parts that they share.
func Distinct(lists []List, visit func(*Chunk)) {
	seen := map[*node]bool{nil: true}
	var walk func(*node)
	walk = func(n *node) {
		if seen[n] {
			return
		}
		seen[n] = true
		if n.chunk != nil {
			visit(n.chunk)
		}
		walk(n.left)
		walk(n.right)
	}
	for _, l := range lists {
		walk(l.root)
	}
}
