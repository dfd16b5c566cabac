package sorted

import (
	"bytes"
	"encoding/binary"
	"iter"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/internal/store/disk"
	"github.com/miniyt/miniyt/tables/packed"
)

// Op is what a write does to its row.
type Op uint8

// The kinds of write, numbered as in the journal. The first two may be combined with SharedWrite.
const (
	Put    Op = 0 // every cell is a plain value
	Update Op = 1 // absent cells keep their values, and a folded cell's value is the Fold for its delta
	Delete Op = 2

	SharedWrite Op = 4
)

// Writes is a list of row writes, encoded as the journal keeps them.
type Writes []byte

// Add appends a write of packed cells to a stored key.
func (w *Writes) Add(op Op, key, cells []byte) {
	var keySize [binary.MaxVarintLen64]byte
	n := binary.PutUvarint(keySize[:], uint64(len(key)))
	b := binary.AppendUvarint(append(*w, byte(op)), uint64(n+len(key)+len(cells)))
	*w = append(append(append(b, keySize[:n]...), key...), cells...)
}

// Write is one element of [Writes], and shares its memory.
type Write struct {
	Op   Op
	data string // as a version holds it
}

// Content returns the stored key and the packed cells.
func (w Write) Content() (key, cells string) { return packed.CutString(w.data) }

// All yields the writes in order. They are valid for as long as w is not reused.
func (w Writes) All() iter.Seq[Write] {
	return func(yield func(Write) bool) {
		for rest := row.Freeze(w); rest != ""; {
			write := Write{Op: Op(rest[0])}
			write.data, rest = packed.CutString(rest[1:])
			if !yield(write) {
				return
			}
		}
	}
}

// Action is what a [Change] does besides its writes, and before them.
type Action uint8

// The actions, numbered as in the journal. All but Sweep apply to the keys from Change.Lower up to Change.Upper.
const (
	Sweep    Action = 0 // after the writes, free some of what Retention allows, in proportion to them
	Compact  Action = 1 // free all that Retention allows
	Rollback Action = 2 // drop the versions after Change.Timestamp
	Clear    Action = 3 // delete every row
)

// Change is one commit's change to a memtable.
type Change struct {
	Action       Action
	Lower, Upper string
	Writes       Writes
	Bases        Bases
	// Timestamp, if not zero, replaces the commit's: a replica keeps those of its source.
	Timestamp store.Timestamp
	Retention Retention
}

// AppendChange encodes a change for the journal.
func AppendChange(dst []byte, c *Change) []byte {
	r := c.Retention
	for _, n := range [...]uint64{
		uint64(c.Action), uint64(c.Timestamp),
		uint64(r.Horizon), uint64(r.Expiry), uint64(r.MinVersions), uint64(r.MaxVersions),
	} {
		dst = binary.AppendUvarint(dst, n)
	}
	dst = packed.AppendString(packed.AppendString(packed.AppendString(dst, c.Lower), c.Upper), []byte(c.Writes))
	if l := r.Lifetimes; l.Cell != 0 || r.Covers {
		for _, n := range [...]uint64{uint64(l.Cell), uint64(l.Now), uint64(l.Newest)} {
			dst = binary.AppendUvarint(dst, n)
		}
	}
	if r.Covers {
		dst = packed.AppendString(dst, []byte(c.Bases))
	}
	return dst
}

// ParseChange undoes [AppendChange].
func ParseChange(data []byte) (*Change, error) {
	r := disk.NewFields(data)
	c := &Change{Action: Action(r.Uint()), Timestamp: store.Timestamp(r.Uint())}
	c.Retention = Retention{
		Horizon: store.Timestamp(r.Uint()), Expiry: store.Timestamp(r.Uint()),
		MinVersions: int(r.Uint()), MaxVersions: int(r.Uint()),
	}
	c.Lower = string(r.Bytes())
	c.Upper = string(r.Bytes())
	c.Writes = bytes.Clone(r.Bytes())
	if r.Len() > 0 {
		c.Retention.Lifetimes = Lifetimes{
			Cell: int(r.Uint()), Now: store.Timestamp(r.Uint()), Newest: store.Timestamp(r.Uint()),
		}
	}
	if r.Len() > 0 {
		c.Retention.Covers, c.Bases = true, bytes.Clone(r.Bytes())
	}
	return c, r.Err()
}
