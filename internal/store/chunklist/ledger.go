package chunklist

import "github.com/miniyt/miniyt/internal/store/blob"

// Ledger counts the references that the records of a durable store hold, so that a commit writes
// only the nodes that are new, and a blob is released along with its last chunk. The store's
// sequencer guards it.
type Ledger struct{ lastID uint64 }

// Ledger returns the ledger for the lists that d has read. They are still to be retained.
func (d *Decoder) Ledger() *Ledger { return &Ledger{d.lastID} }

// NewEncoder returns an encoder for the lists of one commit. It changes no count, so the commit
// may still fail.
func (g *Ledger) NewEncoder(blobs *blob.Dir) Encoder { return Encoder{blobs: blobs, ledger: g} }

// Retain counts a record that holds l.
func (*Ledger) Retain(l List) { l.root.retain() }

// Release undoes a Retain, on behalf of the commit at a journal position.
func (*Ledger) Release(l List, position uint64) { l.root.release(position) }

func (n *node) retain() {
	if n == nil {
		return
	}
	n.refs++
	if n.refs > 1 {
		return
	}
	if n.chunk != nil {
		n.chunk.Blob.Retain()
	}
	n.left.retain()
	n.right.retain()
}

func (n *node) release(position uint64) {
	if n == nil {
		return
	}
	n.refs--
	if n.refs > 0 {
		return
	}
	if n.chunk != nil {
		n.chunk.Blob.Release(position)
	}
	n.left.release(position)
	n.right.release(position)
}
