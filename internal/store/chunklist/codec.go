package chunklist

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/miniyt/miniyt/internal/store/blob"
	"github.com/miniyt/miniyt/internal/store/disk"
)

// On disk a list is the id of its root, 0 if it is empty. Each node is stored once, before its parent:
//
//	branch: id | left id | right id
//	leaf:   id | 0 | chunk id | rows | data weight | uncompressed size | meta | blob

// Encoder writes the nodes of lists, each once.
type Encoder struct {
	blobs    blob.Catalog
	ledger   *Ledger // if set, the nodes that it counts are on disk already
	renumber bool
	written  map[*node]uint64
	buf      []byte
}

// NewEncoder returns an encoder for a copy of a store. It gives the nodes ids of its own.
func NewEncoder(blobs blob.Catalog) *Encoder { return &Encoder{blobs: blobs, renumber: true} }

// NewCheckpointEncoder returns an encoder for lists that a Ledger has counted. It keeps their ids,
// since later commits go on using them.
func NewCheckpointEncoder(blobs *blob.Dir) *Encoder { return &Encoder{blobs: blobs} }

// Encode passes emit the nodes of l that are not written yet, and returns the id of l.
func (e *Encoder) Encode(l List, emit func(node []byte) error) (id uint64, err error) {
	return e.encode(l.root, emit)
}

func (e *Encoder) encode(n *node, emit func([]byte) error) (uint64, error) {
	switch {
	case n == nil:
		return 0, nil
	case e.ledger != nil && n.refs > 0:
		return n.id, nil
	case e.written[n] != 0:
		return e.written[n], nil
	case e.ledger != nil && n.chunk != nil && n.chunk.Blob.Collected():
		return 0, fmt.Errorf("chunk %v has been removed", n.chunk.ID)
	}
	left, err := e.encode(n.left, emit)
	if err != nil {
		return 0, err
	}
	right, err := e.encode(n.right, emit)
	if err != nil {
		return 0, err
	}
	id := e.name(n)
	e.buf = binary.AppendUvarint(binary.AppendUvarint(e.buf[:0], id), left)
	if n.chunk == nil {
		e.buf = binary.AppendUvarint(e.buf, right)
	} else {
		e.buf = appendChunk(e.buf, n.chunk, e.blobs)
	}
	return id, emit(e.buf)
}

func (e *Encoder) name(n *node) uint64 {
	id := uint64(len(e.written)) + 1
	if !e.renumber {
		if n.id == 0 {
			e.ledger.lastID++
			n.id = e.ledger.lastID
		}
		id = n.id
	}
	if e.written == nil {
		e.written = map[*node]uint64{}
	}
	e.written[n] = id
	return id
}

func appendChunk(dst []byte, c *Chunk, blobs blob.Catalog) []byte {
	dst = disk.AppendID(dst, c.ID)
	for _, v := range [...]int64{c.Rows, c.DataWeight, c.Uncompressed} {
		dst = binary.AppendUvarint(dst, uint64(v))
	}
	return blob.Append(disk.AppendBytes(dst, c.Meta), blobs, c.Blob)
}

// Decoder rebuilds lists from their nodes.
type Decoder struct {
	blobs  blob.Catalog
	nodes  map[uint64]*node
	lastID uint64
}

// NewDecoder returns a decoder that knows no node yet.
func NewDecoder(blobs blob.Catalog) *Decoder {
	return &Decoder{blobs: blobs, nodes: map[uint64]*node{}}
}

// Node reads a node that an Encoder emitted.
func (d *Decoder) Node(in *disk.Fields) {
	var n *node
	id := in.Uint()
	if left := d.List(in).root; left == nil {
		n = newLeaf(&Chunk{
			ID: in.ID(), Rows: int64(in.Uint()), DataWeight: int64(in.Uint()), Uncompressed: int64(in.Uint()),
			Meta: slices.Clone(in.Bytes()), Blob: blob.Decode(in, d.blobs),
		})
	} else if right := d.List(in).root; right != nil && max(left.height-right.height, right.height-left.height) <= 1 {
		n = newBranch(left, right)
	} else {
		in.Fail(errors.New("a chunk list is out of balance"))
		return
	}
	// A node that was dropped and taken up again is stored twice, and must stay one node.
	if d.nodes[id] == nil {
		n.id, d.nodes[id], d.lastID = id, n, max(d.lastID, id)
	}
}

// List reads the id of a list.
func (d *Decoder) List(in *disk.Fields) List {
	id := in.Uint()
	if id != 0 && d.nodes[id] == nil {
		in.Fail(fmt.Errorf("chunk list %d is missing", id))
	}
	return List{d.nodes[id]}
}
