// Package keytable is the hash table of groupings and joins. It gives each distinct tuple of keys a
// dense number, a batch at a time; whatever belongs to a key lives in the caller's slices.
package keytable

import (
	"context"
	"math"
	"math/bits"
	"math/rand/v2"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/spill"
)

// None is the number of a key that is not in the table.
const None = math.MaxUint32

// Table numbers keys from 0 in the order it meets them. Null is a key like any other, and doubles
// are equal as in [row.Compare]. It holds no pointer per key, and nothing of the batches it saw.
// Many finders may search it at once while none inserts.
type Table struct {
	ctx   context.Context
	kinds []row.Kind
	seed  uint64

	count   int
	columns []spill.Column // of the keys; a value of mixed kinds is held as row.AppendKeyValue writes it

	// slots is an open-addressed index, whose length is a power of two. The low bits of a slot, as
	// many as number the slots, hold a key's number plus one, or 0 if it is free. The others are
	// those of the key's hash, and their top gives the first slot to try. So the index can grow
	// without a look at the keys.
	slots []uint64
	shift uint // takes a hash to its first slot

	hashMask uint64 // all ones, unless a test wants collisions
}

// New returns an empty table for keys of these kinds. Cancelling ctx interrupts its growth.
func New(ctx context.Context, kinds []row.Kind) *Table {
	return &Table{
		ctx: ctx, kinds: kinds, seed: rand.Uint64(), columns: make([]spill.Column, len(kinds)), hashMask: math.MaxUint64,
	}
}

// Len returns the number of keys.
func (t *Table) Len() int { return t.count }

// Size returns the bytes that the table takes, or will while the next batch makes it double, so
// that its holder can refuse before the memory is taken.
func (t *Table) Size() int64 {
	size := 8 * int64(len(t.slots))
	if t.slotsFor(row.BatchRows) > len(t.slots) {
		size *= 3
	}
	for c := range t.columns {
		size += t.columns[c].Size()
	}
	return size
}

// Clear empties the table, which needs new finders then. It keeps its memory, but for that of the
// strings, which may still be in use.
func (t *Table) Clear() {
	t.count = 0
	clear(t.slots)
	for c := range t.columns {
		column := &t.columns[c]
		column.Bytes = make([]byte, 0, len(column.Bytes))
		column.Truncate(0)
	}
}

// slotsFor returns the slots that the table needs to take n more keys. One that fits the cache is
// kept emptier, since there a collision costs more than a miss.
func (t *Table) slotsFor(n int) int {
	const cached = 16 << 10
	return 2*t.count + n + n/2 + 2*min(t.count, cached) + 1
}

// Reserve makes room in the index for n more keys.
func (t *Table) Reserve(n int) error {
	want := t.slotsFor(n)
	if want <= len(t.slots) || len(t.kinds) == 0 {
		return nil
	}
	width := uint(bits.Len(uint(want)))
	slots, shift := make([]uint64, 1<<width), 64-width
	mask, oldMask := uint64(len(slots)-1), uint64(len(t.slots)-1)
	for i, slot := range t.slots {
		if i%(64<<10) == 0 && t.ctx.Err() != nil {
			return t.ctx.Err()
		}
		if slot == 0 {
			continue
		}
		at := slot >> (shift & 63)
		for slots[at] != 0 {
			at = (at + 1) & mask
		}
		slots[at] = slot&^mask | slot&oldMask
	}
	t.slots, t.shift = slots, shift
	return nil
}

