// Package keytable is the hash table of groupings and joins. It gives each distinct tuple of keys a
// dense number, a batch at a time; whatever belongs to a key lives in the caller's slices.
package keytable

import (
	"context"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/miniyt/miniyt/internal/base/recycle"
	"github.com/miniyt/miniyt/internal/base/simd"
	"github.com/miniyt/miniyt/internal/data/row"
)

// None is the number of a key that is not in the table.
const None = math.MaxUint32

// Table numbers keys from 0 in the order it meets them. Null is a key like any other, and doubles
// are equal as in [row.Compare]. It holds nothing of the batches it saw.
// Many finders may search it at once while none inserts.
type Table struct {
	ctx   context.Context
	kinds []row.Kind
	seed  uint64

	count   int
	slots   simd.Slots
	columns []column // of the keys; a value of mixed kinds is held as row.AppendKeyValue writes it
	// parts has, for each column of strings in a key of several, the table that numbers its values. The column
	// holds those numbers. So a string is copied once, and hashed once for each dictionary that it comes in.
	parts []*Table

	mu         sync.Mutex
	dictionary *row.Dictionary // of a part's keys; made on demand

	hashMask uint64 // all ones, unless a test wants collisions
}

// New returns an empty table for keys of these kinds. Cancelling ctx interrupts its growth.
func New(ctx context.Context, kinds []row.Kind) *Table {
	t := &Table{ctx: ctx, kinds: kinds, seed: rand.Uint64(), hashMask: math.MaxUint64}
	t.columns = make([]column, len(kinds))
	t.parts = make([]*Table, len(kinds))
	for c, kind := range kinds {
		if len(kinds) > 1 && kind == row.KindString {
			t.parts[c] = New(ctx, kinds[c:c+1])
		}
	}
	return t
}

// Len returns the number of keys.
func (t *Table) Len() int { return t.count }

// Size returns the bytes that the table takes, or will while the next batch makes it grow, so
// that its holder can refuse before the memory is taken.
func (t *Table) Size() int64 {
	const entryBytes = 16 // in a dictionary
	size := 8 * int64(len(t.slots))
	if len(t.slots) > 0 && t.slotsFor(row.BatchRows) > len(t.slots) {
		size *= 3
	}
	for c := range t.columns {
		size += t.columns[c].size()
		if part := t.parts[c]; part != nil {
			size += part.Size() + entryBytes*int64(part.count)
		}
	}
	return size
}

// Release empties the table, which needs new finders then, and lets others use its memory.
func (t *Table) Release() {
	t.count, t.dictionary = 0, nil
	recycle.Give((*[]uint64)(&t.slots))
	for c := range t.columns {
		t.columns[c].release()
		if t.parts[c] != nil {
			t.parts[c].Release()
		}
	}
}

// slotsFor returns the slots that the table needs to take n more keys. One that fits the cache is
// kept emptier, since there a collision costs more than a miss.
func (t *Table) slotsFor(n int) int {
	const cached, fewest = 16 << 10, 7
	return 2*t.count + n + n/2 + 2*min(t.count, cached) + fewest
}

// Reserve makes room in the index for n more keys.
func (t *Table) Reserve(n int) error {
	want := t.slotsFor(n)
	if want <= len(t.slots) || len(t.kinds) == 0 {
		return nil
	}
	slots := simd.Slots(recycle.Zeroed[uint64](1 << bits.Len(uint(want))))
	for some := range slices.Chunk(t.slots, 64<<10) {
		if err := t.ctx.Err(); err != nil {
			return err
		}
		slots.Adopt(some, t.slots.Mask())
	}
	recycle.Give((*[]uint64)(&t.slots))
	t.slots = slots
	return nil
}

// add stores the keys of some rows, which have their slots.
func (t *Table) add(columns []row.Vector, rows []uint32) {
	for c := range t.columns {
		t.columns[c].add(&columns[c], rows)
	}
	t.count += len(rows)
}

// takeBack undoes the last add, whose rows had these hashes.
func (t *Table) takeBack(hashes []uint64, rows []uint32) {
	mask := t.slots.Mask()
	for _, i := range slices.Backward(rows) {
		at := t.slots.Home(hashes[i])
		for t.slots[at]&mask != uint64(t.count) {
			at = (at + 1) & mask
		}
		t.slots[at] = 0
		t.count--
	}
	for c := range t.columns {
		t.columns[c].truncate(t.count)
	}
}

// isEncoded reports whether a table holds the values of a kind as strings that are not their bytes.
func isEncoded(kind row.Kind) bool { return kind == row.KindAny || kind == row.KindNull }

// Keys fills one vector per column with the keys numbered from from up to to.
func (t *Table) Keys(out []row.Vector, from, to int) {
	for c, kind := range t.kinds {
		keys := &t.columns[c]
		switch {
		case t.parts[c] != nil:
			t.parts[c].coded(&out[c], keys.words[from:to])
		case isEncoded(kind):
			out[c].Reset(kind)
			for _, word := range keys.words[from:to] {
				v, _ := row.CutKeyValue(keys.text(word))
				out[c].Append(v)
			}
		default:
			keys.read(&out[c], kind, from, to)
		}
	}
}

// coded fills out with the strings of a part that have these numbers.
func (t *Table) coded(out *row.Vector, numbers []uint64) {
	out.Reset(row.KindString)
	out.Dict = t.allStrings()
	out.Codes = row.Sized(out.Codes, len(numbers))
	simd.Widen(out.Codes, numbers, 0)
	out.Nulls = row.GatherNulls(out.Nulls, t.columns[0].nulls, out.Codes)
}

func (t *Table) allStrings() *row.Dictionary {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.dictionary == nil || len(t.dictionary.Strs) < t.count {
		var all row.Vector
		t.columns[0].read(&all, row.KindString, 0, t.count)
		t.dictionary = &row.Dictionary{Strs: all.Strs}
	}
	return t.dictionary
}
