// Package keytable is the hash table of groupings and joins. It gives each distinct tuple of keys a
// dense number, a batch at a time; whatever belongs to a key lives in the caller's slices.
package keytable

import (
	"context"
	"encoding/binary"
	"hash/maphash"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/spill"
)

// None is the number of a key that is not in the table.
const None = math.MaxUint32

// form is how a table stores its keys.
type form uint8

const (
	formEmpty form = iota // no columns, so one key
	formWord              // one column of a fixed kind: its bits
	formText              // one string column: its bytes
	formFixed             // several columns of fixed kinds: for each, 8 bytes and whether it is null
	formTuple             // anything else: row.AppendKey
)

const fixedCell = 9

// slot is a cell of the open-addressed index. Its word is the key itself in formWord, so that a
// look-up touches one cache line, and otherwise the hash of the key's bytes.
type slot struct {
	word uint64
	id   uint32 // the key's number plus one; 0 in a free slot
}

// Table numbers keys from 0 in the order it meets them. Null is a key like any other, and doubles
// are equal as in [row.Compare]. It holds no pointer per key, and nothing of the batches it saw.
// Many finders may search it at once while none inserts.
type Table struct {
	ctx   context.Context
	kinds []row.Kind
	form  form
	salt  uint64
	seed  maphash.Seed

	slots []slot
	shift uint   // takes a hash to a slot
	null  uint32 // the number of null, in formWord and formText, which has no slot

	// Each key has a word: its bits in formWord, else where its bytes end.
	words []uint64
	bytes []byte

	dense *dense
}

// New returns an empty table for keys of these kinds. Cancelling ctx interrupts its growth.
func New(ctx context.Context, kinds []row.Kind) *Table {
	t := &Table{ctx: ctx, kinds: kinds, form: formTuple, salt: rand.Uint64(), seed: maphash.MakeSeed(), null: None}
	switch {
	case len(kinds) == 0:
		t.form = formEmpty
	case len(kinds) > 1:
		if !slices.ContainsFunc(kinds, func(k row.Kind) bool { return !k.Fixed() }) {
			t.form = formFixed
		}
	case kinds[0].Fixed():
		t.form = formWord
	case kinds[0] == row.KindString:
		t.form = formText
	}
	return t
}

// Len returns the number of keys.
func (t *Table) Len() int { return len(t.words) }

// Size returns the bytes that the table takes, or will while the next batch makes it double, so
// that its holder can refuse before the memory is taken.
func (t *Table) Size() int64 {
	slots := len(t.slots)
	if t.slotsFor(row.BatchRows) > slots {
		slots *= 3
	}
	return int64(16*slots + 8*cap(t.words) + cap(t.bytes))
}

// home multiplies by the golden ratio, which spreads the commonest keys, runs of integers, with
// hardly a collision.
func home(word, salt uint64, shift uint) uint64 {
	return (word ^ word>>32 ^ salt) * 0x9e3779b97f4a7c15 >> (shift & 63)
}

// slotsFor returns the slots that the table needs to take n more keys. One that fits the cache is
// kept emptier, since there a collision costs more than a miss.
func (t *Table) slotsFor(n int) int {
	const cached = 16 << 10
	return 2*t.Len() + n + n/2 + 2*min(t.Len(), cached) + 1
}

// reserve makes room for n more keys.
func (t *Table) reserve(n int) error {
	t.words = row.Roomy(t.words, n)
	want := t.slotsFor(n)
	if want <= len(t.slots) {
		return nil
	}
	width := uint(bits.Len(uint(want)))
	slots, mask := make([]slot, 1<<width), uint64(1)<<width-1
	for i, s := range t.slots {
		if i%(64<<10) == 0 && t.ctx.Err() != nil {
			return t.ctx.Err()
		}
		if s.id != 0 {
			at := home(s.word, t.salt, 64-width)
			for slots[at].id != 0 {
				at = (at + 1) & mask
			}
			slots[at] = s
		}
	}
	t.slots, t.shift = slots, 64-width
	return nil
}

// key returns the bytes of a key that is not in formWord.
func (t *Table) key(id uint32) string {
	var start uint64
	if id > 0 {
		start = t.words[id-1]
	}
	return spill.Freeze(t.bytes[start:t.words[id]])
}

// nullID returns the number of null, adding it if told to.
func (t *Table) nullID(insert bool) uint32 {
	if t.null == None && insert {
		t.null, t.words = uint32(t.Len()), append(t.words, uint64(len(t.bytes)))
	}
	return t.null
}

// findWords looks up keys by their words, and unless the table is in formWord by their bytes too.
func (t *Table) findWords(ids []uint32, words []uint64, keys []string, nulls []bool, insert bool) {
	t.findAtHome(ids, words)
	slots, salt, shift, mask := t.slots, t.salt, t.shift, uint64(len(t.slots)-1)
	for i, id := range ids {
		if len(nulls) > 0 && nulls[i] {
			ids[i] = t.nullID(insert)
			continue
		}
		if id != None && (len(keys) == 0 || t.key(id) == keys[i]) {
			continue
		}
		word := words[i]
		at := home(word, salt, shift)
		s := &slots[at]
		for s.id != 0 && (s.word != word || len(keys) > 0 && t.key(s.id-1) != keys[i]) {
			at = (at + 1) & mask
			s = &slots[at]
		}
		if s.id == 0 && insert {
			stored := word
			if len(keys) > 0 {
				t.bytes = append(row.Roomy(t.bytes, len(keys[i])), keys[i]...)
				stored = uint64(len(t.bytes))
			}
			t.words = append(t.words, stored)
			*s = slot{word: word, id: uint32(t.Len())}
		}
		ids[i] = s.id - 1
	}
}

// findAtHome looks words up in their first slots only, giving None for those it does not find
// there. Nothing in the loop branches on a load or waits for one, so the cache misses overlap.
func (t *Table) findAtHome(ids []uint32, words []uint64) {
	slots, salt, shift := t.slots, t.salt, t.shift
	ids = ids[:len(words)]
	for i, word := range words {
		s := &slots[home(word, salt, shift)]
		differs := s.word ^ word
		ids[i] = (s.id - 1) | uint32(int64(differs|-differs)>>63)
	}
}

// Keys fills one vector per column with the keys numbered from from up to to.
func (t *Table) Keys(out []row.Vector, from, to int) {
	for c, kind := range t.kinds {
		out[c].Resize(kind, to-from)
	}
	switch t.form {
	case formWord:
		copy(out[0].Bits, t.words[from:to])
	case formText:
		for id := from; id < to; id++ {
			out[0].Strs[id-from] = t.key(uint32(id))
		}
	case formFixed:
		for id := from; id < to; id++ {
			for c, kind := range t.kinds {
				var v row.Value
				if cell := t.bytes[(id*len(t.kinds)+c)*fixedCell:]; cell[8] == 0 {
					v = row.FromBits(kind, binary.LittleEndian.Uint64(cell))
				}
				out[c].Set(id-from, v)
			}
		}
	case formTuple:
		for id := from; id < to; id++ {
			key := t.key(uint32(id))
			for c := range t.kinds {
				var v row.Value
				v, key = row.CutKeyValue(key)
				out[c].Set(id-from, v)
			}
		}
	}
	if null := int(t.null); null >= from && null < to {
		out[0].Set(null-from, row.Value{})
	}
}
