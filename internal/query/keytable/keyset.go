package keytable

import (
	"math"
	"math/bits"
	"math/rand/v2"

	"github.com/miniyt/miniyt/internal/base/simd"
	"github.com/miniyt/miniyt/internal/data/row"
)

// KeySet tells, for the most part, which values a column has. It never has null.
type KeySet struct {
	// Ints has the integers, exactly if it lists its members, and else as a range. It is nil for other kinds.
	Ints *row.IntSet
	// Hashes is set by [KeySet.AddHashes]. It has each value's hash with Seed, shifted right by Shift.
	Hashes *row.IntSet
	Seed   uint64
	Shift  uint
}

// RangeOf returns the least range that has the values of v, or nil if they are not integers.
func RangeOf(v *row.Vector) *row.IntSet {
	if !v.Kind.Fixed() || v.Kind == row.KindDouble {
		return nil
	}
	values := row.As[int64](v.Bits)
	low, high := int64(math.MaxInt64), int64(math.MinInt64)
	if len(v.Nulls) == 0 {
		low, high = simd.Bounds(values)
	}
	for i, null := range v.Nulls {
		if !null {
			low = min(low, values[i])
			high = max(high, values[i])
		}
	}
	if low > high {
		return &row.IntSet{}
	}
	return &row.IntSet{Low: uint64(low), Span: uint64(high - low)}
}

// NewKeySet returns the set of the values of v, without hashes.
func NewKeySet(v *row.Vector) *KeySet {
	set := RangeOf(v)
	if set == nil {
		return &KeySet{}
	}
	// A large set may take 16 bytes a value. A small one may take more, while it stays in the cache.
	if n := uint64(len(v.Bits)); set.Span <= max(128*n, min(n<<14, 1<<23)) {
		*set = row.NewIntSet(set.Low, set.Span)
		for i, x := range v.Bits {
			if !v.IsNull(i) {
				set.Add(x)
			}
		}
	}
	return &KeySet{Ints: set}
}

// Exact reports whether Ints has just the values.
func (s *KeySet) Exact() bool { return s.Ints != nil && s.Ints.Members != nil }

// AddHashes sets Hashes from the values of v. About one in twenty other values then passes for a member.
func (s *KeySet) AddHashes(v *row.Vector) {
	width := uint(bits.Len(uint(16*v.Len() + 1<<10)))
	set := row.NewIntSet(0, 1<<width-1)
	s.Hashes, s.Seed, s.Shift = &set, rand.Uint64(), 64-width
	hasher := row.Hasher{Seed: s.Seed}
	for from := 0; from < v.Len(); from += row.BatchRows {
		part := v.Slice(from, min(from+row.BatchRows, v.Len()))
		for _, hash := range hasher.Hash([]row.Vector{part}, part.Len()) {
			set.Add(hash >> s.Shift)
		}
	}
}
