package keytable

import (
	"math"
	"math/bits"

	"github.com/miniyt/miniyt/internal/data/row"
)

// dense replaces the slots of a finished table whose keys are integers in a narrow range, as those
// of joins mostly are. It is smaller, and a search in key order reads it in order.
//
// A key's place is its distance from low. The last place is free, and stands for all that is out
// of range. If most places are free, present marks the others, and only those have numbers.
type dense struct {
	low, last uint64
	numbers   []uint32 // plus one, as in a slot
	present   []uint64
	before    []uint32 // how many keys come before each word of present
}

// Finish prepares the table for searches. No key may be added afterwards.
func (t *Table) Finish() {
	const maxKeys = 2 << 20 // keeps this quick, as it cannot be interrupted
	if t.form != formWord || t.kinds[0] == row.KindDouble || t.Len() == 0 || t.Len() > maxKeys {
		return
	}
	low, high := int64(math.MaxInt64), int64(math.MinInt64)
	t.eachWord(func(word uint64, _ uint32) { low, high = min(low, int64(word)), max(high, int64(word)) })
	d, room := &dense{low: uint64(low), last: uint64(high-low) + 1}, 16*uint64(len(t.slots))
	switch span := uint64(high - low); {
	case span < room/16:
		d.numbers = make([]uint32, d.last+1)
		t.eachWord(func(word uint64, id uint32) { d.numbers[word-d.low] = id + 1 })
	case span < room*4:
		d.numbers, d.present, d.before = make([]uint32, t.Len()), make([]uint64, d.last/64+1), make([]uint32, d.last/64+2)
		t.eachWord(func(word uint64, _ uint32) { d.present[(word-d.low)/64] |= 1 << ((word - d.low) % 64) })
		for i, marks := range d.present {
			d.before[i+1] = d.before[i] + uint32(bits.OnesCount64(marks))
		}
		t.eachWord(func(word uint64, id uint32) { d.numbers[d.rank(word-d.low)] = id + 1 })
	default:
		return
	}
	t.dense, t.slots = d, nil
}

func (t *Table) eachWord(do func(word uint64, id uint32)) {
	for id, word := range t.words {
		if uint32(id) != t.null {
			do(word, uint32(id))
		}
	}
}

// rank returns how many keys come before a place.
func (d *dense) rank(at uint64) uint32 {
	return d.before[at/64] + uint32(bits.OnesCount64(d.present[at/64]&(1<<(at%64)-1)))
}

func (f *Finder) findDense(v *row.Vector) []uint32 {
	ids, d := f.ids[:len(v.Bits)], f.t.dense
	low, last, numbers, present := d.low, d.last, d.numbers, d.present
	if present == nil {
		for i, word := range v.Bits {
			ids[i] = numbers[min(word-low, last)] - 1
		}
	} else {
		f.hits = row.Sized(f.hits, len(ids))
		hits, count := f.hits, uint64(0)
		for i, word := range v.Bits {
			at := min(word-low, last)
			ids[i], hits[count] = None, uint32(i)
			count += present[at/64] >> (at % 64) & 1
		}
		for _, i := range hits[:count] {
			ids[i] = numbers[d.rank(v.Bits[i]-low)] - 1
		}
	}
	for i, null := range v.Nulls {
		if null {
			ids[i] = f.t.null
		}
	}
	return ids
}
