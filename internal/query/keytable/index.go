package keytable

import (
	"context"
	"math/bits"

	"github.com/miniyt/miniyt/internal/base/recycle"
	"github.com/miniyt/miniyt/internal/base/simd"
	"github.com/miniyt/miniyt/internal/data/row"
)

// Index finds the rows that have a key, among rows that are all known beforehand. It is read-only.
//
// If the key is one integer from a short range, as those of joins mostly are, nothing is hashed:
// the key's number is its place in the range or, where most places are free, its rank among the keys.
type Index struct {
	// Next has, for each row, the next with its key, or None. It is nil if the keys are unique.
	Next []uint32
	// Set is that of the first column, if that is the whole key.
	Set *KeySet

	first      []uint32 // by the number of a key: its first row plus one, or 0
	nullsEqual bool

	table  *Table   // nil if Set numbers the keys
	before []uint32 // for ranks: how many keys come before each word of the set's members
}

// NewIndex indexes rows by their first columns, which have these kinds.
func NewIndex(ctx context.Context, rows *row.Batch, kinds []row.Kind, nullsEqual bool) (*Index, error) {
	x := &Index{nullsEqual: nullsEqual}
	keys := row.Batch{Len: rows.Len, Cols: rows.Cols[:len(kinds)]}
	if len(kinds) == 1 {
		x.Set = NewKeySet(&keys.Cols[0])
	}
	numbers := rows.Len
	if x.Set != nil && x.Set.Exact() && (!nullsEqual || len(keys.Cols[0].Nulls) == 0) {
		numbers = x.prepareSet(rows.Len)
	} else {
		x.table = New(ctx, kinds)
		if err := x.table.Reserve(rows.Len); err != nil {
			return nil, err
		}
	}
	x.first = recycle.Zeroed[uint32](numbers + 1)
	return x, x.link(ctx, &keys)
}

// Release ends the use of the index, and lets others use its memory.
func (x *Index) Release() {
	recycle.Give(&x.first)
	recycle.Give(&x.Next)
	recycle.Give(&x.before)
	if x.table != nil {
		x.table.Release()
	}
}

// prepareSet chooses between places and ranks, and returns how many numbers there are.
func (x *Index) prepareSet(rows int) int {
	set := x.Set.Ints
	if set.Span <= uint64(max(4*rows, min(256*rows, 1<<17))) {
		return int(set.Span) + 1
	}
	x.before = recycle.Take[uint32](len(set.Members))
	count := 0
	for i, marks := range set.Members {
		x.before[i] = uint32(count)
		count += bits.OnesCount64(marks)
	}
	return count
}

// link puts each row in front of the later ones with its key.
func (x *Index) link(ctx context.Context, keys *row.Batch) error {
	s := x.searcher(true)
	defer s.Release()
	var part row.Batch
	for to := keys.Len; to > 0; to -= row.BatchRows {
		from := max(0, to-row.BatchRows)
		part.View(keys, from, to)
		numbers, err := s.numbers(part.Cols, part.Len)
		if err == nil {
			err = ctx.Err()
		}
		if err != nil {
			return err
		}
		for i := len(numbers) - 1; i >= 0; i-- {
			if numbers[i] == None {
				continue
			}
			first := &x.first[numbers[i]]
			if *first != 0 {
				if x.Next == nil {
					x.Next = recycle.Take[uint32](keys.Len)
					row.Fill(x.Next, None)
				}
				x.Next[from+i] = *first - 1
			}
			*first = uint32(from+i) + 1
		}
	}
	return nil
}

// Searcher looks batches of keys up in an index. One goroutine uses it at a time.
type Searcher struct {
	x         *Index
	finder    *Finder
	ids, hits []uint32
}

// Searcher returns a new searcher.
func (x *Index) Searcher() *Searcher { return x.searcher(false) }

func (x *Index) searcher(insert bool) *Searcher {
	s := &Searcher{x: x}
	if x.table != nil {
		s.finder = x.table.Finder(insert)
	}
	return s
}

// Release lets others use the searcher's memory.
func (s *Searcher) Release() {
	if s.finder != nil {
		s.finder.Release()
	}
}

// Find returns, for each of n keys, the first row that has it, or None. The caller may change the
// slice, which is valid until the next call.
func (s *Searcher) Find(columns []row.Vector, n int) ([]uint32, error) {
	ids, err := s.numbers(columns, n)
	first := s.x.first
	last := uint32(len(first) - 1) // of no key
	for i, id := range ids {
		ids[i] = first[id-(id-last)&-uint32(simd.Bit(id > last))] - 1
	}
	return ids, err
}

// numbers returns the number of each key. That of a key which can match nothing may be None.
func (s *Searcher) numbers(columns []row.Vector, n int) (ids []uint32, err error) {
	switch {
	case s.finder != nil:
		ids, err = s.finder.Find(columns, n)
		if err != nil || s.x.nullsEqual {
			return ids, err
		}
	case s.x.before == nil:
		ids = s.places(columns[0].Bits)
	default:
		ids = s.ranks(columns[0].Bits)
	}
	for c := range columns {
		for i, null := range columns[c].Nulls {
			ids[i] |= -uint32(simd.Bit(null))
		}
	}
	return ids, nil
}

func (s *Searcher) places(keys []uint64) []uint32 {
	s.ids = row.Sized(s.ids, len(keys))
	ids, low, span := s.ids[:len(keys)], s.x.Set.Ints.Low, s.x.Set.Ints.Span
	for i, key := range keys {
		ids[i] = uint32(key-low) | -uint32(simd.Bit(key-low > span))
	}
	return ids
}

func (s *Searcher) ranks(keys []uint64) []uint32 {
	s.ids = row.Sized(s.ids, len(keys))
	set, packed := s.x.Set.Ints, row.PackedOf(keys, nil)
	s.hits = set.Keep(row.Sized(s.hits, len(keys)), &packed, row.All(len(keys)))
	if len(s.hits) < len(keys) {
		row.Fill(s.ids, None)
	}
	ids, low, members, before := s.ids, set.Low, set.Members, s.x.before
	for _, i := range s.hits {
		at := keys[i] - low
		ids[i] = before[at/64] + uint32(bits.OnesCount64(members[at/64]&(1<<(at%64)-1)))
	}
	return ids
}
