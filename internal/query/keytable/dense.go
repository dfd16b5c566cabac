package keytable

import (
	"math"

	"github.com/miniyt/miniyt/internal/row"
)

// dense speeds up the search of a finished table whose keys are integers in a narrow range, as
// those of joins mostly are. It has either numbers or present, by a key's distance from low, and
// in both the last place is free and stands for everything out of range.
type dense struct {
	low     uint64
	last    uint64
	numbers []uint32 // plus one, as in a slot
	present []uint64 // a bit for each key, which spares most absent ones the hash table
}

// Finish prepares the table for searches. No key may be added afterwards.
func (t *Table) Finish() {
	const maxKeys = 4 << 20 // keeps this quick, as it cannot be interrupted
	if t.form != formWord || t.kinds[0] == row.KindDouble || t.Len() == 0 || t.Len() > maxKeys {
		return
	}
	low, high := int64(math.MaxInt64), int64(math.MinInt64)
	for id, word := range t.words {
		if uint32(id) != t.null {
			low, high = min(low, int64(word)), max(high, int64(word))
		}
	}
	// Neither form takes more memory than the slots do.
	d, room := &dense{low: uint64(low), last: uint64(high-low) + 1}, 16*uint64(len(t.slots))
	switch span := uint64(high - low); {
	case span < room/8:
		d.numbers = make([]uint32, d.last+1)
	case span < room*8:
		d.present = make([]uint64, d.last/64+1)
	default:
		return
	}
	for id, word := range t.words {
		switch at := word - d.low; {
		case uint32(id) == t.null:
		case d.numbers != nil:
			d.numbers[at] = uint32(id) + 1
		default:
			d.present[at/64] |= 1 << (at % 64)
		}
	}
	if t.dense = d; d.numbers != nil {
		t.slots = nil
	}
}

func (f *Finder) findDense(v *row.Vector) []uint32 {
	ids, d := f.ids[:len(v.Bits)], *f.t.dense
	if d.numbers != nil {
		for i, word := range v.Bits {
			ids[i] = d.numbers[min(word-d.low, d.last)] - 1
		}
	} else {
		f.hits = row.Sized(f.hits, len(ids))
		hits, count := f.hits, uint64(0)
		for i, word := range v.Bits {
			at := min(word-d.low, d.last)
			ids[i], hits[count] = None, uint32(i)
			count += d.present[at/64] >> (at % 64) & 1
		}
		f.flat.Gather(v, hits[:count])
		f.hitIDs = row.Sized(f.hitIDs, int(count))
		f.findWords(f.hitIDs, f.flat.Bits, nil, nil)
		for i, id := range f.hitIDs {
			ids[hits[i]] = id
		}
	}
	for i, null := range v.Nulls {
		if null {
			ids[i] = f.t.null
		}
	}
	return ids
}