// findByHash gives each row the number of the first key with its hash. If there is none it gives
// None, or, if insert is set, a new number; it appends the rows that got one to fresh.
func (t *Table) findByHash(ids []uint32, hashes []uint64, insert bool, fresh []uint32) []uint32 {
	slots, shift, mask := t.slots, t.shift&63, uint64(len(t.slots)-1)
	ids = ids[:len(hashes)]
	// Nothing in this loop branches on a load or waits for one, so the cache misses overlap.
	missed := uint64(0)
	for i, hash := range hashes {
		slot := slots[hash>>shift]
		differs := row.Bit((slot^hash)&^mask != 0) | row.Bit(slot == 0)
		ids[i] = uint32(slot&mask-1) | uint32(-differs)
		fresh[missed] = uint32(i)
		missed += differs
	}
	added := 0
	for _, i := range fresh[:missed] {
		hash := hashes[i]
		at := hash >> shift
		for slots[at] != 0 && (slots[at]^hash)&^mask != 0 {
			at = (at + 1) & mask
		}
		if slots[at] == 0 && insert {
			fresh[added] = i
			added++
			slots[at] = hash&^mask | uint64(t.count+added)
		}
		ids[i] = uint32(slots[at]&mask) - 1
	}
	return fresh[:added]
}

// add stores the keys of some rows, which have their slots.
func (t *Table) add(columns []row.Vector, rows []uint32) {
	for c := range t.columns {
		t.columns[c].Append(&columns[c], rows)
	}
	t.count += len(rows)
}

// truncate drops the keys from number n on. They were the last to take slots, so no search passes over them.
func (t *Table) truncate(n int) {
	mask := uint64(len(t.slots) - 1)
	for i, slot := range t.slots {
		if slot&mask > uint64(n) {
			t.slots[i] = 0
		}
	}
	for c := range t.columns {
		t.columns[c].Truncate(n)
	}
	t.count = n
}

// findOne returns the number of the key of row i, comparing it with every key that has its hash.
func (t *Table) findOne(columns []row.Vector, i uint32, hash uint64, insert bool) uint32 {
	mask := uint64(len(t.slots) - 1)
	at := hash >> t.shift
	for ; t.slots[at] != 0; at = (at + 1) & mask {
		id := uint32(t.slots[at]&mask) - 1
		if (t.slots[at]^hash)&^mask == 0 && t.holds(id, columns, int(i)) {
			return id
		}
	}
	if !insert {
		return None
	}
	t.add(columns, []uint32{i})
	t.slots[at] = hash&^mask | uint64(t.count)
	return uint32(t.count - 1)
}

// holds reports whether a key is that of row i.
func (t *Table) holds(id uint32, columns []row.Vector, i int) bool {
	for c := range columns {
		if !same(&t.columns[c], id, &columns[c], i) {
			return false
		}
	}
	return true
}

func same(keys *spill.Column, id uint32, v *row.Vector, i int) bool {
	switch null := v.IsNull(i); {
	case null || keys.IsNull(id):
		return null == keys.IsNull(id)
	case v.Kind.Fixed():
		return keys.Words[id] == v.Bits[i]
	}
	return keys.Str(id) == v.Str(i)
}

// allSame is [same] for each row of a column that has a number.
func allSame(keys *spill.Column, ids []uint32, v *row.Vector) bool {
	if !v.Kind.Fixed() || len(v.Nulls) > 0 {
		for i, id := range ids {
			if id != None && !same(keys, id, v, i) {
				return false
			}
		}
		return true
	}
	words, bits, differs := keys.Words, v.Bits[:len(ids)], uint64(0)
	for i, id := range ids {
		found := -row.Bit(id != None)
		differs |= (words[id&uint32(found)] ^ bits[i]) & found
	}
	if nulls := keys.Nulls; len(nulls) > 0 {
		for _, id := range ids {
			found := -row.Bit(id != None)
			differs |= row.Bit(nulls[id&uint32(found)]) & found
		}
	}
	return differs == 0
}

// isEncoded reports whether a table holds the values of a kind as strings that are not their bytes.
func isEncoded(kind row.Kind) bool { return kind == row.KindAny || kind == row.KindNull }

// Keys fills one vector per column with the keys numbered from from up to to.
func (t *Table) Keys(out []row.Vector, from, to int) {
	for c, kind := range t.kinds {
		if !isEncoded(kind) {
			t.columns[c].Read(&out[c], kind, from, to)
			continue
		}
		out[c].Reset(kind)
		for id := from; id < to; id++ {
			v, _ := row.CutKeyValue(t.columns[c].Str(uint32(id)))
			out[c].Append(v)
		}
	}
}
